"""A helper that is on or off."""

from ambient_bridge.home.devices.powered import Powered
from ambient_bridge.home.kinds import Kind


class InputBoolean(Powered):
    """A toggle helper."""

    domains = ("input_boolean",)
    kind = Kind.HELPER
    attributes = frozenset({"editable"})
    pulses = True


TYPE = InputBoolean()
