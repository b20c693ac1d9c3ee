"""What holds for the changes that one request makes to the registries, taken together.

None may loosen the policy. An area or a label is created before it is used, and deleted after its last use. Those
that the owner reads in a table get their rows.
"""

import re
from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.editing.comparing.findings import Caution, Loosening
from ambient_bridge.control.editing.comparing.loosening import compare
from ambient_bridge.control.editing.registries.entry_fields import holds
from ambient_bridge.control.editing.registries.table_rows import with_rows
from ambient_bridge.control.editing.revising.editable import Revision
from ambient_bridge.control.editing.revising.revisions import step_for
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

LINKS = "links"
"""The key under which an undo record keeps what routines gained or lost by its change."""


async def steps_for(
    context: PlanContext, revisions: Sequence[Revision], undone_links: Set[str] = frozenset()
) -> list[Step]:
    """Return a step for each revision of one request, with all that depends on the others.

    For an undo, `undone_links` are all that its undo records hold under `LINKS`.
    """
    steps = [await step_for(context, revision) for revision in revisions]
    changes = {at: change for at, one in enumerate(revisions) if (change := one.editable.registry_change(one))}
    judged = list(steps)
    if not changes:
        return judged
    for position, needs in _order(revisions, steps, changes).items():
        judged[position] = replace(judged[position], needs=tuple(needs))
    for position, change in changes.items():
        if isinstance(change, EntityUpdate) and _takes_anothers_id(context.home.whole, change):
            # The other is hidden, or the request had been refused. So this is judged as if the ID were free.
            changes[position] = replace(change, new_entity_id=f"{change.new_entity_id}__free")
            judged[position] = replace(judged[position], precondition=_refuse_the_id)
    compared, positions = list(changes.values()), list(changes)
    comparison = await compare(context, compared, undone_links)
    for number, links in comparison.links.items():
        step = judged[positions[number]]
        if isinstance(step.undo_data, dict):
            judged[positions[number]] = replace(step, undo_data={**step.undo_data, LINKS: [*sorted(links)]})
    denials: dict[int, list[Loosening]] = defaultdict(list)
    for loosening in comparison.loosenings:
        denials[positions[loosening.position]].append(loosening)
    for position, found in denials.items():
        rules = tuple(sorted({rule for loosening in found for rule in loosening.rules}))
        reason = "; ".join(dict.fromkeys(loosening.reason for loosening in found))
        judged[position] = replace(judged[position], denial=Verdict(Decision.DENY, rules, reason))
    cautions: dict[int, list[Caution]] = defaultdict(list)
    for caution in comparison.cautions:
        cautions[positions[caution.position]].append(caution)
    for position, own in cautions.items():
        if not revisions[position].editable.is_shown_in_table:
            judged[position] = _asking(judged[position], own)
    reached_by = {positions[number]: names for number, names in comparison.reached_by.items()}
    return await with_rows(context, revisions, judged, cautions, reached_by)


def _asking(step: Step, cautions: Sequence[Caution]) -> Step:
    """Return a step that is in no table, with its cautions. The owner alone reads those on hidden things."""
    clauses = [step.effect.asks, *(caution.reason for caution in cautions)]
    asks = "; ".join(filter(None, clauses)) or "the owner's routines go by it"
    secret = (caution.for_owner for caution in cautions if caution.reason is None)
    warnings = tuple(legible(redact_text(f"{capital(clause)}.")) for clause in secret)
    return replace(step, effect=replace(step.effect, asks=asks), owner_only=True, warnings=(*step.warnings, *warnings))


def _takes_anothers_id(home: Home, change: EntityUpdate) -> bool:
    return change.new_entity_id is not KEEP and known(home, change.new_entity_id) is not None


async def _refuse_the_id() -> bool:
    raise InvalidArgument("Home Assistant cannot give it that ID.")


def _order(
    revisions: Sequence[Revision], steps: Sequence[Step], changes: dict[int, RegistryChange]
) -> dict[int, list[str]]:
    """Return, by the position of a step, the subjects of the steps that it has to wait for."""
    needs: dict[int, list[str]] = defaultdict(list)
    for position, place in changes.items():
        if not isinstance(place, AreaCreation | AreaDeletion | LabelCreation | LabelDeletion):
            continue
        field = "area_id" if isinstance(place, AreaCreation | AreaDeletion) else "labels"
        for at, other in changes.items():
            if isinstance(place, AreaDeletion | LabelDeletion):
                if holds(revisions[at].before, field, place.id):
                    needs[position].append(steps[at].effect.subject.id)
                continue
            # The hub numbers IDs that would be the same in the order in which they come.
            is_next = at > position and isinstance(other, type(place)) and _stem(revisions[at].id) == _stem(place.id)
            if is_next or holds(revisions[at].after, field, place.id):
                needs[at].append(steps[position].effect.subject.id)
    return needs


def _stem(id: str) -> str:
    return re.sub(r"(_\d+)+$", "", id)
