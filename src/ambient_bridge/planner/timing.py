"""When a step comes, counted from the request.

A template entity's `delay_on` and `delay_off`, the time that a queued run waits, and the hours at which a saved or
enabled automation will run are all taken as no time.
"""

import math
from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

from ambient_bridge.home.devices.dials import as_number
from ambient_bridge.home.effects import A_DAY
from ambient_bridge.home.templates.inspection import alternatives, bounds, fields, options
from ambient_bridge.home.templates.values import Abstract

_SECONDS = {"days": A_DAY, "hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 0.001}
_A_YEAR = 365 * A_DAY


class Delay(NamedTuple):
    """When something comes: after `seconds`, or up to `lateness` seconds later. A day of lateness covers every hour."""

    seconds: float = 0
    lateness: float = 0

    def then(self, other: "Delay") -> "Delay":
        """Return the delay after this one and the other, one after another."""
        if other == AT_ONCE:
            return self
        return Delay(min(self.seconds + other.seconds, _A_YEAR), min(self.lateness + other.lateness, A_DAY))

    def either(self, other: "Delay") -> "Delay":
        """Return the delay that covers both."""
        return _between(min(self.seconds, other.seconds), max(self.latest, other.latest))

    def later_of(self, other: "Delay") -> "Delay":
        """Return the delay until both have come."""
        return _between(max(self.seconds, other.seconds), max(self.latest, other.latest))

    def covers(self, other: "Delay") -> bool:
        """Tell whether every hour at which the other may come is one at which this may."""
        return self.lateness >= A_DAY or (self.seconds <= other.seconds and other.latest <= self.latest)

    @property
    def latest(self) -> float:
        """Return the most seconds that it may take, which is infinite if it may come at any hour."""
        return math.inf if self.lateness >= A_DAY else self.seconds + self.lateness


AT_ONCE = Delay()
ANY_TIME = Delay(0, A_DAY)


def up_to(delay: Delay, times: float = 1) -> Delay:
    """Return the delay of something that comes at once, or after as much as this delay so many times."""
    return _between(0, delay.latest * times) if delay.latest and times > 0 else AT_ONCE


def duration_of(value: Abstract) -> Delay:
    """Return how long a period may be: seconds, `HH:MM`, `HH:MM:SS`, or a mapping of units."""
    durations = [_one_duration(alternative) for alternative in alternatives(value)]
    if not durations:
        return ANY_TIME
    return reduce(Delay.either, durations)


def _one_duration(value: Abstract) -> Delay:
    units, complete = fields(value)
    if units:
        return _sum_of(units) if complete else ANY_TIME
    known = options(value)
    if known and len(known) == 1 and isinstance(known[0], str) and ":" in known[0]:
        return _clock(known[0])
    return _sum_of({"seconds": value})


def _sum_of(units: Mapping[str, Abstract]) -> Delay:
    total = AT_ONCE
    for unit, amount in units.items():
        ends = bounds(amount)
        if ends is None or unit not in _SECONDS:
            return ANY_TIME
        total = total.then(_between(ends[0] * _SECONDS[unit], ends[1] * _SECONDS[unit]))
    return total


def _clock(text: str) -> Delay:
    seconds = 0.0
    for part, unit in zip(text.split(":"), (3600, 60, 1), strict=False):
        number = as_number(part)
        if number is None:
            return ANY_TIME
        seconds += number * unit
    return _between(seconds, seconds)


def _between(earliest: float, latest: float) -> Delay:
    earliest = min(max(earliest, 0), _A_YEAR)
    return Delay(earliest, min(max(latest - earliest, 0), A_DAY))
