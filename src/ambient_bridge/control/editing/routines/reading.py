"""A routine's definition as a client reads it, which is also the version that its next save is held to."""

from dataclasses import dataclass, field

from ambient_bridge.control.editing.revising.revisions import note_as_read
from ambient_bridge.control.editing.routines.automations import AUTOMATIONS
from ambient_bridge.control.editing.routines.scenes import SCENES
from ambient_bridge.control.editing.routines.scripts import SCRIPTS
from ambient_bridge.control.editing.withholding.known_parts import known_parts
from ambient_bridge.control.editing.withholding.viewer import Viewer
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.folding import folded, folded_parts
from ambient_bridge.home.routines.redacting import redact_definition, withheld_inputs
from ambient_bridge.hub.edits import Definition

_FILES = {file.key: file for file in (AUTOMATIONS, SCRIPTS, SCENES)}
_MOST_NAMED = 10
_FROM_A_BLUEPRINT = "It is made from a blueprint. To see the steps that it runs, ask with expanded."
_EXPANDED = "These are the steps that it runs. To edit it, read it without expanded."
_NOT_RELOADED = "This is what its file holds. Home Assistant still runs an earlier version, which expanded shows."


@dataclass(frozen=True, slots=True)
class ShownDefinition:
    """One page of a redacted definition, and what the client should know about it."""

    definition: Definition = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


async def shown_definition(
    context: PlanContext, entity: Entity, loaded: Definition, *, part: str | None = None, expanded: bool = False
) -> ShownDefinition:
    """Return a routine's definition for the caller. `loaded` is the one that the hub runs.

    A client that may edit it, and any client where it is made from a blueprint, is shown what the editor's file holds.
    """
    file = _FILES[entity.domain]
    id, written = file.id_of(entity), await context.definitions.as_written(entity)
    stored = dict(written or {})
    is_instance, may_edit = "use_blueprint" in stored, context.caller.scope.covers(Scope.MANAGE)
    if not id or not stored or (expanded and stored != loaded) or not (is_instance or may_edit):
        shown = redact_definition(loaded, context.home, withholding=withheld_inputs(stored))
        assert isinstance(shown, dict)
        return _with_notes(folded(shown, part), [_EXPANDED] if is_instance else [])

    known = await known_parts(context, file.key, id, stored)
    page = folded(Viewer(context.home, known).look(stored, root=True), part)
    if may_edit:
        note_as_read(context, file, id, stored)
    if is_instance:
        return _with_notes(page, [_FROM_A_BLUEPRINT])
    return _with_notes(page, [_NOT_RELOADED] if loaded and file.comparable(loaded) != file.comparable(stored) else [])


async def known_parts_of(context: PlanContext, entity: Entity) -> frozenset[bytes]:
    """Return the marks of the parts of a routine that the caller wrote itself. See `known_parts`."""
    file = _FILES[entity.domain]
    id = file.id_of(entity) if context.caller.scope.covers(Scope.MANAGE) else None
    written = await context.definitions.as_written(entity) if id else None
    return await known_parts(context, file.key, id, dict(written)) if id and written else frozenset()


def _with_notes(page: Definition, notes: list[str]) -> ShownDefinition:
    if left_out := list(folded_parts(page)):
        names = ", ".join(left_out[:_MOST_NAMED]) + (" and more" if len(left_out) > _MOST_NAMED else "")
        advice = "Ask for one with part. When saving, leave a placeholder as it is, and that part is kept."
        notes = [*notes, f"Left out: {names}. {advice}"]
    return ShownDefinition(page, notes)
