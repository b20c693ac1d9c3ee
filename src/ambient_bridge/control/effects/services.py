"""What the bridge knows of services that no type of device describes."""

from collections.abc import Mapping

from ambient_bridge.home.actions import Action
from ambient_bridge.home.routines.model import Call, is_template

GENERIC = frozenset({"homeassistant.turn_on", "homeassistant.turn_off", "homeassistant.toggle"})
"""Each calls the service of the same name in every domain that has one. A lock has none."""

ON_ROUTINES: Mapping[str, tuple[Action, ...]] = {
    "scene.turn_on": (Action.RUN,),
    "script.turn_on": (Action.RUN,),
    "script.turn_off": (Action.STOP,),
    "script.toggle": (Action.RUN, Action.STOP),
    "automation.trigger": (Action.RUN,),
    "automation.turn_on": (Action.ENABLE,),
    "automation.turn_off": (Action.DISABLE,),
    "automation.toggle": (Action.ENABLE, Action.DISABLE),
}

HARMLESS: Mapping[str, str | None] = {
    **dict.fromkeys(("weather.get_forecasts", "calendar.get_events", "todo.get_items", "schedule.get_schedule")),
    **dict.fromkeys(("homeassistant.update_entity", "assist_satellite.announce")),
    **dict.fromkeys(
        (f"persistent_notification.{name}" for name in ("create", "dismiss", "dismiss_all")), "persistent_notification"
    ),
    "notify.persistent_notification": "persistent_notification",
    "logbook.log": "logbook_entry",
    "system_log.write": "system_log_event",
}
"""Each with the event that it fires."""

_ACTIVE_KEYS = ("action", "command", "intent")


def is_speech(call: Call) -> bool:
    return call.service == "tts.speak" or (call.domain == "tts" and call.name.endswith("say"))


def is_plain_notification(call: Call) -> bool:
    """No button to press, and no command for the phone, which can call the hub back."""
    extra = call.data.get("data") or {}
    return (
        call.domain == "notify"
        and not call.open_ended
        and not str(call.data.get("message")).strip().startswith("command_")
        and isinstance(extra, dict)
        and not any(is_template(key) or any(word in key for word in _ACTIVE_KEYS) for key in map(str, extra))
    )
