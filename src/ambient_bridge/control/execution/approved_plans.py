"""Check that the plan which is made when the owner says yes is still the one that the owner was shown."""

from typing import NamedTuple

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.control.execution.code_tries import still_to_send
from ambient_bridge.control.planning.plan import Judged, Plan
from ambient_bridge.home.effects import Decision
from ambient_bridge.policy.rules import RuleType


class _ShownEffect(NamedTuple):
    """All that must be the same about an effect and its verdict for the owner's yes to cover it."""

    entity_id: str
    action: str | None
    via: tuple[str, ...]
    decision: Decision | None
    rules: tuple[str, ...]
    deferred: bool


def is_as_shown(plan: Plan, pending: Operation) -> bool:
    """Tell whether the plan does the same things under the same rules, but for what has come to be trusted."""
    if plan.decision is Decision.DENY:
        return False
    plan = still_to_send(plan, pending)
    if plan.digest == pending.digest:
        return True
    if pending.question is None or plan.outline != pending.question.outline:
        return False

    # It does the same things, and only verdicts differ. Each that differs must be an `allow` by a trust.
    trusts = {rule.name for rule in plan.context.policy.of_type(RuleType.TRUST)}
    shown = {_as_reported(effect) for effect in pending.owner_report.effects}
    for judged in plan.all_effects:
        verdict = judged.verdict
        is_trusted = verdict.decision is Decision.ALLOW and not trusts.isdisjoint(verdict.rules)
        if judged.left_out or is_trusted:
            continue
        if _as_planned(judged) not in shown:
            return False
    return True


def _as_reported(effect: EffectReport) -> _ShownEffect:
    via, rules = tuple(effect.via), tuple(effect.rules)
    return _ShownEffect(effect.entity_id, effect.action, via, effect.decision, rules, bool(effect.deferred))


def _as_planned(judged: Judged) -> _ShownEffect:
    effect, verdict = judged.effect, judged.verdict
    return _ShownEffect(
        effect.subject.id, effect.change.action, effect.via, verdict.decision, verdict.rules, verdict.deferred
    )
