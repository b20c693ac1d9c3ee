"""`ha_edit_entity`: rename, hide or disable. Areas, labels and IDs are for `ha_organize`."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.registries.entries import entity_to_edit, updating
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument


class EntityRequest(Request):
    """The arguments of `ha_edit_entity`."""

    tool: ClassVar[str] = "ha_edit_entity"

    entity_id: EntityName
    name: Name | None = None
    hidden: bool | None = Field(None, description="From Home Assistant's dashboards and areas")
    disabled: bool | None = None

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that updates the entity's entry in the registry."""
        context.hub.require_admin("editing entities")
        wanted = self.model_dump(include={"name", "hidden", "disabled"}, exclude_none=True)
        if not wanted:
            raise InvalidArgument("There is nothing to change.", "Give name, hidden or disabled.")
        require_plain("name", self.name or "")
        return [await updating(context, entity_to_edit(context.home, self.entity_id), wanted)]
