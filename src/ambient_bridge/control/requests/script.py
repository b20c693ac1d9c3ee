"""`ha_save_script` and `ha_delete_routine`."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.editing.routines.scenes import SCENES
from ambient_bridge.control.editing.routines.scripts import SCRIPTS
from ambient_bridge.control.editing.routines.submissions import saving_submitted
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.requests.definition import DefinitionRequest
from ambient_bridge.errors import InvalidArgument

_FILES = {"script": SCRIPTS, "scene": SCENES}


class SaveScriptRequest(DefinitionRequest):
    """The arguments of `ha_save_script`."""

    tool: ClassVar[str] = "ha_save_script"
    domain: ClassVar[str] = "script"

    script: Name | None = Field(None, description="The one to replace")
    definition: str = Field(description="YAML: alias, fields, sequence")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that creates or replaces the script."""
        context.hub.require_admin("editing scripts")
        return [await saving_submitted(context, SCRIPTS, self.script, await self.submitted())]


class DeleteRoutineRequest(Request):
    """The arguments of `ha_delete_routine`."""

    tool: ClassVar[str] = "ha_delete_routine"

    routine: Name

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that deletes the script or the scene, which must be given by its whole name."""
        context.hub.require_admin("editing scripts and scenes")
        entity = context.home.exactly().entity(self.routine, domains=_FILES)
        file = _FILES.get(entity.domain)
        if not file:
            raise InvalidArgument(
                f"{entity.id} is not a script or a scene.", "ha_delete_automation deletes an automation."
            )
        return [await file.deleting(context, await file.slot_of(context, entity.id))]
