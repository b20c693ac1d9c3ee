"""Where Home Assistant is known to pass a call's context on. The guard can stop only what keeps that context.

Whatever is not listed counts as losing it. `tests/guard/test_contexts.py` checks each entry against a real hub.
"""

import re

from ambient_bridge.home.actions import TEMPERATURES
from ambient_bridge.home.changes import Change
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Trigger
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.wiring import Wiring

DOMAINS = frozenset(
    {"input_boolean", "input_button", "input_datetime", "input_number", "input_select", "input_text", "counter"}
    | {"light", "switch", "fan", "button", "number", "select", "text", "scene", "automation"}
)
"""An entity credits its changes to its last caller for five seconds. These report a command's result within that
time. Others travel, run or count down first, as a cover, a player, a script and a timer do."""

FOLLOWERS = frozenset({"template", "group", "universal", "bayesian"})
"""The integrations whose entities change in the context of the source that changed. Those of `switch_as_x`
do not in 2025.12."""

FORWARDERS = frozenset({"template", "group", "switch", "wake_on_lan"})
"""The integrations whose entities pass a command on in the context in which they got it. A universal player does so
to its children, but runs its own `commands` in a new one."""

STATE_TRIGGERS = frozenset({"state", "numeric_state", "template"})
"""The triggers that hand on the context of the change that fired them, even after a `for`."""

TRIGGER_DOMAINS = frozenset({"light", "switch", "fan", "binary_sensor", "sensor"})
"""The domains whose device triggers do so too, as do the triggers that are named after them, like `light.turned_on`."""

EVENTS = frozenset({"call_service", "script_started", "automation_triggered"})
"""The hub's own events that have the context of their cause. So has each event that a step fires."""

# A template that goes through a whole domain is rendered at a limited rate, in the context of the first change that
# had to wait. One that reads the clock may come true minutes after its cause, in no context.
_ALL_OF_A_DOMAIN = re.compile(r"""\bstates\b(?!\s*\(|\.\w+\.\w|['"])""")
_THE_CLOCK = re.compile(r"\b(now|utcnow)\s*\(|\b(today_at|relative_time|time_since|time_until)\b")
# By domain, the service for which a template entity runs one action for each value that it is given.
_SEVERAL_ACTIONS = {"fan": "turn_on", "climate": "set_temperature", "water_heater": "set_temperature"}
_LIMITS = ("above", "below", "options")


def reports_in_context(entity: Subject, wiring: Wiring | None) -> bool:
    """Tell whether an entity shows the result of a command in that command's context.

    One with actions of its own shows it when they are over, and a wrapper when its switch has.
    """
    has_actions = wiring is not None and bool(wiring.actions or wiring.unread_actions)
    is_a_wrapper = isinstance(entity, Entity) and bool(entity.wraps)
    return entity.domain in DOMAINS and not has_actions and not is_a_wrapper


def is_group_in_context(group: Entity, wiring: Wiring | None) -> bool:
    """Tell whether a group shares its context with its members. A room of a Hue bridge, say, does not."""
    return group.domain == "group" or (wiring.platform if wiring else group.platform) == "group"


def follows_in_context(wiring: Wiring, *, is_available: bool) -> bool:
    """Tell whether a helper entity changes in the context of its source. A template comes back to life in none."""
    if wiring.platform == "template" and not is_available:
        return False
    return wiring.platform in FOLLOWERS and all(map(_is_rendered_at_once, wiring.templates))


def forwards_in_context(entity: Subject, wiring: Wiring, service: str | None, change: Change) -> bool:
    """Tell whether a helper entity passes a command on in its context. `service` is None where it is not known.

    While a template entity runs one action, any change of its sources replaces the context for the next.
    """
    if wiring.platform == "template" and entity.domain in _SEVERAL_ACTIONS:
        further_values = change.values.keys() - {*TEMPERATURES, "temperature_unit"}
        if further_values and service in (None, _SEVERAL_ACTIONS[entity.domain]):
            return False
    return wiring.platform in FORWARDERS


def hears_a_change_in_context(changed: Subject, trigger: Trigger) -> bool:
    """Tell whether a trigger that an entity's change of state fires hands on that change's context."""
    if trigger.platform == "event":
        return all(event.type == "state_changed" for event in trigger.events)
    if trigger.platform == "device":
        return trigger.source.get("domain") in TRIGGER_DOMAINS
    if trigger.platform == "template" and not _is_rendered_at_once(str(trigger.source.get("value_template"))):
        return False
    if any(changed.id in str(trigger.source[key]).lower() for key in _LIMITS if key in trigger.source):
        # A new limit takes effect with the next reading, whoever causes that.
        return False
    domain, _, name = trigger.platform.partition(".")
    return trigger.platform in STATE_TRIGGERS or (bool(name) and domain in TRIGGER_DOMAINS)


def hears_an_event_in_context(trigger: Trigger) -> bool:
    """Tell whether a trigger that an event fires hands on that event's context."""
    return trigger.platform == "event"


def _is_rendered_at_once(template: str) -> bool:
    return not (_ALL_OF_A_DOMAIN.search(template) or _THE_CLOCK.search(template))
