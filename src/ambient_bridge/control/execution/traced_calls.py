"""Match a planned effect with the call that a routine really made, whose templates the hub has filled in."""

from collections.abc import Sequence

from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.changes import Change, Goal
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.hub.trace_steps import TracedStep


def may_make(step: TracedStep, effect: Effect, info: HubInfo) -> bool:
    """Tell whether a step's data allows that it made this effect, and not only another one on the same entity."""
    changes = _changes(step, effect, info)
    return changes is None or any(_fits(change, effect.change) for change in changes)


def real_goal(step: TracedStep, effect: Effect, info: HubInfo) -> Goal | None:
    """Return the goal of an effect whose values were not known in advance, if the step's data gives them."""
    changes = _changes(step, effect, info) or ()
    return next((change.goal for change in changes if _fits(change, effect.change)), None)


def is_other_way(effect: Effect, info: HubInfo) -> bool:
    """Tell whether its values are reached by another action. A plan lists a blind's 50% as opening and as closing."""
    entity, change = effect.subject, effect.change
    try:
        command = device_type(entity.domain).command(as_entity(entity), Action.SET, change.values, info)
    except BridgeError:
        return False
    return command.change.action is not change.action


def is_against_its_group(effect: Effect) -> bool:
    """Tell whether a toggle cannot do this to a member, since its group toggles as one, by the group's own state."""
    group = next((group for group in effect.within if group.domain == effect.subject.domain), None)
    return bool(group and (group.state, effect.change.action) in (("on", Action.TURN_ON), ("off", Action.TURN_OFF)))


def is_set_by_a_scene(effect: Effect) -> bool:
    """Tell whether an effect that follows from a routine is a scene's doing, for which no trace holds a call."""
    return effect.step_service is None or effect.step_service.startswith("scene.")


def _changes(step: TracedStep, effect: Effect, info: HubInfo) -> Sequence[Change] | None:
    """Return what the step's call means for the effect's entity, or None if the trace does not say."""
    domain, _, service = (step.service or "").partition(".")
    if step.data is None or domain not in (effect.subject.domain, "homeassistant"):
        return None
    return device_type(effect.subject.domain).interpret(as_entity(effect.subject), service, step.data, info)


def _fits(real: Change, planned: Change) -> bool:
    known = {name: value for name, value in planned.values.items() if value != UNKNOWN_VALUE}
    if real.action is not planned.action or not known.items() <= real.values.items():
        return False
    return real.values.keys() <= planned.values.keys()
