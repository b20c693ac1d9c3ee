"""How to see that a routine did as it was told. Whether a run did what it should is told by its effects."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Goal
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.subjects import Subject


def is_running(routine: Subject) -> bool:
    """Tell whether a script or an automation has a run under way. One that is not saved yet has none."""
    if not isinstance(routine, Entity):
        return False
    return routine.state == "on" if routine.domain == "script" else bool(routine.number("current"))


def routine_change(routine: Entity, action: Action) -> Change:
    """Return the change for running, stopping, enabling or disabling a routine, with how to see it."""
    if action is Action.RUN:
        return Change(action, goal=_finished(routine) if routine.domain == "script" else _started(routine))
    if action is Action.STOP:
        return Change(action, goal=Goal(lambda now: not is_running(now)))
    state = "on" if action is Action.ENABLE else "off"
    return Change(action, goal=Goal(lambda now: now.state == state))


def _started(before: Entity) -> Goal:
    if before.domain == "scene":
        return Goal(lambda now: now.available and now.state != before.state)
    return Goal(lambda now: now.available and now.text("last_triggered") != before.text("last_triggered"))


def _finished(before: Entity) -> Goal:
    """Return the goal of a script having run to its end. By then the branches that it took have shown their effects."""
    started = _started(before).reached
    others = (before.number("current") or 0) if before.text("mode") == "parallel" else 0
    return Goal(
        lambda now: started(now) and (now.state == "off" or 0 < (now.number("current") or 0) <= others),
        underway=frozenset({"on"}),
    )
