"""The helpers that are made in Home Assistant's UI, as it stores them."""

from collections.abc import Mapping

from ambient_bridge.hub.client import Hub
from ambient_bridge.redaction import Json

_BOUNDS = {"counter": ("minimum", "maximum")}
_DEFAULTS: Mapping[str, Mapping[str, Json]] = {
    "input_number": {"step": 1, "mode": "slider"},
    "input_text": {"min": 0, "max": 100, "mode": "text"},
    "counter": {"initial": 0, "step": 1, "restore": True},
    "timer": {"duration": "0:00:00", "restore": False},
}


def helper_item(domain: str, name: str, settings: Mapping[str, Json]) -> dict[str, Json]:
    """Return what the hub will store for a new helper. `settings` may hold `options`, `min`, `max` and `unit`."""
    least, most = _BOUNDS.get(domain, ("min", "max"))
    keys = {"options": "options", "min": least, "max": most, "unit": "unit_of_measurement"}
    item = {"name": name, **_DEFAULTS.get(domain, {}), **{keys[ours]: value for ours, value in settings.items()}}
    if domain == "input_datetime":
        item |= {"has_date": True, "has_time": True}
    if domain == "counter" and "min" in settings:
        item["initial"] = settings["min"]
    return item


async def stored_helpers(hub: Hub, domain: str) -> dict[str, dict[str, Json]]:
    """Return the settings of each helper of a domain, by its ID in the hub's storage."""
    stored = {}
    for item in await hub.query(f"{domain}/list"):
        stored[item["id"]] = {key: value for key, value in item.items() if key != "id" and value is not None}
    return stored
