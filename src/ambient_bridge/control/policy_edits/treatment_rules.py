"""Turn the owner's choice of how some devices are treated into a change of the policy's rules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ambient_bridge.control.analysis.clients import clients_named
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.probing import PolicyProbe, parts_of_the_day
from ambient_bridge.control.policy_edits.treatment import Selection, Treatment, TreatmentChoice
from ambient_bridge.control.policy_edits.treatment_report import operable
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import OPENING, SECURING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import ALSO_OTHER, EVERYDAY, GUARDED, Kind
from ambient_bridge.home.names import fold
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.editing import NewRule, RuleChange
from ambient_bridge.policy.other_kinds import with_other_kinds
from ambient_bridge.policy.overlap import actions_of
from ambient_bridge.policy.rules import OTHER_CLIENTS, WHOLE_DOMAIN, Reach, Rule, RuleType

_RESTRICTING = {Treatment.ASKS: RuleType.CONFIRM, Treatment.NEVER: RuleType.DENY, Treatment.HIDDEN: RuleType.HIDE}
_COMMENT = "Written by the console."


@dataclass(frozen=True, slots=True)
class RuleOptions:
    """What the rules for a choice need besides the choice itself."""

    definitions: Mapping[str, str] | None = None
    """For a script, a scene or an automation, the fingerprints of it and of all that it calls."""
    as_exception: bool = False
    """Whether the device or the kind is also taken out of the stricter rules that cover it."""


async def change_for(context: PlanContext, choice: TreatmentChoice, options: RuleOptions) -> RuleChange:
    """Return the rules for a choice. They replace an earlier choice for the same things, client and hours."""
    _require_possible(choice)
    home = context.home.whole
    policy = context.policy
    is_replaced = partial(_is_replaced, choice)
    remaining_rules = tuple(rule for rule in policy.rules if not is_replaced(rule))
    probe = PolicyProbe(context, bind(replace(policy, rules=remaining_rules), home))
    devices = await operable(probe, choice.selection.entities(home, policy))

    rules = _allow_rules(choice, await _kinds_not_allowed(context, choice, devices))
    if choice.treatment is not Treatment.AT_ONCE:
        must_beat_a_trust = choice.treatment is Treatment.ASKS and _is_trusted_in_part(probe, choice, devices)
        rules.append(_rule(_RESTRICTING[choice.treatment], choice, despite_trust=must_beat_a_trust or None))
    elif devices:  # What can only be read needs no trust. Removing the rule that hid it is enough.
        rules += _trust_rules(probe, replace(choice, sounds=()), options)
        if choice.sounds:
            rules.append(_rule(RuleType.TRUST, choice, actions=list(choice.sounds)))
        drops_a_protection = any(is_replaced(rule) and not rule.type.permits for rule in policy.rules)
        if drops_a_protection:
            rules += _rules_that_keep_openings_asking(probe, choice, devices)

    update = partial(_exception, choice, probe) if options.as_exception else None
    return RuleChange(add=rules, remove=is_replaced, update=update, correct_tests=True)


def can_be_excepted(choice: TreatmentChoice) -> bool:
    """Tell whether stricter rules can leave the selection out. Such an exception holds for every client, all day."""
    return _is_device_or_kind(choice) and not choice.client and not choice.hours


def _is_device_or_kind(choice: TreatmentChoice) -> bool:
    return bool(choice.selection.device or choice.selection.kind)


def _require_possible(choice: TreatmentChoice) -> None:
    if choice.treatment is Treatment.HIDDEN and choice.hours:
        raise InvalidArgument(
            "A thing cannot be hidden for some hours only: its history would show those hours afterwards.",
            "Clear the hours, or choose Never, which stops any change in them.",
        )
    is_narrowed = bool(choice.selection.rule_keys() or choice.client)
    if choice.treatment in (Treatment.AT_ONCE, Treatment.HIDDEN) and not is_narrowed:
        raise InvalidArgument(
            "That would hold for everything and for every client.", "Choose a client, or a room, a kind or a device."
        )


def _rule(type: RuleType, choice: TreatmentChoice, remark: str = "", **more: object) -> NewRule:
    """Return a rule for the choice's selection, client and hours, with `more` keys. One given as None is left out."""
    name = str(choice)
    if remark:
        name += f" ({remark})"
    keys = {"name": name, **choice.selection.rule_keys()}
    if choice.client:
        keys["clients"] = [choice.client]
    if choice.hours:
        keys["between"] = str(choice.hours)
    keys |= more
    return NewRule(type, {key: value for key, value in keys.items() if value is not None}, _COMMENT)


