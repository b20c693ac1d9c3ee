"""Decide whether one effect is allowed, is denied, or has to ask the owner.

`decide()` does no I/O, the order of the rules never matters, and an error denies. It works in four steps:

1. Read-only mode and the caller's scope come first, and no rule overrides them.
2. It finds the rules that match the effect (see `matching.py`).
3. It keeps those whose hours hold: now, and also at the time when a delayed effect will come.
4. `_combine` turns them into a verdict, with its reasons in words (see `reasons.py`).
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, time

import structlog

from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.effects import Decision, Effect, Verdict, strictest
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.policy import reasons
from ambient_bridge.policy.hours import times_to_judge
from ambient_bridge.policy.limits import Breach, breaches
from ambient_bridge.policy.matching import Case
from ambient_bridge.policy.rules import Policy, Rule, RuleType

log = structlog.get_logger()

_ONLY_REPORTED = Verdict(Decision.ALLOW, reason=reasons.ONLY_REPORTED)


def decide(policy: Policy, effect: Effect, caller: Caller, now: datetime, *, read_only: bool) -> Verdict:
    """Return the verdict on one effect. `policy` is bound to the home, and `now` is in the home's time zone."""
    try:
        denial = _check_mode_and_scope(effect, caller, read_only)
        if denial is not None:
            return denial
        return _apply_rules(policy, effect, caller, now)
    except Exception:
        log.exception("An effect could not be judged", entity=effect.subject.id)
        return Verdict(Decision.DENY, reason="it could not be judged")


def _check_mode_and_scope(effect: Effect, caller: Caller, read_only: bool) -> Verdict | None:
    """Return a denial if the bridge is read-only or the caller lacks the scope, and otherwise None."""
    if effect.knock_on:
        # Home Assistant does it, and not the caller.
        return None
    if read_only:
        return Verdict(Decision.DENY, reason="the bridge is in read-only mode")
    needed = Scope.MANAGE if effect.change.action in MANAGING else Scope.CONTROL
    if caller.scope is needed or caller.scope.covers(needed):
        return None
    return Verdict(Decision.DENY, reason=f"it needs the {needed} scope")


def _apply_rules(policy: Policy, effect: Effect, caller: Caller, now: datetime) -> Verdict:
    """Return the verdict of the policy's rules on an effect."""
    if effect.change.action is Action.TOGGLE:
        raise ValueError("a toggle must be resolved before it is judged")
    case = Case(effect, policy.kind_of(effect.subject), caller.name, now.time())
    hidden = _counts_as_hidden(policy, case, caller)
    rules = _matching_rules(policy, case, now)

    if policy.depends_on_time and any(rule.between for rule in rules):
        verdict = _judge_now_and_later(case, rules, hidden, now)
    else:
        verdict = _combine(case, rules, hidden)

    if verdict.decision is Decision.CONFIRM and _trust_has_lapsed(policy, case, now):
        why = [reasons.TRUST_LAPSED]
        if verdict.reason:
            why.append(verdict.reason)
        return _verdict(Decision.CONFIRM, verdict.rules, why)
    return verdict


def _counts_as_hidden(policy: Policy, case: Case, caller: Caller) -> bool:
    """Return whether the effect has to ask because its subject is hidden from the caller."""
    subject_id = case.effect.subject.id
    if subject_id not in policy.hidden_from(caller) or case.is_mower_or_calendar_step:
        return False
    if case.effect.knock_on:
        # A `hide` with `knock_ons = false` leaves alone what automations do.
        return subject_id in policy.concealment_for(caller).asking_as_knock_ons
    return True


def _matching_rules(policy: Policy, case: Case, now: datetime) -> list[Rule]:
    """Return the client's rules that match the case and have not expired, whatever their hours."""
    candidates = policy.rules_for(case.kind, case.client)
    second_kind = case.second_kind
    if second_kind is not None:
        further = [rule for rule in policy.rules_for(second_kind, case.client) if rule not in candidates]
        candidates = (*candidates, *further)

    matching = []
    for rule in candidates:
        if case.matches(rule) and not rule.has_expired(now):
            matching.append(rule)
    return matching


