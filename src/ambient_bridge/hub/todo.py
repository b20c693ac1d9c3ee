"""Every item of a to-do list, with the ID that tells namesakes apart."""

from dataclasses import dataclass

from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.states import text_or_none


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    summary: str
    done: bool


async def items(hub: Hub, entity_id: str) -> list[Item]:
    reply = await hub.query_service("todo.get_items", entity_id, {"status": ["needs_action", "completed"]})
    return [
        Item(str(row.get("uid") or row.get("summary")), summary, row.get("status") == "completed")
        for row in (reply or {}).get("items", ())
        if (summary := text_or_none(row.get("summary")))
    ]
