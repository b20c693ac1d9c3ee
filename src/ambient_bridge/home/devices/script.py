"""Scripts, which are on while they run. What one does is read from its definition."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo


class Script(DeviceType):
    """A script. `home/routines/goals.py` says how its changes are seen."""

    domains = ("script",)
    kind = Kind.SCRIPT
    attributes = frozenset({"last_triggered", "mode", "current", "max"})

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """Offer running and stopping."""
        return Offer((Action.RUN, Action.STOP))


TYPE = Script()
