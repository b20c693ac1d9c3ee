"""Where Home Assistant is known to pass a call's context on. The guard can stop only what keeps that context.

Whatever is not listed counts as losing it. `tests/guard/test_contexts.py` checks each entry against a real hub.
"""

from ambient_bridge.home.routines.model import Trigger

DOMAINS = frozenset(
    {"input_boolean", "input_button", "input_datetime", "input_number", "input_select", "input_text", "counter"}
    | {"light", "switch", "fan", "button", "number", "select", "text", "scene", "automation"}
)
"""An entity credits its changes to its last caller for five seconds. These report a command's result within that
time. Others travel, run or count down first, as a cover, a player, a script and a timer do."""

FOLLOWERS = frozenset({"template", "group", "universal", "bayesian"})
"""The integrations whose entities change in the context of the source that changed."""

FORWARDERS = frozenset({"template", "group", "universal", "switch", "wake_on_lan"})
"""The integrations whose entities pass a command on in the context in which they got it."""

STATE_TRIGGERS = frozenset({"state", "numeric_state", "template"})
"""The triggers that hand on the context of the change that fired them, even after a `for`."""

TRIGGER_DOMAINS = frozenset({"light", "switch", "fan", "binary_sensor", "sensor"})
"""The domains whose device triggers do so too, as do the triggers that are named after them, like `light.turned_on`."""

EVENTS = frozenset({"call_service", "script_started", "automation_triggered"})
"""The hub's own events that have the context of their cause. So has each event that a step fires."""


def hears_a_change_in_context(trigger: Trigger) -> bool:
    """Tell whether a trigger that a change of state fires hands on that change's context."""
    if trigger.platform == "event":
        return all(event.type == "state_changed" for event in trigger.events)
    if trigger.platform == "device":
        return trigger.source.get("domain") in TRIGGER_DOMAINS
    domain, _, name = trigger.platform.partition(".")
    return trigger.platform in STATE_TRIGGERS or (bool(name) and domain in TRIGGER_DOMAINS)


def hears_an_event_in_context(trigger: Trigger) -> bool:
    """Tell whether a trigger that an event fires hands on that event's context."""
    return trigger.platform == "event"
