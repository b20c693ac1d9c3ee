"""`ha_add_note`: a line in the logbook. It names its author, so that it cannot pass for something that happened."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move, ServiceCall
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.subjects import RegistryItem, Subject
from ambient_bridge.redaction import Json


class NoteRequest(Request):
    """The arguments of `ha_add_note`."""

    tool: ClassVar[str] = "ha_add_note"

    message: Name
    entity_id: EntityName | None = None
    area: Name | None = None

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that writes the note, on an entity or on an area."""
        require_plain("message", self.message)
        if not await context.definitions.has_service("logbook.log"):
            raise Unsupported("This Home Assistant has no logbook.", "Enable its logbook integration.")
        subject = self._subject(context)
        data: dict[str, Json] = {
            "name": subject.name,
            "message": f"note from {context.caller.name}: {self.message}",
            "domain": "ambient_bridge",
        }
        if self.entity_id:
            data["entity_id"] = subject.id
        effect = Effect(subject, Change(Action.NOTE, {"message": self.message}))
        return [Step(effect, (Move(ServiceCall("logbook.log", data=data)),))]

    def _subject(self, context: PlanContext) -> Subject:
        if self.entity_id:
            return context.home.entity(self.entity_id, within=context.home.place(self.area, None))
        if not self.area:
            raise InvalidArgument("The note is about nothing.", "Give an entity_id or an area.")
        area = context.home.area(self.area)
        subject = RegistryItem.of("area", area.id, area.name)
        return replace(subject, area_id=area.id, floor_id=area.floor_id, labels=area.labels)
