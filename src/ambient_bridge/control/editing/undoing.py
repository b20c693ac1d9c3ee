"""Undoing edits: each stored revision is turned round, and is then judged like any other."""

from collections.abc import Mapping, Sequence

from ambient_bridge.control.editing.editable import Revision
from ambient_bridge.control.editing.revisions import steps_for
from ambient_bridge.control.editing.table import editables
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import CHANGED_SINCE, Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.redaction import Json


async def undoing_edits(context: PlanContext, records: Sequence[Mapping[str, Json]]) -> list[Step]:
    """Return the steps that put back what these undo records tell of. What has changed since is only listed."""
    if records:
        context.hub.require_admin("its configuration")
    revisions, skipped = [], []
    for revision in map(_turned_round, records):
        subject = revision.editable.subject(context, revision)
        if subject.id in context.home.hidden:
            continue
        if await revision.editable.is_at(context, revision.id, revision.before):
            revisions.append(revision)
        else:
            skipped.append(Step(Effect(subject, Change(Action.CHANGE)), skip=CHANGED_SINCE))
    return [*await steps_for(context, revisions), *skipped]


def _turned_round(record: Mapping[str, Json]) -> Revision:
    editable = next(editable for key, editable in editables().items() if key in record)
    was, became = record["before"], record["after"]
    assert isinstance(was, dict | None) and isinstance(became, dict | None)
    return Revision(editable, str(record[editable.key]), before=became, after=was)
