"""One sensor's long-term figures: the amount used for a meter, and min, max and mean for a measurement."""

from collections.abc import Sequence
from typing import TypedDict

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Paged
from ambient_bridge.contract.arguments import EntityName
from ambient_bridge.contract.windows import Span
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import DAY, HOUR, Period, spoken
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.statistics import Statistic, StatisticRow, find_statistic, list_statistics
from ambient_bridge.policy.rules import Rule
from ambient_bridge.views.past.charts import Chart
from ambient_bridge.views.past.external import external_called, visible_external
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


class StatisticsArguments(Paged, Compared):
    entity_id: EntityName
    bucket: Bucket | None = None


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
    start: str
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
    whole = home.whole
    if arguments.bucket == "hour" and arguments.past(whole, DAY).seconds > MOST_DAYS_BY_THE_HOUR * DAY:
        raise InvalidArgument(f"Hourly buckets cover at most {MOST_DAYS_BY_THE_HOUR} days.", "Use bucket=day.")
    statistic, title = await _find(hub, home, arguments.entity_id, hides)
    found = await read_window(hub, whole, [statistic.id], arguments)
    now = _figures(whole, statistic, found.current)
    before = _figures(whole, statistic, found.previous) if found.previous else None
    notes = [*found.notes, *_gaps(statistic, found.current, "this window")]
    notes += _gaps(statistic, found.previous, "the previous period, so the two are not compared")
    fields = dict(now) | _comparison(statistic, now, before)
    if arguments.bucket:
        buckets = in_buckets(found.current.readings[statistic.id], arguments.bucket, whole.info.zone)
        shown, page = arguments.page(buckets, "use a larger bucket")
        fields |= {"buckets": [_bucket(whole, statistic, *bucket) for bucket in shown], **page}
    answer = Statistics(entity_id=statistic.id, unit=statistic.unit, previous=before, notes=notes, **fields)
    await hub.pool.give_way()
    return answer, statistics_chart(whole, title, statistic, found, arguments.bucket, _headline(answer), notes)


async def _find(hub: Hub, home: VisibleHome, reference: str, hides: Sequence[Rule] | None) -> tuple[Statistic, str]:
    """The statistic of an entity, or else an external one, and its name."""
    try:
        entity = home.entity(reference)
    except NotFound as no_entity:
        external = external_called(reference, visible_external(home, hides, await list_statistics(hub)), no_entity)
        return external, external.name or external.id
    if not (statistic := await find_statistic(hub, entity.id)):
        raise Unsupported(
            f"The hub keeps no statistics for {entity.id}. It does so for sensors with a state class.",
            "ha_get_entity_history has its recent states.",
        )
    return statistic, home.conceal(entity.name)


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
