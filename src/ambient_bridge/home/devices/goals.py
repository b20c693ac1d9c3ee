"""Ways to say when a change has happened."""

from collections.abc import Iterable, Sequence

from ambient_bridge.home.changes import Goal
from ambient_bridge.home.entity import UNKNOWN


def in_state(*states: str, underway: Iterable[str] = (), failed: Iterable[str] = ()) -> Goal:
    return Goal(lambda entity: entity.state in states, frozenset(underway), frozenset(failed))


def out_of_state(*states: str) -> Goal:
    return Goal(lambda entity: entity.available and entity.state not in (*states, UNKNOWN))


def all_of(goals: Sequence[Goal | None]) -> Goal | None:
    """None when any part cannot be observed: half a change is not verified."""
    known = [goal for goal in goals if goal]
    if not known or len(known) < len(goals):
        return None
    return Goal(
        lambda entity: all(goal.reached(entity) for goal in known),
        frozenset(state for goal in known for state in goal.underway),
        frozenset(state for goal in known for state in goal.failed),
    )
