"""The parts of a saved routine whose text is no secret to a client: those that it wrote, and a blueprint's own choices.

Whole parts are recognised, and never single texts. Otherwise a client could learn a code by writing guesses beside it
and seeing which of them then shows elsewhere.
"""

from collections.abc import Iterable, Iterator, Mapping

from ambient_bridge.control.editing.withholding.parts import input_of, own_parts, smallest_parts
from ambient_bridge.control.editing.withholding.recipients import message_mark, phone_of
from ambient_bridge.control.editing.withholding.viewer import mark_of
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.routines.blueprints import blueprint_use
from ambient_bridge.home.routines.fields import ScriptField
from ambient_bridge.home.routines.redacting import is_vouched_for
from ambient_bridge.hub.blueprints import list_blueprints
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json
from ambient_bridge.worker import in_worker

# An undo saves a definition too, but that one is the owner's.
_WRITTEN_WITH = {"automation": "ha_save_automation", "script": "ha_save_script"}


async def known_parts(context: PlanContext, domain: str, id: str, stored: Definition | None) -> frozenset[bytes]:
    """Return the marks of the parts that the caller knows, of the routine that has this ID in the editor's file."""
    if stored is None or domain not in _WRITTEN_WITH:
        return frozenset()
    saves = await context.operations.made_with(context.caller.id, _WRITTEN_WITH[domain])
    kept = [memento.kept for operation in saves for memento in operation.mementos]
    records = [record for record in kept if isinstance(record, dict) and record.get(domain) == id]
    inputs = await inputs_of_blueprint(context, domain, stored)

    def marks() -> frozenset[bytes]:
        return frozenset({*written_in(records), *_offered_by_blueprint(stored, inputs)})

    return await in_worker(marks) if records or inputs else frozenset()


def written_in(records: Iterable[Mapping[str, Json]]) -> set[bytes]:
    """Return the marks of the parts that a client wrote, given the undo records of its saves."""
    new_parts = [pair for record in records for pair in _new_parts(record)]
    written: set[bytes] = set()
    while more := {mark for mark, sources in new_parts if mark not in written and sources <= written}:
        written |= more
    return written


def _new_parts(record: Mapping[str, Json]) -> Iterator[tuple[bytes, set[bytes]]]:
    """Yield the mark of each part that a save added, with those of the earlier parts whose text it may hold.

    A withheld value is put back only within a part that the earlier version has, or in a notification to a phone.
    """
    before, after = record.get("before") or {}, record.get("after")
    if not isinstance(before, dict) or not isinstance(after, dict):
        return
    if "use_blueprint" in before and "use_blueprint" not in after:
        return  # Release 0.1.0 filled such a definition from the blueprint's steps.
    messages = {mark_of(part): message_mark(part) for part in smallest_parts(before, root=True)}
    for part in smallest_parts(after, root=True):
        if (mark := mark_of(part)) in messages:
            continue
        message = message_mark(part) if phone_of(part) else None
        yield mark, {earlier for earlier in messages if messages[earlier] == message} if message else set()


async def inputs_of_blueprint(context: PlanContext, domain: str, stored: Definition) -> Mapping[str, ScriptField]:
    """Return the inputs of the blueprint that a routine is made from, if it has one."""
    use = blueprint_use(stored)
    blueprint = (await list_blueprints(context.hub, domain)).get(use.path) if use else None
    return blueprint.inputs if blueprint else {}


def _offered_by_blueprint(stored: Definition, inputs: Mapping[str, ScriptField]) -> Iterator[bytes]:
    for part in own_parts(stored, root=True):
        name, value = input_of(part) or ("", None)
        if name in inputs and is_vouched_for(inputs[name], value):
            yield mark_of(part)
