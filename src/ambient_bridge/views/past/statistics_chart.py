"""Statistics as bars or as a band, with the previous period laid over the same axis."""

from collections.abc import Mapping, Sequence

from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import DAY, HOUR, Period
from ambient_bridge.hub.statistics import Statistic, StatisticRow
from ambient_bridge.views.past.charts import Chart, Form, chart
from ambient_bridge.views.past.readings import Bucket, Readings, in_buckets, mean, used

_SIZES: Mapping[Bucket, float] = {"hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY}
_MOST_BARS, _MOST_IN_A_BAND = 75, 366


def statistics_chart(
    home: Home,
    title: str,
    statistic: Statistic,
    found: Readings,
    bucket: Bucket | None,
    figures: Mapping[str, float | str | None],
    notes: Sequence[str],
) -> Chart | None:
    if not (rows := found.current.readings[statistic.id]):
        return None
    covered = Period(rows[0].start, rows[-1].end)
    size = _size(found.current.period, bucket, _MOST_BARS if statistic.is_meter else _MOST_IN_A_BAND)
    before = _previous(home, statistic, found, size)
    points = [
        [own[0].start, own[-1].end, _value(statistic, own), before.get(period.start), *_range(statistic, own)]
        for period, own in in_buckets(rows, size, home.info.zone)
    ]
    drawn: Form = "bars" if statistic.is_meter else "band"
    return chart(home, drawn, title, covered, points, unit=statistic.unit, figures=figures, notes=notes)


def _size(period: Period, asked: Bucket | None, most: int) -> Bucket:
    """The bucket that was asked for, or the finest that still reads well."""
    fitting = (size for size, seconds in _SIZES.items() if period.seconds / seconds <= most)
    finest = next(fitting, None) or "month"
    return asked if asked and _SIZES[asked] > _SIZES[finest] else finest


def _previous(home: Home, statistic: Statistic, found: Readings, size: Bucket) -> dict[float, float | None]:
    """By the start of the bucket that it is drawn in."""
    if not found.previous:
        return {}
    shift = found.current.period.start - found.previous.period.start
    moved = [
        StatisticRow(row.start + shift, row.end + shift, *row[2:]) for row in found.previous.readings[statistic.id]
    ]
    return {period.start: _value(statistic, own) for period, own in in_buckets(moved, size, home.info.zone)}


def _value(statistic: Statistic, rows: Sequence[StatisticRow]) -> float | None:
    return used(rows) if statistic.is_meter else mean(rows, angle=statistic.is_angle)


def _range(statistic: Statistic, rows: Sequence[StatisticRow]) -> list[float]:
    values = [value for row in rows for value in (row.min, row.max) if value is not None]
    return [round(min(values), 3), round(max(values), 3)] if values and not statistic.is_meter else []
