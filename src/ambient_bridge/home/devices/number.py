"""Numbers, as helpers and on devices."""

from dataclasses import dataclass

from ambient_bridge.home.devices.controllable import steps
from ambient_bridge.home.devices.dials import Amount
from ambient_bridge.home.devices.variable import Variable
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo


@dataclass(frozen=True, kw_only=True)
class Quantity(Amount):
    """A number entity's value."""

    def unit_of(self, entity: Entity, info: HubInfo) -> str | None:
        """Return the entity's own unit."""
        return entity.unit

    def slack(self, entity: Entity, wanted: float) -> float:
        """Allow for a device rounding to its nearest step. A helper keeps what it is given."""
        return (entity.number("step") or 0) * 0.49 if entity.domain == "number" else 0


class Number(Variable):
    """A number on a device, or a number helper."""

    domains = ("number", "input_number")
    attributes = frozenset({"editable", "min", "max", "step"})
    dials = {"value": Quantity("set_value", "value", bounds=("min", "max"), usual=(None, None), whole=False)}
    services = dict.fromkeys(("increment", "decrement"), steps("value"))


TYPE = Number()
