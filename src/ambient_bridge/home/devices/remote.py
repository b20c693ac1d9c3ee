"""Remote controls, which are switches here. What a sent command or an activity does cannot be known."""

from collections.abc import Mapping

from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.powered import Powered
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json


class Remote(Powered):
    """A remote control, which is only turned on or off."""

    domains = ("remote",)
    kind = Kind.SWITCH
    attributes = frozenset({"current_activity", "activity_list"})

    def interpret(
        self, entity: Entity, service: str, data: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...] | None:
        """Do not claim to know a call that starts an activity."""
        if "activity" in data:
            return None
        return super().interpret(entity, service, data, info)


TYPE = Remote()
