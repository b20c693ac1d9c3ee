"""Water and gas valves."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices import travelling
from ambient_bridge.home.devices.controllable import Service, Verb
from ambient_bridge.home.devices.travelling import CLOSE, OPEN, SET_POSITION, STOP, Position, Travelling
from ambient_bridge.home.kinds import Kind


class Valve(Travelling):
    """A valve. Some can be set to a position."""

    domains = ("valve",)
    kind = Kind.VALVE
    attributes = frozenset({"current_position"})
    verbs = {
        Action.OPEN: Verb("open_valve", travelling.OPENED, OPEN | SET_POSITION),
        Action.CLOSE: Verb("close_valve", travelling.CLOSED, CLOSE | SET_POSITION),
        Action.STOP: Verb("stop_valve", travelling.AT_REST, STOP),
    }
    dials = {"position": Position("set_valve_position", "position", "current_position", SET_POSITION)}
    services = {"toggle": Service((*travelling.EITHER_WAY, Action.STOP))}


TYPE = Valve()
