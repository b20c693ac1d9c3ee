"""Forecasts, calendar events and to-do items: the three service calls that only read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from typing import Any

from ambient_bridge.home.periods import Period
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.states import text_or_none

_MEASURES = {
    "temperature": "temperature",
    "temperature_low": "templow",
    "precipitation": "precipitation",
    "precipitation_probability": "precipitation_probability",
    "wind_speed": "wind_speed",
    "humidity": "humidity",
}
_EARLIEST_EASTERN_MIDNIGHT, _LATEST_EVENING = time(16), time(21)


@dataclass(frozen=True, slots=True)
class CalendarTime:
    """A moment as a Unix time, or a whole day by the moment at which it starts."""

    at: float
    whole_day: bool = False


@dataclass(frozen=True, slots=True)
class ForecastPeriod:
    """The forecast for one hour, half day or day, which starts at `at`."""

    at: float
    condition: str | None
    measures: Mapping[str, float]
    is_daytime: bool | None = None
    is_dated: bool = False
    """It names only a day, whose start in the home is `at`."""


@dataclass(frozen=True, slots=True)
class CalendarEvent:
    """An event as an agenda shows it: with its texts redacted, and without its ID."""

    summary: str
    start: CalendarTime
    end: CalendarTime
    location: str | None
    description: str | None


@dataclass(frozen=True, slots=True)
class Task:
    """An open item of a to-do list, as an agenda shows it."""

    summary: str
    due: CalendarTime | None
    description: str | None


async def forecast(hub: Hub, entity_id: str, step: str) -> list[ForecastPeriod]:
    """Return a weather entity's forecast. `step` is `daily`, `twice_daily` or `hourly`."""
    reply = await hub.query_service("weather.get_forecasts", entity_id, {"type": step})
    zone = hub.home.info.zone
    stamped = [(stamp, row) for row in _rows(reply, "forecast") if (stamp := _parsed(row.get("datetime")))]
    stamps = [stamp for stamp, _ in stamped]
    has_dates = _are_dates(stamps, step)
    if step == "daily" and not has_dates and _are_eastern_midnights(stamps, hub.home.now()):
        stamped, has_dates = [(_as_midnight(stamp, zone) or stamp, row) for stamp, row in stamped], True
    periods = []
    for stamp, row in stamped:
        is_dated = has_dates and stamp.time() == time()
        periods.append(
            ForecastPeriod(
                at=stamp.replace(tzinfo=zone if is_dated else stamp.tzinfo or zone).timestamp(),
                condition=text_or_none(row.get("condition")),
                measures={name: row[key] for name, key in _MEASURES.items() if _is_number(row.get(key))},
                is_daytime=row["is_daytime"] if isinstance(row.get("is_daytime"), bool) else None,
                is_dated=is_dated,
            )
        )
    return periods


async def events(hub: Hub, entity_id: str, period: Period) -> list[CalendarEvent]:
    """Return the events of a calendar within a period."""
    window = {"start_date_time": hub.home.stamp(period.start), "end_date_time": hub.home.stamp(period.end)}
    reply, zone = await hub.query_service("calendar.get_events", entity_id, window), hub.home.info.zone
    return [
        CalendarEvent(
            summary=text_or_none(row.get("summary")) or "",
            start=start,
            end=_when(row.get("end"), zone) or start,
            location=text_or_none(row.get("location")),
            description=text_or_none(row.get("description")),
        )
        for row in _rows(reply, "events")
        if (start := _when(row.get("start"), zone))
    ]


async def open_tasks(hub: Hub, entity_id: str) -> list[Task]:
    """Return the items of a to-do list that are not done yet."""
    reply = await hub.query_service("todo.get_items", entity_id, {"status": ["needs_action"]})
    return [
        Task(
            summary=text_or_none(row.get("summary")) or "",
            due=_when(row.get("due"), hub.home.info.zone),
            description=text_or_none(row.get("description")),
        )
        for row in _rows(reply, "items")
    ]


def _rows(reply: Any, key: str) -> list[dict[str, Any]]:
    rows = reply.get(key) if isinstance(reply, dict) else None
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _are_dates(stamps: list[datetime], step: str) -> bool:
    """Whether a forecast writes dates as midnights. Many do so in UTC, which further west is the evening before."""
    if step == "daily" and len(stamps) > 1:
        stamps = stamps[1:]  # today may be stamped with the present hour
    return step != "hourly" and all(stamp.time() == time() for stamp in stamps)


def _are_eastern_midnights(stamps: list[datetime], now: datetime) -> bool:
    """Return whether days are stamped in UTC with the midnights of a zone to the east of the home.

    Those look like the home's evenings. But read as evenings they would begin with yesterday, or late tonight once
    that zone's next day has begun. Such a forecast that leaves out today cannot be told from the home's evenings, and
    is read a day early.
    """
    days = stamps[1:] or stamps  # today may be stamped with the present hour
    if not days or not all(_as_midnight(stamp, now.tzinfo) for stamp in days):
        return False
    first = days[0].astimezone(now.tzinfo) - timedelta(len(stamps) - len(days))
    return first.date() < now.date() or (first <= now and first.time() >= _LATEST_EVENING)


def _as_midnight(stamp: datetime, zone: tzinfo | None) -> datetime | None:
    """Return the home's next midnight, if the stamp is in UTC and may be that midnight in a zone further east."""
    is_round = stamp.minute % 15 == stamp.second == stamp.microsecond == 0
    if stamp.utcoffset() != timedelta() or not is_round:
        return None
    local = stamp.astimezone(zone)
    if local.time() == time():
        return local
    if local.time() < _EARLIEST_EASTERN_MIDNIGHT:
        return None
    return datetime.combine(local.date() + timedelta(1), time(), zone)


def _parsed(value: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(value))
    except ValueError:
        return None


def _when(value: object, zone: tzinfo) -> CalendarTime | None:
    if not (moment := _parsed(value)):
        return None
    return CalendarTime(moment.replace(tzinfo=moment.tzinfo or zone).timestamp(), len(str(value)) == len("2000-01-01"))
