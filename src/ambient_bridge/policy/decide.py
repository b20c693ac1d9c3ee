"""The decision on one effect. It does no I/O, the order of the rules never matters, and an error denies."""

from collections.abc import Iterable
from datetime import datetime

import structlog

from ambient_bridge.home.actions import MANAGING, OPENING, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.effects import Decision, Effect, Verdict, strictest
from ambient_bridge.policy.limits import breaches
from ambient_bridge.policy.matching import Case
from ambient_bridge.policy.rules import Policy, RuleType

log = structlog.get_logger()


def decide(policy: Policy, effect: Effect, caller: Caller, now: datetime, *, read_only: bool) -> Verdict:
    """`policy` is bound to the home, and `now` is in the home's time zone."""
    try:
        return _barred(effect, caller, read_only) or _now_and_then(policy, effect, caller, now)
    except Exception:
        log.exception("An effect could not be judged", entity=effect.entity.id)
        return Verdict(Decision.DENY, reason="it could not be judged")


def _barred(effect: Effect, caller: Caller, read_only: bool) -> Verdict | None:
    """What no rule can override. A knock-on is the hub's own doing, so neither mode nor scope bears on it."""
    needed = Scope.MANAGE if effect.change.action in MANAGING else Scope.CONTROL
    if effect.knock_on:
        return None
    if read_only:
        return Verdict(Decision.DENY, reason="the bridge is in read-only mode")
    if not caller.scope.covers(needed):
        return Verdict(Decision.DENY, reason=f"it needs the {needed} scope")
    return None


def _now_and_then(policy: Policy, effect: Effect, caller: Caller, now: datetime) -> Verdict:
    """A step that comes after a delay must also pass at the hour when it will run."""
    verdict = _by_the_rules(policy, effect, caller, now)
    if not effect.delay:
        return verdict
    then = datetime.fromtimestamp(now.timestamp() + effect.delay, now.tzinfo)
    later = _by_the_rules(policy, effect, caller, then)
    if strictest((verdict.decision, later.decision)) is verdict.decision:
        return verdict
    return _verdict(later.decision, later.rules, filter(None, (later.reason, f"it would come at {then:%H:%M}")))


def _by_the_rules(policy: Policy, effect: Effect, caller: Caller, now: datetime) -> Verdict:
    if effect.change.action is Action.TOGGLE:
        raise ValueError("a toggle must be resolved before it is judged")
    case = Case(effect, policy.kind_of(effect.entity), caller.name, now.time())
    allows = [rule for rule in policy.of_type(RuleType.ALLOW) if case.is_granted_by(rule)]
    denies = [rule.name for rule in policy.of_type(RuleType.DENY) if case.meets(rule)]
    confirms = [rule.name for rule in policy.of_type(RuleType.CONFIRM) if case.meets(rule)]
    limits = [found for rule in policy.of_type(RuleType.LIMIT) if case.meets(rule) for found in breaches(rule, effect)]

    broken = [limit for limit in limits if limit.certain]
    if denies or broken:
        # The owner wrote the automation behind a knock-on, and may want it.
        decision = Decision.CONFIRM if effect.knock_on else Decision.DENY
        return _verdict(
            decision, denies + [limit.rule for limit in broken], [limit.reason for limit in broken] + _amounts_to(case)
        )
    if not allows and not effect.knock_on:
        return Verdict(Decision.DENY, reason="no rule allows it")

    doubts = [limit.reason for limit in limits]
    if effect.asks:
        doubts.append(effect.asks)
    elif case.unseen and not any(case.is_vouched_for_by(rule) for rule in allows):
        doubts.append("the bridge cannot see all that it does")
    if effect.knock_on and case.opens:
        doubts.append(f"an automation that may be set off would {OPENING[case.kind]} the {case.kind}".replace("_", " "))
    if effect.entity.id in policy.hidden_from(caller):
        doubts.append("it touches something hidden")
    if confirms or doubts:
        doubts += _amounts_to(case)
        return _verdict(Decision.CONFIRM, confirms + [limit.rule for limit in limits], doubts)
    if effect.knock_on:
        return Verdict(Decision.ALLOW, reason="only reported: an automation may do it")
    return _verdict(Decision.ALLOW, [rule.name for rule in allows], [])


def _amounts_to(case: Case) -> list[str]:
    """For the owner, who would otherwise be asked only to "turn on Relay 1"."""
    opening = OPENING.get(case.kind)
    disguised = opening in case.does and case.effect.change.action not in (opening, Action.OPEN)
    return [f"it may {opening} the {case.kind}".replace("_", " ")] if disguised and not case.effect.knock_on else []


def _verdict(decision: Decision, rules: Iterable[str], reasons: Iterable[str]) -> Verdict:
    return Verdict(decision, tuple(sorted(set(rules))), "; ".join(sorted(set(reasons))) or None)
