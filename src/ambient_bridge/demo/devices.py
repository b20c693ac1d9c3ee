"""How each kind of device takes a service call: the new `state`, if any, and the attributes that change."""

import colorsys
import time
from collections.abc import Callable

from ambient_bridge.demo.house import Refusal, State, beyond_the_demo
from ambient_bridge.demo.recording import Json, iso

_DEFAULT_BRIGHTNESS = 180

# Services that only lead to a state.
_STATES = {
    "lock": {"lock": "locked", "unlock": "unlocked", "open": "unlocked"},
    "alarm_control_panel": {"alarm_disarm": "disarmed", "alarm_trigger": "triggered"}
    | {f"alarm_arm_{mode}": f"armed_{mode}" for mode in ("home", "away", "night", "vacation", "custom_bypass")},
    "media_player": {"turn_on": "playing", "media_play": "playing", "media_pause": "paused", "media_stop": "idle"},
    "vacuum": {"start": "cleaning", "pause": "paused", "stop": "idle", "return_to_base": "docked"},
    "lawn_mower": {"start_mowing": "mowing", "pause": "paused", "stop": "idle", "dock": "docked"},
    "climate": {"turn_on": "cool"},
    "water_heater": {"turn_on": "eco"},
}
# Services that only copy their fields into attributes of the same name.
_SETTERS = {
    "set_temperature", "set_humidity", "set_fan_mode", "set_swing_mode", "set_swing_horizontal_mode", "set_fan_speed",
    "set_preset_mode", "set_mode", "set_direction", "oscillate", "volume_set", "volume_mute", "select_source",
    "select_sound_mode", "shuffle_set",
}  # fmt: skip
# Services whose one field becomes the state, and the attribute that lists what it may be.
_CHOICES = {
    "set_hvac_mode": ("hvac_mode", "hvac_modes"),
    "set_operation_mode": ("operation_mode", "operation_list"),
    "select_option": ("option", "options"),
}
_LEAVE_NO_TRACE = {"media_next_track", "media_previous_track", "locate", "stop_cover", "stop_valve"}


def react(device: State, service: str, data: Json) -> Json:
    domain = device.entity_id.partition(".")[0]
    if service == "toggle":
        resting = device.state in ("off", "closed")
        verbs = (f"open_{domain}", f"close_{domain}") if domain in ("cover", "valve") else ("turn_on", "turn_off")
        service = verbs[not resting]
    if service in _LEAVE_NO_TRACE:
        return {}
    if state := _STATES.get(domain, {}).get(service):
        return {"state": state}
    if domain in _SPECIAL and (change := _SPECIAL[domain](device, service, data)) is not None:
        return change
    return _react_plainly(device, service, data)


def _react_plainly(device: State, service: str, data: Json) -> Json:
    if service in ("turn_on", "turn_off"):
        return {"state": service.removeprefix("turn_")}
    if service in ("press", "send_message"):
        return {"state": iso(time.time())}
    if service in _SETTERS:
        return {"state" if key == "hvac_mode" else key: value for key, value in data.items()}
    if service in _CHOICES:
        name, choices = _CHOICES[service]
        if data[name] not in device.attributes[choices]:
            raise Refusal("service_validation_error", f"{data[name]} is not one of {device.attributes[choices]}")
        return {"state": data[name]} | ({name: data[name]} if name in device.attributes else {})
    if service == "set_value":
        if not device.attributes["min"] <= float(data["value"]) <= device.attributes["max"]:
            raise Refusal("service_validation_error", f"{data['value']} is out of range")
        return {"state": str(float(data["value"]))}
    raise beyond_the_demo(f"do {service} on {device.entity_id}")


def _light(device: State, service: str, data: Json) -> Json | None:
    modes, brightness = device.attributes["supported_color_modes"], device.attributes.get("brightness") or 0
    if "brightness_pct" in data:
        brightness = round(data["brightness_pct"] * 255 / 100)
    elif "brightness_step_pct" in data:
        brightness = min(255, round(brightness + data["brightness_step_pct"] * 255 / 100))
    else:
        brightness = int(data["brightness"]) if "brightness" in data else brightness or _DEFAULT_BRIGHTNESS
    if service == "turn_off" or brightness <= 0:
        shown = ("brightness", "color_mode", "color_temp_kelvin", "hs_color", "rgb_color", "xy_color")
        return {"state": "off"} | {key: None for key in shown if key in device.attributes}
    change = {"state": "on", "brightness": brightness, "color_mode": device.attributes["color_mode"] or modes[0]}
    return change | (_colour(data) if "hs" in modes else {})


def _colour(data: Json) -> Json:
    if "color_temp_kelvin" in data:
        unknown = dict.fromkeys(("hs_color", "rgb_color", "xy_color"))
        return unknown | {"color_mode": "color_temp", "color_temp_kelvin": data["color_temp_kelvin"]}
    if "rgb_color" in data:
        hue, saturation, _ = colorsys.rgb_to_hsv(*data["rgb_color"])
    elif "hs_color" in data:
        hue, saturation = data["hs_color"][0] / 360, data["hs_color"][1] / 100
    else:
        return {}
    return {
        "color_mode": "hs",
        "color_temp_kelvin": None,
        "xy_color": None,
        "hs_color": [round(hue * 360, 3), round(saturation * 100, 3)],
        "rgb_color": [round(part * 255) for part in colorsys.hsv_to_rgb(hue, saturation, 1)],
    }


def _opening(device: State, service: str, data: Json) -> Json | None:
    if "tilt" in service:
        return None
    position = {"open": 100, "close": 0}.get(service.partition("_")[0])
    position = data["position"] if position is None else position
    change = {"state": "open" if position else "closed", "is_closed": not position}
    return change | ({"current_position": position} if "current_position" in device.attributes else {})


def _fan(device: State, service: str, data: Json) -> Json | None:
    if service not in ("turn_on", "turn_off", "set_percentage", "set_preset_mode"):
        return None
    if "preset_mode" in data:
        return {"state": "on", "percentage": None, "preset_mode": data["preset_mode"]}
    percentage = 0 if service == "turn_off" else data.get("percentage", 67)
    return {"state": "on" if percentage else "off", "percentage": percentage, "preset_mode": None}


_SPECIAL: dict[str, Callable[[State, str, Json], Json | None]] = {
    "light": _light,
    "cover": _opening,
    "valve": _opening,
    "fan": _fan,
}


def group_state(group: State, members: list[State]) -> Json:
    """A group is on, or open, while any member is."""
    active = any(member.state in ("on", "open", "unlocked") for member in members)
    if group.entity_id.startswith("cover."):
        position = sum(member.attributes["current_position"] for member in members) // len(members)
        return {"state": "open" if active else "closed", "is_closed": not active, "current_position": position}
    change: Json = {"state": "on" if active else "off"}
    if group.entity_id.startswith("light."):
        levels = [member.attributes["brightness"] for member in members if member.state == "on"]
        change["brightness"] = sum(levels) // len(levels) if levels else None
        change["color_mode"] = "brightness" if levels else None
    return change
