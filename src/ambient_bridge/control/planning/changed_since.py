"""Whether someone has changed a device since a request with a `duration`, so that it is no longer to be put back."""

from dataclasses import replace
from typing import NamedTuple

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.approvals.schedule import ActionWithValues, WayBack
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.ways_back import steps_of
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.devices.travelling import MOVING
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo

_ENDING = (Action.TURN_OFF, Action.STOP, Action.PAUSE, Action.DOCK, Action.LOCK, Action.CLOSE)


class Outstanding(NamedTuple):
    """A way back that an earlier request is still to take."""

    way: WayBack
    put_back: Operation
    due_at: float


async def outstanding_ways_back(context: PlanContext) -> dict[str, Outstanding]:
    """Return the last for each entity, by its ID.

    Another client's tells how the device was, so it is left out where this one may not see the past.
    """
    past, found = context.home.past(), {}
    for put_back in await context.operations.waiting():
        assert put_back.schedule
        sent = await request_behind(context, put_back)
        home = context.home if put_back.caller.id == context.caller.id else past
        for way in put_back.schedule.ways_back:
            entity = home.get(way.entity_id)
            if entity and still_to_put_back(way, entity, sent, home.whole.info):
                found[way.entity_id] = Outstanding(way, put_back, put_back.schedule.timing.due_at or 0)
    return found


async def request_behind(context: PlanContext, put_back: Operation) -> Operation | None:
    """Return the operation that this one puts back."""
    follows = put_back.schedule.follows if put_back.schedule else None
    return await context.operations.get(put_back.caller.id, follows) if follows else None


def as_it_was_left(entity: Entity, sent: Operation | None) -> Entity | None:
    """Return the entity as the request was last seen to leave it, or None if it was not seen to come to rest."""
    mementos = [memento for memento in sent.mementos if memento.entity_id == entity.id] if sent else []
    if not mementos or mementos[-1].state_after in MOVING:
        return None
    return replace(entity, state=mementos[-1].state_after, attributes=mementos[-1].attributes_after)


def still_to_put_back(way: WayBack, entity: Entity, sent: Operation | None, info: HubInfo) -> WayBack | None:
    """Return the way back without what has been seen to change since the request, or None if that is all of it.

    What was started for a while always ends: turning up a heater does not keep it on.
    """
    left = as_it_was_left(entity, sent)
    if left is None or _ends_it(way, entity, info) or _shows_what_was_asked(way, entity, info):
        return way
    type = device_type(entity.domain)
    then, now = type.reading(left), type.reading(entity)
    actions = []
    for action, values in way.actions:
        untouched = {name: value for name, value in values.items() if then.get(name) == now.get(name)}
        is_wanted = bool(untouched) if action is Action.SET else entity.state == left.state and untouched == values
        if is_wanted:
            actions.append(ActionWithValues(action, untouched))
    return replace(way, actions=tuple(actions)) if actions else None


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
