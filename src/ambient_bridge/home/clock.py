"""Times to come, as people say them and as they are told them. Moments are epoch seconds."""

import re
from datetime import datetime, timedelta, tzinfo

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.periods import parse_duration, parse_moment

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_AHEAD = {"today": 0, "tomorrow": 1}
_SPOKEN = re.compile(
    r"(?:(?:on )?(?P<day>[a-z]{3,9}),? )?(?:at )?"
    r"(?P<hour>[0-9]{1,2})(?:[:.](?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}))?)? ?(?:(?P<half>[ap])\.?m\.?)?"
)
_WITH_A_TIME = re.compile(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}[t ][0-9]{2}")
_WITH_COLONS = re.compile(r"^([0-9]+):([0-5][0-9]):([0-5][0-9])$")
_CLOCK_HINT = "Write it as 19:00, tomorrow 07:30, friday 10:00 or 2026-03-01T07:30, in the home's time."


def parse_length(name: str, text: str) -> float:
    """Return the seconds in `20m`, `in 20 minutes`, `PT20M` or `00:20:00`. `name` is the argument, for the error."""
    words = re.sub(r"^(?:in|for) ", "", text.strip().lower())
    try:
        return parse_duration(_WITH_COLONS.sub(r"\1h\2m\3s", words.removeprefix("pt")))
    except InvalidArgument as error:
        raise InvalidArgument(f"{name}: {error.message}", "Use a number with a unit: 90s, 20m, 1h30m or 2d.") from None


def next_moment(text: str, now: float, zone: tzinfo) -> float:
    """Return the moment meant by `19:00`, `7 pm`, `tomorrow 07:30`, `friday 10:00` or an ISO 8601 time.

    A time with no day, or with a weekday, is the next such time. One that daylight saving skips or repeats is an error.
    """
    words = " ".join(text.lower().split())
    # With a day, midnight could be either end of it.
    words = "00:00" if words in ("midnight", "at midnight") else re.sub("(12 )?noon", "12:00", words)
    if _WITH_A_TIME.match(words):
        return parse_moment(words, now, zone)
    spoken = _SPOKEN.fullmatch(words)
    if not spoken:
        raise InvalidArgument(f"{text[:60]!r} is not a time of day.", _CLOCK_HINT)
    clock = f"{_hour_of(spoken):02}:{spoken['minute'] or '00'}:{spoken['second'] or '00'}"
    local = datetime.fromtimestamp(now, zone)
    day = local.date() + timedelta(_days_ahead(spoken["day"], local, has_passed=clock <= f"{local:%H:%M:%S}"))
    try:
        return parse_moment(f"{day}T{clock}", now, zone)
    except InvalidArgument as error:
        if error.candidates or "daylight saving" in error.message:
            raise
        raise InvalidArgument(f"{text[:60]!r} is not a time of day.", _CLOCK_HINT) from None


def moment_words(stamp: str) -> str:
    """Return an ISO 8601 time as `on Fri 1 Jan at 07:00`. It names the day, as the words are read again later."""
    moment = datetime.fromisoformat(stamp)
    return f"on {moment:%a} {moment.day} {moment:%b} at {moment:%H:%M}"


def _hour_of(spoken: re.Match[str]) -> int:
    hour = int(spoken["hour"])
    if spoken["half"]:
        if not 1 <= hour <= 12:
            raise InvalidArgument(f"{spoken[0]!r} is not a time of day.", _CLOCK_HINT)
        return hour % 12 + (12 if spoken["half"] == "p" else 0)
    if spoken["minute"] is None and 1 <= hour <= 12 and not spoken["hour"].startswith("0"):
        raise InvalidArgument(
            f"{spoken[0]!r} may mean the morning or the evening.",
            "Give the time on the 24-hour clock.",
            candidates=[f"{hour % 12:02}:00", f"{hour % 12 + 12}:00"],
        )
    return hour


def _days_ahead(day: str | None, local: datetime, *, has_passed: bool) -> int:
    if day is None:
        return 1 if has_passed else 0
    if day in _DAYS_AHEAD:
        return _DAYS_AHEAD[day]
    for number, weekday in enumerate(_WEEKDAYS):
        if weekday.startswith(day):
            ahead = (number - local.weekday()) % 7
            return 7 if ahead == 0 and has_passed else ahead
    raise InvalidArgument(f"{day!r} is not a day that is to come.", _CLOCK_HINT)
