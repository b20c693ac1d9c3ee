"""A calendar's current or next event, without its place or description."""

from collections.abc import Mapping

from ambient_bridge.home.actions import ON_OTHER, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

CREATE_EVENT, DELETE_EVENT = 1, 2
EDIT = Change(Action.EDIT_CALENDAR, implies=ON_OTHER)


class Calendar(DeviceType):
    """A calendar. Any change to its events is `edit_calendar`."""

    domains = ("calendar",)
    kind = Kind.CALENDAR
    attributes = frozenset({"message", "all_day", "start_time", "end_time"})
    reads = frozenset({"get_events"})

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """Offer editing if the calendar can create or delete events."""
        return Offer((Action.EDIT_CALENDAR,) if entity.supports(CREATE_EVENT | DELETE_EVENT) else ())

    def interpret(
        self, entity: Entity, service: str, data: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...] | None:
        """Take `create_event` as an edit."""
        if service == "create_event":
            return (EDIT,)
        return super().interpret(entity, service, data, info)


TYPE = Calendar()
