"""Who a hub user is."""

from dataclasses import dataclass

from ambient_bridge.hub.client import Hub

_ADMIN_GROUP = "system-admin"


@dataclass(frozen=True, slots=True)
class HubUser:
    """An account in Home Assistant."""

    name: str
    is_active_admin: bool
    is_system: bool
    """Home Assistant made it for a program, such as the Supervisor."""


async def find_user(hub: Hub, user_id: str) -> HubUser | None:
    """Return the user with this ID as the hub has it now, if there is one. It takes an administrator's token."""
    for user in await hub.query("config/auth/list"):
        if user["id"] == user_id:
            is_admin = user["is_owner"] or _ADMIN_GROUP in user["group_ids"]
            name = user["name"] or user["username"] or user_id
            return HubUser(name, bool(user["is_active"] and is_admin), bool(user["system_generated"]))
    return None


async def person_of(hub: Hub, user_id: str) -> str | None:
    """Return the entity ID of the person who signs in as this user, if any. It may be a hidden one."""
    if not hub.home.ids("domain", "person"):
        return None
    listed = await hub.query("person/list")
    own = {person["id"] for person in (*listed["storage"], *listed["config"]) if person.get("user_id") == user_id}
    return next((id for id in sorted(hub.home.ids("domain", "person")) if hub.home.entities[id].unique_id in own), None)
