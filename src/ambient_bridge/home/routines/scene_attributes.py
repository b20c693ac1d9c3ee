"""What a scene can hold: the domains that Home Assistant can put back into a state, and the attributes that it sets."""

from collections.abc import Mapping

_COLORS = {
    "color_temp": "color_temp_kelvin",
    **{mode: f"{mode}_color" for mode in ("hs", "rgb", "rgbw", "rgbww", "xy")},
}
_STATE_ALONE = """alarm_control_panel alert automation counter group input_boolean input_datetime input_number
    input_select input_text lock number remote select switch text"""

SCENE_ATTRIBUTES: Mapping[str, tuple[str, ...]] = {
    **dict.fromkeys(_STATE_ALONE.split(), ()),
    "light": ("brightness", "color_mode", *_COLORS.values(), "effect"),
    "cover": ("current_position", "current_tilt_position"),
    "fan": ("percentage", "preset_mode", "oscillating", "direction"),
    "climate": (
        *("temperature", "target_temp_low", "target_temp_high", "humidity"),
        *("preset_mode", "fan_mode", "swing_mode", "swing_horizontal_mode"),
    ),
    "humidifier": ("humidity", "mode"),
    "water_heater": ("temperature", "away_mode"),
    "media_player": (
        *("source", "sound_mode", "volume_level", "is_volume_muted"),
        *("media_content_type", "media_content_id"),
    ),
    "vacuum": ("fan_speed",),
    "timer": ("duration",),
}


def snapshot_attributes(domain: str, color_mode: object) -> list[str]:
    """Return the attributes worth taking from the present state.

    A light reports its colour in every notation, of which one counts. What a player plays is left out: its address
    often holds a token, and soon expires.
    """
    left_out = {*_COLORS.values(), "media_content_type", "media_content_id"} - {_COLORS.get(str(color_mode))}
    return [name for name in SCENE_ATTRIBUTES[domain] if name not in left_out]
