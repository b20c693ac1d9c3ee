"""A definition as a client submits it: read, completed with what was withheld from it, checked, and made a step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ambient_bridge.control.editing import validity
from ambient_bridge.control.editing.revisions import require_as_read
from ambient_bridge.control.editing.routines import RoutineFile
from ambient_bridge.control.editing.withheld import StepPart, Withheld
from ambient_bridge.control.editing.yaml_text import as_text, read_definition
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import REDACTED, Json, is_secret_key, redact_text
from ambient_bridge.worker import in_worker

_NEW_SECRET = "[a new secret]"


class Submission(NamedTuple):
    definition: Definition | InvalidArgument
    redacted_text: str
    is_altered: bool
    """Redacting it has changed something."""


def submission_of(text: str) -> Submission:
    """Read a definition. Its fault is kept for later, so that a request can be recorded before it is refused."""
    try:
        definition = read_definition(text)
    except InvalidArgument as error:
        return Submission(error, REDACTED, is_altered=True)
    redacted = redact_definition(definition)
    return Submission(definition, as_text(redacted), is_altered=redacted != definition)


async def saving_submitted(context: PlanContext, file: RoutineFile, replaced: str | None, given: Definition) -> Step:
    """Return the step that saves an automation or a script over the one that `replaced` names, or as a new one."""
    submitted = dict(given)
    validity.require_shape(submitted, file.key)
    slot = await (file.slot_of(context, replaced) if replaced else file.free_slot(context, submitted.get("alias")))
    if (id := submitted.pop("id", None)) is not None and (not slot.entity or str(id) != slot.id):
        raise InvalidArgument(
            f"The definition's id is not this {file.key}'s, and saving it could overwrite another.",
            f"Leave id out. To replace {file.noun}, name it in `{file.key}`.",
        )
    if slot.entity:
        require_as_read(context, file, slot.id, slot.stored, slot.entity.id)
    # What the hub has loaded comes first: that is what the caller was shown.
    versions = [version for version in (await file.loaded(context, slot.id), slot.stored) if version]
    copy = context.home.whole.copier()
    definition, shown = await in_worker(lambda: _filled(replace(context.home, whole=copy()), submitted, versions))
    await validity.require_valid(context.hub, definition, submitted)
    return await file.saving(context, slot, definition, shown)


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
