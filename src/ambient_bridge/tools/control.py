"""Controlling devices."""

from ambient_bridge.contract.operations import OperationList, OperationReport
from ambient_bridge.control.batch import Batch, run_batch
from ambient_bridge.control.requests.access import AccessRequest
from ambient_bridge.control.requests.control import ControlRequest
from ambient_bridge.tools.tool import ToolCall, write_tool


@write_tool("Control devices", destructive=False)
async def ha_control(call: ToolCall, request: ControlRequest) -> OperationReport:
    """Control lights, switches, fans, blinds, climate, media, vacuums, mowers and helpers, by name, group, area,
    floor or kind, with no need to search first. Each outcome is checked against the device's state. Not for locks,
    gates, garage doors or alarms."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Control locks, gates and alarms", destructive=True)
async def ha_control_access(call: ToolCall, request: AccessRequest) -> OperationReport:
    """Control locks, gates, garage doors, alarms, valves, sirens and the relays that work them. If the answer is
    pending, give the user approval.url: the bridge acts by itself once the owner approves. Never ask for a code."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Run several writes", destructive=True, open_world=True)
async def ha_run_batch(call: ToolCall, batch: Batch) -> OperationList:
    """Make several different ha_control, ha_control_access or ha_run_routine calls at once. Each is judged and
    answered by itself."""
    return await run_batch(call.bridge.pipeline, call.origin, batch)
