"""Undoing an operation."""

from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.requests.undo import UndoRequest
from ambient_bridge.tools.tool import ToolCall, write_tool


@write_tool("Undo an operation", destructive=True)
async def ha_undo(call: ToolCall, request: UndoRequest) -> OperationReport:
    """Put back what one of your earlier operations changed. Whatever has changed since is left alone."""
    return await call.bridge.pipeline.submit(call.origin, request)
