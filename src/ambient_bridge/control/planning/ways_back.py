"""For a request with a `duration`: how each device will be put back, and the steps that do it.

A device goes back to how it was. A guarded one that was opened for a while is locked or closed even if it was open.
"""

from collections.abc import Iterable
from dataclasses import replace

from ambient_bridge.approvals.schedule import ActionWithValues, WayBack
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.devices import way_back
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.registries import HubInfo

_CLOSING = (Action.LOCK, Action.CLOSE)


async def outstanding_ways_back(context: PlanContext) -> dict[str, WayBack]:
    """Return, by entity ID, what this caller's earlier requests have still to put back."""
    found = {}
    for operation in await context.operations.waiting_of(context.caller.id):
        assert operation.schedule
        for way in operation.schedule.ways_back:
            found[way.entity_id] = way
    return found


def way_back_of(context: PlanContext, step: Step, earlier: WayBack | None, *, is_for_later: bool) -> WayBack | None:
    """Return how a step is put back, or None if it changes nothing. Raises `Unsupported` if there is no way.

    With an `earlier` way back that has not been taken, the device goes back to how it was before both.
    """
    entity, change, info = step.effect.entity, step.effect.change, context.home.whole.info
    known = {name: value for name, value in change.values.items() if value != UNKNOWN_VALUE}
    before, left_by = entity, [ActionWithValues(change.action, known)]
    if earlier and is_as_left(earlier, entity, info):
        before = replace(entity, state=earlier.state_before, attributes=earlier.attributes_before)
        left_by.append(earlier.left_by[0])
    is_guarded = context.home.kind_of(entity) in GUARDED

    requests = way_back.restoring_requests(before, way_back.as_changed(entity, change), info)
    is_already_so = way_back.is_already_so(before, change)
    if not requests and is_for_later and (is_already_so or not entity.available):
        # It may be otherwise by then, and the owner can be asked only now.
        requests = way_back.opposite_requests(entity, change, info)
    if not requests and (is_guarded or not is_already_so):
        requests = way_back.ending_requests(entity, change, info)
    if not requests and is_already_so:
        return None
    if not requests:
        raise Unsupported(f"No action puts {entity.id} back after {change.action}.", "Leave out duration.")

    actions = tuple(ActionWithValues(action, dict(values)) for action, values in requests)
    way = WayBack(entity.id, actions, tuple(left_by), before.state, dict(before.attributes), secures=False)
    steps = foreseen_steps(context, step, way)
    return replace(way, secures=is_guarded and is_closing(steps))


def foreseen_steps(context: PlanContext, step: Step, way: WayBack) -> list[Step]:
    """Return the steps of a way back, as they will be once this step has been sent."""
    own, info = step.effect, context.home.whole.info
    try:
        steps = steps_of(way, way_back.as_changed(own.entity, own.change), info)
    except (InvalidArgument, Unsupported) as error:
        raise Unsupported(f"{own.entity.id} could not be put back: {error.message}", "Leave out duration.") from None
    return [replace(each, effect=replace(each.effect, entity=own.entity), swept=step.swept) for each in steps]


def steps_of(way: WayBack, entity: Entity, info: HubInfo) -> list[Step]:
    """Return the steps that put back an entity which is in this state."""
    type = device_type(entity.domain)
    commands = [type.command(entity, action, values, info) for action, values in way.actions]
    return [Step(Effect(entity, command.change), command.moves) for command in commands]


def is_closing(steps: Iterable[Step]) -> bool:
    """Tell whether these steps only lock or close."""
    return all(step.effect.change.action in _CLOSING for step in steps)


def is_as_left(way: WayBack, entity: Entity, info: HubInfo) -> bool:
    """Tell whether an entity still shows what was asked of it, or is on its way there. One that shows nothing does."""
    for action, values in way.left_by:
        try:
            goal = device_type(entity.domain).command(entity, action, values, info).change.goal
        except (InvalidArgument, Unsupported):
            continue
        if goal is None or goal.reached(entity) or entity.state in goal.underway:
            return True
    return False
