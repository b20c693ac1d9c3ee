"""A window of raw history within the owner's `HISTORY_*` limits, and the pages of its rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from ambient_bridge.contract.answers import Paged, PageFields
from ambient_bridge.contract.windows import Window
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import HOUR, Period
from ambient_bridge.settings import Settings

# Rows come newest first, so new ones would shift every later page. A cursor therefore also holds the moment of the
# first page, in milliseconds, above the digits of the offset.
_OFFSETS = 10**5

T = TypeVar("T")


class PagedWindow(Paged, Window):
    pass


@dataclass(frozen=True, slots=True)
class Lookback:
    period: Period
    now: float
    settings: Settings
    notes: tuple[str, ...] = ()
    """Not empty when the window was cut."""

    @classmethod
    def of(cls, window: Window, home: Home, settings: Settings) -> Self:
        present = math.ceil(home.now().timestamp() * 1000)
        now = min(_cursor(window) // _OFFSETS or present, present) / 1000
        most = settings.history_max_lookback_hours
        period = window.past(home, min(settings.history_default_lookback_hours, most) * HOUR, now)
        # The week in which the clocks go back is still a week.
        if period.seconds <= (most + bool(period.unit)) * HOUR + 1:
            return cls(period, now, settings)
        note = f"Cut to {most} hours (HISTORY_MAX_LOOKBACK_HOURS). ha_get_statistics reaches further back."
        return cls(Period(period.end - most * HOUR, period.end), now, settings, (note,))

    def widest(self) -> Self:
        end = self.period.end
        return replace(self, period=Period(max(end - self.settings.history_max_lookback_hours * HOUR, 0), end))

    def page(self, paged: Paged, rows: Sequence[T], narrow: str) -> tuple[Sequence[T], PageFields]:
        """`total` counts every row, though only the first `HISTORY_MAX_EVENTS` can be paged through."""
        most = min(self.settings.history_max_events, _OFFSETS)
        if cursor := _cursor(paged):
            paged = paged.model_copy(update={"cursor": str(cursor % _OFFSETS)})
        shown, fields = paged.page(rows[:most], narrow)
        fields["total"] = len(rows)
        if fields["next_cursor"]:
            fields["next_cursor"] = str(round(self.now * 1000) * _OFFSETS + int(fields["next_cursor"]))
        elif len(rows) > most:
            fields["truncated"] = True
            fields["hint"] = f"Only the newest {most} are listed (HISTORY_MAX_EVENTS). For older ones, {narrow}."
        return shown, fields


def _cursor(arguments: object) -> int:
    text = arguments.cursor if isinstance(arguments, Paged) else None
    return int(text) if text and text.isascii() and text.isdigit() else 0
