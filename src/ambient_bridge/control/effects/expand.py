"""All that follows from one step, or from a definition that is not saved yet.

Everything is looked at on the whole home. The caller hides, judges and counts what comes back.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from ambient_bridge.control.effects.leads import Lead, Start, Touch, Trail, Unseen
from ambient_bridge.control.effects.reading import Reading
from ambient_bridge.control.effects.search import Search
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Expansion, Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine

MOST_LEADS = 30_000
MOST_NOTES = 10


async def expand(context: PlanContext, step: Step, enabled: Set[str] = frozenset()) -> Expansion:
    """The step's own effect comes back first only when it gained an `asks` or a `basis`.

    `enabled` are the automations that another step of the same request enables.
    """
    own = step.effect
    services = {move.call.service for move in step.moves}
    service = services.pop().partition(".")[2] if len(services) == 1 else None
    trail = Trail(own.entity, own.via)
    found = await _search(context, trail, [Touch(trail, own.entity, own.change, own.within, service)], enabled)
    first, *rest = found.effects
    amended = replace(own, asks=own.asks or first.asks, basis=own.basis + first.basis)
    return replace(found, effects=(*([amended] if amended != own else []), *rest))


async def effects_of(context: PlanContext, owner: Entity, routine: Routine) -> Expansion:
    """What a run of this definition would do, with its knock-ons."""
    trail = Trail(owner)
    return await _search(context, trail, [Start(trail, owner, routine)])


async def _search(
    context: PlanContext, trail: Trail, leads: Iterable[Lead], enabled: Set[str] = frozenset()
) -> Expansion:
    reading = Reading(context, MOST_LEADS)
    search = Search(reading, enabled=enabled)
    await search.follow(leads)
    effects, notes = search.effects, list(search.notes)[:MOST_NOTES]
    if reading.leads_left < 0:
        # No rule can vouch for this, as a denied effect may lie in the part that was not reached.
        effects.append(replace(Unseen(trail, "").effect, asks="it leads to more than the bridge can follow"))
    return Expansion(_settled(effects), tuple(notes), search.dormant)


def _settled(effects: Sequence[Effect]) -> tuple[Effect, ...]:
    """Each once. Where an entity is changed in several ways, none of them is sure to last."""
    ways: dict[str, set[tuple[Action, str]]] = defaultdict(set)
    distinct: dict[tuple[object, ...], Effect] = {}
    for effect in effects:
        way = (effect.change.action, str(effect.change.values))
        unseen = effect.change.action is Action.RUN_UNSEEN
        if not (effect.knock_on or unseen):
            ways[effect.entity.id].add(way)
        judged_by = (effect.change.same_as, effect.change.implies, effect.knock_on, effect.asks, effect.delay)
        key = (effect.entity.id, way, judged_by, () if unseen else effect.via)
        if key not in distinct or (effect.certain and not distinct[key].certain):
            distinct[key] = effect
    return tuple(
        replace(effect, lasting=False) if len(ways[effect.entity.id]) > 1 else effect for effect in distinct.values()
    )
