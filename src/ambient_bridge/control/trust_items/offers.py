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
from ambient_bridge.control.trust_items.grants import Grant, kept_to_its_path
from ambient_bridge.control.trust_items.items import tables_for
from ambient_bridge.control.trust_items.offer_words import cautions_on, deed_of, rule_name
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
    asked: list[tuple[Effect, Grant]] = []
    for judged in asking_effects(plan):
        grant = grant_in(plan.context, judged.effect, judged.verdict)
        if grant is None:
            return None
        asked.append((judged.effect, grant))

    # A plan lists only one of the ways into a routine that it reaches twice, so a rule for that way may fall short.
    by_whole_path = [(effect, kept_to_its_path(grant, effect)) for effect, grant in asked]
    by_last_routine = [(effect, replace(grant, callers=())) for effect, grant in by_whole_path]
    for narrowed in [by_whole_path] if by_last_routine == by_whole_path else [by_whole_path, by_last_routine]:
        offer = _offer(plan, narrowed)
        if await runs_at_once(plan, offer.tables):
            return offer
    return None


async def runs_at_once(plan: Plan, tables: Sequence[Mapping[str, object]]) -> bool:
    """Tell whether the request would ask for nothing under these trust rules, with the policy's tests still passing."""
    context, home = plan.context, plan.context.home.whole
    try:
        added = bind(Policy(tuple(as_rules(tables)), context.policy.treat_as), home).rules
        draft = replace(context.policy, rules=(*context.policy.rules, *added))
        again = await plan_steps(replace(context, policy=draft), plan.request, [each.step for each in plan.steps])
    except BridgeError:
        return False
    if any(failure.looser for failure in failures(draft, home)):
        return False
    return again.decision is Decision.ALLOW and not _is_never_remembered(again)


def _is_never_remembered(plan: Plan) -> bool:
    """An opening that the policy allows counts too: the question about the rest is all that stands before it."""
    judge = PolicyJudge(plan.context)
    effects = [judged.effect for step in plan.active for judged in step.effects]
    is_grave = any(effect.change.action in MANAGING or opens(judge, effect) for effect in effects)
    return is_grave or bool(plan.missing_codes)


def _offer(plan: Plan, asked: Sequence[tuple[Effect, Grant]]) -> TrustOffer:
    client, home = plan.context.caller.name, plan.context.home
    tables = []
    for table in tables_for(grant for _, grant in asked):
        tables.append({"name": rule_name(table, client, home), "clients": [client], **table})
    deeds = dict.fromkeys(deed_of(effect, grant, home.whole) for effect, grant in asked)
    return TrustOffer(tables, list(deeds), cautions_on([grant for _, grant in asked], home.whole))
