"""Undoing edits: each stored revision is inverted, and is then judged like any other."""

import asyncio
from collections.abc import Sequence

from ambient_bridge.control.editing.registries.registry_steps import steps_for
from ambient_bridge.control.editing.revising.editable import Revision, UndoOrder
from ambient_bridge.control.editing.revising.undo_data import StoredRevision
from ambient_bridge.control.editing.table import editables
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect


async def undoing_edits(context: PlanContext, stored_revisions: Sequence[StoredRevision]) -> list[Step]:
    """Return the steps that put back what these revisions changed. What has changed again since is only listed."""
    if stored_revisions:
        context.hub.require_admin("its configuration")
    inverses = _visible_inverses(context, stored_revisions)
    revisions: list[Revision] = []
    skipped = []
    for order in UndoOrder:
        due = [revision for revision in inverses if revision.editable.undo_order(revision) is order]
        if due and order is UndoOrder.LAST:
            # A script may have come to use what would be deleted.
            await context.definitions.scripts(refresh=True)
        earlier = tuple(revisions)
        remainders = await asyncio.gather(
            *(revision.editable.remainder(context, revision, earlier) for revision in due)
        )
        for revision, remainder in zip(due, remainders, strict=True):
            if remainder.revision:
                revisions.append(remainder.revision)
            if remainder.why_left:
                action = Action.DELETE if order is UndoOrder.LAST else Action.CHANGE
                effect = Effect(revision.editable.subject(context, revision), Change(action))
                skipped.append(Step(effect, skip=remainder.why_left))
    links: set[str] = set()
    for stored in stored_revisions:
        links.update(stored.links or ())
    return await steps_for(context, revisions, links) + skipped


def _visible_inverses(context: PlanContext, stored_revisions: Sequence[StoredRevision]) -> list[Revision]:
    """Return the revisions that would undo these, leaving out those of things that are now hidden from the caller."""
    inverses = []
    for stored in stored_revisions:
        editable = editables()[stored.key]
        inverse = editable.inverse(context, Revision(editable, stored.id, stored.before, stored.after))
        if not editable.is_hidden(context, inverse):
            inverses.append(inverse)
    return inverses
