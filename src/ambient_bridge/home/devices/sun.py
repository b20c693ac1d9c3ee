"""Sun times. Its angles stay out: with the time, they give the home's coordinates."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Sun(DeviceType):
    """The sun, which can only be read."""

    domains = ("sun",)
    kind = Kind.SENSOR
    attributes = frozenset({"next_dawn", "next_dusk", "next_rising", "next_setting", "rising"})


TYPE = Sun()
