"""Undoing edits: each stored revision is turned round, and is then judged like any other."""

import asyncio
from collections.abc import Mapping, Sequence

from ambient_bridge.control.editing.registries.entry_fields import texts_in
from ambient_bridge.control.editing.registries.registry_steps import LINKS, steps_for
from ambient_bridge.control.editing.revising.editable import Revision, UndoOrder
from ambient_bridge.control.editing.table import editables
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.redaction import Json


async def undoing_edits(context: PlanContext, records: Sequence[Mapping[str, Json]]) -> list[Step]:
    """Return the steps that put back what these undo records tell of. What has changed since is only listed."""
    if records:
        context.hub.require_admin("its configuration")
    turned = [done.editable.inverse(context, done) for done in map(_revision_in, records)]
    visible = [revision for revision in turned if not revision.editable.is_hidden(context, revision)]
    revisions: list[Revision] = []
    skipped = []
    for order in UndoOrder:
        due = [revision for revision in visible if revision.editable.undo_order(revision) is order]
        if due and order is UndoOrder.LAST:
            await context.definitions.scripts(refresh=True)  # which may have come to use what would be deleted
        earlier = tuple(revisions)
        remainders = await asyncio.gather(*(one.editable.remainder(context, one, earlier) for one in due))
        for revision, remainder in zip(due, remainders, strict=True):
            if remainder.revision:
                revisions.append(remainder.revision)
            if remainder.why_left:
                action = Action.DELETE if order is UndoOrder.LAST else Action.CHANGE
                effect = Effect(revision.editable.subject(context, revision), Change(action))
                skipped.append(Step(effect, skip=remainder.why_left))
    links = {link for record in records for link in texts_in(record.get(LINKS))}
    return [*await steps_for(context, revisions, links), *skipped]


def _revision_in(record: Mapping[str, Json]) -> Revision:
    editable = next(editable for key, editable in editables().items() if key in record)
    before, after = record["before"], record["after"]
    assert isinstance(before, dict | None) and isinstance(after, dict | None)
    return Revision(editable, str(record[editable.key]), before, after)
