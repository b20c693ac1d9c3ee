"""A window of raw history within the owner's `HISTORY_*` limits, and the pages of its rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from ambient_bridge.contract.answers import Paged, PageFields
from ambient_bridge.contract.windows import Window
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import HOUR, Period, spoken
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

    def cut_to(self, read: Period) -> Self:
        """Return the lookback for what was read. If that is only the newest part of the window, a note says so."""
        if read == self.period:
            return self
        note = (
            "Too many records for one question, so the window was cut: this answer covers only the newest "
            f"{spoken(read.seconds)}. For the rest, ask again with end set to this window's start, or about fewer "
            "entities. ha_get_statistics has a sensor's figures for any window."
        )
        return replace(self, period=read, notes=(*self.notes, note))

    @property
    def most_rows(self) -> int:
        """How many of the newest rows can be paged through."""
        return min(self.settings.history_max_events, _OFFSETS)

    def page(
        self, paged: Paged, rows: Sequence[T], narrow: str, total: int | None = None
    ) -> tuple[Sequence[T], PageFields]:
        """Return a page of the first `most_rows`. `total` counts every row, where `rows` are only the newest."""
        most, total = self.most_rows, total or len(rows)
        if cursor := _cursor(paged):
            paged = paged.model_copy(update={"cursor": str(cursor % _OFFSETS)})
        shown, fields = paged.page(rows[:most], narrow)
        fields["total"] = total
        if fields["next_cursor"]:
            fields["next_cursor"] = str(round(self.now * 1000) * _OFFSETS + int(fields["next_cursor"]))
        elif total > most:
            fields["truncated"] = True
            fields["hint"] = f"Only the newest {most} are listed (HISTORY_MAX_EVENTS). For older ones, {narrow}."
        return shown, fields


def _cursor(arguments: object) -> int:
    text = arguments.cursor if isinstance(arguments, Paged) else None
    return int(text) if text and text.isascii() and text.isdigit() else 0
