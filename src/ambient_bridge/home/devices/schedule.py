"""A weekly schedule, on inside its blocks."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Schedule(DeviceType):
    """A schedule helper, which can only be read."""

    domains = ("schedule",)
    kind = Kind.OTHER
    attributes = frozenset({"next_event"})
    reads = frozenset({"get_schedule"})


TYPE = Schedule()
