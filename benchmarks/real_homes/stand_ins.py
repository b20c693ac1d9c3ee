"""Plausible states and helpers for the entities that a configuration mentions but does not define."""

import re

_STATES = {
    "light": ("off", {
        "supported_color_modes": ["color_temp", "hs"], "supported_features": 44,
        "min_color_temp_kelvin": 2000, "max_color_temp_kelvin": 6500,
    }),
    "fan": ("off", {"supported_features": 63, "percentage_step": 1, "preset_modes": ["auto"]}),
    "cover": ("closed", {"supported_features": 15, "current_position": 0, "device_class": "blind"}),
    "lock": ("locked", {"supported_features": 1}),
    "climate": ("heat", {
        "supported_features": 411, "hvac_modes": ["off", "heat", "cool", "heat_cool", "auto"],
        "preset_modes": ["none", "eco", "away"], "fan_modes": ["auto", "on"],
    }),
    "media_player": ("idle", {"supported_features": 4127679, "volume_level": 0.3, "source_list": ["TV"]}),
    "vacuum": ("docked", {"supported_features": 14140}),
    "humidifier": ("off", {"min_humidity": 30, "max_humidity": 80}),
    "water_heater": ("eco", {"supported_features": 15, "operation_list": ["eco", "off"]}),
    "valve": ("open", {"supported_features": 3}),
    "siren": ("off", {"supported_features": 3}),
    "alarm_control_panel": ("disarmed", {"supported_features": 63, "code_arm_required": False}),
    "number": ("1", {"min": 0, "max": 10000, "step": 1}),
    "sensor": ("50", {}),
    "person": ("home", {}),
    "device_tracker": ("home", {}),
    "sun": ("above_horizon", {"elevation": 20}),
    "zone": ("1", {"latitude": 10, "longitude": 10, "radius": 100}),
    "weather": ("sunny", {}),
    "camera": ("idle", {}),
    "button": ("unknown", {}),
    "event": ("unknown", {}),
    "todo": ("0", {"supported_features": 15}),
}  # fmt: skip
_CELSIUS = {"min_temp": 7, "max_temp": 35, "temperature": 19, "current_temperature": 20}
_DEVICE_CLASSES = {
    "cover": {
        "blind": "blind|shade|curtain|shutter|volet",
        "garage": "garage|large|small",
        "gate": "gate|portail",
        "door": "door$",
    },
    "binary_sensor": {"motion": "motion", "door": "door", "window": "window", "moisture": "leak"},
}
_HELPER_SETTINGS = {
    "input_number": {"min": 0, "max": 100},
    "input_datetime": {"has_date": True, "has_time": True},
    "input_text": {"max": 255},
}


def stand_in_state(entity_id, options, fahrenheit):
    """Return a state and attributes for an entity. Its device class is guessed from its ID."""
    domain, key = entity_id.split(".")
    state, attributes = _STATES.get(domain, ("off", {}))
    attributes = {"friendly_name": _name(key), **attributes}
    for device_class, words in _DEVICE_CLASSES.get(domain, {}).items():
        if re.search(words, key):
            attributes["device_class"] = device_class
            break
    if domain == "climate":
        for name, celsius in _CELSIUS.items():
            attributes[name] = round(celsius * 1.8 + 32) if fahrenheit else celsius
    if domain == "select":
        attributes["options"] = [*options, "one"]
        state = attributes["options"][0]
    return state, attributes


def stand_in_helper(entity_id, options):
    """Return the configuration of a helper that its owner made in the UI."""
    domain, key = entity_id.split(".")
    helper = {"name": _name(key), **_HELPER_SETTINGS.get(domain, {})}
    if domain == "input_select":
        helper["options"] = [*options, "One", "Two"][: max(2, len(options))]
    return helper


def _name(key):
    return key.replace("_", " ").title()
