"""Switches and plugs."""

from ambient_bridge.home.devices.powered import Powered
from ambient_bridge.home.kinds import Kind


class Switch(Powered):
    """A switch or a plug."""

    domains = ("switch",)
    kind = Kind.SWITCH
    pulses = True


TYPE = Switch()
