"""What holds for the changes that one request makes to the registries, taken together.

None may loosen the policy. An area or a label is created before it is used, and deleted after its last use. Those
that the owner reads in a table get their rows.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.control.editing.editable import Revision
from ambient_bridge.control.editing.entry_fields import texts_in
from ambient_bridge.control.editing.loosening import Loosening, loosenings
from ambient_bridge.control.editing.registry_changes import (
    KEEP,
    AreaCreation,
    AreaDeletion,
    EntityUpdate,
    LabelCreation,
    LabelDeletion,
    RegistryChange,
)
from ambient_bridge.control.editing.table_rows import with_rows
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.effects import Decision, Verdict
from ambient_bridge.home.home import Home
from ambient_bridge.hub.edits import Definition
from ambient_bridge.policy.related import known


async def judged_together(context: PlanContext, revisions: Sequence[Revision], steps: Sequence[Step]) -> list[Step]:
    """Return the steps of these revisions, each with all that depends on the others."""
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
    found: dict[int, list[Loosening]] = defaultdict(list)
    positions = list(changes)
    for loosening in await loosenings(context, list(changes.values())):
        found[positions[loosening.position]].append(loosening)
    for position, reasons in found.items():
        judged[position] = replace(judged[position], denial=_denial(reasons))
    return await with_rows(context, revisions, judged)


def _denial(found: Sequence[Loosening]) -> Verdict:
    rules = sorted({rule for loosening in found for rule in loosening.rules})
    return Verdict(Decision.DENY, tuple(rules), "; ".join(dict.fromkeys(loosening.reason for loosening in found)))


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
                if _holds(revisions[at].before, field, place.id):
                    needs[position].append(steps[at].effect.entity.id)
                continue
            # The hub numbers IDs that would be the same in the order in which they come.
            is_next = at > position and isinstance(other, type(place)) and _stem(revisions[at].id) == _stem(place.id)
            if is_next or _holds(revisions[at].after, field, place.id):
                needs[at].append(steps[position].effect.entity.id)
    return needs


def _holds(version: Definition | None, field: str, id: str) -> bool:
    value = (version or {}).get(field)
    return id == value or id in texts_in(value)


def _stem(id: str) -> str:
    return re.sub(r"(_\d+)+$", "", id)
