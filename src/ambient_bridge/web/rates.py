"""Request-rate limits, kept in memory that is bounded however many addresses call."""

from collections.abc import Iterator
from itertools import count

from cachetools import TTLCache
from starlette.types import Scope

_MOST_KEYS = 10_000


class Rate:
    """At most `most` requests for each key, in a window of `seconds` that opens with the first."""

    def __init__(self, most: int, seconds: int) -> None:
        self.most, self.seconds = most, seconds
        self._windows: TTLCache[str, Iterator[int]] = TTLCache(_MOST_KEYS, seconds)

    def admits(self, key: str) -> bool:
        return next(self._windows.setdefault(key, count(1))) <= self.most


def address_of(scope: Scope) -> str:
    """The peer's address, or the one that a trusted proxy forwarded for."""
    return str(scope["client"][0]) if scope.get("client") else ""