def _combine(case: Case, rules: Sequence[Rule], hidden: bool) -> Verdict:
    """Return the verdict of rules that all match the case and are all within their hours."""
    effect = case.effect
    allows: list[Rule] = []
    confirms: list[Rule] = []
    denied_by: list[str] = []
    trusted_by: list[str] = []
    limit_breaches: list[Breach] = []
    for rule in rules:
        if rule.type is RuleType.ALLOW:
            allows.append(rule)
        elif rule.type is RuleType.DENY:
            denied_by.append(rule.name)
        elif rule.type is RuleType.CONFIRM:
            confirms.append(rule)
        elif rule.type is RuleType.TRUST:
            trusted_by.append(rule.name)
        else:
            limit_breaches += breaches(rule, effect)

    # A `deny` beats every other rule, and so does a limit that is sure to be broken.
    certain_breaches = [breach for breach in limit_breaches if breach.certain]
    if denied_by or certain_breaches:
        return _denied(case, denied_by, certain_breaches)

    # What no rule allows is denied. A knock-on needs no `allow`, and nor does a step on a mower or a calendar.
    if not allows and not effect.knock_on:
        if not case.is_mower_or_calendar_step:
            return reasons.not_allowed(case)
        # With no `allow`, only a `confirm` that names the entity or its kind holds such a step back.
        confirms = [rule for rule in confirms if case.is_named_by(rule)]

    # It runs at once if nothing asks.
    doubts = reasons.doubts(case, allows, limit_breaches, hidden)
    if not confirms and not doubts:
        return _ONLY_REPORTED if effect.knock_on else _verdict(Decision.ALLOW, _names(allows), [])

    # A `trust` is the owner's yes, given in advance. `despite_trust` overrides it, except for a knock-on.
    if trusted_by and (effect.knock_on or not any(rule.despite_trust for rule in rules)):
        return _verdict(Decision.ALLOW, trusted_by, [])

    # A doubt that the real call will settle can wait for the guard. A `confirm` cannot.
    if not confirms and _can_be_left_to_the_guard(case, hidden):
        allowed_by = [] if effect.knock_on else _names(allows)
        return replace(_verdict(Decision.ALLOW, allowed_by, [reasons.LEFT_TO_THE_GUARD]), deferred=True)

    asked_by = _names(confirms) + [breach.rule for breach in limit_breaches]
    return _verdict(Decision.CONFIRM, asked_by, doubts + reasons.disguised_opening(case))


def _denied(case: Case, denied_by: Sequence[str], certain_breaches: Sequence[Breach]) -> Verdict:
    """Return the verdict on an effect that a `deny` matches or that breaks a limit."""
    names = list(denied_by)
    why = reasons.disguised_opening(case)
    for breach in certain_breaches:
        names.append(breach.rule)
        why.append(breach.reason)
    if case.effect.knock_on:
        # The owner wrote the automation behind a knock-on, and may want it.
        return _verdict(Decision.CONFIRM, names, why)
    return _verdict(Decision.DENY, names, why)


def _can_be_left_to_the_guard(case: Case, hidden: bool) -> bool:
    """Return whether all that speaks against the effect is something unknown that the real call will show."""
    if not case.effect.deferrable or case.effect.asks or hidden or case.opens:
        return False
    if case.unseen and case.kind in GUARDED:
        # Whatever a guarded device does by its own actions is part of working it, so the guard does not stop those.
        return False
    # A real call does not show who chose the words that it speaks.
    return not case.is_client_sound


def _judge_now_and_later(case: Case, rules: Sequence[Rule], hidden: bool, now: datetime) -> Verdict:
    """Return the stricter of the verdict now and, for a delayed effect, the verdict when it will come."""
    present = _combine(case, _within_their_hours(rules, case.at), hidden)
    if not case.effect.delay and not case.effect.lateness:
        return present
    later = _judge_later(case, rules, hidden, now)
    if later.deferred and present.decision is Decision.ALLOW:
        return later
    if strictest((present.decision, later.decision)) is present.decision:
        return present
    return later


def _judge_later(case: Case, rules: Sequence[Rule], hidden: bool, now: datetime) -> Verdict:
    """Judge a delayed effect at every time when it may come. If the decisions differ, it asks."""
    effect = case.effect
    hours = [rule.between for rule in rules if rule.between]
    times = times_to_judge(hours, now, effect.delay, effect.lateness)
    verdicts = {at: _combine(case, _within_their_hours(rules, at), hidden) for at in times}

    refused_times: list[time] = []
    refused_by: list[str] = []
    why: list[str] = []
    for at, verdict in verdicts.items():
        if verdict.decision is not Decision.ALLOW:
            refused_times.append(at)
            refused_by += verdict.rules
            if verdict.reason:
                why.append(verdict.reason)
    if not refused_times:
        # If it needs the guard at any of these times, the verdict has to say so.
        return max(verdicts.values(), key=lambda verdict: verdict.deferred)

    decisions = {verdict.decision for verdict in verdicts.values()}
    if len(decisions) == 1:
        why.append(reasons.when_it_comes(effect, times[0]))
        return _verdict(decisions.pop(), refused_by, why)
    why += reasons.refused_hours(rules, refused_by, refused_times)
    return _verdict(Decision.CONFIRM, refused_by, why)


def _within_their_hours(rules: Sequence[Rule], at: time) -> list[Rule]:
    """Return the rules that hold at this time of day."""
    return [rule for rule in rules if rule.between is None or at in rule.between]


def _trust_has_lapsed(policy: Policy, case: Case, now: datetime) -> bool:
    """Return whether a `trust` would match the effect, had a routine that leads to it not been edited."""
    if policy.trusted_routines.isdisjoint(routine.entity_id for routine in case.effect.inside):
        return False
    for rule in policy.of_type(RuleType.TRUST):
        if not rule.has_expired(now) and case.would_meet_but_for_an_edit(rule):
            return True
    return False


def _names(rules: Iterable[Rule]) -> list[str]:
    return [rule.name for rule in rules]


def _verdict(decision: Decision, rule_names: Iterable[str], why: Iterable[str]) -> Verdict:
    """Return a verdict with its rules and reasons sorted, so that the order of the rules never shows."""
    return Verdict(decision, tuple(sorted(set(rule_names))), "; ".join(sorted(set(why))) or None)
