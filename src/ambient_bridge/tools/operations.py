"""A caller's own writes: what became of them, and calling them off."""

import time

from pydantic import Field

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.answers import Paged
from ambient_bridge.contract.operations import Listed, OperationList, OperationReport
from ambient_bridge.control.batch import TOOL as BATCH
from ambient_bridge.control.batch import combined, listed
from ambient_bridge.control.cancel import Cancellation, cancel
from ambient_bridge.control.planning.request import OpId
from ambient_bridge.errors import NotFound
from ambient_bridge.tools.tool import ToolCall, read_tool, write_tool


class OperationQuery(Paged):
    op_id: OpId | None = None
    wait_seconds: float = Field(0, ge=0, le=45, description="How long to wait for the owner's answer, or for its end")


class OperationPage(OperationList):
    total: int | None = None
    truncated: bool | None = None
    next_cursor: str | None = None


@read_tool("Get operations")
async def ha_get_operations(call: ToolCall, query: OperationQuery) -> OperationPage:
    """What became of one of your writes, such as a pending or scheduled one. Without op_id, your
    recent ones."""
    if not query.op_id:
        return await _recent(call, query)
    return OperationPage.model_validate(dict(await _one(call, query.op_id, query.wait_seconds)))


@write_tool("Cancel an operation", destructive=True)
async def ha_cancel(call: ToolCall, cancellation: Cancellation) -> OperationList:
    """Call off one of your writes that is scheduled, watching or pending, or the putting back after a duration."""
    return await cancel(call.bridge.pipeline, call.origin, cancellation)


async def _recent(call: ToolCall, query: Paged) -> OperationPage:
    pipeline = call.bridge.pipeline
    await pipeline.pending()  # so that those which have lapsed say so
    found, total = await pipeline.operations.recent(
        call.caller.id, but_for=BATCH, start=query.offset, limit=query.limit
    )
    _, page = query.page(range(total), "name an op_id")
    return OperationPage(operations=[_brief(call, operation) for operation in found], **page)


async def _one(call: ToolCall, op_id: str, wait_seconds: float) -> OperationList | OperationReport:
    pipeline, deadline = call.bridge.pipeline, time.monotonic() + wait_seconds
    if not (operation := await pipeline.settled(call.caller, op_id, wait_seconds)):
        raise NotFound(f"This client has no operation {op_id!r}.", "Leave out op_id to list the recent ones.")
    if operation.tool != BATCH:
        return pipeline.report_for(call.origin, operation)
    parts = {id: await pipeline.settled(call.caller, id, deadline - time.monotonic()) for id in operation.parts}
    return combined(
        operation.op_id,
        [
            listed(pipeline.report_for(call.origin, part)) if part else Listed(op_id=id, message="It was not sent.")
            for id, part in parts.items()
        ],
    )


def _brief(call: ToolCall, operation: Operation) -> Listed:
    told = call.bridge.pipeline.report_for(call.origin, operation)
    return Listed.model_validate(
        told.model_dump(include={"op_id", "decision", "status", "summary", "approval", "schedule"})
    )
