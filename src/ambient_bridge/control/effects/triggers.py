"""Which triggers a change or an event may fire. One is ruled out only where that is sure."""

from collections.abc import Iterable, Iterator, Mapping

from ambient_bridge.control.effects.leads import Lead, Signal, Stir, Touch
from ambient_bridge.home.actions import TEMPERATURES, UNKNOWN_VALUE, Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.index import Index, Listener
from ambient_bridge.home.routines.model import ANY, BusEvent, By, Name, Trigger
from ambient_bridge.home.routines.naming import groups_of, names_of
from ambient_bridge.redaction import REDACTED, SHORTENED

_ON, _OFF = frozenset({"on"}), frozenset({"off"})
_POWER = {Action.TURN_ON: _ON, Action.TURN_OFF: _OFF}
_TRAVEL = {Action.OPEN: frozenset({"opening", "open"}), Action.CLOSE: frozenset({"closing", "closed"})}
_ALL_THE_WAY = {Action.OPEN: {"position": 100}, Action.CLOSE: {"position": 0}}
_PASSES_THROUGH: Mapping[str, Mapping[Action, frozenset[str]]] = {
    **dict.fromkeys(("input_boolean", "switch", "light", "fan", "humidifier"), _POWER),
    **dict.fromkeys(("cover", "valve"), _TRAVEL),
    "automation": {Action.ENABLE: _ON, Action.DISABLE: _OFF},
    "lock": {
        Action.LOCK: frozenset({"locking", "locked", "jammed"}),
        Action.UNLOCK: frozenset({"unlocking", "unlocked", "jammed"}),
    },
    "alarm_control_panel": {
        Action.ARM_HOME: frozenset({"arming", "armed_home", "armed_custom_bypass"}),
        Action.ARM_NIGHT: frozenset({"arming", "armed_night"}),
        Action.DISARM: frozenset({"disarming", "disarmed"}),
        Action.ARM_AWAY: frozenset({"arming", "armed_away", "armed_vacation"}),
    },
}
_STEADY: Mapping[str, tuple[tuple[str, ...], set[str]]] = {
    "media_player": (("on", "idle", "playing", "paused", "buffering"), {"volume_percent"}),
    "climate": (("heat", "cool", "heat_cool"), {*TEMPERATURES, "temperature_unit", "humidity", "fan_mode"}),
}
_TIMER_EVENTS = ("started", "restarted", "paused", "cancelled", "changed", "finished")
_DOMAIN_EVENTS: Mapping[str, tuple[str, ...]] = {
    "timer": tuple(f"timer.{name}" for name in _TIMER_EVENTS),
    "todo": ("shopping_list_updated",),
}
_SWEEPS = (By.DEVICE, By.AREA, By.FLOOR, By.LABEL)


def heard_of(touch: Touch) -> Iterator[Lead]:
    yield from (Signal(touch.trail, event) for event in _events_of(touch))
    if touch.change.action is not Action.NOTE:
        yield Stir(touch.trail, touch.entity, _states_after(touch))


def fired_by(home: Home, index: Index, lead: Signal | Stir) -> Iterable[Listener]:
    if not index.listeners:
        return ()
    return _hearing(index, lead.event) if isinstance(lead, Signal) else _watching(home, index, lead.entity, lead.states)


def _events_of(touch: Touch) -> Iterator[BusEvent]:
    """What the hub fires beside `state_changed`."""
    entity, action = touch.entity, touch.change.action
    if action is Action.NOTE:
        yield BusEvent("logbook_entry", {"entity_id": entity.id})
    elif action in (Action.CREATE, Action.CHANGE, Action.DELETE):
        yield BusEvent("entity_registry_updated", {"entity_id": entity.id})
        yield from [BusEvent("automation_reloaded")] if entity.domain == "automation" else ()
    else:
        facts = {"domain": entity.domain} | ({"service": touch.service} if touch.service else {})
        yield BusEvent("call_service", facts, frozenset(Name(By.ID, each.id) for each in (entity, *touch.within)))
        yield from (BusEvent(type, {"entity_id": entity.id}) for type in _DOMAIN_EVENTS.get(entity.domain, ()))


def _hearing(index: Index, event: BusEvent) -> Iterator[Listener]:
    entities = {name for name in event.names if name.by is By.ID}
    for type in (event.type, ANY):
        for listener in index.listeners.get(type, ()):
            if any(wanted.type == type and _agrees(wanted, event, entities) for wanted in listener.trigger.events):
                yield listener
    # Many device triggers are an event with the device's ID in it.
    for device in event.names - entities:
        yield from (found for found in index.listeners.get(device, ()) if found.trigger.platform == "device")


def _watching(home: Home, index: Index, entity: Entity, states: frozenset[str] | None) -> Iterator[Listener]:
    """`states` are those that it may pass through, or None for any."""
    # Switching a member on never switches its group off. Of other groups that cannot be said.
    of_groups = states if states in (_ON, _OFF) else None
    for subject, reached in ((entity, states), *((group, of_groups) for group in groups_of(home, entity))):
        yield from _hearing(index, BusEvent("state_changed", {"entity_id": subject.id}))
        for name in names_of(home, subject):
            for listener in index.listeners.get(name, ()):
                if _fires(listener.trigger, name, subject, reached):
                    yield listener


def _states_after(touch: Touch) -> frozenset[str] | None:
    change, domain = touch.change, touch.entity.domain
    if UNKNOWN_VALUE in change.values.values():
        return None
    if _keeps_its_state(touch):
        return frozenset()
    if domain in ("select", "input_select") and isinstance(option := change.values.get("value"), str):
        return None if REDACTED in option or SHORTENED in option else frozenset({option})
    if domain in ("cover", "valve") and change.values and change.values != _ALL_THE_WAY.get(change.action):
        return None
    known = _PASSES_THROUGH.get(domain, {})
    return next((known[word] for word in (change.action, *change.same_as) if word in known), None)


def _keeps_its_state(touch: Touch) -> bool:
    """Turning the volume or the heat up or down switches nothing. A thermostat on `auto` may leave that mode."""
    change, (states, dials) = touch.change, _STEADY.get(touch.entity.domain, ((), set()))
    adjusts = change.action in (Action.SET, Action.MUTE, Action.UNMUTE) and change.values.keys() <= dials
    known = bool(change.values) or change.action is not Action.SET
    return adjusts and known and touch.trail.certain and touch.entity.state in states


def _fires(trigger: Trigger, name: Name, entity: Entity, states: frozenset[str] | None) -> bool:
    if trigger.events and all(event.type == "call_service" for event in trigger.events):
        return False
    if name.by in _SWEEPS and trigger.domains is not None and entity.domain not in trigger.domains:
        return False
    if states is None or (trigger.to is None and not trigger.not_to):
        return True
    return any(state not in trigger.not_to and (trigger.to is None or state in trigger.to) for state in states)


def _agrees(wanted: BusEvent, event: BusEvent, entities: set[Name]) -> bool:
    if wanted.names and entities and wanted.names.isdisjoint(entities):
        return False
    return all(event.facts.get(key, value).lower() == value.lower() for key, value in wanted.facts.items())
