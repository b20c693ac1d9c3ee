"""What the kind `other` means in a rule: lawn mowers and calendars too, wherever that lets no client work them."""

from dataclasses import replace

from ambient_bridge.home.actions import Action
from ambient_bridge.home.kinds import ALSO_OTHER, Kind
from ambient_bridge.policy.rules import Rule, RuleType

MOWING = frozenset({Action.START, Action.PAUSE, Action.STOP, Action.DOCK})
_WORKING_THEM = MOWING | {Action.EDIT_CALENDAR}


def with_other_kinds(rule: Rule) -> Rule:
    """Return the rule with the kinds that its `other` stands for spelled out.

    An `allow` that could work them stays as it is. `Case.also_kind` says for what it still holds.
    """
    if rule.kinds is None or Kind.OTHER not in rule.kinds:
        return rule
    may_work_them = rule.actions is None or not _WORKING_THEM.isdisjoint(rule.actions)
    if rule.type is RuleType.ALLOW and may_work_them and not rule.services:
        return rule
    return replace(rule, kinds=tuple(dict.fromkeys((*rule.kinds, *ALSO_OTHER))))
