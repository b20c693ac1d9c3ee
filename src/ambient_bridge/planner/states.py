"""What the hub announces when a command reaches an entity: the states that it may pass through, and events."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from ambient_bridge.home import contexts
from ambient_bridge.home.actions import MANAGING, TEMPERATURES, UNKNOWN_VALUE, Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import ANY, By, Name
from ambient_bridge.home.subjects import present_state
from ambient_bridge.home.templates.values import Abstract, constant, record
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.leads import Chain, EntityChange, EventFired, Lead, StateChanged
from ambient_bridge.planner.timing import ANY_TIME, AT_ONCE, Delay, duration_of, up_to
from ambient_bridge.redaction import REDACTED, SHORTENED

ON, OFF = frozenset({"on"}), frozenset({"off"})
ATTRIBUTES_ONLY: frozenset[str] = frozenset()

_POWER = {Action.TURN_ON: ON, Action.TURN_OFF: OFF}
_TRAVEL = {Action.OPEN: frozenset({"opening", "open"}), Action.CLOSE: frozenset({"closing", "closed"})}
_ALL_THE_WAY = {Action.OPEN: {"position": 100}, Action.CLOSE: {"position": 0}}
_PASSES_THROUGH: Mapping[str, Mapping[Action, frozenset[str]]] = {
    **dict.fromkeys(("input_boolean", "switch", "light", "fan", "humidifier"), _POWER),
    **dict.fromkeys(("cover", "valve"), _TRAVEL),
    "automation": {Action.ENABLE: ON, Action.DISABLE: OFF, Action.RUN: ATTRIBUTES_ONLY},
    "timer": {
        Action.START: frozenset({"active"}),
        Action.PAUSE: frozenset({"paused"}),
        Action.STOP: frozenset({"idle"}),
    },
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
# By domain: the states that a device stays in when only these values are set.
_STEADY: Mapping[str, tuple[tuple[str, ...], set[str]]] = {
    "media_player": (("on", "idle", "playing", "paused", "buffering"), {"volume_percent"}),
    "climate": (("heat", "cool", "heat_cool"), {*TEMPERATURES, "temperature_unit", "humidity", "fan_mode"}),
}
_TIMER_EVENTS = {
    Action.START: ("timer.started", "timer.restarted"),
    Action.PAUSE: ("timer.paused",),
    Action.SET: ("timer.changed",),
}
_TIMER_ENDINGS = {"cancel": ("timer.cancelled",), "finish": ("timer.finished",)}


def reported_by_the_hub(graph: Graph, lead: EntityChange) -> Iterator[Lead]:
    """Yield the change of state and the events that come with a command."""
    entity, action, chain = lead.subject, lead.change.action, lead.onward()
    about_it = {"entity_id": entity.id}
    if action is Action.NOTE:
        yield from event(graph, chain, "logbook_entry", about_it)
        return
    if action in MANAGING:
        yield from event(graph, chain, "entity_registry_updated", about_it)
        if entity.domain == "automation":
            yield from event(graph, chain, "automation_reloaded", {})
    else:
        named = frozenset(Name(By.ID, each.id) for each in (entity, *lead.within))
        # A group turns a toggle into whichever service it comes to.
        is_known = lead.service and not (lead.service == "toggle" and lead.within)
        facts = {"domain": entity.domain, "service": str(lead.service)} if is_known else {"domain": entity.domain}
        yield from event(graph, chain, "call_service", facts, named)
        if entity.domain == "timer":
            yield from _of_a_timer(graph, chain, lead)
        elif entity.domain == "todo":
            yield from event(graph, chain, "shopping_list_updated", {})
        elif entity.domain == "calendar":
            chain = chain.after(ANY_TIME)  # its state changes when the event begins
    wiring = graph.configuration.wiring
    is_passed_down = all(contexts.is_group_in_context(group, wiring.get(group.id)) for group in lead.within)
    reporting = chain.keeping_context(is_passed_down and contexts.reports_in_context(entity, wiring.get(entity.id)))
    yield StateChanged(reporting, entity, states_after(lead), commanded=True)


def event(
    graph: Graph, chain: Chain, type: str, facts: Mapping[str, str], names: frozenset[Name] = frozenset()
) -> list[EventFired]:
    """Return an event of the hub's own, of whose data these facts are known, unless nothing listens for it."""
    if not graph.listeners_for(type) and not graph.listeners_for(ANY):
        return []
    return [EventFired(chain.keeping_context(type in contexts.EVENTS), type, _event_data(tuple(facts.items())), names)]


@lru_cache(maxsize=4096)
def _event_data(facts: tuple[tuple[str, str], ...]) -> Abstract:
    return record({key: constant(value) for key, value in facts}, complete=False)


def states_after(lead: EntityChange) -> frozenset[str] | None:
    """Return the states that a command may take its entity through, or None for any."""
    change, domain = lead.change, lead.subject.domain
    if change.action is Action.RUN and change.implies:
        # This stands for a service that may do anything.
        return None
    if _keeps_its_state(lead):
        return ATTRIBUTES_ONLY
    if domain in ("select", "input_select", "input_number", "counter"):
        return _values_set(lead)
    if domain in ("cover", "valve") and change.values and change.values != _ALL_THE_WAY.get(change.action):
        return None
    known = _PASSES_THROUGH.get(domain, {})
    for action in (change.action, *change.same_as):
        if action in known:
            return known[action]
    return None


def _values_set(lead: EntityChange) -> frozenset[str] | None:
    value = lead.change.values.get("value")
    if lead.subject.domain == "input_number":
        return frozenset({str(float(value))}) if isinstance(value, int | float) else None
    if lead.subject.domain == "counter":
        return frozenset({str(int(value))}) if isinstance(value, int | float) else None
    chosen = lead.change.possible.get("value", ()) if value == UNKNOWN_VALUE else (value,)
    states = [option for option in chosen if isinstance(option, str)]
    is_garbled = any(REDACTED in state or SHORTENED in state for state in states)
    return frozenset(states) if states and len(states) == len(chosen) and not is_garbled else None


def _keeps_its_state(lead: EntityChange) -> bool:
    """Turning the volume or the heat up or down switches nothing. A thermostat on `auto` may leave that mode."""
    change = lead.change
    states, dials = _STEADY.get(lead.subject.domain, ((), set()))
    if not lead.chain.certain or present_state(lead.subject) not in states or not change.values.keys() <= dials:
        return False
    return change.action in (Action.MUTE, Action.UNMUTE) or (change.action is Action.SET and bool(change.values))


def _of_a_timer(graph: Graph, chain: Chain, lead: EntityChange) -> Iterator[Lead]:
    action, about_it = lead.change.action, {"entity_id": lead.subject.id}
    endings = _TIMER_ENDINGS.get(lead.service or "", ("timer.cancelled", "timer.finished"))
    for type in _TIMER_EVENTS.get(action, endings):
        yield from event(graph, chain, type, about_it)
    if action in (Action.START, Action.SET):
        later = chain.uncertain().after(_time_left(lead)).without_context()
        yield from event(graph, later, "timer.finished", about_it)
        yield StateChanged(later, lead.subject, frozenset({"idle"}))


def _time_left(lead: EntityChange) -> Delay:
    """A timer that was paused goes on from where it was."""
    if lead.change.action is not Action.START:
        return ANY_TIME
    if "value" in lead.change.values:
        return duration_of(constant(lead.change.values["value"]))
    duration = lead.subject.text("duration") if isinstance(lead.subject, Entity) else None
    whole = duration_of(constant(duration))
    return whole if lead.chain.delay == AT_ONCE and present_state(lead.subject) != "paused" else up_to(whole)
