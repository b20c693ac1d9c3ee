"""For a request with a `duration`: how each device will be put back, and the steps that do it.

A device goes back to how it was. A guarded one that was opened for a while is locked or closed even if it was open.
"""

from collections.abc import Iterable
from dataclasses import replace

from ambient_bridge.approvals.schedule import ActionWithValues, WayBack
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices import way_back
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.subjects import require_entity
from ambient_bridge.policy.matching import is_stand_in

_WITHOUT_IT = "Leave out duration."
# Off is shut for the relay of a valve or a siren. That of a lock may hold the door either way.
_SECURED_BY = {
    Kind.LOCK: {Action.LOCK},
    Kind.GATE: {Action.CLOSE},
    Kind.VALVE: {Action.CLOSE, Action.TURN_OFF},
    Kind.SIREN: {Action.TURN_OFF},
}


def way_back_of(context: PlanContext, step: Step, earlier: WayBack | None, *, is_for_later: bool) -> WayBack | None:
    """Return how a step is put back, or None if it changes nothing. Raises `Unsupported` if there is no way.

    With an `earlier` way back that is still to be taken, the device goes back to how it was before both.
    """
    entity = require_entity(step.effect.subject)  # Only the tools that command devices take a duration.
    change = step.effect.change
    kind = context.home.kind_of(entity)
    if kind is Kind.GATE and is_stand_in(entity, kind):
        raise Unsupported(
            f"{entity.id} only works a gate, and putting it back would not close that.",
            "Name the gate itself, or leave out duration.",
        )
    before = entity
    if earlier:
        before = replace(entity, state=earlier.state_before, attributes=earlier.attributes_before)
    requests = _actions_back(context, before, entity, change, is_for_later)
    if not requests:
        return None
    known = {name: value for name, value in change.values.items() if value != UNKNOWN_VALUE}
    actions = tuple(ActionWithValues(action, dict(values)) for action, values in requests)
    way = WayBack(entity.id, actions, ActionWithValues(change.action, known), before.state, dict(before.attributes))
    return replace(way, extends=earlier is not None, secures=_secures(kind, foreseen_steps(context, step, way)))


def foreseen_steps(context: PlanContext, step: Step, way: WayBack) -> list[Step]:
    """Return the steps of a way back, as they will be once this step has been sent."""
    entity = require_entity(step.effect.subject)
    try:
        steps_back = steps_of(way, way_back.as_changed(entity, step.effect.change), context.home.whole.info)
    except (InvalidArgument, Unsupported) as error:
        raise Unsupported(f"{entity.id} could not be put back: {error.message}", _WITHOUT_IT) from None
    return [replace(back, effect=replace(back.effect, subject=entity), swept=step.swept) for back in steps_back]


def steps_of(way: WayBack, entity: Entity, info: HubInfo) -> list[Step]:
    """Return the steps that put back an entity which is in this state."""
    steps = []
    for action, values in way.actions:
        command = device_type(entity.domain).command(entity, action, values, info)
        steps.append(Step(Effect(entity, command.change), command.moves))
    return steps


def _actions_back(
    context: PlanContext, before: Entity, entity: Entity, change: Change, is_for_later: bool
) -> list[tuple[Action, Values]]:
    """Return the actions, with their values, that lead back to `before` once the change is made."""
    info = context.home.whole.info
    unreported = way_back.unreported_values(before, change)
    if unreported:
        raise Unsupported(f"{entity.id} does not report its {unreported[0]}, so that cannot be put back.", _WITHOUT_IT)
    requests = way_back.restoring_requests(before, way_back.as_changed(entity, change), info)
    if requests:
        return requests
    is_already_so = way_back.is_already_so(before, change)
    if is_for_later and (is_already_so or not entity.available):
        # It may be otherwise by then, and the owner can be asked only now.
        requests = way_back.opposite_requests(entity, change, info)
    elif context.home.kind_of(entity) in GUARDED or not is_already_so:
        requests = way_back.ending_requests(entity, change, info)
    if not requests and not is_already_so:
        raise Unsupported(f"No action puts {entity.id} back after {change.action}.", _WITHOUT_IT)
    return requests


def _secures(kind: Kind, steps: Iterable[Step]) -> bool:
    return all(step.effect.change.action in _SECURED_BY.get(kind, ()) for step in steps)
