"""Find the `allow` rules that were plainly written to stop the asking, and that a `confirm` overrides.

An `allow` that only makes a request possible, so that the owner can be asked about it, is as it should be.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import time
from typing import NamedTuple

from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.names import fold
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.naming import counterparts, is_opaque
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.matching import Case
from ambient_bridge.policy.overlap import includes, may_meet, operating_actions
from ambient_bridge.policy.rules import Policy, Rule, RuleType

_MOST_NAMED = 3


class _Override(NamedTuple):
    """A `confirm` that defeats an `allow` for some entity."""

    confirm: str
    """The rule as a warning names it."""
    trustable: bool
    """Whether a `trust` would lift it."""


def overridden_allows(policy: Policy, home: Home) -> Iterator[str]:
    """Yield a warning for each `allow` and each `confirm` that defeats it. `policy` is bound to `home`."""
    rules = [rule for rule in policy.rules if not rule.has_expired(home.now())]
    for allow in policy.of_type(RuleType.ALLOW):
        if not _may_be_meant_to_stop_asking(allow, policy):
            continue
        others = [rule for rule in rules if rule is not allow]
        overridden: dict[_Override, list[str]] = {}
        for entity in _entities_meant(allow, policy, home):
            override = _find_override(allow, others, _cases(allow, entity, policy))
            if override:
                overridden.setdefault(override, []).append(entity.id)
        for override, entity_ids in overridden.items():
            yield _warning(allow, override.confirm, entity_ids, override.trustable)


def _may_be_meant_to_stop_asking(allow: Rule, policy: Policy) -> bool:
    """Return whether the rule names entities or grants nothing new, and some `confirm` may meet it."""
    if allow.services or allow.is_preset:
        return False
    if not allow.entities and not _adds_nothing(allow, policy):
        return False
    return any(may_meet(confirm, allow) for confirm in policy.of_type(RuleType.CONFIRM))


def _adds_nothing(allow: Rule, policy: Policy) -> bool:
    """Return whether a wider `allow` grants each of its kinds already."""
    others = [other for other in policy.of_type(RuleType.ALLOW) if other is not allow and not other.services]
    for kind in allow.kinds or ():
        for_one_kind = replace(allow, kinds=(kind,))
        if not any(includes(other, for_one_kind) for other in others):
            return False
    return True


def _entities_meant(allow: Rule, policy: Policy, home: Home) -> Iterator[Entity]:
    """Yield the entities that the rule covers, without groups, and without an equivalent of one that it names."""
    named = set(allow.entities or ())
    for entity_id in sorted(covered_by(allow, policy, home) & home.entities.keys()):
        entity = home.entities[entity_id]
        is_meant_as_another_type = any(other.id in named for other in counterparts(home, entity))
        if not entity.is_group and (entity_id in named or not is_meant_as_another_type):
            yield entity


def _cases(allow: Rule, entity: Entity, policy: Policy) -> list[Case]:
    """Return each way of operating the entity that the rule grants."""
    kind = policy.kind_of(entity)
    cases = []
    for action in sorted(operating_actions(kind)):
        case = Case(Effect(entity, Change(action)), kind, "", time())
        if case.matches(allow):
            cases.append(case)
    return cases


def _find_override(allow: Rule, others: list[Rule], cases: list[Case]) -> _Override | None:
    """Return the `confirm` that defeats the rule for one entity. `cases` are those that the rule grants for it."""
    always_in_force = [rule for rule in others if _holds_whenever(rule, allow)]
    not_denied = [case for case in cases if not _matching(case, always_in_force, RuleType.DENY)]
    asking = [case for case in not_denied if _matching(case, always_in_force, RuleType.CONFIRM)]
    if not asking or any(_is_provided_for(case, allow, others) for case in asking):
        return None
    first = asking[0]
    # Naming such an entity vouches for what cannot be seen in it, so the rule has a purpose.
    if first.kind in GUARDED and is_opaque(first.effect.subject):
        return None

    confirm = _matching(first, always_in_force, RuleType.CONFIRM)[0]
    is_allowed_anyway = all(_matching(case, always_in_force, RuleType.ALLOW) for case in not_denied)
    # Under a rule that asks about everything, an `allow` is only meant to grant.
    is_all_in_vain = len(asking) == len(not_denied) and first.trustable and confirm.picks_things
    if is_allowed_anyway or is_all_in_vain:
        return _Override(str(confirm), first.trustable and not confirm.despite_trust)
    return None


def _is_provided_for(case: Case, allow: Rule, others: list[Rule]) -> bool:
    """Return whether a `trust` stops the asking in this case, or a `confirm` shows that the owner wants it."""
    for trust in _matching(case, others, RuleType.TRUST):
        if _shares_a_client(trust, allow):
            return True
    return any(_is_meant_to_ask(confirm, allow, case) for confirm in _matching(case, others, RuleType.CONFIRM))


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
    same_places = confirm.areas == allow.areas and confirm.floors == allow.floors and confirm.labels == allow.labels
    is_narrowed = allow.clients or allow.between or allow.areas or allow.floors or allow.labels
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
