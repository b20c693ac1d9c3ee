"""What "for an hour" and "always" would trust for one request that asks.

An offer is made only once the request has been planned again under its rules, and has been found to run at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ambient_bridge.approvals.remembering import TrustOffer
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.control.planning.making import plan_steps
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.trust_items.asking import asking_effects, grant_in
from ambient_bridge.control.trust_items.grants import Grant, narrowed_to_its_path
from ambient_bridge.control.trust_items.items import tables_for
from ambient_bridge.control.trust_items.offer_words import cautions_on, describe_grant, rule_name
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.planner.judge import opens
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.editing import as_rules
from ambient_bridge.policy.examples import failures
from ambient_bridge.policy.rules import Policy


async def offer_for(plan: Plan) -> TrustOffer | None:
    """Return the narrowest rules that would let this request run at once for its client, or None if none may."""
    if plan.decision is not Decision.CONFIRM or _is_never_remembered(plan):
        return None
    by_whole_path: list[tuple[Effect, Grant]] = []
    for judged in asking_effects(plan):
        grant = grant_in(plan.context, judged.effect, judged.verdict)
        if grant is None:
            return None
        by_whole_path.append((judged.effect, narrowed_to_its_path(grant, judged.effect)))

    # A plan lists only one of the ways into a routine that it reaches twice, so a rule for that way may fall short.
    # Rules that name only the last routine on each path are then the next narrowest.
    candidates = [by_whole_path]
    if any(grant.callers for _, grant in by_whole_path):
        candidates.append([(effect, replace(grant, callers=())) for effect, grant in by_whole_path])
    for candidate in candidates:
        offer = _offer(plan, candidate)
        if await runs_at_once(plan, offer.tables):
            return offer
    return None


async def runs_at_once(plan: Plan, tables: Sequence[Mapping[str, object]]) -> bool:
    """Tell whether the request would ask for nothing under these trust rules, with the policy's tests still passing."""
    context = plan.context
    home = context.home.whole
    try:
        added = bind(Policy(tuple(as_rules(tables)), context.policy.treat_as), home).rules
        draft = replace(context.policy, rules=(*context.policy.rules, *added))
        replanned = await plan_steps(
            replace(context, policy=draft), plan.request, [planned.step for planned in plan.steps]
        )
    except BridgeError:
        return False
    if any(failure.looser for failure in failures(draft, home)):
        return False
    return replanned.decision is Decision.ALLOW and not _is_never_remembered(replanned)


def _is_never_remembered(plan: Plan) -> bool:
    """Return whether the plan manages the home, opens something guarded or needs a code.

    An opening that the policy allows counts too: the question about the rest is all that stands before it.
    """
    judge = PolicyJudge(plan.context)
    for step in plan.active:
        for judged in step.effects:
            if judged.effect.change.action in MANAGING or opens(judge, judged.effect):
                return True
    return bool(plan.missing_codes)


def _offer(plan: Plan, granted: Sequence[tuple[Effect, Grant]]) -> TrustOffer:
    """Return the rules for these grants, with what they let through and their cautions in the owner's words."""
    client = plan.context.caller.name
    home = plan.context.home
    grants = [grant for _, grant in granted]
    tables = []
    for table in tables_for(grants):
        tables.append({"name": rule_name(table, client, home), "clients": [client], **table})
    descriptions = dict.fromkeys(describe_grant(effect, grant, home.whole) for effect, grant in granted)
    return TrustOffer(tables, list(descriptions), cautions_on(grants, home.whole))
