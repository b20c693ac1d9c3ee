"""Service calls in all their spellings, and the calls that device actions make."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ambient_bridge.home.routines.model import TARGET_KEYS, By, Call, Name, Setting, Target, WrittenCall, is_template
from ambient_bridge.hub.syntax.names import named_by_key, target_items

_SERVICE = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_SCRIPT_SERVICES = frozenset({"turn_on", "turn_off", "toggle", "reload"})

_SWITCHING = {type: type for type in ("turn_on", "turn_off", "toggle")}
_SELECTING = {f"select_{which}": f"select_{which}" for which in ("option", "first", "last", "next", "previous")}
_DEVICE_ACTIONS: Mapping[str, Mapping[str, str]] = {
    **dict.fromkeys(("switch", "fan", "remote", "water_heater"), _SWITCHING),
    **dict.fromkeys(("number", "text"), {"set_value": "set_value"}),  # noqa: RUF024
    "light": _SWITCHING | dict.fromkeys(("brightness_increase", "brightness_decrease", "flash"), "turn_on"),
    "humidifier": _SWITCHING | {"set_humidity": "set_humidity", "set_mode": "set_mode"},
    "lock": {"lock": "lock", "unlock": "unlock", "open": "open"},
    "cover": {
        **{type: f"{type}_cover" for type in ("open", "close", "stop")},
        **{f"{type}_tilt": f"{type}_cover_tilt" for type in ("open", "close")},
        "set_position": "set_cover_position",
        "set_tilt_position": "set_cover_tilt_position",
    },
    "alarm_control_panel": {
        type: f"alarm_{type}" for type in ("arm_away", "arm_home", "arm_night", "arm_vacation", "disarm", "trigger")
    },
    "climate": {"set_hvac_mode": "set_hvac_mode", "set_preset_mode": "set_preset_mode"},
    "select": _SELECTING,
    "button": {"press": "press"},
    "vacuum": {"clean": "start", "dock": "return_to_base"},
}
_DEVICE_KEYS = frozenset({"device_id", "domain", "type", "entity_id", "alias", "enabled", "metadata", "note"})
_BRIGHTNESS_STEPS = {"brightness_increase": 10, "brightness_decrease": -10}


def parse_call(raw: Mapping[str, Any]) -> Call:
    """Return the call that a step makes.

    Later keys win, as in the hub: `data`, `data_template`, `target`, and last a bare `entity_id`.
    """
    service = str(raw.get("action", raw.get("service", raw.get("service_template"))))
    arguments = [raw[key] for key in ("data", "data_template", "target") if raw.get(key) is not None]
    if "entity_id" in raw:
        arguments.append({"entity_id": raw["entity_id"]})
    target = raw.get("target") or {}
    target_keys = TARGET_KEYS.keys() & {*raw, *(target if isinstance(target, dict) else TARGET_KEYS)}
    written = WrittenCall(service, tuple(arguments), frozenset(target_keys))
    return replace(_plain_part(service.strip().lower(), raw), written=written)


def _plain_part(written: str, raw: Mapping[str, Any]) -> Call:
    service = written if _SERVICE.fullmatch(written) else None
    parts = [raw[key] for key in ("data", "data_template") if raw.get(key) is not None]
    data = {str(key): value for part in parts if isinstance(part, dict) for key, value in part.items()}
    open_ended = any(not isinstance(part, dict) for part in parts) or any(map(is_template, data))
    domain, _, name = written.partition(".")
    if service and domain == "script" and name not in _SCRIPT_SERVICES:
        return Call("script.turn_on", Target((Name(By.SCRIPT_KEY, name),)), {"variables": data})
    given = raw.get("target") or {}
    keys = data | (given if isinstance(given, dict) else {}) | {key: raw[key] for key in raw.keys() & {"entity_id"}}
    target = _target(keys, templated=open_ended or not isinstance(given, dict))
    rest = {key: value for key, value in data.items() if key not in TARGET_KEYS and key != "exclude"}
    if service in ("scene.apply", "scene.create"):
        return _scene_call(service, rest, open_ended)
    return Call(service, target, rest, open_ended)


def _target(keys: Mapping[str, Any], *, templated: bool) -> Target:
    names = [name for key in TARGET_KEYS for name in named_by_key(key, keys.get(key))]
    # Only an exclusion that is sure to hold may take anything out.
    exclude = keys["exclude"] if isinstance(keys.get("exclude"), dict) and not templated else {}
    excluded = [name for key in TARGET_KEYS for name in named_by_key(key, exclude.get(key)) if name.by is not By.ALL]
    templated = templated or any(is_template(item) for key in TARGET_KEYS for item in target_items(keys.get(key)))
    return Target(tuple(names), tuple(excluded), templated)


def _scene_call(service: str, data: Mapping[str, Any], open_ended: bool) -> Call:
    entities, snapshot = data.get("entities", {}), data.get("snapshot_entities")
    settings = parse_settings(entities) + tuple(Setting(name.value) for name in named_by_key("entity_id", snapshot))
    unknown = not isinstance(entities, dict) or any(map(is_template, (*entities, *target_items(snapshot))))
    return Call(service, Target(templated=open_ended or unknown), data, open_ended, settings)


def parse_settings(entities: Any) -> tuple[Setting, ...]:
    """Return the states that a scene's `entities` set. An entity that a template names is left out."""
    items = entities.items() if isinstance(entities, dict) else ()
    return tuple(_setting(str(id).strip().lower(), wanted) for id, wanted in items if not is_template(id))


def _setting(entity_id: str, wanted: Any) -> Setting:
    attributes = dict(wanted) if isinstance(wanted, dict) else {"state": wanted}
    state = attributes.pop("state", None)
    if isinstance(state, bool):
        state = "on" if state else "off"
    known = isinstance(state, str) and not any(map(is_template, (state, *attributes)))
    return Setting(entity_id, state, attributes) if known else Setting(entity_id)


def parse_device_action(raw: Mapping[str, Any]) -> Call:
    """Return the service call that a device action stands for. Its service is None where that is not known."""
    domain, type = str(raw.get("domain")), str(raw.get("type"))
    data = {key: value for key, value in raw.items() if key not in _DEVICE_KEYS}
    if (domain, type) == ("mobile_app", "notify"):
        return parse_call({"action": "notify.mobile_app", "data": data})
    entities = named_by_key("entity_id", raw.get("entity_id"))
    if not entities or not (service := _DEVICE_ACTIONS.get(domain, {}).get(type)):
        return Call(None, Target(tuple(entities or named_by_key("device_id", raw["device_id"]))), data)
    if type in _BRIGHTNESS_STEPS:
        data = {"brightness_step_pct": _BRIGHTNESS_STEPS[type]}
    elif type == "set_tilt_position":
        data = {"tilt_position": data.get("position")}
    return parse_call({"action": f"{domain}.{service}", "data": data, "entity_id": raw["entity_id"]})
