"""The one way in which a revision of any kind becomes a step: diffed, judged, written, verified and undoable.

An edit that someone else has made is never overwritten. The stored version is compared with the one that the client
read, with the one that the owner approved, and once more just before the hub is written to.
"""

import hashlib
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import orjson

from ambient_bridge.control.editing.revising.editable import Editable, Revision
from ambient_bridge.control.editing.revising.undo_data import StoredRevision
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.changes import Move
from ambient_bridge.hub.edits import Definition
from ambient_bridge.worker import in_worker


class _Difference(NamedTuple):
    """The fingerprints of a revision's two versions, and its diff for the owner."""

    before: str
    after: str
    diff: str | None


def note_as_read(context: PlanContext, editable: Editable, id: str, version: Definition | None) -> None:
    """Remember which version the caller has been shown."""
    context.read_versions.note_read(context.caller, (editable.key, id), _fingerprint(editable, version))


def require_as_read(context: PlanContext, editable: Editable, id: str, version: Definition | None, name: str) -> None:
    """Refuse to replace a version that someone else has made since the caller read this thing."""
    if context.read_versions.is_outdated(context.caller, (editable.key, id), _fingerprint(editable, version)):
        raise InvalidArgument(
            f"{name} was changed in Home Assistant after you read it, and saving would overwrite that change.",
            "Read it again, and make your change to what it is now. Nothing was saved.",
        )


async def step_for(context: PlanContext, revision: Revision) -> Step:
    """Return the step that makes a revision. Those of the registries go through `registry_steps.steps_for`."""
    editable, id = revision.editable, revision.id
    step = await editable.judge(context, revision)
    if step.skip:
        return step
    difference = await in_worker(partial(_difference_of, revision))
    is_done = await editable.check_for(context, revision)
    context.read_versions.note_proposed(context.caller, (editable.key, id), difference.after)

    async def precondition() -> bool:
        if step.precondition and not await step.precondition():
            return False
        return await editable.is_at(context, id, revision.before)

    async def check() -> bool:
        if not await is_done():
            return False
        context.read_versions.note_saved(context.caller, (editable.key, id), difference.after)
        return True

    return replace(
        step,
        effect=replace(step.effect, basis=difference.before + step.effect.basis),
        moves=(Move(editable.edit(revision)),),
        detail="\n".join(filter(None, [difference.diff, step.detail])) or None,
        undo_data=StoredRevision(editable.key, id, revision.before, revision.after).to_json(),
        precondition=precondition,
        check=check,
    )


def _difference_of(revision: Revision) -> _Difference:
    editable = revision.editable
    before = _fingerprint(editable, revision.before)
    after = _fingerprint(editable, revision.after)
    return _Difference(before, after, editable.diff(revision))


def _fingerprint(editable: Editable, version: Definition | None) -> str:
    return hashlib.sha256(orjson.dumps(editable.comparable(version), option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]
