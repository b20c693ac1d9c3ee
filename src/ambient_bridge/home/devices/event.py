"""Things that happen, such as a doorbell's ring. The state is the time of the last one."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class EventEntity(DeviceType):
    """An event entity, which can only be read."""

    domains = ("event",)
    kind = Kind.SENSOR
    attributes = frozenset({"event_type", "event_types"})


TYPE = EventEntity()
