"""A light's colour, which the tools give as a CSS name or as `#rrggbb`."""

import colorsys
import re
from collections.abc import Mapping
from dataclasses import dataclass

import webcolors

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import UNKNOWN_VALUE, Value
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.dials import Dial, as_number
from ambient_bridge.home.entity import Entity
from ambient_bridge.redaction import Json

COLOR_MODES = frozenset({"hs", "xy", "rgb", "rgbw", "rgbww"})
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})")
# A lamp mixes a colour from what it has, so it reports one that is near.
_HUE_SLACK, _SATURATION_SLACK = 8 / 360, 0.1


@dataclass(frozen=True)
class Color(Dial):
    def fitted(self, entity: Entity) -> bool:
        return not COLOR_MODES.isdisjoint(entity.options("supported_color_modes"))

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        color = _named(str(asked))
        if color in (None, "#000000"):
            raise InvalidArgument(
                f"{asked!r} is not a colour that a light can show.",
                "Give a CSS name such as `orange`, or `#rrggbb`. For warm or cool white, set color_temperature_kelvin.",
            )
        return str(color)

    def from_hub(self, raw: Json) -> Value:
        numbers = _numbers(raw, 3)
        return webcolors.rgb_to_hex((int(numbers[0]), int(numbers[1]), int(numbers[2]))) if numbers else UNKNOWN_VALUE

    def to_hub(self, value: Value) -> Json:
        return list(webcolors.hex_to_rgb(str(value)))

    def now(self, entity: Entity) -> Value | None:
        return super().now(entity) if entity.text("color_mode") in COLOR_MODES else None

    def shows(self, entity: Entity, wanted: Value) -> bool:
        now = self.now(entity)
        if now is None:
            return False
        (hue, saturation), (wanted_hue, wanted_saturation) = _tint(now), _tint(wanted)
        turn = abs(hue - wanted_hue)
        same_hue = wanted_saturation < _SATURATION_SLACK or min(turn, 1 - turn) <= _HUE_SLACK
        return same_hue and abs(saturation - wanted_saturation) <= _SATURATION_SLACK


def other_color(data: Mapping[str, Json]) -> Value | None:
    """The colour that service data or a scene gives in some other way than as `rgb_color`."""
    if name := data.get("color_name"):
        return _named(str(name)) or UNKNOWN_VALUE
    if pair := _numbers(data.get("hs_color"), 2):
        red, green, blue = (round(part) for part in colorsys.hsv_to_rgb(pair[0] / 360, pair[1] / 100, 255))
        return str(webcolors.rgb_to_hex((red, green, blue)))
    return UNKNOWN_VALUE if any(data.get(f"{mode}_color") for mode in COLOR_MODES) else None


def _named(text: str) -> str | None:
    word = re.sub(r"[\s_-]", "", text).lower()
    if digits := _HEX.fullmatch(word):
        return str(webcolors.normalize_hex(f"#{digits[1]}"))
    return webcolors.name_to_hex(word) if word in webcolors.names() else None


def _numbers(raw: Json, count: int) -> list[float]:
    parts = [as_number(part) for part in raw] if isinstance(raw, list) else []
    return [part for part in parts if part is not None] if len(parts) == count and None not in parts else []


def _tint(color: Value) -> tuple[float, float]:
    return colorsys.rgb_to_hsv(*webcolors.hex_to_rgb(str(color)))[:2]
