"""Whether someone has changed a device since a request with a `duration`, so that it is no longer to be put back.

What was turned on, opened or started for a while is ended even if it has been adjusted meanwhile. Any other value that
someone has changed is left alone.
"""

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
    """Return, by entity ID, the last way back that is still to be taken for each device.

    Another client's way back gives away how the device was, so it is left out where this one may not see the past.
    """
    past = context.home.past()
    outstanding = {}
    for put_back in await context.operations.waiting():
        assert put_back.schedule
        sent = await original_operation(context, put_back)
        home = context.home if put_back.caller.id == context.caller.id else past
        for way in put_back.schedule.ways_back:
            entity = home.get(way.entity_id)
            if entity and still_to_put_back(way, entity, sent, home.whole.info):
                outstanding[way.entity_id] = Outstanding(way, put_back, put_back.schedule.timing.due_at or 0)
    return outstanding


async def original_operation(context: PlanContext, put_back: Operation) -> Operation | None:
    """Return the operation that this one puts back."""
    if put_back.schedule and put_back.schedule.follows:
        return await context.operations.get(put_back.caller.id, put_back.schedule.follows)
    return None


def as_it_was_left(entity: Entity, sent: Operation | None) -> Entity | None:
    """Return the entity as the request was last seen to leave it, or None if it was not seen to come to rest."""
    if sent is None:
        return None
    mementos = [memento for memento in sent.mementos if memento.entity_id == entity.id]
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
    device = device_type(entity.domain)
    then, now = device.reading(left), device.reading(entity)
    actions = []
    for action, values in way.actions:
        untouched = {name: value for name, value in values.items() if then.get(name) == now.get(name)}
        # The values of a `set` go back one by one. Any other action is taken whole or not at all.
        is_all_untouched = entity.state == left.state and untouched == values
        is_wanted = bool(untouched) if action is Action.SET else is_all_untouched
        if is_wanted:
            actions.append(ActionWithValues(action, untouched))
    if not actions:
        return None
    return replace(way, actions=tuple(actions))


def _ends_it(way: WayBack, entity: Entity, info: HubInfo) -> bool:
    """Tell whether the way back turns off, stops, locks or closes the device."""
    try:
        return steps_of(way, entity, info)[0].effect.change.action in _ENDING
    except (InvalidArgument, Unsupported):
        return False


def _shows_what_was_asked(way: WayBack, entity: Entity, info: HubInfo) -> bool:
    """Tell whether the device is as the request asked.

    That can differ from how it was last seen: a lamp that fades counts as arrived once it is near enough.
    """
    try:
        goal = device_type(entity.domain).command(entity, *way.asked, info).change.goal
    except (InvalidArgument, Unsupported):
        return False
    return goal is not None and goal.reached(entity)
