"""The states that entities have had."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ambient_bridge.home.entity import UNAVAILABLE, Entity
from ambient_bridge.home.periods import Period
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.recorder import ask_recorder
from ambient_bridge.hub.states import shown_state

SAME_MOMENT = 0.001


class StateInterval(NamedTuple):
    start: float
    end: float
    state: str


@dataclass(frozen=True, slots=True)
class Timeline:
    """Spells that follow one another to the period's end, each in another state than the one before.

    The first did not begin with a recorded change: it is either `carried` in from before the period, and cut to its
    start, or the oldest record that the hub has.
    """

    spells: tuple[StateInterval, ...] = ()
    carried: bool = False


async def read_history(hub: Hub, entities: Sequence[Entity], period: Period) -> dict[str, Timeline]:
    """One request, however many entities."""
    if not entities:
        return {}
    ids = [entity.id for entity in entities]
    reply = await ask_recorder(
        hub, "history/history_during_period", period, entity_ids=ids, minimal_response=True, no_attributes=True
    )
    return {entity.id: _timeline(entity, reply.get(entity.id, ()), period) for entity in entities}


def _timeline(entity: Entity, rows: Sequence[dict[str, Any]], period: Period) -> Timeline:
    if not rows:
        return Timeline()
    # An empty state is recorded when an entity is removed, as while its integration reloads.
    seen = [(max(row["lu"], period.start), shown_state(entity, row["s"] or UNAVAILABLE)) for row in rows]
    if seen[-1][0] < entity.changed_at < period.end:  # the recorder writes some seconds late
        seen.append((entity.changed_at, entity.state))
    starts = [row for n, row in enumerate(seen) if n == 0 or row[1] != seen[n - 1][1]]
    ends = [at for at, _ in starts[1:]] + [period.end]
    spells = tuple(StateInterval(at, end, state) for (at, state), end in zip(starts, ends, strict=True))
    return Timeline(spells, carried=spells[0].start - period.start < SAME_MOMENT)
