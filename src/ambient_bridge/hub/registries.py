"""Registry rows and the hub's settings, in the home's vocabulary. A field of the wrong type counts as absent."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ambient_bridge.home.names import folded
from ambient_bridge.home.registries import Area, Device, Floor, HubInfo, Label
from ambient_bridge.hub.states import text_or_none

_NO_LABELS: frozenset[str] = frozenset()
_TYPE_NAME = re.compile(r"component\.(\w+)\.entity_component\.(\w+)\.name")


@dataclass(frozen=True, slots=True)
class Registration:
    """What the bridge keeps of an entity's entry in the entity registry."""

    id: str | None = None
    name: str | None = None
    aliases: tuple[str, ...] = ()
    area_id: str | None = None
    device_id: str | None = None
    labels: frozenset[str] = _NO_LABELS
    device_class: str | None = None
    original_device_class: str | None = None
    platform: str | None = None
    unique_id: str | None = None
    config_entry_id: str | None = None
    category: str | None = None
    wraps: str | None = None
    inverted: bool = False
    hidden: bool = False
    disabled: bool = False
    exposed: bool = False
    precision: int | None = None
    original_name: str | None = None


def registration(row: dict[str, Any]) -> Registration:
    """Return what the bridge keeps of one row of the entity registry."""
    options = _mapping(row.get("options"))
    wrapper = _mapping(options.get("switch_as_x"))
    return Registration(
        id=_identifier(row.get("id")),
        name=text_or_none(row.get("name") or row.get("original_name")),
        aliases=_texts(row.get("aliases")),
        area_id=text_or_none(row.get("area_id")),
        device_id=text_or_none(row.get("device_id")),
        labels=_labels(row),
        device_class=text_or_none(row.get("device_class")),
        original_device_class=text_or_none(row.get("original_device_class")),
        platform=text_or_none(row.get("platform")),
        unique_id=_identifier(row.get("unique_id")),
        config_entry_id=text_or_none(row.get("config_entry_id")),
        category=text_or_none(row.get("entity_category")),
        wraps=_identifier(wrapper.get("entity_id")),
        inverted=bool(wrapper.get("invert")),
        hidden=bool(row.get("hidden_by")),
        disabled=bool(row.get("disabled_by")),
        exposed=bool(_mapping(options.get("conversation")).get("should_expose")),
        precision=_precision(_mapping(options.get("sensor"))),
        original_name=text_or_none(row.get("original_name")),
    )


def _precision(options: dict[str, Any]) -> int | None:
    """The owner's choice outranks the integration's."""
    for key in ("display_precision", "suggested_display_precision"):
        if isinstance(options.get(key), int) and options[key] >= 0:
            return int(options[key])
    return None


def areas(rows: list[dict[str, Any]]) -> dict[str, Area]:
    """Return the areas in the rows of the area registry, by ID."""
    found = {}
    for row in rows:
        id, name, aliases = _naming(row, "area_id")
        found[id] = Area(id, name, folded(name, id, *aliases), aliases, text_or_none(row.get("floor_id")), _labels(row))
    return found


def floors(rows: list[dict[str, Any]]) -> dict[str, Floor]:
    """Return the floors in the rows of the floor registry, by ID."""
    found = {}
    for row in rows:
        id, name, aliases = _naming(row, "floor_id")
        level = row["level"] if isinstance(row.get("level"), int) else None
        found[id] = Floor(id, name, folded(name, id, *aliases), aliases, level)
    return found


def labels(rows: list[dict[str, Any]]) -> dict[str, Label]:
    """Return the labels in the rows of the label registry, by ID."""
    return {id: Label(id, name, folded(name, id)) for id, name, _ in (_naming(row, "label_id") for row in rows)}


def devices(rows: list[dict[str, Any]], unchanged: Mapping[str, Device] | None = None) -> dict[str, Device]:
    """Return the devices by ID. The hub only gives the whole list, so the rows of the `unchanged` are passed over."""
    own_areas = {row["id"]: row.get("area_id") for row in rows}
    found = {}
    for row in rows:
        if unchanged and (known := unchanged.get(row["id"])):
            found[known.id] = known
            continue
        id, original, _ = _naming(row, "id")
        name, parent_id = text_or_none(row.get("name_by_user")) or original, _identifier(row.get("parent_device_id"))
        own_area_id, parents_area_id = text_or_none(row.get("area_id")), text_or_none(own_areas.get(parent_id))
        found[id] = Device(
            id=id,
            name=name,
            names=folded(name),
            area_id=own_area_id or parents_area_id,
            parent_id=parent_id,
            via_id=_identifier(row.get("via_device_id")),
            labels=_labels(row),
            maker=text_or_none(row.get("manufacturer")),
            model=text_or_none(row.get("model")),
            firmware=text_or_none(row.get("sw_version")),
            config_entry_ids=_texts(row.get("config_entries") or [row.get("config_entry_id")]),
            disabled=bool(row.get("disabled_by")),
            inherits_area=bool(parents_area_id and not own_area_id),
            original_name=original,
        )
    return found


def hub_info(config: dict[str, Any], translations: object = None) -> HubInfo:
    """Return the hub's settings. `translations` is its answer for the category `entity_component`."""
    zone: tzinfo
    try:
        zone = ZoneInfo(str(config.get("time_zone")))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        zone = UTC
    return HubInfo(
        version=text_or_none(config.get("version")) or "",
        zone=zone,
        units={str(name): str(unit) for name, unit in _mapping(config.get("unit_system")).items()},
        currency=text_or_none(config.get("currency")),
        components=frozenset(_texts(config.get("components"))),
        language=text_or_none(config.get("language")) or "en",
        type_names=tuple(_type_names(_mapping(_mapping(translations).get("resources")))),
    )


def _type_names(resources: dict[str, Any]) -> Iterator[tuple[str, str | None, str]]:
    for key, value in resources.items():
        found, name = _TYPE_NAME.fullmatch(key), text_or_none(value)
        if found and name:
            yield found[1], None if found[2] == "_" else found[2], name


def _naming(row: dict[str, Any], key: str) -> tuple[str, str, tuple[str, ...]]:
    return str(row[key]), text_or_none(row.get("name")) or str(row[key]), _texts(row.get("aliases"))


def _identifier(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _texts(value: object) -> tuple[str, ...]:
    return tuple(text for item in value if (text := text_or_none(item))) if isinstance(value, list) else ()


def _labels(row: dict[str, Any]) -> frozenset[str]:
    return frozenset(found) if (found := _texts(row.get("labels"))) else _NO_LABELS
