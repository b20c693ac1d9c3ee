"""One value from the hub, cached until it is dropped, the connection changes or `TTL_SECONDS` pass."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

from cachetools import TTLCache

from ambient_bridge.errors import HubError
from ambient_bridge.hub.client import Hub

TTL_SECONDS = 60
_TRIES = 6

T = TypeVar("T")


class CachedValue(Generic[T]):
    """A cached value that is loaded once however many ask. A load that a drop overtook is thrown away."""

    def __init__(self, hub: Hub, load: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._hub, self._load = hub, load
        self._drops = 0
        self._fresh: TTLCache[Hashable, T] = TTLCache(1, TTL_SECONDS)
        self._last: tuple[Hashable, T] | None = None
        self._loading: tuple[Hashable, asyncio.Task[None]] | None = None

    def drop(self, _event: object = None) -> None:
        """Make the next `get` load the value again. It can serve as the handler of an event."""
        self._drops += 1

    @property
    def is_valid(self) -> bool:
        """Whether there is a value that was not dropped, however old it is."""
        return self._last is not None and self._last[0] == (self._hub.connections, self._drops)

    async def get(self, *, or_last: bool = False) -> T:
        """Return the value, loading it if need be.

        With `or_last`, a value that has only aged, and was not dropped, is served while the next one loads.
        """
        for _ in range(_TRIES):
            version = (self._hub.connections, self._drops)
            if (fresh := self._fresh.get(version)) is not None:
                return fresh
            if not self._loading or self._loading[0] != version or self._loading[1].done():
                self._loading = version, asyncio.create_task(self._renew(version))
                self._loading[1].add_done_callback(lambda task: task.cancelled() or task.exception())
            if or_last and self._last and self._last[0] == version:
                return self._last[1]
            await asyncio.shield(self._loading[1])
        raise HubError("Home Assistant keeps reloading its configuration.", "Try again in a moment.")

    async def _renew(self, version: Hashable) -> None:
        value = await self._load()
        if version == (self._hub.connections, self._drops):
            self._fresh[version] = value
            self._last = version, value
