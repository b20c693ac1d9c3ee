"""One sensor's long-term figures: the amount used for a meter, and min, max and mean for a measurement."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Paged
from ambient_bridge.contract.arguments import EntityName
from ambient_bridge.contract.windows import Span
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import DAY, HOUR, Period, calendar, spoken
from ambient_bridge.home.phrases import counted
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.statistics import Statistic, StatisticRow
from ambient_bridge.policy.rules import Rule
from ambient_bridge.views.past.charts import Chart
from ambient_bridge.views.past.cycles import Cycle, Phase, in_phases, is_too_coarse
from ambient_bridge.views.past.lookup import named_statistic
from ambient_bridge.views.past.readings import (
    Bucket,
    Compared,
    Stretch,
    in_buckets,
    mean,
    percent_change,
    read_window,
    used,
)
from ambient_bridge.views.past.statistics_chart import statistics_chart
from ambient_bridge.views.past.summary import rounded

MOST_DAYS_BY_THE_HOUR = 93
MOST_DAYS_BY_HOUR_OF_DAY = 400
_DAYS_BY_WEEKDAY = 28


class StatisticsArguments(Paged, Compared):
    entity_id: EntityName
    bucket: Literal[Bucket, Cycle] | None = None


class _Amounts(TypedDict, total=False):
    used: float | None
    min: float | None
    max: float | None
    mean: float | None


class Figures(Answer):
    window: Span
    used: float | None = None
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    partial: bool | None = None


class BucketFigures(Answer):
    start: str | None = None
    weekday: str | None = None
    hour: str | None = None
    count: int | None = None
    """How many days or hours the figures of a weekday or an hour of the day rest on."""
    used: float | None = None
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    partial: bool | None = None


class Statistics(Figures):
    entity_id: str
    unit: str | None = None
    previous: Figures | None = None
    change: float | None = None
    change_percent: float | None = None
    buckets: list[BucketFigures] = Field(default_factory=list)
    total: int | None = None
    truncated: bool | None = None
    next_cursor: str | None = None
    hint: str | None = None
    notes: list[str] = Field(default_factory=list)


async def statistics(
    hub: Hub, home: VisibleHome, arguments: StatisticsArguments, hides: Sequence[Rule] | None = None
) -> tuple[Statistics, Chart | None]:
    """Return the answer, and its chart if there are readings. `hides` are the caller's `hide` rules."""
    whole, bucket = home.whole, arguments.bucket
    arguments = _with_window(whole, arguments)
    statistic, title = await named_statistic(hub, home, arguments.entity_id, hides)
    found = await read_window(hub, whole, [statistic.id], arguments)
    now = _figures(whole, statistic, found.current)
    before = _figures(whole, statistic, found.previous) if found.previous else None
    notes = [*found.notes, *_gaps(statistic, found.current, "this window")]
    notes += _gaps(statistic, found.previous, "the previous period, so the two are not compared")
    fields = dict(now) | _comparison(statistic, now, before)
    size: Bucket | None = None
    if bucket == "weekday" or bucket == "hour_of_day":
        phases, phase_notes = _phases(whole, statistic, found.current, bucket)
        shown_phases, page = arguments.page(phases, "raise the limit")
        fields |= {"buckets": list(shown_phases), **page}
        notes += phase_notes
    elif bucket:
        size, buckets = bucket, in_buckets(found.current.readings[statistic.id], bucket, whole.info.zone)
        shown, page = arguments.page(buckets, "use a larger bucket")
        fields |= {"buckets": [_bucket(whole, statistic, *each) for each in shown], **page}
    answer = Statistics(entity_id=statistic.id, unit=statistic.unit, previous=before, notes=notes, **fields)
    await hub.give_way()
    return answer, statistics_chart(whole, title, statistic, found, size, _headline(answer), notes)


def _with_window(home: Home, arguments: StatisticsArguments) -> StatisticsArguments:
    """Refuse a window that is too long for its buckets. With none, weekdays get the last four weeks of whole days."""
    days = arguments.past(home, DAY).seconds / DAY
    if arguments.bucket == "hour" and days > MOST_DAYS_BY_THE_HOUR:
        raise InvalidArgument(f"Hourly buckets cover at most {MOST_DAYS_BY_THE_HOUR} days.", "Use bucket=day.")
    if arguments.bucket == "hour_of_day" and days > MOST_DAYS_BY_HOUR_OF_DAY:
        raise InvalidArgument(f"hour_of_day covers at most {MOST_DAYS_BY_HOUR_OF_DAY} days.", "Use a shorter window.")
    if arguments.bucket != "weekday" or arguments.has_window:
        return arguments
    first, today = (calendar("day", home.now().timestamp(), home.info.zone, n) for n in (-_DAYS_BY_WEEKDAY, 0))
    return arguments.model_copy(update={"start": home.stamp(first.start), "end": home.stamp(today.start)})


