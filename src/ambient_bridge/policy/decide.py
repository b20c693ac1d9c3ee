"""The decision on one effect. It does no I/O, the order of the rules never matters, and an error denies."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, time

import structlog

from ambient_bridge.home.actions import MANAGING, OPENING, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.effects import Decision, Effect, Verdict, strictest
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.policy.hours import telling_times
from ambient_bridge.policy.limits import Breach, breaches
from ambient_bridge.policy.matching import Case
from ambient_bridge.policy.rules import Policy, Rule, RuleType

log = structlog.get_logger()

_NOT_ALLOWED = Verdict(Decision.DENY, reason="no rule allows it")
_NOT_ALLOWED_TO_MANAGE = Verdict(
    Decision.DENY,
    reason="no rule allows it; the owner can allow managing on this client's page in the console, "
    "or with an [[allow]] that lists this action",
)
_NOT_ALLOWED_DASHBOARDS = Verdict(
    Decision.DENY,
    reason="no rule allows it; the owner can choose “Let it edit dashboards” on this client's page in the console, "
    "or add an [[allow]] for the action change on the kind dashboard",
)
_LAPSED = "the trust in it lapsed when a routine was edited"
_MAY_BE_OBEYED = "the assistant chooses what is heard, and a voice assistant may obey it"
_LEFT_TO_THE_GUARD = "the guard has it judged when it happens"
_ONLY_REPORTED = Verdict(Decision.ALLOW, reason="only reported: an automation may do it")


def decide(policy: Policy, effect: Effect, caller: Caller, now: datetime, *, read_only: bool) -> Verdict:
    """Judge one effect. `policy` is bound to the home, and `now` is in the home's time zone."""
    try:
        return _barred(effect, caller, read_only) or _by_the_rules(policy, effect, caller, now)
    except Exception:
        log.exception("An effect could not be judged", entity=effect.subject.id)
        return Verdict(Decision.DENY, reason="it could not be judged")


def _barred(effect: Effect, caller: Caller, read_only: bool) -> Verdict | None:
    """What no rule can override. A knock-on is the hub's own doing, so neither mode nor scope bears on it."""
    if effect.knock_on:
        return None
    if read_only:
        return Verdict(Decision.DENY, reason="the bridge is in read-only mode")
    needed = Scope.MANAGE if effect.change.action in MANAGING else Scope.CONTROL
    if caller.scope is not needed and not caller.scope.covers(needed):
        return Verdict(Decision.DENY, reason=f"it needs the {needed} scope")
    return None


def _by_the_rules(policy: Policy, effect: Effect, caller: Caller, now: datetime) -> Verdict:
    if effect.change.action is Action.TOGGLE:
        raise ValueError("a toggle must be resolved before it is judged")
    case = Case(effect, policy.kind_of(effect.subject), caller.name, now.time())
    hidden = effect.subject.id in policy.hidden_from(caller) and not case.is_owners_step
    if hidden and effect.knock_on:
        hidden = effect.subject.id in policy.concealment_for(caller).asking_as_knock_ons
    rules = []
    for rule in _rules_about(policy, case):
        if case.matches(rule) and not rule.has_expired(now):
            rules.append(rule)
    verdict = _at_every_hour(case, rules, hidden, now) if policy.depends_on_time else _weigh(case, rules, hidden)
    if verdict.decision is Decision.CONFIRM and _trust_has_lapsed(policy, case, now):
        return _verdict(verdict.decision, verdict.rules, filter(None, [verdict.reason, _LAPSED]))
    return verdict


def _rules_about(policy: Policy, case: Case) -> Sequence[Rule]:
    rules = policy.rules_for(case.kind, case.client)
    also_kind = case.also_kind
    if also_kind is None:
        return rules
    return [*rules, *(rule for rule in policy.rules_for(also_kind, case.client) if rule not in rules)]


def _trust_has_lapsed(policy: Policy, case: Case, now: datetime) -> bool:
    if policy.trusted_routines.isdisjoint(routine.entity_id for routine in case.effect.inside):
        return False
    trusts = (rule for rule in policy.of_type(RuleType.TRUST) if not rule.has_expired(now))
    return any(map(case.has_outlived, trusts))


def _at_every_hour(case: Case, rules: Sequence[Rule], hidden: bool, now: datetime) -> Verdict:
    """An effect that comes later must pass now, and also at the time when it will come."""
    if not any(rule.between for rule in rules):
        return _weigh(case, rules, hidden)

    effect = case.effect
    verdict = _weigh(case, _in_force(rules, case.at), hidden)
    if not effect.delay and not effect.lateness:
        return verdict
    later = _when_it_comes(case, rules, hidden, now)
    if later.deferred and verdict.decision is Decision.ALLOW:
        return later
    return verdict if strictest((verdict.decision, later.decision)) is verdict.decision else later


def _when_it_comes(case: Case, rules: Sequence[Rule], hidden: bool, now: datetime) -> Verdict:
    """A verdict stands if it is the same at every time when the effect may come. Otherwise the effect asks."""
    effect = case.effect
    hours = [rule.between for rule in rules if rule.between]
    times = telling_times(hours, now, effect.delay, effect.lateness)
    verdicts = {at: _weigh(case, _in_force(rules, at), hidden) for at in times}
    objections = {at: verdict for at, verdict in verdicts.items() if verdict.decision is not Decision.ALLOW}
    if not objections:
        return max(verdicts.values(), key=lambda verdict: verdict.deferred)

    names = [name for verdict in objections.values() for name in verdict.rules]
    reasons = [verdict.reason for verdict in objections.values() if verdict.reason]
    decisions = {verdict.decision for verdict in verdicts.values()}
    if len(decisions) == 1:
        when = f"it would come at {times[0]:%H:%M}{' or later' if effect.lateness else ''}"
        return _verdict(decisions.pop(), names, [*reasons, when])
    for rule in rules:
        reasons += _awkward_hours(rule, names, objections)
    return _verdict(Decision.CONFIRM, names, reasons)


