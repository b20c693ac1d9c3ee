"""A statistic's typical week or day: its readings gathered by weekday, or by hour of the day, in the home's time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Literal, TypeAlias

from ambient_bridge.home.periods import DAY, HOUR, Period
from ambient_bridge.hub.statistics import StatisticRow
from ambient_bridge.views.past.readings import in_buckets

Cycle: TypeAlias = Literal["weekday", "hour_of_day"]

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(slots=True)
class Phase:
    """One weekday, or one hour of the day, with the readings of each time that it came round."""

    name: str
    whole: list[list[StatisticRow]] = field(default_factory=list)
    partial: list[list[StatisticRow]] = field(default_factory=list)


def is_too_coarse(rows: Sequence[StatisticRow], cycle: Cycle) -> bool:
    """Tell whether every reading is longer than one step of the cycle, as a daily one is for an hour of the day."""
    longest = DAY + HOUR if cycle == "weekday" else HOUR
    return bool(rows) and all(row.end - row.start > longest for row in rows)


def in_phases(
    rows: Sequence[StatisticRow], window: Period, cycle: Cycle, zone: tzinfo, *, is_meter: bool
) -> list[Phase]:
    """Return the phases that have readings, from Monday or from midnight.

    A day of 23 or 25 hours is a whole day, and the hour that the clocks repeat comes round twice.
    """
    phases: dict[tuple[int, int], Phase] = {}
    # Where midnight falls on the half hour, the first reading begins that much after the window.
    recorded_until = math.ceil(window.start / HOUR) * HOUR
    for period, own in in_buckets(rows, "day" if cycle == "weekday" else "hour", zone):
        start = datetime.fromtimestamp(period.start, zone)
        if cycle == "weekday":
            phase = phases.setdefault((start.weekday(), 0), Phase(_WEEKDAYS[start.weekday()]))
        else:
            phase = phases.setdefault((start.hour, start.minute), Phase(f"{start:%H:%M}"))
        # A meter's first reading after a gap holds all that was used in the gap.
        follows_gap = is_meter and own[0].start > recorded_until and own[0].end - own[0].start <= HOUR
        is_whole = not follows_gap and _fills(own, period, is_meter=is_meter)
        (phase.whole if is_whole else phase.partial).append(own)
        recorded_until = round(own[-1].end)
    return [phases[key] for key in sorted(phases)]


def _fills(rows: Sequence[StatisticRow], period: Period, *, is_meter: bool) -> bool:
    seconds = rows[-1].end - rows[0].start if is_meter else sum(row.end - row.start for row in rows)
    return period.seconds <= seconds <= period.seconds + HOUR
