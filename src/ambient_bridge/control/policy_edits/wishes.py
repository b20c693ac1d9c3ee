"""Turn what the owner has chosen for some devices into rules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ambient_bridge.control.analysis.clients import clients_named
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.probing import Probe, parts_of_the_day
from ambient_bridge.control.policy_edits.standing import operable
from ambient_bridge.control.policy_edits.treatment import Treatment, Wish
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
class Options:
    definitions: Mapping[str, str] | None = None
    """For a script, a scene or an automation, the fingerprints of it and of all that it calls."""
    as_exception: bool = False
    """Whether the device or the kind is also taken out of the stricter rules that cover it."""


async def change_for(context: PlanContext, wish: Wish, options: Options) -> RuleChange:
    """Return the rules for a wish. They replace an earlier wish for the same things, client and hours."""
    _require_possible(wish)
    home, policy, replaced = context.home.whole, context.policy, partial(_is_replaced, wish)
    kept = Probe(context, bind(replace(policy, rules=tuple(rule for rule in policy.rules if not replaced(rule))), home))
    devices = await operable(kept, wish.subject.entities(home, policy))
    rules = _allows(wish, await _not_allowed(context, wish, devices))
    if wish.treatment is not Treatment.AT_ONCE:
        is_overruled = wish.treatment is Treatment.ASKS and _is_trusted_in_part(kept, wish, devices)
        rules.append(_rule(_RESTRICTING[wish.treatment], wish, despite_trust=is_overruled or None))
    elif devices:  # else they are only to be seen again
        rules += _trusts(kept, replace(wish, sounds=()), options)
        if wish.sounds:
            rules.append(_rule(RuleType.TRUST, wish, actions=list(wish.sounds)))
        drops_a_protection = any(replaced(rule) and not rule.type.permits for rule in policy.rules)
        if drops_a_protection and (guarded := sorted(_opened_at_once(kept, wish, devices))):
            openings = sorted({Action.OPEN, *(OPENING[kind] for kind in guarded)})
            rules.append(_rule(RuleType.CONFIRM, wish, "but opening asks", kinds=guarded, actions=openings))
    update = partial(_exception, wish, kept) if options.as_exception else None
    return RuleChange(add=rules, remove=replaced, update=update, correct_tests=True)


def can_be_excepted(wish: Wish) -> bool:
    """Tell whether other rules can leave it out. That would hold for every client, and all day."""
    return bool(wish.subject.device or wish.subject.kind) and not wish.client and not wish.hours


def _require_possible(wish: Wish) -> None:
    if wish.treatment is Treatment.HIDDEN and wish.hours:
        raise InvalidArgument(
            "A thing cannot be hidden for some hours only: its history would show those hours afterwards.",
            "Clear the hours, or choose Never, which stops any change in them.",
        )
    if wish.treatment in (Treatment.AT_ONCE, Treatment.HIDDEN) and not wish.subject.keys() and not wish.client:
        raise InvalidArgument(
            "That would hold for everything and for every client.", "Choose a client, or a room, a kind or a device."
        )


def _rule(type: RuleType, wish: Wish, remark: str = "", **more: object) -> NewRule:
    """A key that is given as None is left out."""
    keys = {"name": f"{wish} ({remark})" if remark else str(wish), **wish.subject.keys()}
    keys |= {"clients": wish.client and [wish.client], "between": wish.hours and str(wish.hours), **more}
    return NewRule(type, {key: value for key, value in keys.items() if value is not None}, _COMMENT)


def _is_replaced(wish: Wish, rule: Rule) -> bool:
    """Tell whether the rule says nothing but how these same things are treated, for this client and these hours."""
    subject = wish.subject
    if rule.type in (RuleType.ALLOW, RuleType.LIMIT) or rule.between != wish.hours or rule.is_preset:
        return False
    # A script can still reach what is hidden, so hiding is no stricter than these.
    if wish.treatment is Treatment.HIDDEN and rule.type in (RuleType.DENY, RuleType.CONFIRM):
        return False
    if [fold(name) for name in rule.clients or ()] != ([fold(wish.client)] if wish.client else []):
        return False
    bare = replace(rule, name="", clients=None, between=None, reach=Reach(), optional=False, despite_trust=False)
    if rule.type is RuleType.TRUST:
        # A yes for one action, or for an hour, is an answer to the same question.
        bare = replace(bare, actions=None, until=None, definitions=None)
    if subject.device:
        named = (subject.device.id,)
        return bare in (Rule(rule.type, "", entities=named), Rule(rule.type, "", routines=named))
    if subject.room:
        is_the_room = len(rule.areas or ()) == 1 and all(fold(name) in subject.room.names for name in rule.areas or ())
        return is_the_room and replace(bare, areas=None) == Rule(rule.type, "")
    return bare == with_other_kinds(Rule(rule.type, "", kinds=(subject.kind,) if subject.kind else None))


async def _not_allowed(context: PlanContext, wish: Wish, devices: Sequence[Entity]) -> set[Kind]:
    """Return the kinds of those devices on which no `allow` grants some action, for the wish's client and hours."""
    allows = tuple(context.policy.of_type(RuleType.ALLOW))
    probe = Probe(context, bind(replace(context.policy, rules=allows), context.home.whole))
    client, seen, lacking = wish.client or OTHER_CLIENTS, set(), set()
    for entity in devices:
        await give_way()
        if (likeness := probe.likeness(entity)) in seen:
            continue
        seen.add(likeness)
        for part in parts_of_the_day(allows, client, wish.hours):
            answers = await probe.answers(entity, client, part)
            if any(answer.treatment is Treatment.NEVER for answer in answers.values()):
                lacking.add(probe.policy.kind_of(entity))
    return lacking


