"""The requests that will put a device back, worked out before the change is sent."""

from collections.abc import Mapping
from dataclasses import replace

from ambient_bridge.home.actions import TEMPERATURES, Action, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.controllable import Controllable
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import UNKNOWN, Entity
from ambient_bridge.home.registries import HubInfo

# For each action that starts or opens something, those that end it, the best first.
_ENDED_BY: Mapping[Action, tuple[Action, ...]] = {
    Action.TURN_ON: (Action.TURN_OFF,),
    Action.UNLOCK: (Action.LOCK,),
    Action.OPEN: (Action.CLOSE, Action.LOCK),
    Action.PLAY: (Action.PAUSE, Action.STOP),
    Action.START: (Action.DOCK, Action.STOP),
    Action.MUTE: (Action.UNMUTE,),
}
_STARTED_BY: Mapping[Action, tuple[Action, ...]] = {
    Action.TURN_OFF: (Action.TURN_ON,),
    Action.LOCK: (Action.UNLOCK,),
    Action.CLOSE: (Action.OPEN,),
    Action.PAUSE: (Action.PLAY, Action.START),
    Action.UNMUTE: (Action.MUTE,),
}
# What a later command means depends on these: whether a position opens or closes, and which setpoint is followed.
_DECIDE_LATER_COMMANDS = ("position", "tilt", *TEMPERATURES)
# A lamp shows one of these at a time.
_SHADES = ("color", "color_temperature_kelvin")
_COLORS = (*_SHADES, "effect")
# A plain `open` has a position, even for a cover that reports none.
_MAY_BE_UNKNOWN = {"position"}


def as_changed(entity: Entity, change: Change) -> Entity:
    """Return the entity as a change will leave it. What the change sets is mostly left blank, and so differs."""
    type = device_type(entity.domain)
    if not isinstance(type, Controllable):
        return entity
    state = _state_after(type, entity, change)
    attributes = dict(entity.attributes)
    reading = type.reading(entity)
    changed = {name for name, value in change.values.items() if reading.get(name) != value}
    if not changed.isdisjoint(_COLORS):
        changed.update(_COLORS)
    for name in changed & type.dials.keys():
        attribute = type.dials[name].attribute
        if attribute and name in _DECIDE_LATER_COMMANDS:
            attributes[attribute] = change.values[name]
        elif attribute:
            attributes.pop(attribute, None)
        elif state == entity.state:
            state = UNKNOWN
    if change.action in (Action.MUTE, Action.UNMUTE):
        attributes["is_volume_muted"] = change.action is Action.MUTE
    return replace(entity, state=state, attributes=attributes)


def unreported_values(entity: Entity, change: Change) -> list[str]:
    """Return the values that a change sets on a device which stays on, and which it does not report now."""
    type = device_type(entity.domain)
    if not isinstance(type, Controllable) or not entity.available or type.states.get(entity.state) is None:
        return []
    if _state_after(type, entity, change) != entity.state:
        return []
    known = set(type.reading(entity))
    if not known.isdisjoint(_SHADES):
        known.update(_SHADES)
    return sorted((change.values.keys() & type.dials.keys()) - known - _MAY_BE_UNKNOWN)


def restoring_requests(before: Entity, after: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
    """Return the requests that take the entity from `after` to `before`, as far as any can."""
    if before.domain == "media_player" and after.state == "off" and before.state not in ("off", "standby", UNKNOWN):
        # What it was playing does not outlive being turned off.
        return _first_offered(before, (Action.TURN_ON,), info)
    return device_type(before.domain).restore(before, after, info)


def ending_requests(entity: Entity, change: Change, info: HubInfo) -> list[tuple[Action, Values]]:
    """Return the request that ends what a change starts or opens, or none if it starts nothing."""
    for action in (change.action, *change.same_as):
        if action in _ENDED_BY:
            return _first_offered(entity, _ENDED_BY[action], info)
    return []


def opposite_requests(entity: Entity, change: Change, info: HubInfo) -> list[tuple[Action, Values]]:
    """Return what would put a change back if the entity were not already so."""
    if change.action is Action.SET and not change.same_as:
        return [(Action.SET, change.values)]
    return ending_requests(entity, change, info) or _first_offered(entity, _STARTED_BY.get(change.action, ()), info)


def is_already_so(entity: Entity, change: Change) -> bool:
    """Tell whether a change leaves the entity as it is, by what the entity reports or is assumed to be."""
    if change.goal:
        return change.goal.reached(entity)
    type = device_type(entity.domain)
    has_the_state = isinstance(type, Controllable) and type.states.get(entity.state) is change.action
    return (has_the_state or change.action is Action.SET) and as_changed(entity, change) == entity


def _state_after(type: Controllable, entity: Entity, change: Change) -> str:
    actions = (change.action, *change.same_as)
    if type.states.get(entity.state) in actions or (Action.TURN_ON in actions and _is_in_use(type, entity)):
        return entity.state
    for state, action in type.states.items():
        if action in actions:
            return state
    return "off" if change.action is Action.TURN_OFF else entity.state


def _is_in_use(type: Controllable, entity: Entity) -> bool:
    """Tell whether it is in one of the several states that all mean on, as a player that is playing is."""
    return type.states.get(entity.state) in (Action.PLAY, Action.PAUSE, Action.STOP)


def _first_offered(entity: Entity, actions: tuple[Action, ...], info: HubInfo) -> list[tuple[Action, Values]]:
    offered = device_type(entity.domain).offers(entity, info).actions
    for action in actions:
        if action in offered:
            return [(action, {})]
    return []
