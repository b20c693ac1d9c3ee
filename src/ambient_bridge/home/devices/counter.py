"""A helper that counts."""

from ambient_bridge.home.devices.controllable import steps
from ambient_bridge.home.devices.dials import Amount
from ambient_bridge.home.devices.variable import Variable
from ambient_bridge.home.kinds import Kind


class Counter(Variable):
    domains = ("counter",)
    kind = Kind.HELPER
    attributes = frozenset({"editable", "minimum", "maximum", "step", "initial"})
    dials = {
        "value": Amount("set_value", "value", bounds=("minimum", "maximum"), usual=(None, None), unit=None, tolerance=0)
    }
    services = dict.fromkeys(("increment", "decrement", "reset"), steps("value"))


TYPE = Counter()
