"""A person, whose state in the mirror is only ever `home` or `away`. `home/whereabouts.py` says who learns more."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind

AWAY = "away"
ZONE, TRACKERS = "zone", "device_trackers"
PRIVATE_ATTRIBUTES = frozenset({ZONE, TRACKERS})
"""Where a person is while away, and what tracks them. The mirror keeps these, and they are never shown as they are."""


class Person(DeviceType):
    """A person, who can only be read."""

    domains = ("person",)
    kind = Kind.PERSON


TYPE = Person()
