"""Which triggers a change of state or an event may fire, and what the variable `trigger` then is.

A trigger is ruled out only where that is sure. So an edit to a calendar may set off every automation that the calendar
can trigger, whatever the event's summary. But an entity that only the `value_template` of a `numeric_state` trigger
reads is not seen to fire that trigger.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ambient_bridge.home.devices.dials import as_number
from ambient_bridge.home.entity import Entity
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
    """A trigger or a wait that may fire, and how long after its cause."""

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
        """Return the states that it is in whenever the hub reports the change, where those are known."""
        if self.states and not self.may_keep_its_state:
            return self.states
        return None


def fired_by_state(context: SearchContext, lead: StateChanged) -> Sequence[Firing]:
    """Return the triggers that a change of state may fire."""
    graph = context.graph
    change = _StateChange(lead.subject.id, lead.states, lead.may_keep_its_state)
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
    """Return the triggers of automations that a change may fire, and by routine, the waits that may hear it."""
    subject = graph.home.entities.get(change.entity_id) or NonEntity(change.entity_id)
    listeners = []
    for listener, name in graph.watchers_of(subject):
        if _fires(listener.trigger, name, subject, change.states):
            listeners.append(listener)
    listeners += graph.template_listeners.of(subject)
    triggers: list[Listener] = []
    waits: dict[str, list[Listener]] = {}
    for listener in listeners:
        if listener.routine_id not in graph.home.entities:
            continue
        if listener.waiting:
            waits.setdefault(listener.routine_id, []).append(listener)
        else:
            triggers.append(listener)
    firings = _firings(graph, triggers, change)
    if graph.listeners_for("state_changed") or graph.listeners_for(ANY):
        firings += _fired_by_event(graph, "state_changed", _state_changed_data(subject, change), frozenset())
    return firings, waits


def _state_changed_data(subject: Subject, change: _StateChange) -> Abstract:
    """Return the data of the `state_changed` event of a change."""
    id = subject.id
    data = {"entity_id": constant(id), "old_state": UNKNOWN, "new_state": UNKNOWN}
    # A scene, and what is not in the home, may just be coming or going.
    if isinstance(subject, Entity) and subject.domain != "scene":
        data["old_state"] = state_object(id)
        data["new_state"] = state_object(id, one_of(change.sure_states) if change.sure_states else None)
    return record(data, complete=True)


def _firings(graph: Graph, listeners: Sequence[Listener], change: _StateChange) -> list[Firing]:
    firings = []
    for listener in listeners:
        if listener.trigger.platform != "template" or _may_turn_true(graph, listener, change):
            firings.append(_firing(graph, listener, _state_facts(listener.trigger, change)))
    return _that_may_pass_conditions(graph, firings)


@once_for_each_graph
def _fired_by_event(graph: Graph, type: str, data: Abstract, names: frozenset[Name]) -> Sequence[Firing]:
    facts = {"event": record({"event_type": constant(type), "data": data}, complete=False)}
    firings = []
    for listener in graph.listeners_for(type) + graph.listeners_for(ANY):
        trigger = listener.trigger
        if any(
            wanted.type in (type, ANY) and _matches_event(trigger, wanted, data, names) for wanted in trigger.events
        ):
            firings.append(_firing(graph, listener, facts if trigger.platform == "event" else {}))
    # Many device triggers are an event with the device's ID in it.
    for name in sorted(names):
        if name.by is not By.DEVICE:
            continue
        for listener in graph.listeners_for(name):
            if listener.trigger.platform == "device":
                firings.append(_firing(graph, listener, {}))
    return _that_may_pass_conditions(graph, firings)


def _that_may_pass_conditions(graph: Graph, firings: Sequence[Firing]) -> list[Firing]:
    """Leave out the firings whose automation has a condition that is sure to fail.

    An automation that hears every change turns most of them away like this.
    """
    passing = []
    for firing in firings:
        id = firing.listener.routine_id
        routine = graph.configuration.automations.routines.get(id)
        if routine is None or graph.interpreter.failed_condition(id, routine, firing.arguments) is None:
            passing.append(firing)
    return passing


def _firing(graph: Graph, listener: Listener, facts: Mapping[str, Abstract]) -> Firing:
    routine = graph.configuration.automations.routines.get(listener.routine_id)
    arguments = NO_ARGUMENTS
    if routine and not listener.waiting:
        arguments = triggered_by(routine, listener.trigger, facts, graph.interpreter)
    return Firing(listener, arguments, delay_of(listener.trigger, facts, graph.interpreter))


def _state_facts(trigger: Trigger, change: _StateChange) -> Mapping[str, Abstract]:
    """Return what is known of the variable `trigger` when this change fires the trigger."""
    id = change.entity_id
    if trigger.platform not in ("state", "numeric_state", "template"):
        return {}
    reached = change.states if trigger.to or trigger.not_to else change.sure_states
    if not reached:
        reached = trigger.to
    elif trigger.to:
        reached = reached & trigger.to
    return {
        "entity_id": constant(id),
        "from_state": state_object(id),
        "to_state": state_object(id, one_of(reached - trigger.not_to) if reached else None),
    }


def _fires(trigger: Trigger, name: Name, subject: Subject, states: frozenset[str] | None) -> bool:
    """Tell whether a trigger that watches an entity by this name may fire as it passes through these states."""
    if trigger.events and all(_EVENTS_OF_NO_STATE.fullmatch(event.type) for event in trigger.events):
        return False
    if name.by in SWEEPING and trigger.domains is not None and subject.domain not in trigger.domains:
        return False
    if states is None:
        return True
    if trigger.platform == "numeric_state":
        return _may_cross(trigger, states)
    if trigger.to is None and not trigger.not_to:
        return True
    return any(state not in trigger.not_to and (trigger.to is None or state in trigger.to) for state in states)


def _may_cross(trigger: Trigger, states: frozenset[str]) -> bool:
    """Tell whether one of these states may lie within the limits of a `numeric_state` trigger."""
    source = trigger.source
    limits = {key: as_number(source[key]) for key in ("above", "below") if key in source}
    if "attribute" in source or "value_template" in source or None in limits.values():
        return True
    for state in states:
        number = as_number(state)
        if number is not None and is_in_range(number, limits.get("above"), limits.get("below")):
            return True
    return False


def _may_turn_true(graph: Graph, listener: Listener, change: _StateChange) -> bool:
    """Tell whether a template trigger may fire. It is rendered as the state changes, so it sees the new state."""
    if not change.sure_states:
        return True
    evaluator = graph.assuming(change.entity_id, change.sure_states).evaluator
    result = evaluator.evaluate(listener.trigger.source.get("value_template"), graph.trigger_variables(listener))
    return is_true(result.value) is not False


def _matches_event(trigger: Trigger, wanted: BusEvent, given_data: Abstract, names: frozenset[Name]) -> bool:
    """Tell whether an event with this data, about these names, may be the one that a trigger wants."""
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
        if given is not None and value.lower() not in (str(option).lower() for option in given):
            return False
    return True


def _is_subscribed(subscription: str, topic: str) -> bool:
    """Tell whether an MQTT subscription covers a topic. `+` is any one level, and `#` or a template the rest."""
    levels = topic.split("/")
    for number, wanted in enumerate(subscription.split("/")):
        if wanted == "#" or "{" in wanted:
            return True
        if number >= len(levels) or wanted not in ("+", levels[number]):
            return False
    return len(levels) == len(subscription.split("/"))
