"""Why a plan asks: what trust could end, and what it never will."""

from dataclasses import dataclass

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.plan import Judged, Plan
from ambient_bridge.control.trust_items.grants import Grant, grant_for
from ambient_bridge.control.trust_items.items import items_of
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.policy.trust import can_be_trusted


@dataclass(frozen=True, slots=True)
class Asking:
    """The reasons for which one request asks."""

    grants: frozenset[Grant]
    """What the owner would have to trust."""
    beyond_trust: tuple[Judged, ...]
    """The effects that would ask whatever is trusted."""


def asking_effects(plan: Plan) -> list[Judged]:
    """Return the effects that make the plan ask."""
    asking = []
    for step in plan.active:
        for judged in step.effects:
            if judged.verdict.decision is Decision.CONFIRM:
                asking.append(judged)
    return asking


def why_it_asks(plan: Plan) -> Asking:
    """Sort the effects that make the plan ask into those that trust can end and the others."""
    grants = set()
    beyond_trust = []
    for judged in asking_effects(plan):
        grant = grant_in(plan.context, judged.effect, judged.verdict)
        if grant:
            grants.add(grant)
        else:
            beyond_trust.append(judged)
    return Asking(frozenset(grants), tuple(beyond_trust))


def grant_in(context: PlanContext, effect: Effect, verdict: Verdict) -> Grant | None:
    """Return the grant that would let the effect run at once, or None if it does not ask or no trust can end that."""
    if not can_be_trusted(context.policy, effect, context.caller, context.now):
        return None
    return grant_for(effect, verdict, context.policy, hidden=effect.subject.id in context.home.hidden)


def ending_items(plan: Plan) -> list[str]:
    """Return the IDs of the narrowest items that together would let the plan run at once, or none if none would."""
    if plan.decision is not Decision.CONFIRM or plan.missing_codes:
        return []
    asking = why_it_asks(plan)
    if asking.beyond_trust:
        return []
    return [item.id for item in items_of(asking.grants, narrow=True)]
