"""A routine's definition as a client reads it, which is also the version that its next save is held to.

The owner's free text is withheld at every scope, since a message can hold a door code. Beyond about 24,000 characters,
parts are folded into placeholders such as `part actions/40-99 of 3fa1c2 [shortened]`, which the argument `part`
unfolds. A folded answer can still be edited and saved.
"""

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
    id = file.id_of(entity)
    stored = dict(await context.definitions.as_written(entity) or {})
    is_instance = "use_blueprint" in stored
    may_edit = context.caller.scope.covers(Scope.MANAGE)
    shows_the_file = is_instance or may_edit
    if expanded and stored != loaded:
        shows_the_file = False
    if not (id and stored and shows_the_file):
        shown = redact_definition(loaded, context.home, withholding=withheld_inputs(stored))
        assert isinstance(shown, dict)
        return _with_notes(folded(shown, part), [_EXPANDED] if is_instance else [])

    known = await known_parts(context, file.key, id, stored)
    page = folded(Viewer(context.home, known).look(stored, root=True), part)
    if may_edit:
        note_as_read(context, file, id, stored)
    if is_instance:
        return _with_notes(page, [_FROM_A_BLUEPRINT])
    if loaded and file.comparable(loaded) != file.comparable(stored):
        return _with_notes(page, [_NOT_RELOADED])
    return _with_notes(page, [])


async def known_parts_of(context: PlanContext, entity: Entity) -> frozenset[bytes]:
    """Return the marks of the parts of a routine that the caller wrote itself. See `known_parts`."""
    file = _FILES[entity.domain]
    id = file.id_of(entity)
    if not id or not context.caller.scope.covers(Scope.MANAGE):
        return frozenset()
    written = await context.definitions.as_written(entity)
    if not written:
        return frozenset()
    return await known_parts(context, file.key, id, dict(written))


def _with_notes(page: Definition, notes: list[str]) -> ShownDefinition:
    """Return a page with these notes, and one more if parts of it are folded."""
    left_out = list(folded_parts(page))
    if left_out:
        names = ", ".join(left_out[:_MOST_NAMED])
        if len(left_out) > _MOST_NAMED:
            names += " and more"
        advice = "Ask for one with part. When saving, leave a placeholder as it is, and that part is kept."
        notes = [*notes, f"Left out: {names}. {advice}"]
    return ShownDefinition(page, notes)
