"""Tools about why something happened: the runs of automations, and the cause of a change."""

from ambient_bridge.control.editing.routines.reading import known_parts_of
from ambient_bridge.control.editing.withholding.viewer import Viewer
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.past.causes import Cause, CauseArguments, activity_cause
from ambient_bridge.views.past.traces import (
    Runs,
    RunTrace,
    TraceArguments,
    TracesArguments,
    automation_runs,
    automation_trace,
    find_routine,
)


@read_tool("Automation runs", looks_back=True)
async def ha_get_automation_traces(call: ToolCall, asked: TracesArguments) -> Runs:
    """The recent runs of an automation or script, newest first."""
    return await automation_runs(call.bridge.hub, await call.past(), asked)


@read_tool("Steps of a run", looks_back=True)
async def ha_get_automation_trace(call: ToolCall, asked: TraceArguments) -> RunTrace:
    """One run's steps, where it stopped and why. Default: the latest run."""
    context = await call.bridge.pipeline.plan_context(call.caller)
    home = context.home.past()
    known = await known_parts_of(context, find_routine(home, asked.automation))
    return await automation_trace(call.bridge.hub, home, asked, Viewer(home, known).look)


@read_tool("Why it changed", looks_back=True)
async def ha_find_activity_cause(call: ToolCall, asked: CauseArguments) -> Cause:
    """Why an entity last changed (to state, if given). Only the grade confirmed is a proven cause."""
    bridge = call.bridge
    return await activity_cause(bridge.hub, bridge.definitions, bridge.pipeline.operations, await call.past(), asked)
