"""Lock or close all that is in a place or of a kind. Whatever is left out is listed, with the reason.

A relay may open just as well as close, so none is worked, either itself or through a lock or a cover.
"""

from collections.abc import Set
from dataclasses import replace

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import expand
from ambient_bridge.control.planning.steps import ALREADY_SO, Step
from ambient_bridge.errors import NotFound, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.phrases import listed
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.matching import is_stand_in

_MOST_NAMED = 5
_RELAY = "It works a relay, which may open just as well as close. Ask for it by name."
_SET_ASIDE = "Home Assistant hides it or lists it as a setting. Ask for it by name."
_ALSO_CLOSED = " Blinds close with ha_control, and valves by name or with the kind valve."


async def securing(context: PlanContext, action: Action, ids: Set[str], kinds: Set[Kind]) -> list[Step]:
    """Return a step for each device of these kinds among the IDs. Raises if there is none, or all are left out."""
    home = context.home
    devices = [entity for entity in home.among(ids) if home.kind_of(entity) in kinds and is_one_to_secure(home, entity)]
    if not devices:
        hint = "ha_search_entities shows what is where."
        if Kind.GATE in kinds:
            hint += _ALSO_CLOSED
        raise NotFound(f"There is no {listed(sorted(kinds), 'or')} there.", hint)
    steps = [await _step(context, device, action) for device in devices]
    if all(_is_left_unsecured(step) for step in steps):
        reasons = " ".join(f"{step.effect.subject.id}: {step.skip}" for step in steps[:_MOST_NAMED])
        raise Unsupported(f"Nothing was sent. {reasons}", "Name one in targets.")
    return steps


def is_one_to_secure(home: VisibleHome, entity: Entity) -> bool:
    """Tell whether it counts as a door or a valve. A group, a child lock and a lock's own switches do not."""
    kind = home.kind_of(entity)
    if entity.domain == "lock" and entity.category:
        return False
    if entity.is_group:
        return False
    if not is_stand_in(entity, kind):
        return True
    # A relay counts only where no proper lock, cover or valve is on the same device or wraps it.
    beside = [*home.having("device", entity.device_id or ""), *home.having("wraps", entity.id)]
    return not any(home.kind_of(other) is kind and not is_stand_in(other, kind) for other in beside)


def _is_left_unsecured(step: Step) -> bool:
    """Tell whether the step is skipped although it would do something."""
    return step.skip is not None and step.futile is None


async def _step(context: PlanContext, entity: Entity, action: Action) -> Step:
    """Return the step that locks or closes one device, or a skipped one that says why it is left out."""
    home = context.home
    left_out = Step(Effect(entity, Change(action)), swept=True)
    if is_stand_in(entity, home.kind_of(entity)):
        return replace(left_out, skip=_RELAY)
    if _is_set_aside(home, entity):
        return replace(left_out, skip=_SET_ASIDE)
    try:
        command = device_type(entity.domain).command(entity, action, {}, home.whole.info)
    except Unsupported as error:
        return replace(left_out, skip=error.message)

    step = Step(Effect(entity, command.change), command.moves, swept=True)
    works_a_relay = await _works_a_relay(context, step)
    # Many a gate has one pulse for both ways, so one that is closed or closing gets none.
    may_toggle = works_a_relay or action is Action.CLOSE
    is_secure = not context.is_ahead and command.change.goal and command.change.goal.reached(entity)
    if (may_toggle or context.lacks_code(step)) and is_secure:
        return replace(step, skip=ALREADY_SO, futile=ALREADY_SO)
    if entity.state == "closing" and not context.is_ahead:
        return replace(step, futile="It is closing already.")
    if works_a_relay:
        return replace(left_out, skip=_RELAY)
    return step


def _is_set_aside(home: VisibleHome, entity: Entity) -> bool:
    """Tell whether Home Assistant lists it as a setting, or hides it for another reason than its being in a group."""
    if entity.category:
        return True
    return entity.hidden_in_hub and not any(parent.is_group for parent in home.having("member", entity.id))


async def _works_a_relay(context: PlanContext, step: Step) -> bool:
    """Tell whether the device passes the command on to a stand-in, as a template lock may."""
    for effect in (await expand(context, step)).effects:
        if not effect.knock_on and is_stand_in(effect.subject, context.policy.kind_of(effect.subject)):
            return True
    return False
