"""Give a new hub its places, its recorded past and its users."""

import math
import time
from datetime import timedelta

from homeassistant.helpers import (
    area_registry,
    device_registry,
    entity_registry,
    floor_registry,
    label_registry,
    recorder,
)
from homeassistant.util import dt


def padding(count):
    """A further `count` entities, five to a device, spread over 40 areas."""
    kinds = [
        ("light", "Lamp", {"state": "off"}),
        ("sensor", "Temperature", {"state": 21.5, "class": "temperature", "unit": "°C"}),
        ("sensor", "Battery", {"state": 80, "class": "battery", "unit": "%", "category": "diagnostic"}),
        ("binary_sensor", "Motion", {"state": "off", "class": "motion"}),
        ("switch", "Outlet", {"state": "off", "class": "outlet"}),
    ]
    for n in range(count):
        domain, word, rest = kinds[n % 5]
        unit = n // 5
        yield {
            "id": f"{domain}.unit_{unit}_{word.lower()}",
            "name": f"Unit {unit} {word}",
            "device": f"Unit {unit}",
            "device_area": f"Wing {unit % 40}",
            **rest,
        }


def arrange(hass, home):
    """Fill the floor, area, label, device and entity registries."""
    floors, areas, labels = (
        floor_registry.async_get(hass),
        area_registry.async_get(hass),
        label_registry.async_get(hass),
    )
    entities, devices = entity_registry.async_get(hass), device_registry.async_get(hass)
    for floor in home["floors"]:
        floors.async_create(floor["name"], level=floor.get("level"), aliases=set(floor.get("aliases", [])))
    for area in home["areas"]:
        floor = floors.async_get_floor_by_name(area["floor"]).floor_id if "floor" in area else None
        areas.async_update(
            areas.async_get_or_create(area["name"]).id, floor_id=floor, aliases=set(area.get("aliases", []))
        )
    for spec in home["entities"]:
        if (entry := entities.async_get(spec["id"])) is None:  # its component was left out
            continue
        if "device_area" in spec:
            devices.async_update_device(entry.device_id, area_id=areas.async_get_or_create(spec["device_area"]).id)
        changes = {}
        if "area" in spec:
            changes["area_id"] = areas.async_get_or_create(spec["area"]).id
        if "aliases" in spec:
            changes["aliases"] = [*entry.aliases, *spec["aliases"]]
        if "labels" in spec:
            changes["labels"] = {
                (labels.async_get_label_by_name(n) or labels.async_create(n)).label_id for n in spec["labels"]
            }
        if changes:
            entities.async_update_entity(spec["id"], **changes)


def backfill_states(hass, home):
    """Record each `past` pair (minutes ago, state) before the live entity exists."""
    now = time.time()
    rows = [(ago, spec, state) for spec in home["entities"] for ago, state in spec.get("past", [])]
    for ago, spec, state in sorted(rows, key=lambda row: -row[0]):
        attributes = {
            "friendly_name": spec["name"],
            "device_class": spec.get("class"),
            "unit_of_measurement": spec.get("unit"),
        }
        hass.states.async_set(spec["id"], state, {k: v for k, v in attributes.items() if v}, timestamp=now - ago * 60)
    for spec in {id(spec): spec for _, spec, _ in rows}.values():
        hass.states._states.pop(spec["id"])  # frees the ID without recording a removal


def backfill_statistics(hass, home):
    """Import 60 days of hourly statistics: a meter rising by `per_hour`, or a daily wave around `mean`."""
    from homeassistant.components.recorder.db_schema import StatisticsShortTerm
    from homeassistant.components.recorder.models import StatisticMeanType
    from homeassistant.components.recorder.statistics import STATISTIC_UNIT_TO_UNIT_CONVERTER, async_import_statistics

    top = dt.utcnow().replace(minute=0, second=0, microsecond=0)
    hours = [top - timedelta(hours=h) for h in range(60 * 24, 0, -1)]
    for spec in home["entities"]:
        if not (shape := spec.get("statistics")):
            continue
        if metered := "per_hour" in shape:
            rows = [
                {"start": h, "state": n * shape["per_hour"], "sum": n * shape["per_hour"]}
                for n, h in enumerate(hours, 1)
            ]
        else:
            means = [(h, shape["mean"] + 2 * math.sin(h.hour * math.tau / 24)) for h in hours]
            rows = [{"start": h, "mean": m, "min": m - 0.5, "max": m + 0.5} for h, m in means]
        async_import_statistics(
            hass,
            meta := {
                "statistic_id": spec["id"],
                "source": "recorder",
                "name": None,
                "has_sum": metered,
                "mean_type": StatisticMeanType.NONE if metered else StatisticMeanType.ARITHMETIC,
                "unit_of_measurement": spec["unit"],
                "unit_class": STATISTIC_UNIT_TO_UNIT_CONVERTER[spec["unit"]].UNIT_CLASS,
            },
            rows,
        )
        if metered:  # the live sum continues from the last five-minute row
            recorder.get_instance(hass).async_import_statistics(
                meta, [{**rows[-1], "start": top - timedelta(minutes=5)}], StatisticsShortTerm
            )


async def token(hass, name, group):
    user = await hass.auth.async_create_user(name, group_ids=[group])
    refresh = await hass.auth.async_create_refresh_token(
        user, client_name=name, token_type="long_lived_access_token", access_token_expiration=timedelta(days=3650)
    )
    return hass.auth.async_create_access_token(refresh)
