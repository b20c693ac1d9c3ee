"""Whatever tells where something is. No attribute of a place enters the bridge."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Tracker(DeviceType):
    """A device tracker, a zone or a geolocation, which can only be read."""

    domains = ("device_tracker", "zone", "geo_location")
    kind = Kind.TRACKER
    attributes = frozenset({"source_type", "battery_level"})


TYPE = Tracker()
