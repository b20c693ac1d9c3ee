"""A helper that counts."""

from dataclasses import dataclass

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Value
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.controllable import steps
from ambient_bridge.home.devices.dials import Amount
from ambient_bridge.home.devices.variable import Variable
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class Count(Amount):
    """A counter's value."""

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """Also refuse a number that is not a multiple of the counter's step."""
        count = float(super().checked(entity, name, asked, accepts))
        step = entity.number("step") or 1
        if count % step:
            raise InvalidArgument(f"{entity.id} can only be set to multiples of {step:g}, not to {count:g}.")
        return count


class Counter(Variable):
    """A counter helper."""

    domains = ("counter",)
    kind = Kind.HELPER
    attributes = frozenset({"editable", "minimum", "maximum", "step", "initial"})
    dials = {
        "value": Count("set_value", "value", bounds=("minimum", "maximum"), usual=(None, None), unit=None, tolerance=0)
    }
    services = dict.fromkeys(("increment", "decrement", "reset"), steps("value"))


TYPE = Counter()
