"""Wait for an edit to show. The hub answers first and reloads afterwards."""

import asyncio
from collections.abc import Awaitable, Callable

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home


async def until(home: Home, domain: str, holds: Callable[[], Awaitable[bool]]) -> bool:
    """Return True once `holds` does. It is asked now, and again whenever an entity of this domain changes.

    There is no timeout: whoever awaits this sets the deadline.
    """
    changed = asyncio.Event()

    def notice(before: Entity | None, after: Entity | None) -> None:
        entity = after or before
        if entity and entity.domain == domain:
            changed.set()

    stop = home.watch(notice)
    try:
        while not await holds():
            await changed.wait()
            changed.clear()
    finally:
        stop()
    return True
