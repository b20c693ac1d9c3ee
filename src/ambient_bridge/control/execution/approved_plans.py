"""Whether the plan that is made when the owner says yes is still the one that the owner was shown."""

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.control.execution.code_tries import still_to_send
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.home.effects import Decision
from ambient_bridge.policy.rules import RuleType


def is_as_shown(plan: Plan, pending: Operation) -> bool:
    """Tell whether the plan does the same things under the same rules, but for what has come to be trusted."""
    if plan.decision is Decision.DENY:
        return False
    plan = still_to_send(plan, pending)
    if plan.digest == pending.digest:
        return True
    if pending.question is None or plan.outline != pending.question.outline:
        return False

    trusts = {rule.name for rule in plan.context.policy.of_type(RuleType.TRUST)}
    shown = set()
    for told in pending.owner_report.effects:
        shown.add((told.entity_id, told.action, tuple(told.via), told.decision, tuple(told.rules), bool(told.deferred)))
    for judged in plan.all_effects:
        effect, verdict = judged.effect, judged.verdict
        is_trusted = verdict.decision is Decision.ALLOW and not trusts.isdisjoint(verdict.rules)
        now = (effect.subject.id, effect.change.action, effect.via, verdict.decision, verdict.rules, verdict.deferred)
        if not (judged.left_out or is_trusted or now in shown):
            return False
    return True
