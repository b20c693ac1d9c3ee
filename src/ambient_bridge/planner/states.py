"""What the hub reports when a command reaches an entity: the states that it may pass through, and events."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from ambient_bridge.home import contexts
from ambient_bridge.home.actions import MANAGING, TEMPERATURES, UNKNOWN_VALUE, Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import ANY, By, Name
from ambient_bridge.home.subjects import state_or_unknown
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
    """Yield the events and the change of state that come with a command."""
    subject = lead.subject
    chain = lead.onward()
    if lead.change.action is Action.NOTE:
        yield from event(graph, chain, "logbook_entry", {"entity_id": subject.id})
        return
    if lead.change.action in MANAGING:
        yield from event(graph, chain, "entity_registry_updated", {"entity_id": subject.id})
        if subject.domain == "automation":
            yield from event(graph, chain, "automation_reloaded", {})
    else:
        yield from _call_service_event(graph, chain, lead)
        if subject.domain == "timer":
            yield from _of_a_timer(graph, chain, lead)
        elif subject.domain == "todo":
            yield from event(graph, chain, "shopping_list_updated", {})
        elif subject.domain == "calendar":
            chain = chain.after(ANY_TIME)  # its state changes when the event begins
    wiring = graph.configuration.wiring
    is_passed_down = all(contexts.is_group_in_context(group, wiring.get(group.id)) for group in lead.within)
    chain = chain.keeping_context(is_passed_down and contexts.reports_in_context(subject, wiring.get(subject.id)))
    yield StateChanged(chain, subject, states_after(lead), commanded=True)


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


def _call_service_event(graph: Graph, chain: Chain, lead: EntityChange) -> list[EventFired]:
    names = frozenset(Name(By.ID, named.id) for named in (lead.subject, *lead.within))
    facts = {"domain": lead.subject.domain}
    # A group turns a toggle into whichever service it comes to.
    toggles_a_group = lead.service == "toggle" and lead.within
    if lead.service and not toggles_a_group:
        facts["service"] = lead.service
    return event(graph, chain, "call_service", facts, names)


def _values_set(lead: EntityChange) -> frozenset[str] | None:
    """Return the states that a select, a number or a counter may be set to, or None for any."""
    value = lead.change.values.get("value")
    if lead.subject.domain in ("input_number", "counter"):
        if not isinstance(value, int | float):
            return None
        number = int(value) if lead.subject.domain == "counter" else float(value)
        return frozenset({str(number)})
    chosen = lead.change.possible.get("value", ()) if value == UNKNOWN_VALUE else (value,)
    states = set()
    for option in chosen:
        if not isinstance(option, str) or REDACTED in option or SHORTENED in option:
            return None
        states.add(option)
    return frozenset(states) or None


def _keeps_its_state(lead: EntityChange) -> bool:
    """Tell whether a command changes only attributes, as turning the volume or the heat up or down does.

    A thermostat on `auto` may leave that mode.
    """
    change = lead.change
    states, dials = _STEADY.get(lead.subject.domain, ((), set()))
    if not lead.chain.certain or state_or_unknown(lead.subject) not in states or not change.values.keys() <= dials:
        return False
    return change.action in (Action.MUTE, Action.UNMUTE) or (change.action is Action.SET and bool(change.values))


def _of_a_timer(graph: Graph, chain: Chain, lead: EntityChange) -> Iterator[Lead]:
    """Yield a timer's events, and its later end if the command starts or changes it."""
    action = lead.change.action
    about_it = {"entity_id": lead.subject.id}
    endings = _TIMER_ENDINGS.get(lead.service or "", ("timer.cancelled", "timer.finished"))
    for type in _TIMER_EVENTS.get(action, endings):
        yield from event(graph, chain, type, about_it)
    if action in (Action.START, Action.SET):
        later = chain.uncertain().after(_time_left(lead)).without_context()
        yield from event(graph, later, "timer.finished", about_it)
        yield StateChanged(later, lead.subject, frozenset({"idle"}))


def _time_left(lead: EntityChange) -> Delay:
    """Return how long after a command a timer may end. One that was paused goes on from where it was."""
    if lead.change.action is not Action.START:
        return ANY_TIME
    if "value" in lead.change.values:
        return duration_of(constant(lead.change.values["value"]))
    duration = lead.subject.text("duration") if isinstance(lead.subject, Entity) else None
    whole = duration_of(constant(duration))
    if lead.chain.delay == AT_ONCE and state_or_unknown(lead.subject) != "paused":
        return whole
    return up_to(whole)
