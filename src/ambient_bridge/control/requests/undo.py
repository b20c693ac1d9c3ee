"""`ha_undo`: put back what one of the caller's operations changed, as a new request that is judged like any other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ambient_bridge.approvals.operation import Memento, Operation, Stage
from ambient_bridge.control.drafting.restoring import restoring
from ambient_bridge.control.editing import calendar_events
from ambient_bridge.control.editing.revising.undo_data import CalendarUndo, StoredRevision, read_undo_data
from ambient_bridge.control.editing.undoing import undoing_edits
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import OpId, Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported


class UndoRequest(Request):
    """The arguments of `ha_undo`."""

    tool: ClassVar[str] = "ha_undo"

    undo_op_id: OpId

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the steps that put back the states, the calendar events and the configuration that it changed."""
        mementos = await self._mementos(context)
        # A switch goes back with the entity that shows it as another type. An edit of it is undone by itself.
        wrapped = {entity.wraps for entity in context.home.among(memento.entity_id for memento in mementos)}
        mementos = [memento for memento in mementos if memento.kept or memento.entity_id not in wrapped]
        steps = await _undoing(context, mementos)
        if not steps:
            raise Unsupported(
                f"{self.undo_op_id} changed nothing that can be put back.",
                "Messages, presses and to-do items cannot be undone.",
            )
        return steps

    async def _mementos(self, context: PlanContext) -> list[Memento]:
        operation = await context.operations.get(context.caller.id, self.undo_op_id)
        if not operation:
            raise NotFound(f"This client has no operation {self.undo_op_id!r}.", "ha_get_operations lists its own.")
        # A batch changes nothing itself. Its parts do.
        parts = []
        for op_id in operation.parts:
            part = await context.operations.get(context.caller.id, op_id)
            if part:
                parts.append(part)
        done = [part for part in parts or [operation] if part.stage is Stage.DONE]
        if not done:
            stage = "not carried out" if parts else operation.stage
            raise InvalidArgument(
                f"{self.undo_op_id} is {stage}, so there is nothing to undo.",
                "Only an operation that is done can be undone. ha_cancel calls off one that still waits.",
            )
        return _merged_mementos(done)


def _merged_mementos(operations: Sequence[Operation]) -> list[Memento]:
    """Return one memento for each entity, from its state before the first change to its state after the last."""
    by_entity: dict[str, Memento] = {}
    for operation in sorted(operations, key=lambda operation: operation.sent_at or 0):
        for memento in operation.mementos:
            first = by_entity.get(memento.entity_id, memento)
            by_entity[memento.entity_id] = replace(
                memento, state_before=first.state_before, attributes_before=first.attributes_before
            )
    return list(by_entity.values())


async def _undoing(context: PlanContext, mementos: Sequence[Memento]) -> list[Step]:
    """Return the steps for these mementos. Revisions come last, and are worked out together."""
    steps: list[Step] = []
    revisions = []
    for memento in mementos:
        undo_data = read_undo_data(memento.kept)
        if isinstance(undo_data, StoredRevision):
            revisions.append(undo_data)
        elif isinstance(undo_data, CalendarUndo):
            steps += await calendar_events.undoing(context, undo_data)
        else:
            steps += restoring(context, memento)
    return steps + await undoing_edits(context, revisions)
