"""What entities with one `value` have in common.

A helper is a variable inside the hub. The same thing on a real device may be a charger's current or a boiler's
programme, and nothing says which, so it is a switch.
"""

from ambient_bridge.home.devices.controllable import Controllable
from ambient_bridge.home.kinds import Kind


class Variable(Controllable):
    """A type of entity with one dial, which is called `value`."""

    kind = Kind.SWITCH

    def kind_of(self, domain: str, device_class: str | None, original_device_class: str | None) -> Kind:
        """Return `helper` for the `input_` domains, and the type's own kind for the same thing on a device."""
        return Kind.HELPER if domain.startswith("input_") else self.kind
