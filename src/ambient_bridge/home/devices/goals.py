"""Ways to say when a change has happened."""

from collections.abc import Iterable, Sequence

from ambient_bridge.home.changes import Goal
from ambient_bridge.home.entity import UNKNOWN


def in_state(*states: str, underway: Iterable[str] = (), failed: Iterable[str] = ()) -> Goal:
    """Return the goal of being in one of these states."""
    return Goal(lambda entity: entity.state in states, frozenset(underway), frozenset(failed))


def out_of_state(*states: str) -> Goal:
    """Return the goal of being in any known state but these."""
    return Goal(lambda entity: entity.available and entity.state not in (*states, UNKNOWN))


def all_of(goals: Sequence[Goal | None]) -> Goal | None:
    """Return the goal of reaching all of these, or None if one cannot be observed: half a change is not verified."""
    known = [goal for goal in goals if goal]
    if not known or len(known) < len(goals):
        return None
    underway: frozenset[str] = frozenset()
    failed: frozenset[str] = frozenset()
    for goal in known:
        underway |= goal.underway
        failed |= goal.failed
    return Goal(lambda entity: all(goal.reached(entity) for goal in known), underway, failed)
