"""Thermostats and air conditioners.

A thermostat that claims only its present form of setpoint looks like one that takes one temperature in every mode.
There, a request for another mode and a temperature changes the mode, and Home Assistant then rejects the value.
"""

from collections.abc import Mapping
from dataclasses import replace

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import TEMPERATURES, Action, Values
from ambient_bridge.home.changes import Command
from ambient_bridge.home.devices.controllable import Service, Verb
from ambient_bridge.home.devices.dials import Choice, Humidity, Temperature
from ambient_bridge.home.devices.heating import RUNNING, Heating
from ambient_bridge.home.devices.powered import OFF, POWER
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

TEMPERATURE, RANGE, HUMIDITY, FAN_MODE, PRESET, TURN_OFF, TURN_ON = 1, 2, 4, 8, 16, 128, 256
_ENDS = ("temperature_low", "temperature_high")
_SETPOINTS = {
    "temperature": "temperature",
    "temperature_low": "target_temp_low",
    "temperature_high": "target_temp_high",
}
_MODES = ("off", "heat", "cool", "heat_cool", "auto", "dry", "fan_only")
_FORM_IN = {"heat": TEMPERATURE, "cool": TEMPERATURE, "heat_cool": RANGE}


class Climate(Heating):
    """A thermostat. Its setpoint has one of two forms: one temperature, or a range with a low and a high end."""

    domains = ("climate",)
    kind = Kind.CLIMATE
    attributes = frozenset(
        {"current_temperature", "temperature", "target_temp_low", "target_temp_high", "min_temp", "max_temp"}
        | {"target_temp_step", "current_humidity", "humidity", "min_humidity", "max_humidity", "hvac_action"}
        | {"hvac_modes", "preset_mode", "preset_modes", "fan_mode", "fan_modes", "swing_mode"}
        | {"swing_horizontal_mode", "target_humidity_step", "temperature_unit"}
    )
    modes = "hvac_modes"
    verbs = {Action.TURN_ON: Verb("turn_on", RUNNING, TURN_ON), Action.TURN_OFF: Verb("turn_off", OFF, TURN_OFF)}
    # A mode or a preset brings its own temperature, so those go first.
    dials = {
        "mode": Choice("set_hvac_mode", "hvac_mode", among=modes),
        "preset": Choice("set_preset_mode", "preset_mode", "preset_mode", PRESET, among="preset_modes"),
        "temperature": Temperature("set_temperature", "temperature", "temperature", TEMPERATURE),
        "temperature_low": Temperature("set_temperature", "target_temp_low", "target_temp_low", RANGE),
        "temperature_high": Temperature("set_temperature", "target_temp_high", "target_temp_high", RANGE),
        "humidity": Humidity("set_humidity", "humidity", "humidity", HUMIDITY),
        "fan_mode": Choice("set_fan_mode", "fan_mode", "fan_mode", FAN_MODE, among="fan_modes"),
    }
    services = {
        "toggle": Service(POWER),
        "set_temperature": Service(takes=(*TEMPERATURES, "mode")),
        **dict.fromkeys(("set_swing_mode", "set_swing_horizontal_mode"), Service()),
    }

    def actions(self, entity: Entity) -> list[Action]:
        """Also offer `turn_off` for one that lacks the feature and has the mode `off`."""
        actions = super().actions(entity)
        if Action.TURN_OFF not in actions and "off" in entity.options(self.modes):
            actions.append(Action.TURN_OFF)
        return actions

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Check a setpoint against the mode that is asked for, as the mode is sent first.

        Many thermostats claim only the form of setpoint that their present mode follows.
        """
        mode = fold(str(values.get("mode", entity.state))).replace(" ", "_")
        self._require_the_followed_form(entity, mode, values)
        if mode != entity.state and mode in _FORM_IN and _FORM_IN[mode] != _FORM_IN.get(entity.state):
            features = int(entity.number("supported_features") or 0) | _FORM_IN[mode]
            entity = replace(entity, attributes={**entity.attributes, "supported_features": features})
        return super().command(entity, action, values, info)

    def _require_the_followed_form(self, entity: Entity, mode: str, values: Values) -> None:
        """Refuse the form of setpoint that this mode does not follow.

        The hub accepts either form from one that claims both, and the device ignores the one that does not apply.
        """
        if not (entity.supports(TEMPERATURE) and entity.supports(RANGE)):
            return
        form = self._followed_form(entity, mode)
        has_one = "temperature" in values
        has_range = any(end in values for end in _ENDS)
        if form == RANGE and has_one and not has_range:
            raise InvalidArgument(
                f"In {mode}, {entity.id} follows temperature_low and temperature_high, not one temperature.",
                "Give either of those, or give the temperature with the mode heat or cool.",
            )
        if form == TEMPERATURE and has_range and not has_one:
            raise InvalidArgument(
                f"In {mode}, {entity.id} follows one temperature, not a range.",
                "Give temperature, or give the range with the mode heat_cool.",
            )

    def _followed_form(self, entity: Entity, mode: str) -> int | None:
        """Return the feature bit of the form that a mode follows. What the device reports outranks the rule."""
        reported = super().reading(entity)
        has_one = "temperature" in reported
        has_range = all(end in reported for end in _ENDS)
        if mode == entity.state and mode != "off" and has_one != has_range:
            return TEMPERATURE if has_one else RANGE
        return _FORM_IN.get(mode)

    def spell(self, entity: Entity, action: Action, values: Values) -> Command:
        """Turn one that lacks `turn_off` off by its mode, and send both ends of a range."""
        if action is Action.TURN_OFF and not entity.supports(TURN_OFF):
            action, values = Action.SET, {"mode": "off"}
        if any(end in values for end in _ENDS):
            values = self._whole_range(entity, values)
        return super().spell(entity, action, values)

    def _whole_range(self, entity: Entity, values: Values) -> Values:
        """Return the values with both ends. The hub takes both or neither, so one that is not given stays as it is."""
        if "temperature" in values:
            raise InvalidArgument("Give a temperature, or temperature_low and temperature_high, not both.")
        known = {**super().reading(entity), **values}
        if any(end not in known for end in _ENDS):
            raise InvalidArgument(f"{entity.id} has no range now, so give both temperature_low and temperature_high.")
        low, high = (float(known[end]) for end in _ENDS)
        if low > high:
            raise InvalidArgument(f"temperature_low ({low:g}) would be above temperature_high ({high:g}).")
        return {**values, "temperature_low": low, "temperature_high": high}

    def held(self, entity: Entity, state: str, attributes: Mapping[str, Json]) -> Values:
        """Leave out a scene's state if it is no mode."""
        values = super().held(entity, state, attributes)
        return {name: value for name, value in values.items() if name != "mode" or state in _MODES}

    def scene_actions(self, state: str, values: Values) -> tuple[Action, ...]:
        """Return `set` for any state. Even with no value that the tools know, a scene may set the swing."""
        return (Action.SET,)

    def reading(self, entity: Entity) -> Values:
        """Leave out the setpoints that the present mode does not follow."""
        left_over = self.left_over(entity)
        return {name: value for name, value in super().reading(entity).items() if _SETPOINTS.get(name) not in left_over}

    def left_over(self, entity: Entity) -> tuple[str, ...]:
        """Return the unused form of one that reports both. It follows the range only in `heat_cool`."""
        if any(entity.number(attribute) is None for attribute in _SETPOINTS.values()):
            return ()
        return ("temperature",) if entity.state == "heat_cool" else ("target_temp_low", "target_temp_high")


TYPE = Climate()
