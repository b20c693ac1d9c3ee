"""An entity's present state as a scene would hold it. The mirror keeps too little of a light's colour for that."""

from urllib.parse import quote

from ambient_bridge.errors import HubError
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.scene_attributes import snapshot_attributes
from ambient_bridge.hub.client import Hub
from ambient_bridge.redaction import Json


async def scene_entry(hub: Hub, entity: Entity) -> dict[str, Json]:
    """Return the state, with those of its attributes that a scene sets."""
    response = await hub.fetch(f"/api/states/{quote(entity.id, safe='')}")
    if response.status_code != 200:
        raise HubError(f"Home Assistant did not give the state of {entity.id} (HTTP {response.status_code}).")
    reported = response.json()
    state, attributes = reported["state"], reported["attributes"]
    # Setting the temperature of a thermostat that is off turns some of them on.
    names = [] if state == "off" else snapshot_attributes(entity.domain, attributes.get("color_mode"))
    return {"state": state, **{name: attributes[name] for name in names if attributes.get(name) is not None}}
