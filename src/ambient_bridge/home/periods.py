"""Time as people ask for it. Days begin at the home's midnight; durations run in real time.

Moments are epoch seconds, so that no subtraction can go wrong across a change of daylight saving.
"""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, TypeAlias

import durationpy

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.phrases import counted

HOUR, DAY = 3600, 86400
EARLIEST, LATEST = 0, 7_258_118_400  # 1970 to 2200

Unit: TypeAlias = Literal["day", "week", "month", "year"]

_UNITS: tuple[Unit, ...] = ("day", "week", "month", "year")
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NAMED: dict[str, tuple[Unit, int]] = {name: ("day", offset) for name, offset in _DAYS.items()}
_NAMED |= {f"{word} {unit}": (unit, n) for n, word in enumerate(("last", "this", "next"), -1) for unit in _UNITS[1:]}
_SPELLED = re.compile(r"(s)ec(?:ond)?s?|(m)in(?:ute)?s?|(h)(?:ou)?rs?|(d)ays?|(w)(?:ee)?ks?|(y)(?:ea)?rs?")
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2}[.,]\d{3}(?!\d)")
_CLOCK = re.compile(r"(?:(yesterday|today|tomorrow)\b)? ?(?:(\d?\d)(:\d\d(?::\d\d)?))?")


@dataclass(frozen=True, slots=True)
class Period:
    """A span of time, from `start` up to, and not including, `end`."""

    start: float
    end: float
    unit: Unit | None = None
    """Set when it was asked for as a calendar day, week, month or year. It may be only the part so far."""

    @property
    def seconds(self) -> float:
        """Return its length."""
        return self.end - self.start

    def previous(self, zone: tzinfo) -> "Period":
        """Return what to compare it with: the same part of the previous calendar unit, or an equal span before it."""
        if self.unit is None:
            return Period(self.start - self.seconds, self.start)
        this = calendar(self.unit, self.start, zone)
        before = calendar(self.unit, self.start, zone, offset=-1)
        if self.end >= this.end:
            return before
        on_the_clock = _wall(self.end, zone) - _wall(this.start, zone)
        end = (_wall(before.start, zone) + on_the_clock).replace(tzinfo=zone).timestamp()
        return Period(before.start, min(end, before.end), self.unit)


def calendar(unit: Unit, moment: float, zone: tzinfo, offset: int = 0) -> Period:
    """Return the day, week (from Monday), month or year that holds `moment`, or the one `offset` after it."""
    day = _wall(moment, zone).date()
    start = datetime.combine(_first_day(unit, day, offset), time(), zone)
    end = datetime.combine(_first_day(unit, day, offset + 1), time(), zone)
    return Period(start.timestamp(), end.timestamp(), unit)


def named_period(text: str, now: float, zone: tzinfo) -> Period | None:
    """Return the whole of `today`, `yesterday`, `this week`, `last month` and the like, or None for any other text."""
    words = " ".join(text.lower().replace("_", " ").split())
    if words not in _NAMED:
        return None
    unit, offset = _NAMED[words]
    return calendar(unit, now, zone, offset)


def parse_duration(text: str) -> float:
    """Return the seconds in `90m`, `1h30m` or `2 days`. A month is 30 days, and a year 365."""
    terse = re.sub(r"^(?:last|past|next)|[\s_]", "", text.strip().lower())
    if grouped := _THOUSANDS.search(terse):
        raise InvalidArgument(
            f"In {text[:60]!r}, {grouped[0]} may mean thousands or decimals.", "Write it like 1000d or 1.5h."
        )
    terse = _SPELLED.sub(lambda unit: unit[unit.lastindex or 0], re.sub("mo(nths?)?", "mm", terse))
    try:
        seconds: float = durationpy.from_str(f"1{terse}" if terse in ("h", "d") else terse).total_seconds()
    except durationpy.DurationError:
        seconds = 0
    if seconds < 1:
        raise InvalidArgument(
            f"{text[:60]!r} is not a length of time.",
            "Use a number with a unit (90m, 24h, 7d), or today, yesterday, this week, last week, this month or "
            "last month.",
        )
    return seconds


def parse_moment(text: str, now: float, zone: tzinfo) -> float:
    """Return the moment meant by an ISO 8601 date or time, `now`, `07:30` or `yesterday 22:00`.

    Without an offset it is the home's time.
    """
    words = " ".join(text.lower().split())
    if words == "now":
        return now
    if words and (clock := _CLOCK.fullmatch(words)):
        day = _wall(now, zone).date() + timedelta(_DAYS[clock[1] or "today"])
        words = f"{day}T{clock[2]:0>2}{clock[3]}" if clock[2] else str(day)
    try:
        given = datetime.fromisoformat(words.upper())
    except ValueError:
        raise InvalidArgument(
            f"{text[:60]!r} is not a time.", "Write it as 2026-03-01T07:30 (the home's time), or add an offset."
        ) from None
    if not 1970 < given.year < 2200:
        raise InvalidArgument(f"{text[:60]!r} is not between 1971 and 2199.")
    if given.tzinfo:
        return given.timestamp()
    # A date alone is its first moment, even where the clocks change at midnight.
    return given.replace(tzinfo=zone).timestamp() if len(words) <= len("2026-03-01") else _local(given, zone)


def spoken(seconds: float) -> str:
    """Return a duration in words, to its two largest units: `10 minutes`, `1 day 3 hours`."""
    left = round(seconds)
    parts: list[str] = []
    for name, size in (("day", DAY), ("hour", HOUR), ("minute", 60), ("second", 1)):
        count, left = divmod(left, size)
        if count or parts:
            parts.append(counted(count, name) if count else "")
    return " ".join(parts[:2]).strip() or "0 seconds"


def _local(wall: datetime, zone: tzinfo) -> float:
    """Return the moment of a time on the home's clocks. Raises if daylight saving skips it or repeats it."""
    first = wall.replace(tzinfo=zone, fold=0)
    second = wall.replace(tzinfo=zone, fold=1)
    if first.timestamp() == second.timestamp():
        return first.timestamp()
    if first.timestamp() > second.timestamp():
        raise InvalidArgument(
            f"{wall:%Y-%m-%d %H:%M} does not exist in {zone}: the clocks skip it for daylight saving.",
            "Give a time before or after the change, or add an offset.",
        )
    raise InvalidArgument(
        f"{wall:%Y-%m-%d %H:%M} happens twice in {zone}, as daylight saving ends.",
        "Add the offset of the one you mean.",
        candidates=[first.isoformat(), second.isoformat()],
    )


def _wall(moment: float, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(moment, zone).replace(tzinfo=None, fold=0)


def _first_day(unit: Unit, day: date, offset: int) -> date:
    if unit == "day":
        return day + timedelta(offset)
    if unit == "week":
        return day + timedelta(7 * offset - day.weekday())
    if unit == "year":
        return date(day.year + offset, 1, 1)
    year, month = divmod(day.year * 12 + day.month - 1 + offset, 12)
    return date(year, month + 1, 1)
