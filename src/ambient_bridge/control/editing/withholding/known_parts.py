"""The parts of a saved routine whose text is no secret to a client: those that it wrote, and a blueprint's own choices.

Whole parts are recognised, and never single texts. Otherwise a client could learn a code by writing guesses beside it
and seeing which of them then shows elsewhere.
"""

from collections.abc import Iterable, Iterator, Mapping

from ambient_bridge.control.editing.revising.undo_data import StoredRevision, read_undo_data
from ambient_bridge.control.editing.withholding.parts import input_of, own_parts, smallest_parts
from ambient_bridge.control.editing.withholding.recipients import message_mark, phone_of
from ambient_bridge.control.editing.withholding.viewer import mark_of
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.routines.blueprints import blueprint_use
from ambient_bridge.home.routines.fields import ScriptField
from ambient_bridge.home.routines.redacting import is_vouched_for
from ambient_bridge.hub.blueprints import list_blueprints
from ambient_bridge.hub.edits import Definition
from ambient_bridge.worker import in_worker

# An undo saves a definition too, but that one is the owner's.
_WRITTEN_WITH = {"automation": "ha_save_automation", "script": "ha_save_script"}


async def known_parts(context: PlanContext, domain: str, id: str, stored: Definition | None) -> frozenset[bytes]:
    """Return the marks of the parts that the caller knows, of the routine that has this ID in the editor's file."""
    if stored is None or domain not in _WRITTEN_WITH:
        return frozenset()
    saves = []
    for operation in await context.operations.made_with(context.caller.id, _WRITTEN_WITH[domain]):
        for memento in operation.mementos:
            revision = read_undo_data(memento.kept)
            if isinstance(revision, StoredRevision) and revision.key == domain and revision.id == id:
                saves.append(revision)
    inputs = await inputs_of_blueprint(context, domain, stored)
    if not saves and not inputs:
        return frozenset()

    def marks() -> frozenset[bytes]:
        return frozenset({*written_in(saves), *_offered_by_blueprint(stored, inputs)})

    return await in_worker(marks)


def written_in(saves: Iterable[StoredRevision]) -> set[bytes]:
    """Return the marks of the parts that a client wrote in these saves.

    A part that may hold the text of earlier parts counts only if the client wrote all of those too.
    """
    new_parts: list[tuple[bytes, set[bytes]]] = []
    for save in saves:
        new_parts += _new_parts(save)
    written: set[bytes] = set()
    while True:
        more = {mark for mark, sources in new_parts if mark not in written and sources <= written}
        if not more:
            return written
        written |= more


def _new_parts(save: StoredRevision) -> Iterator[tuple[bytes, set[bytes]]]:
    """Yield the mark of each part that a save added, with those of the earlier parts whose text it may hold.

    A withheld value is put back only within a part that the earlier version has, or in a notification to a phone.
    """
    before, after = save.before or {}, save.after
    if after is None:
        return
    if "use_blueprint" in before and "use_blueprint" not in after:
        return  # Release 0.1.0 filled such a definition from the blueprint's steps.
    messages = {mark_of(part): message_mark(part) for part in smallest_parts(before, root=True)}
    for part in smallest_parts(after, root=True):
        mark = mark_of(part)
        if mark in messages:
            continue
        message = message_mark(part)
        if message and phone_of(part):
            yield mark, {earlier for earlier in messages if messages[earlier] == message}
        else:
            yield mark, set()


async def inputs_of_blueprint(context: PlanContext, domain: str, stored: Definition) -> Mapping[str, ScriptField]:
    """Return the inputs of the blueprint that a routine is made from, if it has one."""
    use = blueprint_use(stored)
    if not use:
        return {}
    blueprint = (await list_blueprints(context.hub, domain)).get(use.path)
    return blueprint.inputs if blueprint else {}


def _offered_by_blueprint(stored: Definition, inputs: Mapping[str, ScriptField]) -> Iterator[bytes]:
    """Yield the marks of the inputs whose selector leaves no room for a secret in their value."""
    for part in own_parts(stored, root=True):
        name, value = input_of(part) or ("", None)
        if name in inputs and is_vouched_for(inputs[name], value):
            yield mark_of(part)
