"""What the search for references reads from the hub besides definitions. Nothing here is cached."""

from typing import Any

from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import Refused


async def read_actions(hub: Hub) -> frozenset[str]:
    """Return every `domain.service` that the hub has now."""
    domains = await hub.query("get_services")
    return frozenset(f"{domain}.{name}" for domain, names in domains.items() for name in names)


async def read_energy_preferences(hub: Hub) -> Any:
    """Return the energy dashboard's settings as the hub keeps them, or None if it was never set up."""
    try:
        return await hub.query("energy/get_prefs")
    except Refused as error:
        if error.reason == "not_found":
            return None
        raise
