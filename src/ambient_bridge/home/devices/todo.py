"""To-do lists. The state counts the items that are still to do."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo

CREATE_ITEM, DELETE_ITEM, UPDATE_ITEM, DUE_DATE, DUE_DATETIME = 1, 2, 4, 16, 32


class Todo(DeviceType):
    """A to-do list. Any change to its items is `edit_todo`."""

    domains = ("todo",)
    kind = Kind.TODO
    reads = frozenset({"get_items"})
    does = dict.fromkeys(("add_item", "update_item", "remove_item", "remove_completed_items"), Action.EDIT_TODO)

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """Offer editing if the list can create, delete or update items."""
        return Offer((Action.EDIT_TODO,) if entity.supports(CREATE_ITEM | DELETE_ITEM | UPDATE_ITEM) else ())


TYPE = Todo()
