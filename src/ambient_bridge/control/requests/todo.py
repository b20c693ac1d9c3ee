"""`ha_edit_todo`: add, complete or remove one item. The list is read again to see that it happened."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import partial
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.revising.waiting import until
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import ALREADY_SO, Step
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move, ServiceCall
from ambient_bridge.home.days import parse_day_or_moment, written
from ambient_bridge.home.devices.todo import CREATE_ITEM, DELETE_ITEM, DUE_DATE, DUE_DATETIME, UPDATE_ITEM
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
    due: Name | None = Field(None, description="ISO date or time, for add")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        entity = context.home.entity(self.entity_id, domains=("todo",))
        service, feature = _EDITS[self.action]
        if entity.domain != "todo":
            raise InvalidArgument(
                f"{entity.id} is not a to-do list.", "ha_search_entities with domain todo finds them."
            )
        if not entity.supports(feature):
            raise Unsupported(f"{entity.id} does not let anyone {self.action} an item.")
        due = self._due(context, entity)
        values = {self.action: self.item} | ({"due": written(due)} if due else {})
        effect = Effect(entity, Change(Action.EDIT_TODO, values))
        if not entity.available:
            return [Step(effect, skip=UNAVAILABLE)]
        before = await todo.items(context.hub, entity.id)
        if self.action == "add":
            require_plain("item", self.item)
            item = next((one for one in before if fold(one.summary) == fold(self.item) and not one.done), None)
            if item and (due is None or _is_due(item, due)):
                return [Step(effect, futile=ALREADY_SO)]
            if item and not entity.supports(UPDATE_ITEM):
                raise Unsupported(f"{entity.id} has that item already, and does not let anyone change when it is due.")
            service = "todo.update_item" if item else service
        else:
            item = self._find(context, entity, before)
            if item.done and self.action == "complete":
                return [Step(effect, futile=ALREADY_SO)]
        data: dict[str, Json] = {"item": item.id if item else self.item}
        data |= {"status": "completed"} if self.action == "complete" else {}
        if due:
            data["due_datetime" if isinstance(due, datetime) else "due_date"] = due.isoformat()

        async def is_done() -> bool:
            now = await todo.items(context.hub, entity.id)
            if due:
                return any(_is_due(one, due) for one in now if one not in before)
            return item not in now if item else len(now) > len(before)

        check = partial(until, context.home.whole, "todo", is_done)
        return [Step(effect, (Move(ServiceCall(service, entity.id, data)),), check=check)]

    def _due(self, context: PlanContext, entity: Entity) -> date | None:
        """Return when the item is to be due, in a form that this list keeps."""
        if self.due is None:
            return None
        if self.action != "add":
            raise InvalidArgument(f"{self.action} takes no due.", "To change when an item is due, add it again.")
        due = parse_day_or_moment(self.due, context.now.timestamp(), context.home.whole.info.zone)
        if not entity.supports(DUE_DATE | DUE_DATETIME):
            raise Unsupported(f"{entity.id} keeps no due dates.", "Leave out due, or use another list.")
        if isinstance(due, datetime) and not entity.supports(DUE_DATETIME):
            raise Unsupported(f"{entity.id} keeps no time of day.", f"Give due as a date, such as {due.date()}.")
        if not isinstance(due, datetime) and not entity.supports(DUE_DATE):
            raise Unsupported(f"{entity.id} needs a time of day.", f"Give due with one, such as {due}T09:00.")
        return due

    def _find(self, context: PlanContext, entity: Entity, items: Sequence[Item]) -> Item:
        """Among namesakes, one that is still to do, and then the one spelled just so."""
        named = [item for item in items if fold(item.summary) == fold(self.item)]
        if not named:
            still_open = [context.home.conceal(item.summary) for item in items if not item.done]
            hint = "ha_get_agenda lists its items."
            raise NotFound(f"{entity.id} has no item {self.item!r}.", hint, candidates=still_open[:10])
        return min(named, key=lambda item: (item.done, item.summary != self.item))


def _is_due(item: Item, due: date) -> bool:
    return item.due is not None and written(item.due) == written(due)
