"""Which triggers a change of state or an event may fire, and what `trigger` then is. One is ruled out only where that
is sure."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ambient_bridge.home.devices.dials import as_number
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.index import Listener
from ambient_bridge.home.routines.model import ANY, MQTT_MESSAGE, BusEvent, By, Name, Trigger
from ambient_bridge.home.templates.inspection import fields, is_true, options
from ambient_bridge.home.templates.values import Abstract, constant, one_of, record, state_object
from ambient_bridge.planner.conditions import is_in_range
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.leads import EventFired, StateChanged
from ambient_bridge.planner.variables import FROM_THE_CLIENT, NO_SOURCES, Sources, from_entities

_SWEEPS = (By.DEVICE, By.AREA, By.FLOOR, By.LABEL)
# No change of state fires these. The planner knows what fires the first ones, and only a person's press the others.
_EVENTS_OF_NO_STATE = re.compile(
    r"state_changed|call_service|script_started|automation_triggered|logbook_entry|entity_registry_updated|timer\.\w+"
    r"|hue_event|deconz_event|lutron_caseta_button_event|shelly\.click|zwave_js_value_notification"
)


class Firing(NamedTuple):
    listener: Listener
    facts: Mapping[str, Abstract]
    """What is known of `trigger`, besides what the trigger itself says."""
    sources: Sources


def fired_by_state(graph: Graph, lead: StateChanged) -> Iterator[Firing]:
    """Yield the triggers that a change of state may fire."""
    entity, states = lead.entity, lead.states
    named = [listener for listener, name in graph.watchers_of(entity) if _fires(listener.trigger, name, entity, states)]
    templates = [listener for listener in graph.template_listeners.of(entity) if _may_turn_true(graph, listener, lead)]
    sources = from_entities([entity.id])
    for listener in (*named, *templates):
        yield Firing(listener, _state_facts(listener.trigger, lead), sources)
    if graph.listeners_for("state_changed") or graph.listeners_for(ANY):
        new_state = state_object(entity.id, one_of(states) if states else None)
        data = {"entity_id": constant(entity.id), "old_state": state_object(entity.id), "new_state": new_state}
        for firing in fired_by_event(graph, EventFired(lead.chain, "state_changed", record(data, complete=True))):
            yield firing._replace(sources=sources)


def fired_by_event(graph: Graph, lead: EventFired) -> Iterator[Firing]:
    """Yield the triggers that an event may fire."""
    facts = {"event": record({"event_type": constant(lead.type), "data": lead.data}, complete=False)}
    sources = FROM_THE_CLIENT if lead.chain.supplied else NO_SOURCES
    for type in (lead.type, ANY):
        for listener in graph.listeners_for(type):
            if any(
                wanted.type == type and _agrees(listener.trigger, wanted, lead) for wanted in listener.trigger.events
            ):
                yield Firing(listener, facts if listener.trigger.platform == "event" else {}, sources)
    # Many device triggers are an event with the device's ID in it.
    for device in (name for name in lead.names if name.by is By.DEVICE):
        for listener in graph.listeners_for(device):
            if listener.trigger.platform == "device":
                yield Firing(listener, {}, sources)


def _state_facts(trigger: Trigger, lead: StateChanged) -> Mapping[str, Abstract]:
    if trigger.platform not in ("state", "numeric_state", "template"):
        return {}
    reached = lead.states or trigger.to
    if reached and trigger.to:
        reached = reached & trigger.to
    return {
        "entity_id": constant(lead.entity.id),
        "from_state": state_object(lead.entity.id),
        "to_state": state_object(lead.entity.id, one_of(reached - trigger.not_to) if reached else None),
    }


def _fires(trigger: Trigger, name: Name, entity: Entity, states: frozenset[str] | None) -> bool:
    if trigger.events and all(_EVENTS_OF_NO_STATE.fullmatch(event.type) for event in trigger.events):
        return False
    if name.by in _SWEEPS and trigger.domains is not None and entity.domain not in trigger.domains:
        return False
    if states is None:
        return True
    if trigger.platform == "numeric_state":
        return _may_cross(trigger, states)
    if trigger.to is None and not trigger.not_to:
        return True
    return any(state not in trigger.not_to and (trigger.to is None or state in trigger.to) for state in states)


def _may_cross(trigger: Trigger, states: frozenset[str]) -> bool:
    source = trigger.source
    limits = {key: as_number(source[key]) for key in ("above", "below") if key in source}
    if "attribute" in source or "value_template" in source or None in limits.values():
        return True
    numbers = [as_number(state) for state in states]
    return any(n is not None and is_in_range(n, limits.get("above"), limits.get("below")) for n in numbers)


def _may_turn_true(graph: Graph, listener: Listener, lead: StateChanged) -> bool:
    """Home Assistant renders the template as the state changes, so here the new state can be relied on."""
    if not lead.states:
        return True
    environment = graph.assuming({lead.entity.id: one_of(lead.states)})
    template = listener.trigger.source.get("value_template")
    return is_true(graph.trigger_variables(listener).evaluate(template, environment).value) is not False


def _agrees(trigger: Trigger, wanted: BusEvent, lead: EventFired) -> bool:
    data, complete = fields(lead.data)
    if lead.type == MQTT_MESSAGE:
        topics = options(data["topic"]) or ()
        return any(_is_subscribed(str(trigger.source.get("topic")), str(topic)) for topic in topics)
    entities = {name for name in lead.names if name.by is By.ID}
    if wanted.names and entities and wanted.names.isdisjoint(entities):
        return False
    for key, value in wanted.facts.items():
        if key not in data and complete:
            return False
        given = options(data[key]) if key in data else None
        if given is not None and value.lower() not in (str(each).lower() for each in given):
            return False
    return True


def _is_subscribed(subscription: str, topic: str) -> bool:
    """`+` stands for one level of a topic and `#` for the rest, as does a template."""
    levels = topic.split("/")
    for number, wanted in enumerate(subscription.split("/")):
        if wanted == "#" or "{" in wanted:
            return True
        if number >= len(levels) or wanted not in ("+", levels[number]):
            return False
    return len(levels) == len(subscription.split("/"))
