"""`ha_undo`: put back what one of the caller's operations changed, as a new request that is judged like any other."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import ClassVar

from ambient_bridge.approvals.operation import Memento, Operation, Stage
from ambient_bridge.control.drafting.restoring import CHANGED_SINCE, restoring
from ambient_bridge.control.editing import automations, calendar_events, entries
from ambient_bridge.control.editing.automations import Slot
from ambient_bridge.control.editing.parts import comparable
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import OpId, Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.hub import edits
from ambient_bridge.redaction import Json


class UndoRequest(Request):
    tool: ClassVar[str] = "ha_undo"

    undo_op_id: OpId

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        mementos = await self._mementos(context)
        # A switch goes back with the entity that shows it as another type.
        wrapped = {entity.wraps for entity in context.home.among(memento.entity_id for memento in mementos)}
        steps = [step for one in mementos if one.entity_id not in wrapped for step in await _undoing(context, one)]
        if not steps:
            raise Unsupported(
                f"{self.undo_op_id} changed nothing that can be put back.",
                "Messages, presses, to-do items and the making or deleting of a helper cannot be undone.",
            )
        return steps

    async def _mementos(self, context: PlanContext) -> list[Memento]:
        operation = await context.operations.get(context.caller.id, self.undo_op_id)
        if not operation:
            raise NotFound(f"This client has no operation {self.undo_op_id!r}.", "ha_get_operations lists its own.")
        parts = [found for id in operation.parts if (found := await context.operations.get(context.caller.id, id))]
        done = [one for one in parts or [operation] if one.stage is Stage.DONE]
        if not done:
            raise InvalidArgument(
                f"{self.undo_op_id} is {'not carried out' if parts else operation.stage}, so there is nothing to undo.",
                "Only an operation that is done can be undone. ha_cancel calls off one that still waits.",
            )
        return _from_first_to_last(done)


def _from_first_to_last(operations: Sequence[Operation]) -> list[Memento]:
    """One for each entity, however often it was changed."""
    found: dict[str, Memento] = {}
    for operation in sorted(operations, key=lambda operation: operation.sent_at or 0):
        for memento in operation.mementos:
            first = found.get(memento.entity_id, memento)
            before = replace(memento, state_before=first.state_before, attributes_before=first.attributes_before)
            found[memento.entity_id] = before
    return list(found.values())


async def _undoing(context: PlanContext, memento: Memento) -> list[Step]:
    if not isinstance(undo_data := memento.kept, dict):
        return restoring(context, memento)
    if "calendar" in undo_data:
        return await calendar_events.undoing(context, undo_data)
    context.hub.require_admin("its configuration")
    return await (_automation(context, undo_data) if "automation" in undo_data else _entry(context, undo_data))


async def _automation(context: PlanContext, undo_data: Mapping[str, Json]) -> list[Step]:
    id, before = str(undo_data["automation"]), undo_data["before"]
    entity = automations.automation_with(context.home.whole, id)
    if entity and entity.id in context.home.hidden:
        return []
    slot = Slot(id, entity, await edits.stored_automation(context.hub, id))
    if comparable(slot.stored) != comparable(undo_data["after"]) or (slot.stored is None) != (entity is None):
        named = entity or Entity(automations.NEW_AUTOMATION, name=id)
        return [Step(Effect(named, Change(Action.CHANGE)), skip=CHANGED_SINCE)]
    if isinstance(before, dict):
        return [await automations.saving(context, slot, before, redact_definition(before))]
    return [await automations.deleting(context, slot)]


async def _entry(context: PlanContext, undo_data: Mapping[str, Json]) -> list[Step]:
    entity, before, after = (
        entries.registered(context.home, str(undo_data["entity"])),
        undo_data["before"],
        undo_data["after"],
    )
    assert isinstance(before, dict) and isinstance(after, dict)
    if not entity:
        return []
    if not after.items() <= asdict(await edits.entry_of(context.hub, entity.id)).items():
        return [Step(Effect(entity, Change(Action.CHANGE)), skip=CHANGED_SINCE)]
    return [await entries.updating(context, entity, before)]
