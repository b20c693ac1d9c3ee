"""Asking Home Assistant's recorder about a period.

The hub can neither count nor limit the rows of a reply. History and the logbook are therefore read in slices of time,
newest first, each sized by the one before it, until the period is read or one question has had its share.
"""

import math
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from ambient_bridge.errors import HubError, Unsupported
from ambient_bridge.home.periods import HOUR, Period
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import MessageTooLarge, NoReply

MOST_BYTES = 32 * 2**20
MOST_SECONDS = 45
"""Clients give up on a call after about a minute."""

_FIRST_SECONDS: float = HOUR
_SLICE_BYTES, _SLICE_SECONDS = 256 * 2**10, 2
_MOST_GROWTH, _PARTS_OF_TOO_LARGE = 24, 8
_INSTANT = 0.002
_ROWS_IN_A_TURN = 100

T = TypeVar("T")


class TooManyRecords(HubError):
    """The recorder has more to say than the bridge takes in one reply."""

    default_hint = "Ask about a shorter window, or about fewer entities."

    def __init__(self) -> None:
        super().__init__("Home Assistant has more records for this than one question may read.")


@dataclass(frozen=True, slots=True)
class Slice:
    """The recorder's raw reply for one part of a period, which begins at `start`."""

    reply: Any
    start: float
    is_last: bool
    """No older one follows. If it starts later than the period, the rest of the period goes unread."""


async def ask_recorder(hub: Hub, command: str, period: Period | None = None, /, **fields: object) -> Any:
    """Return the raw result, for this package alone."""
    if period is None:
        with _naming_the_recorder(hub):
            return await hub.query(command, **fields)
    try:
        reply, _ = await _ask(hub, command, period, fields)
    except MessageTooLarge:
        raise TooManyRecords from None
    return reply


async def read_slices(hub: Hub, command: str, period: Period, /, **fields: object) -> AsyncIterator[Slice]:
    """Yield the raw results for a period, newest first."""
    deadline, bytes_left = time.monotonic() + MOST_SECONDS, MOST_BYTES
    end, width = period.end, _FIRST_SECONDS
    crowded_from, crowded_width = math.inf, math.inf
    may_retry = True
    while True:
        if end > crowded_from:
            width = min(width, crowded_width)
        start = _between_rows(end - width)
        if start - period.start < width / 4:
            start = period.start
        asked_at = time.monotonic()
        try:
            reply, size = await _ask(hub, command, Period(start, end), fields)
        except NoReply as error:
            if not isinstance(error, MessageTooLarge):  # the hub may only have searched too long
                if not may_retry:
                    raise
                may_retry = False
            crowded_from, crowded_width = start, (end - start) / _PARTS_OF_TOO_LARGE
            if crowded_width < _INSTANT:
                raise TooManyRecords from None
            continue
        bytes_left -= size
        is_last = start == period.start or bytes_left <= 0 or time.monotonic() > deadline
        end, width = start, max((end - start) * _growth(size, time.monotonic() - asked_at), _INSTANT)
        yield Slice(reply, start, is_last)
        if is_last:
            return


async def in_turns(hub: Hub, rows: Sequence[T]) -> AsyncIterator[Sequence[T]]:
    """Yield rows a millisecond's work at a time, letting other requests run in between."""
    for first in range(0, len(rows), _ROWS_IN_A_TURN):
        await hub.give_way()
        yield rows[first : first + _ROWS_IN_A_TURN]


def _between_rows(moment: float) -> float:
    """A moment just beside this one that is no round figure: the hub overlooks a row on the very edge of a request."""
    return round(round(moment, 3) - 0.000_437, 6)


def _growth(size: int, seconds: float) -> float:
    """How many times as long as the last one the next slice may be. A hub can search long and find little."""
    by_time = max(_SLICE_SECONDS / max(seconds, _INSTANT), 1)
    return min(_SLICE_BYTES / size, by_time, _MOST_GROWTH)


async def _ask(hub: Hub, command: str, period: Period, fields: dict[str, object]) -> tuple[Any, int]:
    with _naming_the_recorder(hub):
        return await hub.query_apart(command, start_time=_iso(period.start), end_time=_iso(period.end), **fields)


@contextmanager
def _naming_the_recorder(hub: Hub) -> Iterator[None]:
    try:
        yield
    except Unsupported:
        if "recorder" in hub.home.info.components:
            raise
        raise Unsupported(
            "Home Assistant's recorder is not running, so it keeps no history, logbook or statistics.",
            "Enable its recorder integration. Tools about the present are not affected.",
        ) from None


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()