def _allows(wish: Wish, lacking: set[Kind]) -> list[NewRule]:
    """A room or a client is granted only everyday kinds, and only to run them at once."""
    is_named = bool(wish.subject.device or wish.subject.kind)
    if wish.treatment is Treatment.ASKS and is_named and lacking:
        return [_rule(RuleType.ALLOW, wish, "allowed")]
    if wish.treatment is not Treatment.AT_ONCE:
        return []
    if is_named and lacking:
        return [_rule(RuleType.ALLOW, wish, "allowed", actions=_securing(lacking & GUARDED) or None)]
    return [_rule(RuleType.ALLOW, wish, "allowed", kinds=sorted(lacking & EVERYDAY))] if lacking & EVERYDAY else []


def _trusts(probe: Probe, wish: Wish, options: Options) -> Iterator[NewRule]:
    device = wish.subject.device
    kind = probe.policy.kind_of(device) if device else wish.subject.kind
    if kind and kind in GUARDED:
        yield _rule(RuleType.TRUST, wish, actions=_securing([kind]))
    elif device and options.definitions:
        yield _rule(RuleType.TRUST, wish, actions=[Action.RUN, Action.STOP])
        inside = {"entities": None, "in": [device.id], "definitions": options.definitions}
        yield _rule(RuleType.TRUST, wish, "its steps", **inside)
    else:
        yield _rule(RuleType.TRUST, wish)


def _securing(kinds: Iterable[Kind]) -> Sequence[Action]:
    """Return the actions that shut these guarded kinds."""
    actions: set[Action] = set()
    for kind in kinds:
        actions |= {Action.TURN_OFF} if kind is Kind.SIREN else SECURING & actions_of(kind)
    return sorted(actions)


def _opened_at_once(probe: Probe, wish: Wish, devices: Sequence[Entity]) -> set[Kind]:
    """Return the kinds of the guarded devices that would open with no question, for some client at some hour."""
    found = set()
    for entity in devices:
        if (kind := probe.policy.kind_of(entity)) not in GUARDED:
            continue
        for client in [wish.client] if wish.client else clients_named(probe.policy.rules):
            for part in parts_of_the_day(probe.policy.rules, client, wish.hours):
                context = probe.context_for(client, part)
                effects = (Effect(entity, Change(action)) for action in (OPENING[kind], Action.OPEN))
                if any(context.decide(effect).decision is Decision.ALLOW for effect in effects):
                    found.add(kind)
    return found


def _is_trusted_in_part(probe: Probe, wish: Wish, devices: Sequence[Entity]) -> bool:
    """Tell whether some trust would lift a plain `confirm`, for a request that names one of the devices."""
    for entity in devices:
        for rule in probe.rules_about(entity):
            is_direct = not (rule.knock_ons or rule.services) and entity.id in (rule.routines or (entity.id,))
            if rule.type is RuleType.TRUST and is_direct and (not wish.client or rule.applies_to(wish.client)):
                return True
    return False


def _exception(wish: Wish, probe: Probe, written: Rule) -> dict[str, object]:
    """Return the keys that take the device or the kind out of a rule that is stricter than the wish."""
    device, kind = wish.subject.device, wish.subject.kind
    stricter = [type for treatment, type in _RESTRICTING.items() if wish.treatment.is_looser_than(treatment)]
    if not can_be_excepted(wish) or written.type not in stricter or written.is_preset:
        return {}
    is_guarded = (probe.policy.kind_of(device) if device else kind) in GUARDED
    is_lifted_anyway = written.type is RuleType.CONFIRM and not written.despite_trust
    if is_lifted_anyway or (is_guarded and wish.treatment is Treatment.AT_ONCE):
        return {}
    if device:
        covering = (replace(rule, reach=Reach()) for rule in probe.rules_about(device))
        return {"except": [*written.excepted, device.id]} if written in covering else {}
    if kind in ALSO_OTHER and Kind.OTHER in (written.kinds or ()):
        return {"except": [*written.excepted, kind + WHOLE_DOMAIN]}
    others = [other for other in written.kinds or () if other is not kind]
    return {"kinds": others} if others and kind in (written.kinds or ()) else {}
