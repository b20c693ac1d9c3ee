"""Locks that keep two writes of one process from working on the same thing at once."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from ambient_bridge.errors import RateLimited

MOST_WAIT_SECONDS = 30


def still_busy() -> RateLimited:
    """Return the error for a write that has waited too long for its entities."""
    return RateLimited(
        f"Earlier writes to the same entity have taken {MOST_WAIT_SECONDS} s, so this one was not sent.",
        "Check its state, then ask again.",
    )


class KeyedLocks:
    """A lock for each key, such as an entity ID. A lock exists only while a task holds it or waits for it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def hold(self, keys: Iterable[str]) -> AsyncIterator[bool]:
        """Hold the locks of all these keys, and yield whether any was in use, so that the home may have changed.

        They are taken in sorted order, so that two writes cannot each wait for the other.
        """
        ordered = sorted(keys)
        waited = any(key in self._locks for key in ordered)
        locks = [self._locks.setdefault(key, asyncio.Lock()) for key in ordered]
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(MOST_WAIT_SECONDS):
                    for lock in locks:
                        await held.enter_async_context(lock)
            except TimeoutError:
                raise still_busy() from None
            yield waited
