"""Statistics for a window: the whole hours that stand for it, the period before, and the arithmetic on readings.

A meter's use is the sum of its hourly changes, so a reset does no harm. A window under an hour uses the five-minute
statistics. Beyond 10,000 hourly readings the hub is asked by the day, and gaps within a day go unnoticed.
"""

import asyncio
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal, TypeAlias

from ambient_bridge.contract.windows import Window
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import is_external_statistic
from ambient_bridge.home.periods import DAY, HOUR, Period, calendar
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.statistics import Grain, StatisticRow, each_statistic
from ambient_bridge.views.past.cadence import lengthened
from ambient_bridge.views.past.summary import rounded

Bucket: TypeAlias = Literal["hour", "day", "week", "month"]

_FIVE_MINUTES = 300
_MOST_HOURLY_READINGS = 10_000


class Compared(Window):
    compare_previous: bool = False


@dataclass(frozen=True, slots=True)
class Stretch:
    period: Period
    readings: Mapping[str, Sequence[StatisticRow]]

    def covered(self, id: str) -> Period | None:
        rows = self.readings[id]
        return Period(rows[0].start, rows[-1].end) if rows else None

    def is_whole(self, id: str) -> bool:
        """Return whether the readings last as long as the period, give or take a midnight on the half hour."""
        covered = self.covered(id)
        return covered is not None and abs(self.period.seconds - covered.seconds) < min(HOUR, self.period.seconds / 2)


@dataclass(frozen=True, slots=True)
class Readings:
    current: Stretch
    previous: Stretch | None
    notes: tuple[str, ...]


async def read_window(
    hub: Hub, home: Home, ids: Collection[str], window: Compared, *, as_energy: bool = False
) -> Readings:
    now = home.now().timestamp()
    asked, zone = window.past(home, 7 * DAY, now), home.info.zone
    rolling = asked.unit is None and not window.start
    step = HOUR if _aligned(asked, HOUR, now, rolling).seconds and asked.seconds >= HOUR - 1 else _FIVE_MINUTES
    by_day = asked.seconds > 2 * DAY and len(ids) * asked.seconds / HOUR > _MOST_HOURLY_READINGS
    grain: Grain = "5minute" if step < HOUR else "day" if by_day else "hour"
    cadences: dict[str, str] = {}

    async def stretch(period: Period) -> Stretch:
        readings = {}
        async for id, rows in each_statistic(hub, ids, period, grain, as_energy=as_energy):
            readings[id] = rows
            if is_external_statistic(id):
                readings[id], cadence = await lengthened(hub, id, rows, period, now // HOUR * HOUR)
                if cadence:
                    cadences[id] = cadence
            if as_energy:
                readings[id] = _as_one(readings[id])
        return Stretch(period, readings)

    async def both(latest: float) -> tuple[Stretch, Stretch | None]:
        period = _aligned(asked, step, latest, rolling)
        if not window.compare_previous:
            return await stretch(period), None
        return await asyncio.gather(stretch(period), stretch(_aligned(period.previous(zone), step, latest, False)))

    current, previous = await both(now)
    newest = max((rows[-1].end for rows in current.readings.values() if rows), default=0)
    if newest + step == current.period.end > now - step:  # the hub sums an hour up a little after it ends
        current, previous = await both(newest)
    notes = ["The running hour is not counted yet."] if step == HOUR and current.period.end < asked.end else []
    if previous and abs(previous.period.seconds - current.period.seconds) >= HOUR:
        notes.append("The two periods differ in length.")
    for id, unit in sorted(cadences.items()):
        notes.append(f"{id} has one reading a {unit}, which counts in full where it begins.")
    return Readings(current, previous, tuple(notes))


def _as_one(rows: Sequence[StatisticRow]) -> list[StatisticRow]:
    """A meter's readings as a single one, so that years of hundreds of meters take no room."""
    if not rows:
        return []
    return [StatisticRow(rows[0].start, rows[-1].end, math.fsum(row.used or 0 for row in rows), None, None, None)]


def _aligned(period: Period, step: int, latest: float, rolling: bool) -> Period:
    """The finished steps that begin within the period. A rolling one moves back instead, to keep its length."""
    end = min(math.ceil(period.end / step), latest // step)
    start = end - math.ceil(round(period.seconds) / step) if rolling else min(math.ceil(period.start / step), end)
    return Period(max(start, 0) * step, max(end, 0) * step, period.unit)


def used(rows: Sequence[StatisticRow]) -> float | None:
    return round(math.fsum(row.used or 0 for row in rows), 3) + 0.0 if rows else None


def mean(rows: Sequence[StatisticRow], *, angle: bool = False) -> float | None:
    """Weighted by time. The mean of 350° and 10° is 0°."""
    held = [(row.mean, row.end - row.start) for row in rows if row.mean is not None]
    if not held:
        return None
    if not angle:
        return rounded(math.fsum(value * seconds for value, seconds in held) / sum(seconds for _, seconds in held))
    y, x = (sum(part(math.radians(value)) * seconds for value, seconds in held) for part in (math.sin, math.cos))
    return round(math.degrees(math.atan2(y, x)), 1) % 360


def percent_change(now: float, before: float) -> float | None:
    return round((now - before) / before * 100, 1) + 0.0 if before > 0 else None


def in_buckets(rows: Sequence[StatisticRow], bucket: Bucket, zone: tzinfo) -> list[tuple[Period, list[StatisticRow]]]:
    """Each bucket that has readings, as the whole hour, day, week or month."""
    buckets: list[tuple[Period, list[StatisticRow]]] = []
    for row in rows:
        # An hour counts where it begins, as on the hub. A day goes by its middle, which a shifted clock cannot move.
        moment = row.start if row.end - row.start <= HOUR else row.start + min(row.end - row.start, DAY) / 2
        if not buckets or moment >= buckets[-1][0].end:
            hour = row.start // HOUR * HOUR
            buckets.append((Period(hour, hour + HOUR) if bucket == "hour" else calendar(bucket, moment, zone), []))
        buckets[-1][1].append(row)
    return buckets