def _amounts(statistic: Statistic, rows: Sequence[StatisticRow]) -> _Amounts:
    if statistic.is_meter:
        return {"used": used(rows)}
    lowest = min((row.min for row in rows if row.min is not None), default=None)
    highest = max((row.max for row in rows if row.max is not None), default=None)
    return {
        "min": None if lowest is None else rounded(lowest),
        "max": None if highest is None else rounded(highest),
        "mean": mean(rows, angle=statistic.is_angle),
    }


def _figures(home: Home, statistic: Statistic, stretch: Stretch) -> Figures:
    return Figures(
        window=Span.of(home, stretch.covered(statistic.id) or stretch.period),
        partial=not stretch.is_whole(statistic.id) or None,
        **_amounts(statistic, stretch.readings[statistic.id]),
    )


def _bucket(home: Home, statistic: Statistic, period: Period, rows: list[StatisticRow]) -> BucketFigures:
    # A meter makes up for a gap with its next reading. A measurement cannot.
    seconds = rows[-1].end - rows[0].start if statistic.is_meter else sum(row.end - row.start for row in rows)
    partial = seconds < period.seconds or seconds > period.seconds + HOUR
    return BucketFigures(start=home.stamp(period.start), partial=partial or None, **_amounts(statistic, rows))


def _phases(home: Home, statistic: Statistic, stretch: Stretch, cycle: Cycle) -> tuple[list[BucketFigures], list[str]]:
    """The figures of each weekday or hour of the day, and notes."""
    rows, step = stretch.readings[statistic.id], "day" if cycle == "weekday" else "hour"
    if is_too_coarse(rows, cycle):
        return [], [f"Each of its readings covers more than one {step}, so there are no figures by {cycle}."]
    phases = in_phases(rows, stretch.period, cycle, home.info.zone, is_meter=statistic.is_meter)
    notes = []
    if statistic.is_meter and phases:
        notes.append(f"A bucket's mean, min and max are amounts used in one {step}, and used is their sum.")
        if left_out := sum(len(phase.partial) for phase in phases):
            notes.append(f"The buckets leave out {counted(left_out, step)} that the readings do not cover exactly.")
    return [_phase(statistic, phase, cycle) for phase in phases], notes


def _phase(statistic: Statistic, phase: Phase, cycle: Cycle) -> BucketFigures:
    """Part of a day would pull a meter's mean down, and is left out. A measurement's mean is weighted by time."""
    named = BucketFigures(weekday=phase.name) if cycle == "weekday" else BucketFigures(hour=phase.name)
    if not statistic.is_meter:
        times = [*phase.whole, *phase.partial]
        figures = _amounts(statistic, [row for rows in times for row in rows])
        return named.model_copy(update={"count": len(times), "partial": bool(phase.partial) or None, **figures})
    amounts = [used(rows) or 0.0 for rows in phase.whole]
    if not amounts:
        return named.model_copy(update={"count": 0, "partial": True})
    total = used([row for rows in phase.whole for row in rows]) or 0.0
    figures = {"used": total, "min": min(amounts), "max": max(amounts), "mean": round(total / len(amounts), 3)}
    return named.model_copy(update={"count": len(amounts), **figures})


def _comparison(statistic: Statistic, now: Figures, before: Figures | None) -> dict[str, float | None]:
    if before is None or now.partial or before.partial:
        return {}
    if now.used is not None and before.used is not None:
        return {"change": round(now.used - before.used, 3), "change_percent": percent_change(now.used, before.used)}
    if now.mean is None or before.mean is None:
        return {}
    change = now.mean - before.mean
    return {"change": round((change + 180) % 360 - 180 if statistic.is_angle else change, 3)}


def _gaps(statistic: Statistic, stretch: Stretch | None, which: str) -> list[str]:
    if stretch is None:
        return []
    if not (rows := stretch.readings[statistic.id]):
        return [f"The hub has no statistics for {which}."]
    if not stretch.is_whole(statistic.id):
        covered = rows[-1].end - rows[0].start
        if covered > stretch.period.seconds:
            return [f"The readings cover {spoken(covered)}, more than {which}."]
        note = f"The hub has statistics for only {spoken(covered)} of {which}."
        if statistic.is_meter and rows[0].start - stretch.period.start >= max(rows[0].end - rows[0].start, HOUR):
            note += " The first reading holds all that was used since any before it."
        return [note]
    missing = stretch.period.seconds - sum(row.end - row.start for row in rows)
    lacking = missing >= HOUR and not statistic.is_meter
    return [f"Nothing was recorded for {spoken(missing)} of {which.partition(',')[0]}."] if lacking else []


def _headline(answer: Statistics) -> dict[str, float | str | None]:
    before, change = answer.previous, answer.change_percent
    if answer.used is not None:
        percent = None if change is None else f"{change:+g}%" if change else "none"
        return {"Used": answer.used, "Previous": before.used if before else None, "Change": percent}
    figures = {"Lowest": answer.min, "Mean": answer.mean, "Highest": answer.max}
    return {**figures, "Previous mean": before.mean if before else None}
