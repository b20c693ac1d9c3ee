"""External statistics with one reading a day, week or month. The hub files each under the hour in which it begins.

Such a reading counts in full in the window where it begins, so only windows of whole days compare well.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

from ambient_bridge.home.periods import DAY, HOUR, Period, Unit, calendar
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.statistics import StatisticRow, read_statistics

_DAYS: dict[Unit, int] = {"day": 1, "week": 7}
_SHORTEST_MONTH, _LONGEST_MONTH = 27 * DAY, 35 * DAY  # a utility's billing months vary


async def lengthened(
    hub: Hub, id: str, rows: Sequence[StatisticRow], period: Period, latest: float
) -> tuple[list[StatisticRow], Unit | None]:
    """Return the period's readings, each lasting as long as it stands for, and their cadence if it is not hourly.

    None is made to last beyond `latest`.
    """
    zone = hub.home.info.zone
    before = after = None
    if rows and (len(rows) == 1 or rows[-2].end < rows[-1].start):
        before, after = await _neighbours(hub, id, period)
    found, cadence = [], None
    for previous, row, following in zip([before, *rows], rows, [*rows[1:], after], strict=False):
        end = row.end
        if span := _span(previous, row, following, zone):
            end, cadence = max(min(span.end, latest), row.end), span.unit
        found.append(row if end == row.end else row._replace(end=end))
    return found, cadence


async def _neighbours(hub: Hub, id: str, period: Period) -> tuple[StatisticRow | None, StatisticRow | None]:
    """Return the last reading before the period and the first after it, within a month."""
    earlier = await read_statistics(hub, [id], Period(max(period.start - _LONGEST_MONTH, 0), period.start), "hour")
    later = await read_statistics(hub, [id], Period(period.end, period.end + _LONGEST_MONTH), "hour")
    return next(reversed(earlier[id]), None), next(iter(later[id]), None)


def _span(
    previous: StatisticRow | None, row: StatisticRow, following: StatisticRow | None, zone: tzinfo
) -> Period | None:
    """Return what a lone reading stands for. One that adjoins another is at the edge of an outage, and gets None."""
    if (previous and previous.end >= row.start) or (following and following.start <= row.end):
        return None
    to_next = _cadence(row.start, following.start, zone) if following else None
    from_last = _cadence(previous.start, row.start, zone) if previous else None
    if following and to_next and from_last != "day":
        return Period(row.start, following.start, to_next)
    if not from_last:
        return None
    end = _one_later(row.start, from_last, zone)
    return Period(row.start, min(end, following.start) if following else end, from_last)


def _cadence(first: float, second: float, zone: tzinfo) -> Unit | None:
    for unit, days in _DAYS.items():
        if second in (first + days * DAY, _one_later(first, unit, zone)):
            return unit
    return "month" if _SHORTEST_MONTH - HOUR <= second - first <= _LONGEST_MONTH else None


def _one_later(moment: float, unit: Unit, zone: tzinfo) -> float:
    if unit in _DAYS:
        return (datetime.fromtimestamp(moment, zone) + timedelta(_DAYS[unit])).timestamp()
    return moment + calendar(unit, moment, zone).seconds
