"""A client's preset, and its permission to manage, as rules for its name.

Nothing else records a preset: it is read back from the rules, and is `custom` once they have been edited.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.policy.editing import NewRule
from ambient_bridge.policy.loader import parse_untested
from ambient_bridge.policy.rules import PRESET_PREFIX, Policy, Reach, Rule, RuleType

_MAY_MANAGE = "may manage the home"
_MAY_EDIT_DASHBOARDS = "may edit dashboards"
_GUARDED_KINDS = [kind for kind in Kind if kind in GUARDED]
_NOT_FOR_GUESTS = [*_GUARDED_KINDS, Kind.PERSON, Kind.TRACKER, Kind.CAMERA, Kind.NOTIFICATION, Kind.AUTOMATION]
_DOOR_AND_PRESENCE_SENSORS = {"kinds": [Kind.SENSOR], "classes": ["door", "garage_door", "lock", "opening", "presence"]}


class Preset(StrEnum):
    """The levels of access that the owner can choose for a client. `full` adds no rule to the policy."""

    FULL = "full"
    EVERYDAY = "everyday"
    GUEST = "guest"
    CUSTOM = "custom"
    """Only ever read back. It cannot be chosen."""


@dataclass(frozen=True, slots=True)
class PresetChoice:
    """The preset that the owner has chosen for a client, with the rooms if it is for a guest."""

    preset: Preset = Preset.FULL
    areas: tuple[str, ...] = ()
    """A guest's rooms. The bridge writes their IDs, which outlast a new name."""


def preset_rules(client: str, choice: PresetChoice) -> list[NewRule]:
    """Return the rules that give this client the preset. They only ever take away."""
    if choice.preset is Preset.EVERYDAY:
        return [
            _rule(
                RuleType.DENY,
                "everyday use opens nothing guarded",
                client,
                "Locking, closing and arming stay as the other rules have them.",
                kinds=_GUARDED_KINDS,
                actions=[Action.UNLOCK, Action.OPEN, Action.DISARM, Action.TRIGGER, Action.TURN_ON],
            )
        ]
    if choice.preset is not Preset.GUEST:
        return []
    # No trust lifts a deny, so without `knock_ons` each light that sets off an automation elsewhere would ask.
    outside = {"except_areas": list(choice.areas), "knock_ons": False}
    private = {"kinds": _NOT_FOR_GUESTS, "knock_ons": False}
    reactions = "What your own automations do in reaction is judged as for any other client."
    return [
        _rule(RuleType.DENY, "a guest works only its rooms", client, reactions, **outside),
        _rule(RuleType.DENY, "a guest works no doors, phones or automations", client, "", **private),
        _rule(RuleType.HIDE, "a guest sees only its rooms", client, "", **outside),
        _rule(RuleType.HIDE, "a guest sees no doors, people or automations", client, "", **private),
        _rule(RuleType.HIDE, "a guest sees no sensors of doors or people", client, "", **_DOOR_AND_PRESENCE_SENSORS),
        _rule(RuleType.HIDE, "a guest sees no history", client, "", history=True),
    ]


def managing_rule(client: str) -> NewRule:
    """Return the rule that makes the managing tools work for this client."""
    comment = "Saving an automation, or editing something guarded, still asks you."
    actions = [action for action in Action if action in MANAGING]
    return _rule(RuleType.ALLOW, _MAY_MANAGE, client, comment, actions=actions, kinds=list(Kind))


def dashboards_rule(client: str) -> NewRule:
    """Return the rule that lets a client edit dashboards, for one whose managing rule does not cover them."""
    comment = "Every edit still asks you."
    return _rule(RuleType.ALLOW, _MAY_EDIT_DASHBOARDS, client, comment, actions=[Action.CHANGE], kinds=[Kind.DASHBOARD])


def is_preset_rule(rule: Rule, client: str) -> bool:
    """Return whether the rule is, or was written as, a part of this client's preset."""
    return rule.is_preset and rule.is_only_for(client) and not is_managing_rule(rule, client)


def is_managing_rule(rule: Rule, client: str) -> bool:
    """Return whether the rule is one that was written to let this client manage."""
    names = (PRESET_PREFIX + _MAY_MANAGE, PRESET_PREFIX + _MAY_EDIT_DASHBOARDS)
    return rule.name in names and rule.type is RuleType.ALLOW and rule.is_only_for(client)


def is_own_trust(rule: Rule, client: str) -> bool:
    """Return whether the rule is a trust for this client and no other."""
    return rule.type is RuleType.TRUST and rule.is_only_for(client)


def may_manage(policy: Policy, client: str) -> bool:
    """Return whether any `allow` grants this client any managing action."""
    for rule in policy.of_type(RuleType.ALLOW):
        if rule.applies_to(client) and MANAGING.intersection(rule.actions or ()):
            return True
    return False


def may_edit_dashboards(policy: Policy, client: str) -> bool:
    """Return whether any `allow` lets this client change any dashboard."""
    for rule in policy.of_type(RuleType.ALLOW):
        names_one = any(id.startswith(f"{Kind.DASHBOARD}.") for id in rule.entities or ())
        is_about_them = names_one or Kind.DASHBOARD in (rule.kinds or ())
        if is_about_them and rule.applies_to(client) and Action.CHANGE in (rule.actions or ()):
            return True
    return False


def preset_of(policy: Policy, client: str) -> PresetChoice:
    """Return the preset that the policy's rules give this client."""
    rules = [rule for rule in policy.rules if is_preset_rule(rule, client)]
    if not rules:
        return PresetChoice()
    # Only a guest's rules name areas. Write the likely preset afresh, and see whether the same rules come out.
    choice = PresetChoice(Preset.EVERYDAY)
    for rule in rules:
        if rule.excepted_areas:
            choice = PresetChoice(Preset.GUEST, rule.excepted_areas)
            break
    text = "\n".join(rule.as_text() for rule in preset_rules(client, choice))
    if _comparable(rules) == _comparable(parse_untested(text, "the preset").rules):
        return choice
    return PresetChoice(Preset.CUSTOM, choice.areas)


def _comparable(rules: Sequence[Rule]) -> set[Rule]:
    """Return the rules without what may differ in the same preset: the client's spelling, and the binding."""
    return {replace(rule, clients=None, reach=Reach()) for rule in rules}


def _rule(type: RuleType, name: str, client: str, comment: str, **keys: object) -> NewRule:
    return NewRule(type, {"name": PRESET_PREFIX + name, "clients": [client], **keys}, comment)
