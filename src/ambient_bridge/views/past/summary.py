"""What a run of states comes to: figures for a measurement, and the time in each state for anything else.

Time spent `unavailable` or `unknown` is left out of a measurement's figures, and given as `no_value_seconds`.
"""

import cmath
import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import spoken
from ambient_bridge.hub.history import StateInterval

MOST_STATES = 12
MOST_STATES_COUNTED = 10_000
_NUMERIC_DOMAINS = ("sensor", "number", "input_number", "counter")


class TimeInState(Answer):
    state: str
    seconds: int
    times: int
    """How often it changed to this state."""
    last_at: str | None = None
    last_for: str | None = None


class Summary(Answer):
    first: str
    last: str
    min: float | None = None
    min_at: str | None = None
    max: float | None = None
    max_at: str | None = None
    mean: float | None = None
    no_value_seconds: int | None = None
    states: list[TimeInState] = Field(default_factory=list)
    other_states: int | None = None
    actions: list[TimeInState] = Field(default_factory=list)
    """What a thermostat or a humidifier was doing. Its `states` are only the modes that it was set to."""


def number(state: str) -> float | None:
    try:
        value = float(state)
    except ValueError:
        return None
    return value if abs(value) < 1e100 else None


def rounded(value: float) -> float:
    """To two decimals, or to three significant digits where that is finer. Adding zero turns -0.0 into 0.0."""
    return (round(value, 2) if abs(value) >= 1 else round(float(f"{value:.3g}"), 6)) + 0.0


@dataclass(slots=True)
class _StateCount:
    latest: StateInterval
    seconds: float = 0.0
    spells: int = 0


class RunningTotals:
    """Running totals of one entity's spells, which are added newest first. It keeps few of them."""

    oldest: StateInterval
    newest: StateInterval

    def __init__(self, spells: Iterable[StateInterval] = (), *, angle: bool = False) -> None:
        self.count = 0
        self._is_angle, self._heading = angle, 0j
        self._states: dict[str, _StateCount] = {}
        self._has_text = False
        self._lowest, self._highest = (math.inf, 0.0), (-math.inf, 0.0)
        """Each is a value, and when it first began."""
        self._area = self._seconds_with_value = 0.0
        self.add(spells)

    def add(self, spells: Iterable[StateInterval]) -> None:
        """Count spells that are older than all before them."""
        for spell in spells:
            if not self.count:
                self.newest = spell
            self.oldest = spell
            self.count += 1
            self._add_value(spell)
            if not self.has_too_many_states:
                self._add_state(spell)

    @property
    def has_too_many_states(self) -> bool:
        """Whether it gave up counting the time in each state, as for a sensor whose state is a time."""
        return len(self._states) > MOST_STATES_COUNTED

    @property
    def telling_moments(self) -> set[float]:
        """When a measurement's oldest, lowest and highest values began."""
        return {self.oldest.start, self._lowest[1], self._highest[1]}

    def is_measurement(self, entity: Entity) -> bool:
        """Whether the states are numbers, to be summed up by `measured`."""
        has_number = self._lowest[0] < math.inf
        return has_number and (bool(entity.unit) or (entity.domain in _NUMERIC_DOMAINS and not self._has_text))

    @property
    def has_only_numbers(self) -> bool:
        """Whether it has any value, and each is a number."""
        return self._lowest[0] < math.inf and not self._has_text

    def measured(self, home: Home) -> Summary:
        """Return the figures. The mean weighs each value by how long it held; time with no value counts for nothing."""
        (lowest, lowest_at), (highest, highest_at), seconds = self._lowest, self._highest, self._seconds_with_value
        mean = rounded(self._area / seconds if seconds else highest)
        if self._is_angle:  # the mean of 350° and 10° is 0°
            mean = round(math.degrees(cmath.phase(self._heading)), 1) % 360
        return Summary(
            first=self.oldest.state,
            last=self.newest.state,
            min=lowest,
            min_at=home.stamp(lowest_at),
            max=highest,
            max_at=home.stamp(highest_at),
            mean=mean,
            no_value_seconds=round(self.newest.end - self.oldest.start - seconds) or None,
        )

    def time_in_states(self, home: Home) -> Summary:
        """Return the states, longest first. One that has ended also says when it last began, and for how long."""
        counts = [] if self.has_too_many_states else list(self._states.values())
        longest = heapq.nlargest(MOST_STATES, counts, key=lambda count: count.seconds)
        states = [self._time_in_state(home, count) for count in longest]
        others = len(counts) - len(states)
        return Summary(first=self.oldest.state, last=self.newest.state, states=states, other_states=others or None)

    def _add_value(self, spell: StateInterval) -> None:
        value = number(spell.state)
        if value is None:
            self._has_text |= spell.state not in (UNAVAILABLE, UNKNOWN)
            return
        seconds = spell.end - spell.start
        self._area += value * seconds
        self._seconds_with_value += seconds
        if self._is_angle:
            self._heading += cmath.rect(seconds, math.radians(value))
        if value <= self._lowest[0]:
            self._lowest = (value, spell.start)
        if value >= self._highest[0]:
            self._highest = (value, spell.start)

    def _add_state(self, spell: StateInterval) -> None:
        if spell.state not in self._states:
            self._states[spell.state] = _StateCount(spell)
        count = self._states[spell.state]
        count.seconds += spell.end - spell.start
        count.spells += 1

    def _time_in_state(self, home: Home, count: _StateCount) -> TimeInState:
        last = count.latest
        whole = last is not self.oldest and last is not self.newest
        return TimeInState(
            state=last.state,
            seconds=round(count.seconds),
            times=count.spells - (last.state == self.oldest.state),
            last_at=home.stamp(last.start) if whole else None,
            last_for=spoken(last.end - last.start) if whole else None,
        )


def is_measurement(entity: Entity, spells: Sequence[StateInterval]) -> bool:
    """Return `RunningTotals.is_measurement` for spells that are oldest first."""
    return RunningTotals(reversed(spells)).is_measurement(entity)


def measured(home: Home, spells: Sequence[StateInterval]) -> Summary:
    """Return `RunningTotals.measured` for spells that are oldest first."""
    return RunningTotals(reversed(spells)).measured(home)


def time_in_states(home: Home, spells: Sequence[StateInterval]) -> Summary:
    """Return `RunningTotals.time_in_states` for spells that are oldest first."""
    return RunningTotals(reversed(spells)).time_in_states(home)
