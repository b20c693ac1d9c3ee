"""Something that takes a message. The state is the time of the last one."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo

TITLE = 1


class NotifyEntity(DeviceType):
    domains = ("notify",)
    kind = Kind.NOTIFICATION
    does = {"send_message": Action.NOTIFY}

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        return Offer((Action.NOTIFY,))


TYPE = NotifyEntity()
