"""Whether someone has changed a device since a request with a `duration`, so that it is no longer to be put back."""

from dataclasses import replace

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.approvals.schedule import WayBack
from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.ways_back import steps_of
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo

_ENDING = (Action.TURN_OFF, Action.STOP, Action.PAUSE, Action.DOCK, Action.LOCK, Action.CLOSE)


async def outstanding_ways_back(context: PlanContext) -> dict[str, WayBack]:
    """Return, by entity ID, the ways back that earlier requests are still to take.

    Another client's tells how the device was, so it is left out where this one may not see the past.
    """
    home, found = context.home, {}
    for put_back in await context.operations.waiting():
        assert put_back.schedule
        sent = await request_behind(context, put_back)
        for way in put_back.schedule.ways_back:
            entity = (
                home.get(way.entity_id) if put_back.caller.id == context.caller.id else home.past().get(way.entity_id)
            )
            if entity and not is_left_alone(way, entity, sent, home.whole.info):
                found[way.entity_id] = way
    return found


async def request_behind(context: PlanContext, put_back: Operation) -> Operation | None:
    """Return the operation that this one puts back."""
    follows = put_back.schedule.follows if put_back.schedule else None
    return await context.operations.get(put_back.caller.id, follows) if follows else None


def as_it_was_left(entity: Entity, sent: Operation | None) -> Entity | None:
    """Return the entity as the request was seen to leave it, or None if it was not seen to arrive."""
    if sent is None:
        return None
    outcomes = {effect.outcome for effect in sent.owner_report.effects if effect.entity_id == entity.id}
    mementos = [memento for memento in sent.mementos if memento.entity_id == entity.id]
    if Outcome.VERIFIED not in outcomes or not mementos:
        return None
    return replace(entity, state=mementos[-1].state_after, attributes=mementos[-1].attributes_after)


def is_left_alone(way: WayBack, entity: Entity, sent: Operation | None, info: HubInfo) -> bool:
    """Tell whether what the way back would set has been seen to change since the request.

    What was started for a while always ends: turning up a heater does not keep it on.
    """
    left = as_it_was_left(entity, sent)
    if left is None or _ends_it(way, entity, info):
        return False
    type = device_type(entity.domain)
    then, now = type.reading(left), type.reading(entity)
    has_the_state = entity.state == left.state or all(action is Action.SET for action, _ in way.actions)
    has_the_values = all(then.get(name) == now.get(name) for _, values in way.actions for name in values)
    return not (has_the_state and has_the_values) and not _shows_what_was_asked(way, entity, info)


def _ends_it(way: WayBack, entity: Entity, info: HubInfo) -> bool:
    try:
        return steps_of(way, entity, info)[0].effect.change.action in _ENDING
    except (InvalidArgument, Unsupported):
        return False


def _shows_what_was_asked(way: WayBack, entity: Entity, info: HubInfo) -> bool:
    """A lamp that fades was seen to arrive when it came near enough, and has settled since."""
    try:
        goal = device_type(entity.domain).command(entity, *way.asked, info).change.goal
    except (InvalidArgument, Unsupported):
        return False
    return goal is not None and goal.reached(entity)
