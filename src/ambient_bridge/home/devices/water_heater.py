"""Water heaters."""

from collections.abc import Mapping

from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.devices.controllable import Service, Verb
from ambient_bridge.home.devices.dials import Choice, Temperature
from ambient_bridge.home.devices.heating import RUNNING, Heating
from ambient_bridge.home.devices.powered import OFF
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.redaction import Json

TEMPERATURE, OPERATION_MODE, ON_OFF = 1, 2, 8


class WaterHeater(Heating):
    """A water heater, whose state is its operation mode."""

    domains = ("water_heater",)
    kind = Kind.WATER_HEATER
    attributes = frozenset(
        {
            "current_temperature",
            "temperature",
            "temperature_unit",
            "target_temp_low",
            "target_temp_high",
            "min_temp",
            "max_temp",
            "target_temp_step",
            "operation_list",
            "away_mode",
        }
    )
    modes = "operation_list"
    verbs = {Action.TURN_ON: Verb("turn_on", RUNNING, ON_OFF), Action.TURN_OFF: Verb("turn_off", OFF, ON_OFF)}
    dials = {
        "mode": Choice("set_operation_mode", "operation_mode", None, OPERATION_MODE, among=modes),
        "temperature": Temperature("set_temperature", "temperature", "temperature", TEMPERATURE),
    }
    services = {"set_temperature": Service(takes=tuple(dials)), "set_away_mode": Service()}

    def held(self, entity: Entity, state: str, attributes: Mapping[str, Json]) -> Values:
        """Leave out the state `on`, which is no mode."""
        values = super().held(entity, state, attributes)
        return {name: value for name, value in values.items() if name != "mode" or state != "on"}

    def scene_actions(self, state: str, values: Values) -> tuple[Action, ...]:
        """Return `turn_on` for the state `on`, and `set` for a mode."""
        return (Action.TURN_ON if state == "on" else Action.SET,)


TYPE = WaterHeater()
