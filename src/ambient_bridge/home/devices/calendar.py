"""A calendar's current or next event, without its place or description."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Calendar(DeviceType):
    domains = ("calendar",)
    kind = Kind.OTHER
    attributes = frozenset({"message", "all_day", "start_time", "end_time"})
    reads = frozenset({"get_events"})


TYPE = Calendar()
