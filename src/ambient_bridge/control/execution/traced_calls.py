"""Match a planned effect with the call that a routine really made, whose templates the hub has filled in."""

from collections.abc import Sequence

from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.changes import Change, Goal
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.hub.trace_steps import TracedStep


def may_make(step: TracedStep, effect: Effect, info: HubInfo) -> bool:
    """Tell whether a step's data allows that it made this effect, and not only another one on the same entity."""
    changes = _real_changes(step, effect, info)
    return changes is None or any(_fits(change, effect.change) for change in changes)


def real_goal(step: TracedStep, effect: Effect, info: HubInfo) -> Goal | None:
    """Return the goal of an effect whose values were not known in advance, if the step's data gives them."""
    for change in _real_changes(step, effect, info) or ():
        if _fits(change, effect.change):
            return change.goal
    return None


def is_other_way(effect: Effect, info: HubInfo) -> bool:
    """Tell whether the device reaches the effect's values by another action than the effect's.

    A plan lists a blind's 50% both as opening and as closing, and only one of those happens.
    """
    entity = effect.subject
    if not isinstance(entity, Entity):
        return False
    try:
        command = device_type(entity.domain).command(entity, Action.SET, effect.change.values, info)
    except BridgeError:
        return False
    return command.change.action is not effect.change.action


def is_against_its_group(effect: Effect) -> bool:
    """Tell whether a toggle cannot do this to a member, since its group toggles as one, by the group's own state."""
    for group in effect.within:
        if group.domain == effect.subject.domain:
            return (group.state, effect.change.action) in (("on", Action.TURN_ON), ("off", Action.TURN_OFF))
    return False


def is_set_by_a_scene(effect: Effect) -> bool:
    """Tell whether an effect that follows from a routine is a scene's doing, for which no trace holds a call."""
    return effect.step_service is None or effect.step_service.startswith("scene.")


def _real_changes(step: TracedStep, effect: Effect, info: HubInfo) -> Sequence[Change] | None:
    """Return what the step's call means for the effect's entity, or None if there is no entity or no telling."""
    entity = effect.subject
    domain, _, service = (step.service or "").partition(".")
    if not isinstance(entity, Entity) or step.data is None or domain not in (entity.domain, "homeassistant"):
        return None
    return device_type(entity.domain).interpret(entity, service, step.data, info)


def _fits(real: Change, planned: Change) -> bool:
    """Tell whether a real change has the planned action, every value that the plan knew, and no value that it lacks."""
    if real.action is not planned.action:
        return False
    known = {name: value for name, value in planned.values.items() if value != UNKNOWN_VALUE}
    return known.items() <= real.values.items() and real.values.keys() <= planned.values.keys()
