"""Put new trust rules in the place of those that lapsed when their routine was edited."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ambient_bridge.policy.rules import Rule
from ambient_bridge.policy.trust import pin_key

Successors: TypeAlias = Mapping[int, Rule | None]
"""By the place of a lapsed rule among the trust rules, the new rule that renews it, or None if it is to go."""

# The name of a rule that `policy trust` wrote, such as `What routines do (3fa9c1-77b0)`. Group 1 is its topic.
_ITEM_ID = re.compile(r"(.+ \([0-9a-f]{6})(-[0-9a-f]{4})?\)")


def successors(old_rules: Sequence[Rule], new_rules: Sequence[Rule]) -> Successors:
    """Return the old rules that were for an earlier definition of a routine which the new rules trust afresh.

    One that holds for the same things as a new rule is renewed. One that only answered the same question goes, and
    so does one for a routine's services that are now trusted in every routine, which could only ever lapse.
    """
    by_position: dict[int, Rule | None] = {}
    for position, old in enumerate(old_rules):
        successor = _renewal_of(old, new_rules)
        if successor is None:
            if any(_supersedes(new, old) for new in new_rules):
                by_position[position] = None
        elif successor in by_position.values():
            # It renews an earlier rule already, so this one would be a copy.
            by_position[position] = None
        else:
            by_position[position] = successor
    return by_position


def renewed_keys(old: Rule, successor: Rule) -> dict[str, object]:
    """Return the keys that renew a lapsed rule. A name that the owner chose stays."""
    keys: dict[str, object] = {"definitions": successor.definitions or {}}
    if _ITEM_ID.fullmatch(old.name):
        keys["name"] = successor.name
    return keys


def _renewal_of(old: Rule, new_rules: Sequence[Rule]) -> Rule | None:
    """Return the first new rule that holds for the same things as the old one, under later definitions."""
    for new in new_rules:
        if _is_for_a_later_definition(new, old) and pin_key(new) == pin_key(old):
            return new
    return None


def _supersedes(new: Rule, old: Rule) -> bool:
    """Return whether the new rule is a later or a wider answer to the question that the old one answered."""
    is_later_or_wider = _is_for_a_later_definition(new, old) or _trusts_its_services_anywhere(new, old)
    return is_later_or_wider and _answer_one_question(new, old)


def _is_for_a_later_definition(new: Rule, old: Rule) -> bool:
    if not old.definitions or not new.definitions:
        return False
    return old.definitions.keys() == new.definitions.keys() and old.definitions != new.definitions


def _trusts_its_services_anywhere(new: Rule, old: Rule) -> bool:
    if new.routines or new.entities or not old.definitions or not old.services:
        return False
    return set(old.services) <= set(new.services or ())


def _answer_one_question(new: Rule, old: Rule) -> bool:
    """Return whether `policy trust` wrote both for one topic and the same clients. It writes no hours or end."""
    new_id, old_id = _ITEM_ID.fullmatch(new.name), _ITEM_ID.fullmatch(old.name)
    if not new_id or not old_id or old.between or old.until:
        return False
    return new_id[1] == old_id[1] and new.clients == old.clients