def _is_replaced(choice: TreatmentChoice, rule: Rule) -> bool:
    """Tell whether the rule says nothing but how these same things are treated, for this client and these hours."""
    if rule.type in (RuleType.ALLOW, RuleType.LIMIT) or rule.between != choice.hours or rule.is_preset:
        return False
    # A script can still reach what is hidden, so hiding is no stricter than these.
    if choice.treatment is Treatment.HIDDEN and rule.type in (RuleType.DENY, RuleType.CONFIRM):
        return False
    chosen_clients = [fold(choice.client)] if choice.client else []
    if list(map(fold, rule.clients or ())) != chosen_clients:
        return False
    bare = replace(rule, name="", clients=None, between=None, reach=Reach(), optional=False, despite_trust=False)
    if rule.type is RuleType.TRUST:
        # A yes for one action, or for an hour, is an answer to the same question.
        bare = replace(bare, actions=None, until=None, definitions=None)
    return _names_only(bare, choice.selection)


def _names_only(rule: Rule, selection: Selection) -> bool:
    """Tell whether a nameless rule has no keys but those that name this selection."""
    empty = Rule(rule.type, "")
    if selection.device:
        ids = (selection.device.id,)
        return rule in (replace(empty, entities=ids), replace(empty, routines=ids))
    if selection.room:
        areas = rule.areas or ()
        is_the_room = len(areas) == 1 and fold(areas[0]) in selection.room.names
        return is_the_room and replace(rule, areas=None) == empty
    if selection.kind:
        return rule == with_other_kinds(replace(empty, kinds=(selection.kind,)))
    return rule == with_other_kinds(empty)


async def _kinds_not_allowed(context: PlanContext, choice: TreatmentChoice, devices: Sequence[Entity]) -> set[Kind]:
    """Return the kinds of those devices on which no `allow` grants some action, for the choice's client and hours."""
    allows = tuple(context.policy.of_type(RuleType.ALLOW))
    probe = PolicyProbe(context, bind(replace(context.policy, rules=allows), context.home.whole))
    client = choice.client or OTHER_CLIENTS
    seen = set()
    kinds = set()
    for entity in devices:
        await give_way()
        key = probe.equivalence_key(entity)
        if key in seen:
            continue
        seen.add(key)
        for part in parts_of_the_day(allows, client, choice.hours):
            results = await probe.results(entity, client, part)
            if any(result.treatment is Treatment.NEVER for result in results.values()):
                kinds.add(probe.policy.kind_of(entity))
    return kinds


def _allow_rules(choice: TreatmentChoice, not_allowed: set[Kind]) -> list[NewRule]:
    """Return the `allow` rule that the choice needs, if some kinds of its devices are not allowed yet."""
    if not not_allowed:
        return []
    if _is_device_or_kind(choice):
        if choice.treatment is Treatment.ASKS:
            return [_rule(RuleType.ALLOW, choice, "allowed")]
        if choice.treatment is Treatment.AT_ONCE:
            return [_rule(RuleType.ALLOW, choice, "allowed", actions=_securing(not_allowed & GUARDED) or None)]
        return []
    # A room or a client is granted only everyday kinds, and only to run them at once.
    everyday_kinds = sorted(not_allowed & EVERYDAY)
    if choice.treatment is Treatment.AT_ONCE and everyday_kinds:
        return [_rule(RuleType.ALLOW, choice, "allowed", kinds=everyday_kinds)]
    return []


