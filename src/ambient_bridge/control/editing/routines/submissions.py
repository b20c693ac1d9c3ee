"""A definition as a client submits it: read, completed with what was withheld from it, checked, and made a step."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.editing.revising.yaml_text import as_text, read_definition
from ambient_bridge.control.editing.routines.consequences import of_new_phones
from ambient_bridge.control.editing.routines.routine_file import RoutineFile
from ambient_bridge.control.editing.routines.slots import Slot
from ambient_bridge.control.editing.routines.wrappers import unwrapped
from ambient_bridge.control.editing.validation import validity
from ambient_bridge.control.editing.validation.blueprint_instances import (
    Edited,
    checked_instance,
    require_no_silent_detaching,
)
from ambient_bridge.control.editing.validation.definition_faults import Checker, entities_made_by
from ambient_bridge.control.editing.validation.faults import refuse_new
from ambient_bridge.control.editing.validation.routine_settings import require_settings
from ambient_bridge.control.editing.withholding.known_parts import inputs_of_blueprint, known_parts
from ambient_bridge.control.editing.withholding.viewer import Viewer
from ambient_bridge.control.editing.withholding.withheld import StepPart, Withheld
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.blueprints import USE_BLUEPRINT, blueprint_use
from ambient_bridge.home.routines.concealing import UUID
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.routines.redacting import redact_definition, withheld_inputs
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import REDACTED, Json, is_secret_key, redact_text
from ambient_bridge.worker import in_worker

_NEW_SECRET = "[a new secret]"
_MOST_SPLIT_DEVICES = 20


class Submission(NamedTuple):
    """The text of a definition, read once for both the record of the request and its plan."""

    definition: Definition | InvalidArgument
    """The error, if the text cannot be read."""
    redacted_text: str
    is_altered: bool
    """Redacting it has changed something."""


class _Filled(NamedTuple):
    """A submitted definition with its withheld values put back."""

    edited: Edited
    for_owner: Definition
    """As the owner is to read it."""
    new_phones: set[str]
    """The phones that get a withheld message which they did not get before."""


def submission_of(text: str, domain: str) -> Submission:
    """Read a definition. Its fault is kept for later, so that a request can be recorded before it is refused."""
    try:
        definition = unwrapped(read_definition(text), domain)
    except InvalidArgument as error:
        return Submission(error, REDACTED, is_altered=True)
    redacted = redact_definition(definition)
    return Submission(definition, as_text(redacted), is_altered=redacted != definition)


async def saving_submitted(context: PlanContext, file: RoutineFile, replaced: str | None, given: Definition) -> Step:
    """Return the step that saves an automation or a script over the one that `replaced` names, or as a new one."""
    submitted = dict(given)
    slot = await file.slot_for(context, replaced, submitted)
    submitted.pop("id", None)
    require_no_silent_detaching(submitted, slot.stored)
    if submitted.get(USE_BLUEPRINT) is None:
        submitted.pop(USE_BLUEPRINT, None)
    loaded = await file.loaded(context, slot.id)
    known = await known_parts(context, file.key, slot.id, slot.stored)
    copy_home = context.home.whole.copier()
    viewer = await in_worker(lambda: Viewer(replace(context.home, whole=copy_home()), known))
    inputs = await inputs_of_blueprint(context, file.key, slot.stored or {})
    defaults = {key: field.default for key, field in inputs.items()}
    filled = await in_worker(partial(_filled, viewer, file, submitted, loaded, slot.stored, defaults))

    made = await _made(context, slot, filled.edited.submitted)
    services = await context.definitions.described_services()
    checker = Checker(viewer.home, services.targets, made, services.fields)
    notes = await _checked(context, checker, file, filled.edited)

    real, shown = filled.edited.real, filled.for_owner
    if slot.own_id:
        real, shown = slot.own_id.put_into(real), slot.own_id.put_into(shown)
    step = await file.saving(context, slot, real, shown)
    detail = "\n".join(filter(None, [step.detail, *map(legible, notes)])) or None
    warnings = map(legible, of_new_phones(context.home.whole, context.caller.name, filled.new_phones))
    return replace(step, detail=detail, notes=(*step.notes, *notes), warnings=(*step.warnings, *warnings))


async def _checked(context: PlanContext, checker: Checker, file: RoutineFile, edited: Edited) -> list[str]:
    """Raise for what would keep a definition from working, and return notes on the faults that may stay."""
    if blueprint_use(edited.submitted):
        return await checked_instance(context.hub, checker, file.key, edited)
    notes = await in_worker(
        lambda: refuse_new(checker.faults_in(edited.submitted), checker.faults_in_all(edited.saved))
    )
    require_settings(edited.real, checker.home.whole.info.version)
    await validity.require_valid(context.hub, edited.real, edited.submitted)
    return notes


async def _made(context: PlanContext, slot: Slot, submitted: Definition) -> set[str]:
    """Return the IDs that the home lacks and the definition may name all the same. See `Checker.made`."""
    made = set()
    if slot.own_id:
        made.add(slot.own_id.expected)
    for index in (await context.definitions.automations(), await context.definitions.scripts()):
        if index.scenes_made:
            for id in index.routines.keys() - context.home.hidden:
                made |= entities_made_by(index.routines[id]) - context.home.hidden
    text = str(submitted)
    if "device" not in text:
        return made
    # The hub still takes the old ID of a device that it has split into several.
    lacking = set(UUID.findall(text)).difference(context.home.whole.devices)
    for id in sorted(lacking)[:_MOST_SPLIT_DEVICES]:
        if any(context.home.ids("device", part) for part in await context.definitions.devices_meant_by(id)):
            made.add(id)
    return made


def _filled(
    viewer: Viewer,
    file: RoutineFile,
    submitted: Definition,
    loaded: Definition | None,
    stored: Definition | None,
    defaults: Definition,
) -> _Filled:
    """Put the withheld values back. This runs in the worker."""
    versions = [version for version in (loaded, stored) if version]
    withheld = Withheld(viewer.home, versions, known=viewer.known, defaults=defaults)
    whole = withheld.unfolded(submitted)
    validity.require_shape(whole, file.key)
    saved = []
    shown_loaded = redact_definition(loaded, viewer.home, withholding=withheld_inputs(stored or {}))
    if isinstance(shown_loaded, dict):
        saved.append(shown_loaded)
    if stored:
        saved.append(viewer.look(stored, root=True))
    phones = set()

    def noting_phones(part: StepPart) -> Definition:
        if part.new_phone:
            phones.add(part.new_phone)
        return part.value

    real = withheld.filled(submitted, noting_phones)
    return _Filled(Edited(whole, real, saved), withheld.filled(submitted, _for_the_owner), phones)


def _for_the_owner(part: StepPart) -> Definition:
    """Return a part as the owner is to read it. What the client wrote is in full, or it would pass unread."""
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
