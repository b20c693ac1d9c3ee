"""A day or a moment, as calendars and to-do lists take them. A `datetime` here is in the home's zone."""

import re
from datetime import date, datetime, time, tzinfo

from ambient_bridge.home.periods import parse_moment

_WHOLE_DAY = re.compile(r"yesterday|today|tomorrow|\d{4}-?\d\d-?\d\d", re.IGNORECASE)


def parse_day_or_moment(text: str, now: float, zone: tzinfo) -> date:
    """Return a `date` for `2026-03-01` or `tomorrow`, and a `datetime` for a text that has a time of day."""
    moment = datetime.fromtimestamp(int(parse_moment(text, now, zone)), zone)
    return moment.date() if _WHOLE_DAY.fullmatch(text.strip()) else moment


def first_moment(when: date, zone: tzinfo) -> float:
    """Return when a day begins, or a moment is, in epoch seconds."""
    return (when if isinstance(when, datetime) else datetime.combine(when, time(), zone)).timestamp()


def written(when: date) -> str:
    """Return a day or a moment in ISO 8601, to the minute unless it has seconds."""
    if isinstance(when, datetime) and not when.second:
        return when.isoformat(timespec="minutes")
    return when.isoformat()


def from_iso(text: object, zone: tzinfo) -> date | None:
    """Return the day or the moment that an ISO 8601 text gives, or None if it gives neither."""
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        return None
    if len(str(text)) == len("2026-03-01"):
        return moment.date()
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(zone)
