"""Find the `allow` rules that were plainly written to stop the asking, and that a `confirm` overrides.

An `allow` that only makes a request possible, so that the owner can be asked about it, is as it should be.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import time

from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.names import fold
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.naming import counterparts, is_opaque
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.matching import Case
from ambient_bridge.policy.overlap import includes, may_meet, operating_actions
from ambient_bridge.policy.rules import Policy, Rule, RuleType

_MOST_NAMED = 3


def overridden_allows(policy: Policy, home: Home) -> Iterator[str]:
    """Yield a warning for each `allow` and each `confirm` that defeats it. `policy` is bound to `home`."""
    rules = [rule for rule in policy.rules if not rule.has_expired(home.now())]
    for allow in policy.of_type(RuleType.ALLOW):
        if allow.services or allow.is_preset or not (allow.entities or _adds_nothing(allow, policy)):
            continue
        if not any(may_meet(confirm, allow) for confirm in policy.of_type(RuleType.CONFIRM)):
            continue
        others = [rule for rule in rules if rule is not allow]
        defeated: dict[tuple[str, bool], list[str]] = {}
        for entity in _subjects(allow, policy, home):
            found = _overriding(allow, others, _cases(allow, entity, policy))
            if found:
                confirm, case = found
                defeated.setdefault((str(confirm), case.trustable and not confirm.despite_trust), []).append(entity.id)
        for (confirm_name, trustable), entity_ids in defeated.items():
            yield _warning(allow, confirm_name, entity_ids, trustable)


def _adds_nothing(allow: Rule, policy: Policy) -> bool:
    """Return whether a wider `allow` grants each of its kinds already."""
    others = [other for other in policy.of_type(RuleType.ALLOW) if other is not allow and not other.services]
    parts = [replace(allow, kinds=(kind,)) for kind in allow.kinds or ()]
    return all(any(includes(other, part) for other in others) for part in parts)


def _subjects(allow: Rule, policy: Policy, home: Home) -> Iterator[Entity]:
    named = set(allow.entities or ())
    for entity_id in sorted(covered_by(allow, policy, home) & home.entities.keys()):
        entity = home.entities[entity_id]
        is_meant_as_another_type = any(other.id in named for other in counterparts(home, entity))
        if not entity.is_group and (entity_id in named or not is_meant_as_another_type):
            yield entity


def _cases(allow: Rule, entity: Entity, policy: Policy) -> list[Case]:
    """Return each way of operating the entity that the rule grants."""
    kind = policy.kind_of(entity)
    actions = sorted(operating_actions(kind))
    cases = [Case(Effect(entity, Change(action)), kind, "", time()) for action in actions]
    return [case for case in cases if case.matches(allow)]


def _overriding(allow: Rule, others: list[Rule], cases: list[Case]) -> tuple[Rule, Case] | None:
    """Return the `confirm` that defeats the rule for one entity, with a case that it catches."""
    always = [rule for rule in others if _holds_whenever(rule, allow)]
    cases = [case for case in cases if not _matching(case, always, RuleType.DENY)]
    asking = [case for case in cases if _matching(case, always, RuleType.CONFIRM)]
    if not asking:
        return None
    first = asking[0]
    confirms = _matching(first, always, RuleType.CONFIRM)
    for case in asking:
        if any(_shares_a_client(trust, allow) for trust in _matching(case, others, RuleType.TRUST)):
            return None
        if any(_is_meant_to_ask(confirm, allow, case) for confirm in _matching(case, others, RuleType.CONFIRM)):
            return None
    # Naming such an entity vouches for what cannot be seen in it, so the rule has a purpose.
    if first.kind in GUARDED and is_opaque(as_entity(first.effect.subject)):
        return None
    if all(_matching(case, always, RuleType.ALLOW) for case in cases):
        return confirms[0], first
    is_all_in_vain = len(asking) == len(cases) and first.trustable
    # Under a rule that asks about everything, an `allow` is only meant to grant.
    if is_all_in_vain and confirms[0].picks_things:
        return confirms[0], first
    return None


def _matching(case: Case, rules: list[Rule], rule_type: RuleType) -> list[Rule]:
    return [rule for rule in rules if rule.type is rule_type and case.matches(rule)]


def _holds_whenever(rule: Rule, allow: Rule) -> bool:
    """Return whether the rule holds for every client and at every hour that the `allow` does."""
    for_all = rule.clients is None or (allow.clients is not None and all(map(rule.applies_to, allow.clients)))
    return for_all and rule.between in (None, allow.between)


def _shares_a_client(trust: Rule, allow: Rule) -> bool:
    return allow.clients is None or any(map(trust.applies_to, allow.clients))


def _is_meant_to_ask(confirm: Rule, allow: Rule, case: Case) -> bool:
    """Return whether the `confirm` singles out what the `allow` does, so that the two were written as a pair."""
    if allow.entities:
        return case.effect.subject.id in confirm.reach.entities and _has_the_same_clients(confirm, allow)
    places = ("areas", "floors", "labels")
    same_places = all(getattr(confirm, key) == getattr(allow, key) for key in places)
    is_narrowed = allow.clients or allow.between or any(getattr(allow, key) for key in places)
    is_a_pair = bool(is_narrowed) or confirm.kinds == allow.kinds
    return is_a_pair and same_places and confirm.between == allow.between and _has_the_same_clients(confirm, allow)


def _has_the_same_clients(confirm: Rule, allow: Rule) -> bool:
    return set(map(fold, confirm.clients or ())) == set(map(fold, allow.clients or ()))


def _warning(allow: Rule, confirm: str, entity_ids: list[str], trustable: bool) -> str:
    them = "it" if len(entity_ids) == 1 else "them"
    problem = f"{allow} does not stop the asking for {some_of(entity_ids, _MOST_NAMED)}: {confirm} beats every allow."
    if trustable:
        return f"{problem} To let {them} run at once, name {them} in a [[trust]], or in the except of that confirm"
    return f"{problem} No trust lifts that: to be asked no more, name {them} in the except of that confirm"
