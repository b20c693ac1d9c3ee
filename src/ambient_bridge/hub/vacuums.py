"""Which of the home's areas a vacuum can clean."""

from ambient_bridge.home.devices.vacuum import CLEAN_AREA
from ambient_bridge.home.entity import Entity
from ambient_bridge.hub.client import Hub


async def mapped_areas(hub: Hub, vacuum: Entity) -> frozenset[str]:
    """Return the IDs of the areas to which the owner has assigned some part of the vacuum's map."""
    if not vacuum.supports(CLEAN_AREA) or vacuum.registry_id is None:
        return frozenset()
    found = await hub.query("config/entity_registry/get", entity_id=vacuum.id)
    for key in ("options", "vacuum", "area_mapping"):
        found = found.get(key)
        if not isinstance(found, dict):
            return frozenset()
    return frozenset(area_id for area_id, segments in found.items() if segments)
