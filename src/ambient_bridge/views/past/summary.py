"""What a run of states comes to: figures for a measurement, and the time in each state for anything else."""

import math
from collections import defaultdict
from collections.abc import Sequence

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import spoken
from ambient_bridge.hub.history import StateInterval

MOST_STATES = 12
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


def number(state: str) -> float | None:
    try:
        value = float(state)
    except ValueError:
        return None
    return value if abs(value) < 1e100 else None


def rounded(value: float) -> float:
    """To two decimals, or to three significant digits where that is finer. Adding zero turns -0.0 into 0.0."""
    return (round(value, 2) if abs(value) >= 1 else round(float(f"{value:.3g}"), 6)) + 0.0


def is_measurement(entity: Entity, spells: Sequence[StateInterval]) -> bool:
    values = [number(spell.state) for spell in spells if spell.state not in (UNAVAILABLE, UNKNOWN)]
    if entity.unit:
        return any(value is not None for value in values)
    return entity.domain in _NUMERIC_DOMAINS and bool(values) and None not in values


def measured(home: Home, spells: Sequence[StateInterval]) -> Summary:
    """The mean weighs each value by how long it held. Time without a value counts for nothing."""
    held = [(value, spell) for spell in spells if (value := number(spell.state)) is not None]
    (lowest, low), (highest, high) = min(held, key=lambda pair: pair[0]), max(held, key=lambda pair: pair[0])
    seconds = math.fsum(spell.end - spell.start for _, spell in held)
    area = math.fsum(value * (spell.end - spell.start) for value, spell in held)
    return Summary(
        first=spells[0].state,
        last=spells[-1].state,
        min=lowest,
        min_at=home.stamp(low.start),
        max=highest,
        max_at=home.stamp(high.start),
        mean=rounded(area / seconds if seconds else held[-1][0]),
        no_value_seconds=round(spells[-1].end - spells[0].start - seconds) or None,
    )


def time_in_states(home: Home, spells: Sequence[StateInterval]) -> Summary:
    """Longest first. A state that has ended also says when it last began, and how long it then held."""
    by_state: dict[str, list[StateInterval]] = defaultdict(list)
    for spell in spells:
        by_state[spell.state].append(spell)
    seconds = {state: math.fsum(spell.end - spell.start for spell in own) for state, own in by_state.items()}
    states = []
    for state in sorted(seconds, key=lambda state: -seconds[state])[:MOST_STATES]:
        last = by_state[state][-1]
        whole = last is not spells[0] and last is not spells[-1]
        states.append(
            TimeInState(
                state=state,
                seconds=round(seconds[state]),
                times=len(by_state[state]) - (state == spells[0].state),
                last_at=home.stamp(last.start) if whole else None,
                last_for=spoken(last.end - last.start) if whole else None,
            )
        )
    others = len(seconds) - len(states)
    return Summary(first=spells[0].state, last=spells[-1].state, states=states, other_states=others or None)
