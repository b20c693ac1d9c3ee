"""`ha_save_automation` and `ha_delete_automation`."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.editing.routines.automations import AUTOMATIONS
from ambient_bridge.control.editing.routines.submissions import saving_submitted
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.requests.definition import DefinitionRequest


class SaveAutomationRequest(DefinitionRequest):
    """The arguments of `ha_save_automation`."""

    tool: ClassVar[str] = "ha_save_automation"
    domain: ClassVar[str] = "automation"

    automation: Name | None = Field(None, description="The one to replace. Leave out for a new one")
    definition: str = Field(description="The whole automation, as YAML")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that creates or replaces the automation."""
        context.hub.require_admin("editing automations")
        return [await saving_submitted(context, AUTOMATIONS, self.automation, await self.submitted())]


class DeleteAutomationRequest(Request):
    """The arguments of `ha_delete_automation`."""

    tool: ClassVar[str] = "ha_delete_automation"

    automation: Name

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that deletes the automation."""
        context.hub.require_admin("editing automations")
        return [await AUTOMATIONS.deleting(context, await AUTOMATIONS.slot_of(context, self.automation))]
