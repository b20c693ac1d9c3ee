"""The demo home's one dashboard."""

from ambient_bridge.demo.house import House, Refusal
from ambient_bridge.demo.recording import Json

_ROW = {"id": "lovelace", "url_path": "lovelace", "title": "Overview", "mode": "storage"}
_SECTIONS = {
    "Kitchen": ("light.kitchen_ceiling", "switch.coffee_maker"),
    "Bedroom": ("light.bedroom_ceiling", "cover.bedroom_blind", "sensor.bedroom_temperature"),
    "Doors": ("lock.main_entrance", "cover.main_garage"),
}


def listing(house: House, message: Json) -> list[Json]:
    """Answer `lovelace/dashboards/list`."""
    return [_ROW]


def config(house: House, message: Json) -> Json:
    """Answer `lovelace/config`."""
    if message.get("url_path") not in (None, _ROW["url_path"]):
        raise Refusal("config_not_found", "No config found.")
    sections = []
    for heading, entity_ids in _SECTIONS.items():
        tiles = [{"type": "tile", "entity": entity_id} for entity_id in entity_ids]
        sections.append({"type": "grid", "cards": [{"type": "heading", "heading": heading}, *tiles]})
    return {"views": [{"title": "Home", "path": "home", "type": "sections", "sections": sections}]}
