"""Humidifiers and dehumidifiers."""

from ambient_bridge.home.devices.dials import Choice, Humidity
from ambient_bridge.home.devices.powered import Powered
from ambient_bridge.home.kinds import Kind

MODES = 1


class Humidifier(Powered):
    """A humidifier or a dehumidifier, with a mode and a target humidity."""

    domains = ("humidifier",)
    kind = Kind.HUMIDIFIER
    attributes = frozenset(
        {"current_humidity", "humidity", "min_humidity", "max_humidity", "mode", "available_modes", "action"}
        | {"target_humidity_step"}
    )
    dials = {
        "mode": Choice("set_mode", "mode", "mode", MODES, among="available_modes"),
        "humidity": Humidity("set_humidity", "humidity", "humidity"),
    }


TYPE = Humidifier()
