"""Scenes. What one does is read from its definition."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo


class Scene(DeviceType):
    """A scene. Its state is the time at which it was last turned on."""

    domains = ("scene",)
    kind = Kind.SCENE
    attributes = frozenset({"id"})

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """Offer running it."""
        return Offer((Action.RUN,))


TYPE = Scene()
