"""What holds for the changes that one request makes to the registries, taken together.

None may loosen the policy. An area or a label is created before it is used, and deleted after its last use. Those
that the owner reads in a table get their rows.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.editing.comparing.findings import Caution, Loosening
from ambient_bridge.control.editing.comparing.loosening import compare
from ambient_bridge.control.editing.registries.entry_fields import holds
from ambient_bridge.control.editing.registries.table_rows import with_rows
from ambient_bridge.control.editing.revising.editable import Revision
from ambient_bridge.control.editing.revising.revisions import step_for
from ambient_bridge.control.editing.revising.undo_data import with_links
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.effects import Decision, Verdict
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import capital
from ambient_bridge.home.registry_changes import (
    KEEP,
    AreaCreation,
    AreaDeletion,
    EntityUpdate,
    LabelCreation,
    LabelDeletion,
    RegistryChange,
)
from ambient_bridge.policy.related import known
from ambient_bridge.redaction import redact_text


async def steps_for(
    context: PlanContext, revisions: Sequence[Revision], undone_links: Set[str] = frozenset()
) -> list[Step]:
    """Return a step for each revision of one request, with all that depends on the others.

    For an undo, `undone_links` are the `links` of all the stored revisions that it undoes.
    """
    steps = [await step_for(context, revision) for revision in revisions]
    changes = _registry_changes(revisions)
    if not changes:
        return steps

    judged = list(steps)
    for position, needs in _prerequisites(revisions, steps, changes).items():
        judged[position] = replace(judged[position], needs=tuple(needs))
    for position, change in changes.items():
        if isinstance(change, EntityUpdate) and _takes_anothers_id(context.home.whole, change):
            # The other is hidden, or the request had been refused. So this is judged as if the ID were free.
            changes[position] = replace(change, new_entity_id=f"{change.new_entity_id}__free")
            judged[position] = replace(judged[position], precondition=_refuse_the_id)

    comparison = await compare(context, list(changes.values()), undone_links)
    # The comparison counts only the revisions that change a registry.
    positions = list(changes)
    for number, links in comparison.links.items():
        step = judged[positions[number]]
        judged[positions[number]] = replace(step, undo_data=with_links(step.undo_data, links))
    denials: dict[int, list[Loosening]] = defaultdict(list)
    for loosening in comparison.loosenings:
        denials[positions[loosening.position]].append(loosening)
    for position, loosenings in denials.items():
        judged[position] = replace(judged[position], denial=_denial_for(loosenings))
    cautions: dict[int, list[Caution]] = defaultdict(list)
    for caution in comparison.cautions:
        cautions[positions[caution.position]].append(caution)
    for position, its_cautions in cautions.items():
        if not revisions[position].editable.is_shown_in_table:
            judged[position] = _asking(judged[position], its_cautions)
    reached_by = {positions[number]: names for number, names in comparison.reached_by.items()}
    return await with_rows(context, revisions, judged, cautions, reached_by)


def _registry_changes(revisions: Sequence[Revision]) -> dict[int, RegistryChange]:
    """Return what the revisions do to the registries, by position. An undo may also hold revisions of other kinds."""
    changes = {}
    for position, revision in enumerate(revisions):
        change = revision.editable.registry_change(revision)
        if change:
            changes[position] = change
    return changes


def _denial_for(loosenings: Sequence[Loosening]) -> Verdict:
    rules: set[str] = set()
    for loosening in loosenings:
        rules.update(loosening.rules)
    reason = "; ".join(dict.fromkeys(loosening.reason for loosening in loosenings))
    return Verdict(Decision.DENY, tuple(sorted(rules)), reason)


def _asking(step: Step, cautions: Sequence[Caution]) -> Step:
    """Return a step that is in no table, with its cautions. The owner alone reads those on hidden things."""
    reasons = [step.effect.asks]
    warnings = list(step.warnings)
    for caution in cautions:
        if caution.reason is None:
            warnings.append(legible(redact_text(f"{capital(caution.for_owner)}.")))
        else:
            reasons.append(caution.reason)
    asks = "; ".join(filter(None, reasons)) or "the owner's routines go by it"
    return replace(step, effect=replace(step.effect, asks=asks), owner_only=True, warnings=tuple(warnings))


def _takes_anothers_id(home: Home, change: EntityUpdate) -> bool:
    return change.new_entity_id is not KEEP and known(home, change.new_entity_id) is not None


async def _refuse_the_id() -> bool:
    raise InvalidArgument("Home Assistant cannot give it that ID.")


def _prerequisites(
    revisions: Sequence[Revision], steps: Sequence[Step], changes: Mapping[int, RegistryChange]
) -> dict[int, list[str]]:
    """Return, by the position of a step, the subjects of the steps that it has to wait for."""
    needs: dict[int, list[str]] = defaultdict(list)
    for position, place in changes.items():
        field = "area_id" if isinstance(place, AreaCreation | AreaDeletion) else "labels"
        if isinstance(place, AreaDeletion | LabelDeletion):
            for at in changes:
                if holds(revisions[at].before, field, place.id):
                    needs[position].append(steps[at].effect.subject.id)
        elif isinstance(place, AreaCreation | LabelCreation):
            for at, other in changes.items():
                # The hub numbers IDs that would be the same in the order in which they come.
                is_numbered_alike = isinstance(other, type(place)) and _stem(revisions[at].id) == _stem(place.id)
                if (is_numbered_alike and at > position) or holds(revisions[at].after, field, place.id):
                    needs[at].append(steps[position].effect.subject.id)
    return needs


def _stem(id: str) -> str:
    """Return an ID without the number that the hub adds to one that is taken."""
    return re.sub(r"(_\d+)+$", "", id)
