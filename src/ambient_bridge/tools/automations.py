"""Reading automations."""

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.editing.routines.reading import shown_definition
from ambient_bridge.home.copies import on_a_copy
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views import automations
from ambient_bridge.views.automations import (
    AutomationDetail,
    AutomationFilter,
    AutomationList,
    DefinitionQuery,
    ReferenceQuery,
    Referrers,
)
from ambient_bridge.views.references import read_library


class OneAutomation(DefinitionQuery):
    automation: Name = Field(description="Entity ID, name or the id in its definition")


@read_tool("List automations")
async def ha_list_automations(call: ToolCall, wanted: AutomationFilter) -> AutomationList:
    """List automations, whether each is enabled and when it last ran. It also finds the broken ones that name an
    entity that is gone."""
    home = await call.home()
    if not wanted.missing_entities:
        return automations.automation_list(home, wanted, None)
    call.bridge.hub.require_admin("automation definitions")
    library = await read_library(call.bridge.definitions)
    return await on_a_copy(await call.home(), lambda copy: automations.automation_list(copy, wanted, library))


@read_tool("Read an automation")
async def ha_get_automation(call: ToolCall, wanted: OneAutomation) -> AutomationDetail:
    """One automation's triggers, conditions and actions, or its blueprint's inputs, without codes or the owner's
    messages."""
    context = await call.bridge.pipeline.plan_context(call.caller)
    entity = automations.find_automation(context.home, wanted.automation)
    routine = await context.definitions.read(entity)
    shown = await shown_definition(context, entity, dict(routine.source), part=wanted.part, expanded=wanted.expanded)
    return automations.automation_detail(context.home, entity, routine, shown.definition, shown.notes)


@read_tool("Find automations for an entity")
async def ha_find_automations_for_entity(call: ToolCall, wanted: ReferenceQuery) -> Referrers:
    """Which automations act on, are triggered by or check an entity: by its ID, device, area, label or group, through
    a script or scene, or in a template."""
    home = await call.home()
    entity = home.entity(wanted.entity_id)
    call.bridge.hub.require_admin("automation definitions")
    library = await read_library(call.bridge.definitions, refresh=wanted.refresh)
    return await on_a_copy(await call.home(), lambda copy: automations.referrers(copy, wanted, entity, library))
