"""The reasons that a verdict gives, as clauses such as "it touches something hidden".

`doubts` also takes part in the decision: an effect for which it finds any reason does not run at once.
"""

from collections.abc import Sequence
from datetime import time

from ambient_bridge.home.actions import MANAGING, OPENING, Action
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.kinds import Kind
from ambient_bridge.policy.limits import Breach
from ambient_bridge.policy.matching import Case
from ambient_bridge.policy.rules import Rule

TRUST_LAPSED = "the trust in it lapsed when a routine was edited"
LEFT_TO_THE_GUARD = "the guard has it judged when it happens"
ONLY_REPORTED = "only reported: an automation may do it"

_NOT_ALLOWED = Verdict(Decision.DENY, reason="no rule allows it")
_NOT_ALLOWED_TO_MANAGE = Verdict(
    Decision.DENY,
    reason="no rule allows it; the owner can allow managing on this client's page in the console, "
    "or with an [[allow]] that lists this action",
)
_NOT_ALLOWED_ON_DASHBOARDS = Verdict(
    Decision.DENY,
    reason="no rule allows it; the owner can choose “Let it edit dashboards” on this client's page in the console, "
    "or add an [[allow]] for the action change on the kind dashboard",
)


def doubts(case: Case, allows: Sequence[Rule], possible_breaches: Sequence[Breach], hidden: bool) -> list[str]:
    """Return the reasons to ask the owner even where no `confirm` matches. `allows` are those that match the case."""
    effect = case.effect
    reasons = []
    for breach in possible_breaches:
        reasons.append(breach.reason)
    if effect.asks:
        reasons.append(effect.asks)
    elif case.unseen and not any(case.is_vouched_for_by(rule) for rule in allows):
        reasons.append(_why_unseen_asks(case))
    if case.is_client_sound and not any(case.is_spelled_out_by(rule) for rule in allows):
        reasons.append("the assistant chooses what is heard, and a voice assistant may obey it")
    if effect.knock_on and case.opens:
        reasons.append(f"an automation that may be set off would {_describe_opening(case)}")
    if hidden:
        reasons.append("it touches something hidden")
    return reasons


def not_allowed(case: Case) -> Verdict:
    """Return the denial of an effect that no rule allows. For managing, it says how the owner can allow that."""
    if case.effect.change.action not in MANAGING:
        return _NOT_ALLOWED
    if case.kind is Kind.DASHBOARD:
        return _NOT_ALLOWED_ON_DASHBOARDS
    return _NOT_ALLOWED_TO_MANAGE


def disguised_opening(case: Case) -> list[str]:
    """Return a clause such as "it may open the gate" if the effect's own action does not show that, or else none.

    The owner would otherwise be asked only to "turn on Relay 1".
    """
    opening = OPENING.get(case.kind)
    if opening not in case.does or case.effect.knock_on:
        return []
    if case.effect.change.action in (opening, Action.OPEN):
        return []
    return [f"it may {_describe_opening(case)}"]


def when_it_comes(effect: Effect, earliest: time) -> str:
    """Say at what time of day a delayed effect would come."""
    if effect.lateness:
        return f"it would come at {earliest:%H:%M} or later"
    return f"it would come at {earliest:%H:%M}"


def refused_hours(rules: Sequence[Rule], refused_by: Sequence[str], refused_times: Sequence[time]) -> list[str]:
    """Return a clause for each rule whose hours explain why a delayed effect is refused at some times only."""
    clauses = []
    for rule in rules:
        hours = rule.between
        if hours is None:
            continue
        if rule.type.permits:
            if any(at not in hours for at in refused_times):
                clauses.append(f"it may come between {hours.end:%H:%M} and {hours.start:%H:%M}")
        elif rule.name in refused_by:
            clauses.append(f"it may come between {hours.start:%H:%M} and {hours.end:%H:%M}")
    return clauses


def _why_unseen_asks(case: Case) -> str:
    """Say why a `run_unseen` asks. If no trust would help, say that too, so that the owner writes none in vain."""
    unseen = "the bridge cannot see all that it does"
    if case.trustable:
        return unseen
    if case.effect.supplied or case.effect.service:
        return f"{unseen}, and no trust covers that, as the assistant supplies the data"
    return f"{unseen}, and no trust covers that, as it may reach something guarded or denied"


def _describe_opening(case: Case) -> str:
    """Return words such as "unlock the lock" for an effect that opens something guarded."""
    if case.effect.change.action is Action.TRIGGER:
        return "set the alarm off"
    return f"{OPENING[case.kind]} the {case.kind}".replace("_", " ")
