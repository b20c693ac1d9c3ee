"""Lights. Setting any value turns one on, and a brightness of 0 turns it off."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Goal, Move
from ambient_bridge.home.devices.colors import COLOR_MODES, Color, other_color
from ambient_bridge.home.devices.controllable import Service
from ambient_bridge.home.devices.dials import Amount, Choice, as_number
from ambient_bridge.home.devices.powered import POWER, Powered
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.redaction import Json

EFFECT = 4
_BRIGHTNESS, _KELVIN = "brightness_percent", "color_temperature_kelvin"


@dataclass(frozen=True, kw_only=True)
class Brightness(Amount):
    """A light's brightness, which is sent as a percentage and reported from 0 to 255."""

    def fitted(self, entity: Entity) -> bool:
        """Tell whether the lamp has any mode but plain on and off."""
        return bool(set(entity.options("supported_color_modes")) - {"onoff", "unknown"})

    def from_hub(self, raw: Json) -> Value:
        """Return 0 for the very smallest percentages, which the hub rounds to off."""
        percent = as_number(raw)
        if percent is not None and percent * 2.55 <= 0.5:
            return 0.0
        return super().from_hub(raw)

    def to_hub(self, value: Value) -> Json:
        """Round to a whole percentage, but never round a glimmer down to off."""
        return max(round(float(value)), math.ceil(min(float(value), 1)))

    def now(self, entity: Entity) -> Value | None:
        """Return the brightness in percent, which is 0 for a lamp that is off."""
        if entity.state == "off":
            return 0.0
        level = entity.number("brightness")
        return None if level is None else _percent(level)


@dataclass(frozen=True, kw_only=True)
class Kelvin(Amount):
    """A light's colour temperature."""

    def fitted(self, entity: Entity) -> bool:
        """Also count a colour lamp with no white of its own, for which the hub mixes the nearest colour."""
        return not (COLOR_MODES | {"color_temp"}).isdisjoint(entity.options("supported_color_modes"))

    def slack(self, entity: Entity, wanted: float) -> float:
        """Allow one percent. Most lamps count in mireds, and one of those is up to 40 kelvin."""
        return wanted / 100


def _percent(level: Json) -> Value:
    """Return a level from 0 to 255 as a whole percentage. A lamp that is lit at all has 1 at least."""
    number = as_number(level)
    if number is None:
        return UNKNOWN_VALUE
    return 0.0 if number < 1 else float(max(round(min(number, 255) / 2.55), 1))


class Light(Powered):
    """A light. All its values are sent with `turn_on`."""

    domains = ("light",)
    kind = Kind.LIGHT
    attributes = frozenset(
        {"brightness", "color_mode", "supported_color_modes", "rgb_color", "effect", "effect_list"}
        | {"color_temp_kelvin", "min_color_temp_kelvin", "max_color_temp_kelvin"}
    )
    dials = {
        _BRIGHTNESS: Brightness("turn_on", "brightness_pct", "brightness", tolerance=1),
        "color": Color("turn_on", "rgb_color", "rgb_color"),
        _KELVIN: Kelvin(
            "turn_on",
            "color_temp_kelvin",
            "color_temp_kelvin",
            bounds=("min_color_temp_kelvin", "max_color_temp_kelvin"),
            usual=(2000, 6535),
            unit="K",
        ),
        "effect": Choice("turn_on", "effect", "effect", EFFECT, among="effect_list"),
    }
    services = {"turn_on": Service((Action.TURN_ON,), tuple(dials)), "toggle": Service(POWER, tuple(dials))}
    pulses = True
    off_at = (_BRIGHTNESS, 0)
    waking = frozenset(dials)

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        """Send one call: `turn_on` with all the values, or `turn_off`."""
        if "color" in values and _KELVIN in values:
            raise InvalidArgument(f"A light shows a color or a {_KELVIN}, not both.")
        if action is Action.TURN_OFF or self.turns_off(values):
            return super().moves(entity, Action.TURN_OFF, {})
        return (self.move(entity, "turn_on", self.data(values), self.goal(entity, Action.TURN_ON, values)),)

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        """Leave out a value that the lamp does not take. The hub drops it, and turns the lamp on all the same."""
        taken = {}
        for name, value in values.items():
            if name in self.dials and self.dials[name].fitted(entity):
                taken[name] = value
        if _KELVIN not in taken or "color_temp" in entity.options("supported_color_modes"):
            return super().goal(entity, action, taken)
        # The hub mixes that white, and reports it as a colour.
        del taken[_KELVIN]
        goal = super().goal(entity, action, taken)
        return replace(goal, partial=True) if goal else None

    def read(self, entity: Entity, names: Iterable[str], data: Mapping[str, Json]) -> Values:
        """Also read the other keys by which a call can give a brightness, a colour or a colour temperature."""
        if not names:
            return {}
        values = dict(super().read(entity, names, data))
        if "profile" in data:
            values = {_BRIGHTNESS: UNKNOWN_VALUE, "color": UNKNOWN_VALUE} | values
        # `white` is a brightness too, unless it is just `true` or a brightness comes with it.
        if "white" in data and data["white"] is not True and (data["white"] == 0 or _BRIGHTNESS not in values):
            values[_BRIGHTNESS] = _percent(data["white"])
        if "brightness" in data:
            values[_BRIGHTNESS] = _percent(data["brightness"])
        if "brightness_step" in data or "brightness_step_pct" in data:
            values[_BRIGHTNESS] = UNKNOWN_VALUE
        if "color" not in values and (color := other_color(data)):
            values["color"] = color
        return values | _older_kelvin(data)

    def held(self, entity: Entity, state: str, attributes: Mapping[str, Json]) -> Values:
        """Read only the colour that a scene's `color_mode` names, as a scene holds it in every notation."""
        kept = {"brightness", "effect"}
        mode = attributes.get("color_mode")
        if mode in (None, "unknown", *COLOR_MODES):
            kept |= {f"{notation}_color" for notation in COLOR_MODES}
        if mode in (None, "unknown", "color_temp"):
            kept |= {"color_temp_kelvin", "color_temp"}
        data = {key: value for key, value in attributes.items() if key in kept and value is not None}
        return self.read(entity, self.dials, data)


def _older_kelvin(data: Mapping[str, Json]) -> dict[str, Value]:
    """Return a colour temperature that is given in a spelling that Home Assistant took before 2026."""
    if "kelvin" in data:
        return {_KELVIN: as_number(data["kelvin"]) or UNKNOWN_VALUE}
    if "color_temp" in data and "color_temp_kelvin" not in data:
        mireds = as_number(data["color_temp"])
        return {_KELVIN: 1_000_000 // mireds if mireds else UNKNOWN_VALUE}
    return {}


TYPE = Light()
