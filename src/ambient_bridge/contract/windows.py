"""The window of time that a tool is asked about, and the one that its answer covers."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import Arguments
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import EARLIEST, LATEST, Period, calendar, named_period, parse_duration, parse_moment

Moment = Annotated[str, Field(max_length=64)]


class Window(Arguments):
    last: Annotated[str, Field(max_length=64, description="90m, 7d, today, yesterday, this week")] | None = None
    start: Annotated[Moment, Field(description="ISO 8601, in home time")] | None = None
    end: Moment | None = None

    @property
    def has_window(self) -> bool:
        return bool(self.last or self.start or self.end)

    def past(self, home: Home, default_seconds: float, now: float | None = None) -> Period:
        """It ends now at the latest."""
        now = now or home.now().timestamp()
        period = self._asked(home, now, -default_seconds)
        if period.start > now:
            raise InvalidArgument(f"That window is in the future: it is now {home.stamp(now)} in the home.")
        return replace(period, end=min(period.end, now))

    def ahead(self, home: Home, default_seconds: float) -> Period:
        """For what is to come: a duration runs forwards from now, and a named day is the whole day."""
        return self._asked(home, home.now().timestamp(), default_seconds)

    def _asked(self, home: Home, now: float, default: float) -> Period:
        """The sign of `default` is the way in which a duration runs from now."""
        zone = home.info.zone
        named = named_period(self.last, now, zone) if self.last else None
        if self.last and ((self.start and self.end) or (named and (self.start or self.end))):
            raise InvalidArgument("Give either last, or start and end.")
        if named:
            return named
        start, end = (parse_moment(text, now, zone) if text else None for text in (self.start, self.end))
        length = parse_duration(self.last) if self.last else abs(default)
        if start is None:
            start = (now if end is None else end) - length if default < 0 or (self.last and end) else now
        if end is None:
            end = max(now, start + 1) if default < 0 and not (self.last and self.start) else start + length
        if start == end == (day := calendar("day", start, zone)).start:
            return day
        if end <= start:
            raise InvalidArgument(f"The window must end ({home.stamp(end)}) after it starts ({home.stamp(start)}).")
        if start < EARLIEST or end > LATEST:
            raise InvalidArgument("That window is too long: it must lie between 1970 and 2200.")
        return Period(start, end)


class Span(Answer):
    start: str
    end: str

    @classmethod
    def of(cls, home: Home, period: Period) -> Self:
        return cls(start=home.stamp(period.start), end=home.stamp(period.end))
