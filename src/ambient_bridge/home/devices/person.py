"""A person, who is only ever at home or away."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Person(DeviceType):
    domains = ("person",)
    kind = Kind.PERSON


TYPE = Person()
