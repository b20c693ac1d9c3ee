"""Who a hub user is."""

from ambient_bridge.hub.client import Hub


async def person_of(hub: Hub, user_id: str) -> str | None:
    """The entity ID of the person who signs in as this user. It may be a hidden one."""
    if not hub.home.ids("domain", "person"):
        return None
    listed = await hub.query("person/list")
    own = {person["id"] for person in (*listed["storage"], *listed["config"]) if person.get("user_id") == user_id}
    return next((id for id in sorted(hub.home.ids("domain", "person")) if hub.home.entities[id].unique_id in own), None)
