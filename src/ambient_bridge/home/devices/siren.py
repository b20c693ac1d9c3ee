"""Sirens."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.controllable import Verb
from ambient_bridge.home.devices.powered import OFF, ON, Powered
from ambient_bridge.home.kinds import Kind

TURN_ON, TURN_OFF = 1, 2


class Siren(Powered):
    """A siren, which is turned on, turned off or pulsed."""

    domains = ("siren",)
    kind = Kind.SIREN
    verbs = {Action.TURN_ON: Verb("turn_on", ON, TURN_ON), Action.TURN_OFF: Verb("turn_off", OFF, TURN_OFF)}
    pulses = True


TYPE = Siren()
