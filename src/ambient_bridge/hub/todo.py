"""Every item of a to-do list, with the ID that tells namesakes apart."""

from dataclasses import dataclass
from datetime import date

from ambient_bridge.home.days import from_iso
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.states import text_or_none


@dataclass(frozen=True, slots=True)
class Item:
    """One item of a to-do list, done or not."""

    id: str
    summary: str
    done: bool
    due: date | None = None


async def items(hub: Hub, entity_id: str) -> list[Item]:
    """Return the items of a to-do list, done or not. One without a summary is left out."""
    reply = await hub.query_service("todo.get_items", entity_id, {"status": ["needs_action", "completed"]})
    return [
        Item(
            id=str(row.get("uid") or row.get("summary")),
            summary=summary,
            done=row.get("status") == "completed",
            due=from_iso(row.get("due"), hub.home.info.zone),
        )
        for row in (reply or {}).get("items", ())
        if (summary := text_or_none(row.get("summary")))
    ]
