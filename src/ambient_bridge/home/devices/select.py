"""Lists of options, as helpers and on devices."""

from ambient_bridge.home.devices.controllable import steps
from ambient_bridge.home.devices.dials import Choice
from ambient_bridge.home.devices.variable import Variable


class Select(Variable):
    """A list of options on a device, or a dropdown helper."""

    domains = ("select", "input_select")
    attributes = frozenset({"editable", "options"})
    dials = {"value": Choice("select_option", "option", among="options")}
    services = dict.fromkeys(
        ("select_first", "select_last", "select_next", "select_previous", "set_options"), steps("value")
    )


TYPE = Select()
