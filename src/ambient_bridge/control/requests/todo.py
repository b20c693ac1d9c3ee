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

# For each action, its service and the feature that a list needs for it.
_EDITS = {
    "add": ("todo.add_item", CREATE_ITEM),
    "complete": ("todo.update_item", UPDATE_ITEM),
    "remove": ("todo.remove_item", DELETE_ITEM),
}


class TodoRequest(Request):
    """The arguments of `ha_edit_todo`."""

    tool: ClassVar[str] = "ha_edit_todo"

    entity_id: EntityName
    action: Literal["add", "complete", "remove"]
    item: Name
    due: Name | None = Field(None, description="ISO date or time, for add")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that edits the list. Adding an item that is there already changes only its due date."""
        entity = context.home.entity(self.entity_id, domains=("todo",))
        service, feature = _EDITS[self.action]
        if entity.domain != "todo":
            raise InvalidArgument(
                f"{entity.id} is not a to-do list.", "ha_search_entities with domain todo finds them."
            )
        if not entity.supports(feature):
            raise Unsupported(f"{entity.id} does not let anyone {self.action} an item.")
        due = self._due(context, entity)
        values: dict[str, str] = {self.action: self.item}
        if due:
            values["due"] = written(due)
        effect = Effect(entity, Change(Action.EDIT_TODO, values))
        if not entity.available:
            return [Step(effect, skip=UNAVAILABLE)]

        before = await todo.items(context.hub, entity.id)
        if self.action == "add":
            require_plain("item", self.item)
            item = self._open_namesake(before)
            if item:
                if due is None or _is_due(item, due):
                    return [Step(effect, futile=ALREADY_SO)]
                if not entity.supports(UPDATE_ITEM):
                    raise Unsupported(
                        f"{entity.id} has that item already, and does not let anyone change when it is due."
                    )
                service = "todo.update_item"
        else:
            item = self._find(context, entity, before)
            if item.done and self.action == "complete":
                return [Step(effect, futile=ALREADY_SO)]

        call = ServiceCall(service, entity.id, self._data(item, due))
        check = partial(until, context.home.whole, "todo", partial(_shows_the_edit, context, entity, before, item, due))
        return [Step(effect, (Move(call),), check=check)]

    def _data(self, item: Item | None, due: date | None) -> dict[str, Json]:
        """Return the data of the call that edits this item, or with None, that adds a new one."""
        data: dict[str, Json] = {"item": item.id if item else self.item}
        if self.action == "complete":
            data["status"] = "completed"
        if isinstance(due, datetime):
            data["due_datetime"] = due.isoformat()
        elif due:
            data["due_date"] = due.isoformat()
        return data

    def _open_namesake(self, items: Sequence[Item]) -> Item | None:
        """Return the first item of this name that is still to do."""
        for item in items:
            if fold(item.summary) == fold(self.item) and not item.done:
                return item
        return None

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
        """Return the item that is meant. Of namesakes, it is one still to do, and then the one spelled just so."""
        named = [item for item in items if fold(item.summary) == fold(self.item)]
        if not named:
            still_open = [context.home.conceal(item.summary) for item in items if not item.done]
            hint = "ha_get_agenda lists its items."
            raise NotFound(f"{entity.id} has no item {self.item!r}.", hint, candidates=still_open[:10])
        return min(named, key=lambda item: (item.done, item.summary != self.item))


async def _shows_the_edit(
    context: PlanContext, entity: Entity, before: Sequence[Item], edited: Item | None, due: date | None
) -> bool:
    """Read the list again, and tell whether it differs from `before` as the edit should have made it."""
    now = await todo.items(context.hub, entity.id)
    if due:
        return any(_is_due(item, due) for item in now if item not in before)
    if edited:
        return edited not in now
    return len(now) > len(before)


def _is_due(item: Item, due: date) -> bool:
    return item.due is not None and written(item.due) == written(due)