def _trust_rules(probe: PolicyProbe, choice: TreatmentChoice, options: RuleOptions) -> Iterator[NewRule]:
    """Yield the `trust` rules that let the selection run at once. A guarded kind is trusted only to be secured."""
    device = choice.selection.device
    kind = _selected_kind(probe, choice.selection)
    if kind and kind in GUARDED:
        yield _rule(RuleType.TRUST, choice, actions=_securing([kind]))
    elif device and options.definitions:
        yield _rule(RuleType.TRUST, choice, actions=[Action.RUN, Action.STOP])
        inside = {"entities": None, "in": [device.id], "definitions": options.definitions}
        yield _rule(RuleType.TRUST, choice, "its steps", **inside)
    else:
        yield _rule(RuleType.TRUST, choice)


def _selected_kind(probe: PolicyProbe, selection: Selection) -> Kind | None:
    """Return the kind that is selected, or that of the selected device. A room has none."""
    if selection.device:
        return probe.policy.kind_of(selection.device)
    return selection.kind


def _securing(kinds: Iterable[Kind]) -> Sequence[Action]:
    """Return the actions that shut these guarded kinds."""
    actions: set[Action] = set()
    for kind in kinds:
        if kind is Kind.SIREN:
            actions.add(Action.TURN_OFF)
        else:
            actions |= SECURING & actions_of(kind)
    return sorted(actions)


def _rules_that_keep_openings_asking(
    probe: PolicyProbe, choice: TreatmentChoice, devices: Sequence[Entity]
) -> list[NewRule]:
    """Return a `confirm` rule for the guarded kinds among these devices that would otherwise open with no question."""
    kinds = set()
    for entity in devices:
        kind = probe.policy.kind_of(entity)
        if kind in GUARDED and _opens_at_once(probe, choice, entity):
            kinds.add(kind)
    if not kinds:
        return []
    openings = {OPENING[kind] for kind in kinds} | {Action.OPEN}
    return [_rule(RuleType.CONFIRM, choice, "but opening asks", kinds=sorted(kinds), actions=sorted(openings))]


def _opens_at_once(probe: PolicyProbe, choice: TreatmentChoice, entity: Entity) -> bool:
    """Tell whether a guarded device opens with no question, for some client at some hour of the choice's."""
    clients = [choice.client] if choice.client else clients_named(probe.policy.rules)
    for client in clients:
        for part in parts_of_the_day(probe.policy.rules, client, choice.hours):
            context = probe.context_for(client, part)
            for action in (OPENING[probe.policy.kind_of(entity)], Action.OPEN):
                if context.decide(Effect(entity, Change(action))).decision is Decision.ALLOW:
                    return True
    return False


def _is_trusted_in_part(probe: PolicyProbe, choice: TreatmentChoice, devices: Sequence[Entity]) -> bool:
    """Tell whether some trust would lift a plain `confirm`, for a request that names one of the devices."""
    for entity in devices:
        for rule in probe.rules_about(entity):
            if rule.type is not RuleType.TRUST or rule.knock_ons or rule.services:
                continue
            if rule.routines and entity.id not in rule.routines:
                continue
            if not choice.client or rule.applies_to(choice.client):
                return True
    return False


def _exception(choice: TreatmentChoice, probe: PolicyProbe, written: Rule) -> dict[str, object]:
    """Return the keys that take the device or the kind out of a rule that is stricter than the choice."""
    stricter_types = [type for treatment, type in _RESTRICTING.items() if choice.treatment.is_looser_than(treatment)]
    if not can_be_excepted(choice) or written.type not in stricter_types or written.is_preset:
        return {}
    if written.type is RuleType.CONFIRM and not written.despite_trust:
        return {}  # the new trust lifts it anyway
    if choice.treatment is Treatment.AT_ONCE and _selected_kind(probe, choice.selection) in GUARDED:
        return {}

    device = choice.selection.device
    if device:
        # `written` is not bound to the home, so it has no reach.
        covering = [replace(rule, reach=Reach()) for rule in probe.rules_about(device)]
        if written in covering:
            return {"except": [*written.excepted, device.id]}
        return {}

    kind = choice.selection.kind
    written_kinds = written.kinds or ()
    if kind in ALSO_OTHER and Kind.OTHER in written_kinds:
        return {"except": [*written.excepted, kind + WHOLE_DOMAIN]}
    other_kinds = [other for other in written_kinds if other is not kind]
    if kind in written_kinds and other_kinds:
        return {"kinds": other_kinds}
    return {}
