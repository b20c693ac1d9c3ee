"""Which triggers a change of state or an event may fire, and what `trigger` then is. One is ruled out only where that
is sure."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ambient_bridge.home.devices.dials import as_number
from ambient_bridge.home.routines.index import Listener
from ambient_bridge.home.routines.model import ANY, MQTT_MESSAGE, SWEEPING, BusEvent, By, Name, Trigger
from ambient_bridge.home.subjects import NonEntity, Subject
from ambient_bridge.home.templates.inspection import fields, is_true, options
from ambient_bridge.home.templates.values import UNKNOWN, Abstract, constant, one_of, record, state_object
from ambient_bridge.planner.conditions import is_in_range
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.graph import Graph, once_for_each_graph
from ambient_bridge.planner.leads import EventFired, StateChanged
from ambient_bridge.planner.starts import delay_of, triggered_by
from ambient_bridge.planner.timing import Delay
from ambient_bridge.planner.variables import NO_ARGUMENTS, RunArguments

# No change of state fires these. The planner knows what fires the first ones, and only a person's press the others.
_EVENTS_OF_NO_STATE = re.compile(
    r"state_changed|call_service|script_started|automation_triggered|logbook_entry|entity_registry_updated|timer\.\w+"
    r"|hue_event|deconz_event|lutron_caseta_button_event|shelly\.click|zwave_js_value_notification"
)


class Firing(NamedTuple):
    listener: Listener
    arguments: RunArguments
    """Of the automation's run."""
    delay: Delay


class _StateChange(NamedTuple):
    """What triggers can tell of a `StateChanged`."""

    entity_id: str
    states: frozenset[str] | None
    may_keep_its_state: bool

    @property
    def sure_states(self) -> frozenset[str] | None:
        """The states that it is in whenever the hub announces the change, where those are known."""
        return self.states if self.states and not self.may_keep_its_state else None


def fired_by_state(context: SearchContext, lead: StateChanged) -> Sequence[Firing]:
    """Return the triggers that a change of state may fire."""
    graph, change = context.graph, _StateChange(lead.subject.id, lead.states, lead.may_keep_its_state)
    firings, waits = _fired_by_state(graph, change)
    for routine_id, listeners in waits.items():
        # Most waits are in routines that are not running, and need no closer look.
        if context.is_running(graph.home.entities[routine_id]):
            firings = [*firings, *_firings(graph, listeners, change)]
    return firings


def fired_by_event(graph: Graph, lead: EventFired) -> Sequence[Firing]:
    """Return the triggers that an event may fire."""
    return _fired_by_event(graph, lead.type, lead.data, lead.names)


@once_for_each_graph
def _fired_by_state(graph: Graph, change: _StateChange) -> tuple[Sequence[Firing], Mapping[str, list[Listener]]]:
    """The triggers of automations that it may fire, and by routine, the waits that may hear it."""
    id = change.entity_id
    entity = graph.home.entities.get(id) or NonEntity(id)
    named = [each for each, name in graph.watchers_of(entity) if _fires(each.trigger, name, entity, change.states)]
    triggers: list[Listener] = []
    waits: dict[str, list[Listener]] = {}
    for listener in (*named, *graph.template_listeners.of(entity)):
        if listener.routine_id in graph.home.entities:
            (waits.setdefault(listener.routine_id, []) if listener.waiting else triggers).append(listener)
    firings = _firings(graph, triggers, change)
    if graph.listeners_for("state_changed") or graph.listeners_for(ANY):
        new_state = state_object(id, one_of(change.sure_states) if change.sure_states else None)
        data = {"entity_id": constant(id), "old_state": state_object(id), "new_state": new_state}
        if id not in graph.home.entities or entity.domain == "scene":
            # It may just be coming or going.
            data |= {"old_state": UNKNOWN, "new_state": UNKNOWN}
        firings += _fired_by_event(graph, "state_changed", record(data, complete=True), frozenset())
    return firings, waits


def _firings(graph: Graph, listeners: Sequence[Listener], change: _StateChange) -> list[Firing]:
    firing = [each for each in listeners if each.trigger.platform != "template" or _may_turn_true(graph, each, change)]
    return _not_turned_away(graph, [_firing(graph, each, _state_facts(each.trigger, change)) for each in firing])


@once_for_each_graph
def _fired_by_event(graph: Graph, type: str, data: Abstract, names: frozenset[Name]) -> Sequence[Firing]:
    facts = {"event": record({"event_type": constant(type), "data": data}, complete=False)}
    firings = []
    for listener in (*graph.listeners_for(type), *graph.listeners_for(ANY)):
        trigger = listener.trigger
        if any(wanted.type in (type, ANY) and _agrees(trigger, wanted, data, names) for wanted in trigger.events):
            firings.append(_firing(graph, listener, facts if trigger.platform == "event" else {}))
    # Many device triggers are an event with the device's ID in it.
    for device in (name for name in sorted(names) if name.by is By.DEVICE):
        firings += [
            _firing(graph, each, {}) for each in graph.listeners_for(device) if each.trigger.platform == "device"
        ]
    return _not_turned_away(graph, firings)


def _not_turned_away(graph: Graph, firings: Sequence[Firing]) -> list[Firing]:
    """An automation that hears every change has conditions that are sure to fail for most of them."""
    kept = []
    for firing in firings:
        id = firing.listener.routine_id
        routine = graph.configuration.automations.routines.get(id)
        if routine is None or graph.interpreter.failed_condition(id, routine, firing.arguments) is None:
            kept.append(firing)
    return kept


def _firing(graph: Graph, listener: Listener, facts: Mapping[str, Abstract]) -> Firing:
    routine, trigger = graph.configuration.automations.routines.get(listener.routine_id), listener.trigger
    arguments = (
        triggered_by(routine, trigger, facts, graph.interpreter) if routine and not listener.waiting else NO_ARGUMENTS
    )
    return Firing(listener, arguments, delay_of(trigger, facts, graph.interpreter))


def _state_facts(trigger: Trigger, change: _StateChange) -> Mapping[str, Abstract]:
    id = change.entity_id
    if trigger.platform not in ("state", "numeric_state", "template"):
        return {}
    reached = (change.states if trigger.to or trigger.not_to else change.sure_states) or trigger.to
    if reached and trigger.to:
        reached = reached & trigger.to
    return {
        "entity_id": constant(id),
        "from_state": state_object(id),
        "to_state": state_object(id, one_of(reached - trigger.not_to) if reached else None),
    }


def _fires(trigger: Trigger, name: Name, entity: Subject, states: frozenset[str] | None) -> bool:
    if trigger.events and all(_EVENTS_OF_NO_STATE.fullmatch(event.type) for event in trigger.events):
        return False
    if name.by in SWEEPING and trigger.domains is not None and entity.domain not in trigger.domains:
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


def _may_turn_true(graph: Graph, listener: Listener, change: _StateChange) -> bool:
    """Home Assistant renders the template as the state changes, so here the new state can be relied on."""
    if not change.sure_states:
        return True
    evaluator = graph.assuming(change.entity_id, change.sure_states).evaluator
    result = evaluator.evaluate(listener.trigger.source.get("value_template"), graph.trigger_variables(listener))
    return is_true(result.value) is not False


def _agrees(trigger: Trigger, wanted: BusEvent, given_data: Abstract, names: frozenset[Name]) -> bool:
    data, complete = fields(given_data)
    if wanted.type == MQTT_MESSAGE:
        topics = options(data["topic"]) or ()
        return any(_is_subscribed(str(trigger.source.get("topic")), str(topic)) for topic in topics)
    entities = {name for name in names if name.by is By.ID}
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
