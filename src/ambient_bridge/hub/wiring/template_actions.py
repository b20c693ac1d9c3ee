"""Which services run which of a template entity's actions."""

from collections.abc import Mapping

_SWITCHING = {"turn_on": "turn_on toggle", "turn_off": "turn_off toggle"}
_LIGHT_SETTINGS = ("level", "temperature", "effect", "hs", "rgb", "rgbw", "rgbww", "xy")
_ALARM_ACTIONS = ("disarm", "trigger", "arm_away", "arm_home", "arm_night", "arm_vacation", "arm_custom_bypass")


def _by_their_own_names(services: str) -> dict[str, str]:
    return {service: service for service in services.split()}


# By domain and action: the services that may run it.
_SERVICES: Mapping[str, Mapping[str, str]] = {
    "alarm_control_panel": {action: f"alarm_{action}" for action in _ALARM_ACTIONS},
    "button": {"press": "press"},
    "climate": {
        "set_hvac_mode": "set_hvac_mode set_temperature turn_on turn_off toggle",
        "set_temperature": "set_temperature",
    },
    "cover": {
        "open_cover": "open_cover toggle",
        "close_cover": "close_cover toggle",
        "stop_cover": "stop_cover toggle",
        "set_cover_position": "set_cover_position",
    },
    "fan": _SWITCHING | {"set_percentage": "set_percentage turn_on toggle increase_speed decrease_speed"},
    "light": {
        "turn_on": "turn_on toggle",
        # A brightness of zero turns a light off.
        "turn_off": "turn_off turn_on toggle",
        **{f"set_{setting}": "turn_on toggle" for setting in _LIGHT_SETTINGS},
    },
    "lock": _by_their_own_names("lock unlock open"),
    "media_player": {
        **_SWITCHING,
        **_by_their_own_names("volume_up volume_down volume_mute select_source"),
        **_by_their_own_names("media_stop media_next_track media_previous_track"),
        "volume_set": "volume_set volume_up volume_down",
        "media_play": "media_play media_play_pause",
        "media_pause": "media_pause media_play_pause",
    },
    "number": {"set_value": "set_value increment decrement"},
    "select": {"select_option": "select_option select_first select_last select_next select_previous"},
    "switch": _SWITCHING,
    "update": {"install": "install"},
    "vacuum": _by_their_own_names("start stop pause return_to_base clean_spot locate set_fan_speed"),
    "water_heater": {
        **_SWITCHING,
        "set_operation_mode": "set_operation_mode set_temperature turn_on turn_off toggle",
        "set_temperature": "set_temperature",
        "turn_away_mode_on": "set_away_mode",
        "turn_away_mode_off": "set_away_mode",
    },
}


def services_that_run(domain: str, action: str, configured: frozenset[str]) -> list[str] | None:
    """Return the services that may run one of the `configured` actions, or None for an action that is not known."""
    services = _SERVICES.get(domain, {}).get(action)
    if services is None:
        return None
    if action == "set_cover_position" and not configured >= {"open_cover", "close_cover"}:
        services += " open_cover close_cover toggle"
    return services.split()
