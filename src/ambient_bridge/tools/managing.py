"""Editing the home's configuration, and calling the services that the policy names."""

from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.requests.automation import DeleteAutomationRequest, SaveAutomationRequest
from ambient_bridge.control.requests.call_action import CallActionRequest
from ambient_bridge.control.requests.entity import EntityRequest
from ambient_bridge.control.requests.helper import HelperRequest
from ambient_bridge.control.requests.scene import SaveSceneRequest
from ambient_bridge.control.requests.script import DeleteRoutineRequest, SaveScriptRequest
from ambient_bridge.home.caller import Scope
from ambient_bridge.tools.tool import ToolCall, write_tool


@write_tool("Save an automation", destructive=True, open_world=True, scope=Scope.MANAGE)
async def ha_save_automation(call: ToolCall, request: SaveAutomationRequest) -> OperationReport:
    """Create or replace an automation. The owner always approves: give the user approval.url. Send a step that
    holds [redacted] or [shortened] back as ha_get_automation showed it, and its real values are kept."""
    await request.read()
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Delete an automation", destructive=True, scope=Scope.MANAGE)
async def ha_delete_automation(call: ToolCall, request: DeleteAutomationRequest) -> OperationReport:
    """Delete an automation. To only switch it off, use ha_run_routine."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Save a script", destructive=True, open_world=True, scope=Scope.MANAGE)
async def ha_save_script(call: ToolCall, request: SaveScriptRequest) -> OperationReport:
    """Create or replace a script, as ha_save_automation does."""
    await request.read()
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Save a scene", destructive=True, scope=Scope.MANAGE)
async def ha_save_scene(call: ToolCall, request: SaveSceneRequest) -> OperationReport:
    """Create or replace a scene. The owner approves."""
    await request.read()
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Delete a script or scene", destructive=True, scope=Scope.MANAGE)
async def ha_delete_routine(call: ToolCall, request: DeleteRoutineRequest) -> OperationReport:
    """Delete a script or a scene."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Create or delete a helper", destructive=True, scope=Scope.MANAGE)
async def ha_edit_helper(call: ToolCall, request: HelperRequest) -> OperationReport:
    """Create or delete a helper, which is a variable or a virtual sensor. ha_control sets its value."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Rename, hide or disable an entity", destructive=True, scope=Scope.MANAGE)
async def ha_edit_entity(call: ToolCall, request: EntityRequest) -> OperationReport:
    """Rename, hide or disable an entity, or show or enable it again."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Call a named service", destructive=True, open_world=True, offered=lambda policy: policy.names_services)
async def ha_call_action(call: ToolCall, request: CallActionRequest) -> OperationReport:
    """Call one of the Home Assistant services that ha_get_permissions lists, when no other tool does the job."""
    return await call.bridge.pipeline.submit(call.origin, request)
