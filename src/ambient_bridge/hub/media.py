"""A player's own search of its library."""

from dataclasses import dataclass

from ambient_bridge.errors import HubError
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import Refused
from ambient_bridge.redaction import redact_prose

_LONGEST_TITLE = 200


@dataclass(frozen=True, slots=True)
class MediaItem:
    """One thing that a player has found in its library."""

    id: str
    """As the player gave it, which may be with a key in it: send it, and show it only redacted."""
    type: str
    title: str
    media_class: str


async def search(hub: Hub, entity_id: str, query: str, media_class: str | None) -> list[MediaItem]:
    """Return what the player finds and can play, in its own order."""
    classes = [media_class] if media_class else None
    try:
        reply = await hub.query(
            "media_player/search_media", entity_id=entity_id, search_query=query, media_filter_classes=classes
        )
    except Refused as error:
        raise HubError(f"The search on {entity_id} failed: {redact_prose(error.message, 200)}") from None
    found = []
    for row in reply.get("result") or ():
        id, type = row.get("media_content_id"), row.get("media_content_type")
        if row.get("can_play") and id and isinstance(id, str) and isinstance(type, str):
            title = redact_prose(row.get("title") or "untitled", _LONGEST_TITLE)
            found.append(MediaItem(id, type, title, redact_prose(row.get("media_class") or type, 40)))
    return found
