"""The window of time that a tool is asked about, and the one that its answer covers."""

from dataclasses import replace
from datetime import tzinfo
from typing import Annotated, Self

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import Arguments
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import EARLIEST, LATEST, Period, calendar, named_period, parse_duration, parse_moment

Moment = Annotated[str, Field(max_length=64)]


class Window(Arguments):
    """The arguments that give a window of time: `last`, or `start` and `end`."""

    last: Annotated[str, Field(max_length=64, description="90m, 7d, today, yesterday, this week")] | None = None
    start: Annotated[Moment, Field(description="ISO 8601, in home time")] | None = None
    end: Moment | None = None

    @property
    def has_window(self) -> bool:
        """Tell whether any of these arguments is given."""
        return bool(self.last or self.start or self.end)

    def past(self, home: Home, default_seconds: float, now: float | None = None) -> Period:
        """Return the window for a question about the past. It ends now at the latest."""
        now = now or home.now().timestamp()
        period = self._asked(home, now, -default_seconds)
        if period.start > now:
            raise InvalidArgument(f"That window is in the future: it is now {home.stamp(now)} in the home.")
        return replace(period, end=min(period.end, now))

    def ahead(self, home: Home, default_seconds: float) -> Period:
        """Return the window for what is to come. A duration runs forwards from now, and a named day is whole."""
        return self._asked(home, home.now().timestamp(), default_seconds)

    def _asked(self, home: Home, now: float, default: float) -> Period:
        """Return the window that is asked for, or raise if it makes no sense.

        `default` is its length where none is given, and is negative for a window that runs backwards from now.
        """
        zone = home.info.zone
        named = named_period(self.last, now, zone) if self.last else None
        if self.last and ((self.start and self.end) or (named and (self.start or self.end))):
            raise InvalidArgument("Give either last, or start and end.")
        if named:
            return named
        start, end = self._bounds(now, zone, default)
        if start == end:
            day = calendar("day", start, zone)
            if start == day.start:
                return day  # The same date twice means that whole day.
        if end <= start:
            raise InvalidArgument(f"The window must end ({home.stamp(end)}) after it starts ({home.stamp(start)}).")
        if start < EARLIEST or end > LATEST:
            raise InvalidArgument("That window is too long: it must lie between 1970 and 2200.")
        return Period(start, end)

    def _bounds(self, now: float, zone: tzinfo, default: float) -> tuple[float, float]:
        """Return the start and the end, working out whichever is not given."""
        start = parse_moment(self.start, now, zone) if self.start else None
        end = parse_moment(self.end, now, zone) if self.end else None
        length = parse_duration(self.last) if self.last else abs(default)
        looks_back = default < 0
        if start is None:
            start = now
            if looks_back or (self.last and end):
                start = (now if end is None else end) - length
        if end is None:
            end = start + length
            if looks_back and not (self.last and self.start):
                end = max(now, start + 1)
        return start, end


class Span(Answer):
    """The window that an answer covers, in the home's time."""

    start: str
    end: str

    @classmethod
    def of(cls, home: Home, period: Period) -> Self:
        """Return a period as a span."""
        return cls(start=home.stamp(period.start), end=home.stamp(period.end))
