"""`ha_undo`: put back what one of the caller's operations changed, as a new request that is judged like any other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ambient_bridge.approvals.operation import Memento, Operation, Stage
from ambient_bridge.control.drafting.restoring import restoring
from ambient_bridge.control.editing import calendar_events
from ambient_bridge.control.editing.undoing import undoing_edits
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import OpId, Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported


class UndoRequest(Request):
    tool: ClassVar[str] = "ha_undo"

    undo_op_id: OpId

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        mementos = await self._mementos(context)
        # A switch goes back with the entity that shows it as another type.
        wrapped = {entity.wraps for entity in context.home.among(memento.entity_id for memento in mementos)}
        steps = await _undoing(context, [one for one in mementos if one.entity_id not in wrapped or one.kept])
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


async def _undoing(context: PlanContext, mementos: Sequence[Memento]) -> list[Step]:
    steps, edits = [], []
    for memento in mementos:
        if not isinstance(undo_data := memento.kept, dict):
            steps += restoring(context, memento)
        elif "calendar" in undo_data:
            steps += await calendar_events.undoing(context, undo_data)
        else:
            edits.append(undo_data)
    return [*steps, *await undoing_edits(context, edits)]
