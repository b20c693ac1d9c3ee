"""What a `[[trust]]` could lift, and the definitions that its `in` is pinned to."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import TypeAlias

import orjson

from ambient_bridge.home.actions import CLIENT_SOUNDS
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.rules import Policy, Reach, Rule, RuleType

Pins: TypeAlias = Mapping[str, Mapping[str, str]]
"""By a rule's `pin_key`, the fingerprint of each routine as it was when the bridge first saw the rule."""


def can_be_trusted(policy: Policy, effect: Effect, caller: Caller, now: datetime) -> bool:
    """Return whether the effect asks, and some trust rule could lift that. `policy` is bound to the home."""
    if decide(policy, effect, caller, now, read_only=False).decision is not Decision.CONFIRM:
        return False
    entity_id = effect.subject.id
    by_name = Rule(RuleType.TRUST, "", entities=(entity_id,), reach=Reach(entities={entity_id}))
    if effect.change.action in CLIENT_SOUNDS:
        by_name = replace(by_name, actions=(effect.change.action,))
    trusting = replace(policy, rules=(*policy.rules, by_name))
    return decide(trusting, effect, caller, now, read_only=False).decision is Decision.ALLOW


def unpinned_rules(policy: Policy) -> dict[str, Rule]:
    """Return the rules that have `in` and no `definitions`, each under its `pin_key`."""
    return {pin_key(rule): rule for rule in policy.of_type(RuleType.TRUST) if rule.lacks_definitions}


def with_pins(policy: Policy, pins: Pins) -> Policy:
    """Return the policy with these pins as the `definitions` of the rules that give none."""
    rules = []
    for rule in policy.rules:
        if rule.lacks_definitions:
            rules.append(replace(rule, definitions=pins.get(pin_key(rule))))
        else:
            rules.append(rule)
    return replace(policy, rules=tuple(rules))


def pin_key(rule: Rule) -> str:
    """Identify a trust rule by what it holds for, whatever its name, its place in the file and the order of its lists.

    Databases hold these keys, so a change to how they are made would pin every rule afresh.
    """
    lists = {
        "in": rule.routines,
        "kinds": rule.kinds,
        "actions": rule.actions,
        "entities": rule.entities,
        "areas": rule.areas,
        "floors": rule.floors,
        "labels": rule.labels,
        "clients": rule.clients,
        "services": rule.services,
        "except": rule.excepted,
        "except_areas": rule.excepted_areas,
    }
    terms: dict[str, object] = {key: sorted(map(str.casefold, words)) for key, words in lists.items() if words}
    for key, value in (("between", rule.between), ("knock_ons", rule.knock_ons), ("until", rule.until)):
        if value:
            terms[key] = str(value)
    return hashlib.sha256(orjson.dumps(terms, option=orjson.OPT_SORT_KEYS)).hexdigest()
