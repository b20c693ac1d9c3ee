"""`ha_save_automation` and `ha_delete_automation`."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import ClassVar, NamedTuple

from anyascii import anyascii
from pydantic import Field, field_validator

from ambient_bridge.contract.answers import MOST_CHARACTERS
from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.editing import automations, validity
from ambient_bridge.control.editing.automations import Slot
from ambient_bridge.control.editing.withheld import StepPart, Withheld
from ambient_bridge.control.editing.yaml_text import as_text, read_definition
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import REDACTED, Json, is_secret_key, redact_text
from ambient_bridge.worker import in_worker

_NEW_SECRET = "[a new secret]"


class SaveAutomationRequest(Request):
    tool: ClassVar[str] = "ha_save_automation"

    automation: Name | None = Field(None, description="The one to replace. Leave out for a new one")
    definition: str = Field(description="The whole automation, as YAML")

    @field_validator("definition", mode="before")
    @classmethod
    def _as_text(cls, given: object) -> object:
        """ha_get_automation gives an object, so one may well come back."""
        return json.dumps(given) if isinstance(given, dict) else given

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        context.hub.require_admin("editing automations")
        reading = await self.read()
        if isinstance(reading.definition, InvalidArgument):
            raise reading.definition
        submitted = dict(reading.definition)
        validity.require_shape(submitted)
        slot = await (
            automations.slot_of(context, self.automation) if self.automation else _free_slot(context, submitted)
        )
        if (given := submitted.pop("id", None)) is not None and (not slot.entity or str(given) != slot.id):
            raise InvalidArgument(
                "The definition's id is not this automation's, and saving it could overwrite another.",
                "Leave id out. To replace an automation, name it in `automation`.",
            )
        # What the hub has loaded comes first: that is what the caller was shown.
        versions = [version for version in (await automations.loaded(context, slot.id), slot.stored) if version]
        copy = context.home.whole.copier()
        definition, shown = await in_worker(lambda: _filled(replace(context.home, whole=copy()), submitted, versions))
        await validity.require_valid(context.hub, definition, submitted)
        return [await automations.saving(context, slot, definition, shown)]

    async def read(self) -> "_Reading":
        """Read the definition in the worker. From then on, recording the request costs the event loop nothing."""
        return await in_worker(lambda: self._reading)

    def recorded(self) -> dict[str, Json]:
        return self.arguments() | {"definition": self._reading.redacted_text}

    def command_line(self) -> str | None:
        """None where it would have to hold a secret, or would fill most of an answer."""
        is_long = len(self.definition) > MOST_CHARACTERS // 2
        return None if is_long or self._reading.is_altered else super().command_line()

    @cached_property
    def _reading(self) -> "_Reading":
        try:
            definition = read_definition(self.definition)
        except InvalidArgument as error:
            return _Reading(error, REDACTED, is_altered=True)
        redacted = redact_definition(definition)
        return _Reading(definition, as_text(redacted), is_altered=redacted != definition)


class _Reading(NamedTuple):
    definition: Definition | InvalidArgument
    redacted_text: str
    is_altered: bool


class DeleteAutomationRequest(Request):
    tool: ClassVar[str] = "ha_delete_automation"

    automation: Name

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        context.hub.require_admin("editing automations")
        return [await automations.deleting(context, await automations.slot_of(context, self.automation))]


async def _free_slot(context: PlanContext, submitted: Definition) -> Slot:
    """The ID follows from the name, so that the plan is the same when it is made again on approval."""
    alias = submitted.get("alias")
    if not isinstance(alias, str) or not alias.strip():
        raise InvalidArgument("A new automation needs an alias, which is its name.")
    if namesakes := context.home.ids("name", fold(alias)) & context.home.ids("domain", "automation"):
        raise InvalidArgument(
            f"{min(namesakes)} already has that name.",
            "To replace it, name it in `automation`. Or choose another alias.",
        )
    stem = "ambient_bridge_" + re.sub(r"[^a-z0-9]+", "_", anyascii(alias).lower()).strip("_")[:40]
    ids = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    id = next(ids)
    while automations.automation_with(context.home.whole, id) or await edits.stored_automation(context.hub, id):
        id = next(ids)
    return Slot(id)


def _filled(home: VisibleHome, submitted: Definition, versions: Sequence[Definition]) -> tuple[Definition, Definition]:
    """Return the definition with its withheld values put back, and the same as the owner is to read it."""
    withheld = Withheld(home, versions)
    definition = withheld.filled(submitted)
    validity.require_known_entities(home, submitted, versions)
    return definition, withheld.filled(submitted, _for_the_owner)


def _for_the_owner(part: StepPart) -> Definition:
    """What the client wrote is shown in full, or the owner would approve it unread."""
    shown = redact_definition(part.value) if part.restored else _without_secrets(part.value)
    assert isinstance(shown, dict)
    return shown


def _without_secrets(value: Json, key: str = "") -> Json:
    if isinstance(value, dict):
        return {name: _without_secrets(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_secrets(item, key) for item in value]
    if is_template(value) or value is None or isinstance(value, bool):
        return value
    if is_secret_key(key):
        return _NEW_SECRET
    return redact_text(value) if isinstance(value, str) else value
