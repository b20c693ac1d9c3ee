"""`ha_edit_todo`: add, complete or remove one item. The list is read again to see that it happened."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Literal

from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.waiting import until
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import ALREADY_SO, Step
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move, ServiceCall
from ambient_bridge.home.devices.todo import CREATE_ITEM, DELETE_ITEM, UPDATE_ITEM
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.hub import todo
from ambient_bridge.hub.todo import Item
from ambient_bridge.redaction import Json

_EDITS = {
    "add": ("todo.add_item", CREATE_ITEM),
    "complete": ("todo.update_item", UPDATE_ITEM),
    "remove": ("todo.remove_item", DELETE_ITEM),
}


class TodoRequest(Request):
    tool: ClassVar[str] = "ha_edit_todo"

    entity_id: EntityName
    action: Literal["add", "complete", "remove"]
    item: Name

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        entity = context.home.entity(self.entity_id, domains=("todo",))
        service, feature = _EDITS[self.action]
        if entity.domain != "todo":
            raise InvalidArgument(
                f"{entity.id} is not a to-do list.", "ha_search_entities with domain todo finds them."
            )
        if not entity.supports(feature):
            raise Unsupported(f"{entity.id} does not let anyone {self.action} an item.")
        effect = Effect(entity, Change(Action.EDIT_TODO, {self.action: self.item}))
        if not entity.available:
            return [Step(effect, skip=UNAVAILABLE)]
        before = await todo.items(context.hub, entity.id)
        item = None if self.action == "add" else self._find(context, entity, before)
        if item and item.done and self.action == "complete":
            return [Step(effect, futile=ALREADY_SO)]
        if not item:
            require_plain("item", self.item)
            if any(fold(other.summary) == fold(self.item) and not other.done for other in before):
                return [Step(effect, futile=ALREADY_SO)]
        data: dict[str, Json] = {"item": item.id if item else self.item}
        data |= {"status": "completed"} if self.action == "complete" else {}

        async def is_done() -> bool:
            now = await todo.items(context.hub, entity.id)
            return item not in now if item else len(now) > len(before)

        check = partial(until, context.home.whole, "todo", is_done)
        return [Step(effect, (Move(ServiceCall(service, entity.id, data)),), check=check)]

    def _find(self, context: PlanContext, entity: Entity, items: Sequence[Item]) -> Item:
        """Among namesakes, one that is still to do, and then the one spelled just so."""
        named = [item for item in items if fold(item.summary) == fold(self.item)]
        if not named:
            still_open = [context.home.conceal(item.summary) for item in items if not item.done]
            hint = "ha_get_agenda lists its items."
            raise NotFound(f"{entity.id} has no item {self.item!r}.", hint, candidates=still_open[:10])
        return min(named, key=lambda item: (item.done, item.summary != self.item))
