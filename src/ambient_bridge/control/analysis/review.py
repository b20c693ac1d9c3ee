"""What makes everyday requests ask in this home, as questions for the owner. Nothing is sent or recorded."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence, Set
from dataclasses import dataclass, replace

from ambient_bridge.approvals.effect_words import legible, verb
from ambient_bridge.control.analysis.ordering import most_useful_first
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.making import plan_steps
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.planning.plan import Judged, Plan
from ambient_bridge.control.trust_items.asking import Asking, why_it_asks
from ambient_bridge.control.trust_items.everyday import everyday_requests
from ambient_bridge.control.trust_items.items import TrustItem, items_of
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.subjects import is_available


@dataclass(frozen=True, slots=True)
class RankedItem:
    """An item of the review, with how much asking it causes."""

    item: TrustItem
    requests: int
    """How many requests ask because of it, though perhaps for other reasons too."""
    still_asking: int
    """How many requests would ask once it and all the items before it are trusted."""
    ends: int
    """How many requests ask for no other reason, so that a yes to it alone lets them run."""


@dataclass(frozen=True, slots=True)
class Review:
    """The everyday requests of a home, and why some of them ask."""

    requests: int
    asking: int
    denied: int
    items: tuple[RankedItem, ...]
    beyond_trust: int
    """How many requests ask for a reason that no trust can end."""
    lasting_reasons: tuple[tuple[str, int], ...]
    """The chief reason of each such request in words, with its number of requests, the commonest first."""
    withheld: frozenset[str] = frozenset()
    """The entities that make some request ask, and that no item covers because they were to be left out."""


async def review_home(context: PlanContext, *, leave_out: Set[str] = frozenset()) -> Review:
    """Plan every everyday request, and rank the items so that the first few together end the most asking.

    No item covers an entity in `leave_out`, so a request that asks because of one goes on asking.
    """
    decisions: Counter[Decision] = Counter()
    asking: list[Asking] = []
    lasting_reasons: Counter[str] = Counter()
    asking_entity_ids: set[str] = set()
    async for plan in _everyday_plans(context):
        decisions[plan.decision] += 1
        if plan.decision is Decision.CONFIRM:
            asking.append(why_it_asks(plan))
    for why in asking:
        if why.beyond_trust:
            lasting_reasons[_in_words(min(why.beyond_trust, key=_vagueness))] += 1
        for grant in why.grants:
            asking_entity_ids.add(grant.entity_id)
    return Review(
        requests=decisions.total(),
        asking=len(asking),
        denied=decisions[Decision.DENY],
        items=_ranked(asking, leave_out),
        beyond_trust=lasting_reasons.total(),
        lasting_reasons=tuple(lasting_reasons.most_common()),
        withheld=frozenset(asking_entity_ids) & leave_out,
    )


async def _everyday_plans(context: PlanContext) -> AsyncIterator[Plan]:
    """Yield the plan of each everyday request, apart from those that a device does not take or would skip."""
    for request in everyday_requests(context.home):
        try:
            steps = await request.draft(context)
        except (InvalidArgument, Unsupported):
            continue
        # A script that is running just now is reviewed all the same.
        steps = [replace(step, futile=None) if is_available(step.effect.subject) else step for step in steps]
        plan = await plan_steps(context, request, steps)
        if plan.active:
            yield plan
        await give_way()  # a large home takes seconds, and the link to the hub must be kept alive


def _ranked(asking: Sequence[Asking], leave_out: Set[str]) -> tuple[RankedItem, ...]:
    """Return the items that would end this asking, in the order in which to put them to the owner."""
    offered = set()
    for why in asking:
        for grant in why.grants:
            if grant.entity_id not in leave_out:
                offered.add(grant)
    items = {item.topic: item for item in items_of(offered)}
    requests: Counter[str] = Counter()
    endable: Counter[frozenset[str]] = Counter()
    for why in asking:
        needed = frozenset(items[grant.topic].id for grant in why.grants & offered)
        requests.update(needed)
        if not why.beyond_trust and why.grants <= offered:
            endable[needed] += 1

    by_id = {item.id: item for item in items.values()}
    ranked: list[RankedItem] = []
    trusted: set[str] = set()
    for item_id in most_useful_first(requests, endable):
        trusted.add(item_id)
        ended = sum(count for needed, count in endable.items() if needed <= trusted)
        alone = endable[frozenset({item_id})]
        ranked.append(RankedItem(by_id[item_id], requests[item_id], len(asking) - ended, alone))
    return tuple(ranked)


def _vagueness(judged: Judged) -> tuple[bool, bool]:
    """Rank an effect by how little it tells the owner.

    What is done to a door says more than the helper that leads to it, and that says more than a step that is not seen.
    """
    return judged.effect.unseen is not None, judged.effect.asks is not None


def _in_words(judged: Judged) -> str:
    effect, verdict = judged.effect, judged.verdict
    why = verdict.reason or ", ".join(verdict.rules)
    return legible(f"{verb(effect.change.action)} “{effect.subject.name or effect.subject.id}”: {why}")
