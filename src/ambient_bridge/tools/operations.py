"""Looking back at a caller's own writes."""

import time

from pydantic import Field

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.arguments import Arguments
from ambient_bridge.contract.operations import Listed, OperationList
from ambient_bridge.control.batch import TOOL as BATCH
from ambient_bridge.control.batch import combined, listed
from ambient_bridge.control.request import OpId
from ambient_bridge.errors import NotFound
from ambient_bridge.tools.tool import Call, read_tool


class OperationQuery(Arguments):
    op_id: OpId | None = None
    wait_seconds: float = Field(0, ge=0, le=45, description="How long to wait for the owner's answer")
    limit: int = Field(25, ge=1, le=100)


@read_tool("Get operations")
async def ha_get_operations(call: Call, query: OperationQuery) -> OperationList:
    """What became of one of your writes, such as a pending one after the owner has answered. Without op_id, your
    recent ones."""
    pipeline = call.bridge.pipeline
    if not query.op_id:
        await pipeline.pending()  # so that those which have lapsed say so
        recent = await pipeline.operations.recent(call.caller.id, query.limit)
        return OperationList(operations=[_brief(call, operation) for operation in recent if operation.tool != BATCH])
    deadline = time.monotonic() + query.wait_seconds
    if not (operation := await pipeline.settled(call.caller, query.op_id, query.wait_seconds)):
        raise NotFound(f"This client has no operation {query.op_id!r}.", "Leave out op_id to list the recent ones.")
    if operation.tool != BATCH:
        return OperationList.model_validate(dict(pipeline.as_told(call.origin, operation)))
    parts = {id: await pipeline.settled(call.caller, id, deadline - time.monotonic()) for id in operation.parts}
    return combined(
        operation.op_id,
        [
            listed(pipeline.as_told(call.origin, part)) if part else Listed(op_id=id, message="It was not sent.")
            for id, part in parts.items()
        ],
    )


def _brief(call: Call, operation: Operation) -> Listed:
    told = call.bridge.pipeline.as_told(call.origin, operation)
    return Listed.model_validate(told.model_dump(include={"op_id", "decision", "status", "summary", "approval"}))
