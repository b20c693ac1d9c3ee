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
    """A light's colour. Its value is `#rrggbb`."""

    def fitted(self, entity: Entity) -> bool:
        """Tell whether the lamp has any mode that shows colours."""
        return not COLOR_MODES.isdisjoint(entity.options("supported_color_modes"))

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """Return a CSS name or a hex colour as `#rrggbb`. Black is refused."""
        color = _named(str(asked))
        if color in (None, "#000000"):
            raise InvalidArgument(
                f"{asked!r} is not a colour that a light can show.",
                "Give a CSS name such as `orange`, or `#rrggbb`. For warm or cool white, set color_temperature_kelvin.",
            )
        return str(color)

    def from_hub(self, raw: Json) -> Value:
        """Return an `rgb_color` as `#rrggbb`."""
        numbers = _numbers(raw, 3)
        if not numbers:
            return UNKNOWN_VALUE
        red, green, blue = map(int, numbers)
        return str(webcolors.rgb_to_hex((red, green, blue)))

    def to_hub(self, value: Value) -> Json:
        """Return the colour as an `rgb_color`."""
        return list(webcolors.hex_to_rgb(str(value)))

    def now(self, entity: Entity) -> Value | None:
        """Return the colour only while the lamp is in a colour mode, and not while it shows a white."""
        return super().now(entity) if entity.text("color_mode") in COLOR_MODES else None

    def shows(self, entity: Entity, wanted: Value) -> bool:
        """Compare hue and saturation, as a lamp reports only a colour that is near."""
        now = self.now(entity)
        if now is None:
            return False
        hue, saturation = _hue_and_saturation(now)
        wanted_hue, wanted_saturation = _hue_and_saturation(wanted)
        turn = abs(hue - wanted_hue)
        same_hue = wanted_saturation < _SATURATION_SLACK or min(turn, 1 - turn) <= _HUE_SLACK
        return same_hue and abs(saturation - wanted_saturation) <= _SATURATION_SLACK


def other_color(data: Mapping[str, Json]) -> Value | None:
    """Return the colour that service data or a scene gives in some other way than as `rgb_color`."""
    name = data.get("color_name")
    if name:
        return _named(str(name)) or UNKNOWN_VALUE
    pair = _numbers(data.get("hs_color"), 2)
    if pair:
        red, green, blue = (round(part) for part in colorsys.hsv_to_rgb(pair[0] / 360, pair[1] / 100, 255))
        return str(webcolors.rgb_to_hex((red, green, blue)))
    return UNKNOWN_VALUE if any(data.get(f"{mode}_color") for mode in COLOR_MODES) else None


def _named(text: str) -> str | None:
    word = re.sub(r"[\s_-]", "", text).lower()
    if digits := _HEX.fullmatch(word):
        return str(webcolors.normalize_hex(f"#{digits[1]}"))
    return webcolors.name_to_hex(word) if word in webcolors.names() else None


def _numbers(raw: Json, count: int) -> list[float]:
    """Return a list of exactly this many numbers, and an empty one for anything else."""
    if not isinstance(raw, list) or len(raw) != count:
        return []
    numbers = []
    for part in raw:
        number = as_number(part)
        if number is None:
            return []
        numbers.append(number)
    return numbers


def _hue_and_saturation(color: Value) -> tuple[float, float]:
    return colorsys.rgb_to_hsv(*webcolors.hex_to_rgb(str(color)))[:2]
