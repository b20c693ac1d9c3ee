"""`ha_edit_entity`: rename, hide or disable. Nothing here can change an ID, an area, a label or a class."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.entries import registered, updating
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome


class EntityRequest(Request):
    tool: ClassVar[str] = "ha_edit_entity"

    entity_id: EntityName
    name: Name | None = None
    hidden: bool | None = Field(None, description="From Home Assistant's dashboards and areas")
    disabled: bool | None = None

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        context.hub.require_admin("editing entities")
        wanted = self.model_dump(include={"name", "hidden", "disabled"}, exclude_none=True)
        if not wanted:
            raise InvalidArgument("There is nothing to change.", "Give name, hidden or disabled.")
        require_plain("name", self.name or "")
        entity = self._entity(context.home)
        if not entity.registry_id:
            raise Unsupported(
                f"{entity.id} has no unique ID, so Home Assistant cannot edit it.", "The owner can change it in YAML."
            )
        return [await updating(context, entity, wanted)]

    def _entity(self, home: VisibleHome) -> Entity:
        try:
            return registered(home, self.entity_id.lower()) or home.exactly().entity(self.entity_id)
        except NotFound:
            disabled = (entity for entity in home.whole.disabled.values() if entity.id not in home.hidden)
            named = [entity for entity in disabled if fold(self.entity_id) in entity.names]
            if len(named) != 1:
                raise
            return named[0]
