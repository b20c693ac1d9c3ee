"""Tidying the home in bulk."""

from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.requests.organize import OrganizeRequest
from ambient_bridge.home.caller import Scope
from ambient_bridge.tools.tool import ToolCall, write_tool


@write_tool("Tidy names, areas and labels", destructive=True, scope=Scope.MANAGE)
async def ha_organize(call: ToolCall, request: OrganizeRequest) -> OperationReport:
    """Set names, areas, labels, aliases and IDs in bulk, in one approval. Missing areas and labels are created. Search
    area=none for what has no room."""
    return await call.bridge.pipeline.submit(call.origin, request)
