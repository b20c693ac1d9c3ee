"""Something that takes a message. The state is the time of the last one."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo

TITLE = 1


class NotifyEntity(DeviceType):
    """A notify entity. A recipient that has only a service is a `NotifyService`."""

    domains = ("notify",)
    kind = Kind.NOTIFICATION
    does = {"send_message": Action.NOTIFY}

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """Offer sending a message."""
        return Offer((Action.NOTIFY,))


TYPE = NotifyEntity()
