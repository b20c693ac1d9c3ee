"""Sensors, which can only be read."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Sensor(DeviceType):
    """A sensor or a binary sensor."""

    domains = ("sensor", "binary_sensor", "air_quality")
    kind = Kind.SENSOR
    attributes = frozenset({"options", "last_reset", "battery_level"})


TYPE = Sensor()
