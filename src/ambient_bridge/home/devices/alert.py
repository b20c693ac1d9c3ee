"""Alerts, which repeat a warning until they are turned off. Only a routine can do that."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.controllable import Verb
from ambient_bridge.home.devices.powered import Powered
from ambient_bridge.home.entity import Entity


class Alert(Powered):
    """An alert. Its verbs serve only to interpret a routine's calls."""

    domains = ("alert",)
    verbs = {Action.TURN_ON: Verb("turn_on"), Action.TURN_OFF: Verb("turn_off")}

    def actions(self, entity: Entity) -> list[Action]:
        """Offer a client nothing."""
        return []


TYPE = Alert()