def _awkward_hours(rule: Rule, objectors: Sequence[str], times: Iterable[time]) -> list[str]:
    """Say how the hours of this rule bear on the times at which the effect would not be allowed."""
    if rule.between is None:
        return []
    start, end = f"{rule.between.start:%H:%M}", f"{rule.between.end:%H:%M}"
    if rule.type.permits:
        lapses = any(at not in rule.between for at in times)
        return [f"it may come between {end} and {start}"] if lapses else []
    return [f"it may come between {start} and {end}"] if rule.name in objectors else []


def _in_force(rules: Sequence[Rule], at: time) -> list[Rule]:
    return [rule for rule in rules if rule.between is None or at in rule.between]


def _weigh(case: Case, rules: Sequence[Rule], hidden: bool) -> Verdict:
    """Give the verdict of rules that all match the case and are all in force."""
    effect = case.effect
    allows, denies, confirms, trusts = [], [], [], []
    limits: list[Breach] = []
    for rule in rules:
        if rule.type is RuleType.ALLOW:
            allows.append(rule)
        elif rule.type is RuleType.DENY:
            denies.append(rule.name)
        elif rule.type is RuleType.CONFIRM:
            confirms.append(rule)
        elif rule.type is RuleType.TRUST:
            trusts.append(rule.name)
        else:
            limits += breaches(rule, effect)

    broken = [limit for limit in limits if limit.certain]
    if denies or broken:
        # The owner wrote the automation behind a knock-on, and may want it.
        decision = Decision.CONFIRM if effect.knock_on else Decision.DENY
        names = denies + [limit.rule for limit in broken]
        return _verdict(decision, names, [limit.reason for limit in broken] + _amounts_to(case))
    if not allows and not effect.knock_on:
        if not case.is_owners_step:
            return _not_allowed(case)
        # It needs no `allow`, like a step on anything else of `other`. With none, a wider `confirm` says nothing of it.
        confirms = [rule for rule in confirms if case.is_named_by(rule)]

    doubts = [limit.reason for limit in limits] + _doubts(case, allows, hidden)
    if not confirms and not doubts:
        return _ONLY_REPORTED if effect.knock_on else _verdict(Decision.ALLOW, [rule.name for rule in allows], [])
    if trusts and (effect.knock_on or not any(rule.despite_trust for rule in rules)):
        return _verdict(Decision.ALLOW, trusts, [])
    if not confirms and _is_left_to_the_guard(case, hidden):
        names = [] if effect.knock_on else [rule.name for rule in allows]
        return replace(_verdict(Decision.ALLOW, names, [_LEFT_TO_THE_GUARD]), deferred=True)
    names = [rule.name for rule in confirms] + [limit.rule for limit in limits]
    return _verdict(Decision.CONFIRM, names, doubts + _amounts_to(case))


def _not_allowed(case: Case) -> Verdict:
    if case.effect.change.action not in MANAGING:
        return _NOT_ALLOWED
    return _NOT_ALLOWED_DASHBOARDS if case.kind is Kind.DASHBOARD else _NOT_ALLOWED_TO_MANAGE


def _is_left_to_the_guard(case: Case, hidden: bool) -> bool:
    """Tell whether all that speaks against it is something unknown that the real call will show.

    Whatever a guarded device does by its own actions is part of working it, so those are not stopped. Nor does a real
    call show who chose the words that it speaks.
    """
    effect = case.effect
    is_guarded = case.opens or (case.unseen and case.kind in GUARDED)
    return effect.deferrable and not (effect.asks or hidden or is_guarded or case.is_client_sound)


def _doubts(case: Case, allows: Sequence[Rule], hidden: bool) -> list[str]:
    """Give the reasons to ask that no rule states."""
    effect, doubts = case.effect, []
    if effect.asks:
        doubts.append(effect.asks)
    elif case.unseen and not any(case.is_vouched_for_by(rule) for rule in allows):
        doubts.append(_why_unseen_asks(case))
    if case.is_client_sound and not any(case.is_spelled_out_by(rule) for rule in allows):
        doubts.append(_MAY_BE_OBEYED)
    if effect.knock_on and case.opens:
        doubts.append(f"an automation that may be set off would {_opening(case)}")
    if hidden:
        doubts.append("it touches something hidden")
    return doubts


def _why_unseen_asks(case: Case) -> str:
    """Say too when no trust would help, lest the owner write one in vain."""
    unseen = "the bridge cannot see all that it does"
    if case.trustable:
        return unseen
    if case.effect.supplied or case.effect.service:
        return f"{unseen}, and no trust covers that, as the assistant supplies the data"
    return f"{unseen}, and no trust covers that, as it may reach something guarded or denied"


def _amounts_to(case: Case) -> list[str]:
    """For the owner, who would otherwise be asked only to "turn on Relay 1"."""
    opening = OPENING.get(case.kind)
    disguised = opening in case.does and case.effect.change.action not in (opening, Action.OPEN)
    return [f"it may {_opening(case)}"] if disguised and not case.effect.knock_on else []


def _opening(case: Case) -> str:
    if case.effect.change.action is Action.TRIGGER:
        return "set the alarm off"
    return f"{OPENING[case.kind]} the {case.kind}".replace("_", " ")


def _verdict(decision: Decision, rules: Iterable[str], reasons: Iterable[str]) -> Verdict:
    return Verdict(decision, tuple(sorted(set(rules))), "; ".join(sorted(set(reasons))) or None)
