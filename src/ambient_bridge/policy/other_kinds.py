"""What the kind `other` means in a rule: lawn mowers and calendars too, wherever that lets no client work them.

`ha_call_action` on a mower or a calendar is a `run` that no trust covers. A routine's step on either is also a `set`,
and needs no `allow` unless a client's variables reach it. A `deny` holds such a step back, and so does a `confirm` that
names its kind or entity or that meets an `allow`, but a `hide` does not. A `trust` in a mower's action covers the step
only if it names the mower or its kind.
"""

from dataclasses import replace

from ambient_bridge.home.actions import Action
from ambient_bridge.home.kinds import ALSO_OTHER, Kind
from ambient_bridge.policy.rules import Rule, RuleType

MOWING = frozenset({Action.START, Action.PAUSE, Action.STOP, Action.DOCK})
_MOWER_AND_CALENDAR_ACTIONS = MOWING | {Action.EDIT_CALENDAR}


def with_other_kinds(rule: Rule) -> Rule:
    """Return the rule with the kinds that its `other` stands for spelled out.

    An `allow` that could work them stays as it is. `Case.second_kind` says for what it still holds.
    """
    if rule.kinds is None or Kind.OTHER not in rule.kinds:
        return rule
    may_work_them = rule.actions is None or not _MOWER_AND_CALENDAR_ACTIONS.isdisjoint(rule.actions)
    if rule.type is RuleType.ALLOW and may_work_them and not rule.services:
        return rule
    return replace(rule, kinds=tuple(dict.fromkeys((*rule.kinds, *ALSO_OTHER))))
