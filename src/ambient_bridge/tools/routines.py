"""Running routines, and reading what one would do."""

from dataclasses import replace

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.editing.routines.reading import ShownDefinition, shown_definition
from ambient_bridge.control.planning.expand import effects_of
from ambient_bridge.control.requests.routine import RoutineRequest
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import Scope
from ambient_bridge.hub.definitions import Unreadable
from ambient_bridge.tools.tool import ToolCall, read_tool, write_tool
from ambient_bridge.views.automations import DefinitionQuery
from ambient_bridge.views.routines import RoutineDetail, routine_detail, shows_definition, unreadable_detail

_READABLE = ("scene", "script")


class OneRoutine(DefinitionQuery):
    routine: Name = Field(description="Entity ID, name or alias")


@read_tool("Read a scene or script")
async def ha_get_routine(call: ToolCall, wanted: OneRoutine) -> RoutineDetail:
    """What a scene or script would do: every device that it can change, through nested scripts, groups and the
    automations that it may set off. Also its definition and fields."""
    context = await call.bridge.pipeline.plan_context(replace(call.caller, scope=Scope.CONTROL))
    entity = context.home.entity(wanted.routine, domains=_READABLE)
    if entity.domain not in _READABLE:
        raise InvalidArgument(f"{entity.id} is not a scene or a script.", "ha_get_automation reads automations.")
    try:
        routine = await context.definitions.read(entity)
    except Unreadable as error:
        return unreadable_detail(context.home, entity, error.message)
    found = await effects_of(replace(context, read_only=False), entity, routine)
    shown = ShownDefinition()
    if shows_definition(context.home, entity):
        reader = replace(context, caller=call.caller)
        shown = await shown_definition(reader, entity, dict(routine.source), part=wanted.part, expanded=wanted.expanded)
    return routine_detail(context.home, entity, routine, found.effects, [*found.notes, *shown.notes], shown.definition)


@write_tool("Run a routine", destructive=True, open_world=True)
async def ha_run_routine(call: ToolCall, request: RoutineRequest) -> OperationReport:
    """Run a scene, script or automation, or press a button; stop one that is running; enable or disable an
    automation. It is judged by all that it would do."""
    return await call.bridge.pipeline.submit(call.origin, request)
