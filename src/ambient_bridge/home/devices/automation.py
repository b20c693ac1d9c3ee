"""Automations, which are on while enabled. What one does is read from its definition."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo


class Automation(DeviceType):
    """An automation. `home/routines/goals.py` says how its changes are seen."""

    domains = ("automation",)
    kind = Kind.AUTOMATION
    attributes = frozenset({"id", "last_triggered", "mode", "current", "max"})

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """Offer running, stopping, enabling and disabling."""
        return Offer((Action.RUN, Action.STOP, Action.ENABLE, Action.DISABLE))


TYPE = Automation()
