"""A history as lines of block characters. Each point holds until the next, and what is not known stays blank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import pairwise
from typing import TypeVar

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 8
_MOST_STATES = 8
_LONGEST_LABEL = 16

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Canvas:
    start: float
    end: float
    zone: tzinfo
    width: int

    def numbers(self, points: Sequence[tuple[float, float | None]]) -> list[str]:
        known = [value for _, value in points if value is not None]
        if not known:
            return []
        low, high = min(known), max(known)
        labels = {_HEIGHT - 1: f"{high:.6g}", 0: f"{low:.6g}"} if high > low else {0: f"{low:.6g}"}
        margin = max(map(len, labels.values()))
        middle = (low + high) / 2
        levels = []
        for values in self._columns(points, margin):
            # The value furthest from the middle, so that a short spike or dip is not averaged away.
            value = max(values, key=lambda value: abs(value - middle), default=None)
            levels.append(0 if value is None else 1 + round((value - low) / (high - low or 1) * (8 * _HEIGHT - 1)))
        rows = [
            f"{labels.get(row, ''):>{margin}} │{''.join(_EIGHTHS[min(max(n - 8 * row, 0), 8)] for n in levels)}"
            for row in reversed(range(max(labels) + 1))
        ]
        return [*map(str.rstrip, rows), *self._axis(margin)]

    def states(self, points: Sequence[tuple[float, str | None]]) -> list[str]:
        """A row for each state. Any stay in it, however short, marks its column."""
        names = list(dict.fromkeys(state for _, state in points if state))
        if not 0 < len(names) <= _MOST_STATES:
            return []
        margin = min(max(map(len, names)), _LONGEST_LABEL)
        columns = self._columns(points, margin)
        rows = [f"{name[:margin]:>{margin}} │{''.join(' █'[name in held] for held in columns)}" for name in names]
        return [*map(str.rstrip, rows), *self._axis(margin)]

    def _columns(self, points: Sequence[tuple[float, T | None]], margin: int) -> list[list[T]]:
        count = max(self.width - margin - 2, 1)
        columns: list[list[T]] = [[] for _ in range(count)]
        for (begins, value), (ends, _) in pairwise([*points, (self.end, None)]):
            if value is None:
                continue
            first, last = ((at - self.start) / (self.end - self.start or 1) * count for at in (begins, ends))
            first = min(max(int(first), 0), count - 1)
            for column in columns[first : max(first + 1, round(last))]:
                column.append(value)
        return columns

    def _axis(self, margin: int) -> Iterator[str]:
        count = max(self.width - margin - 2, 1)
        start, end = (f"{datetime.fromtimestamp(at, self.zone):%b %d %H:%M}" for at in (self.start, self.end))
        yield f"{'':>{margin}} └{'─' * count}"
        yield f"{'':>{margin}}  {start} {end:>{max(count - len(start) - 1, 0)}}"
