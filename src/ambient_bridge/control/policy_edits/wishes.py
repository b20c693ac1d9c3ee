"""Turn what the owner has chosen for some devices into rules."""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.answers import (
    answers,
    context_under,
    parts_of_the_day,
    rules_about,
    time_in,
)
from ambient_bridge.control.policy_edits.standing import actions_on
from ambient_bridge.control.policy_edits.treatment import Treatment, Wish
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import SECURING, Action
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, Kind
from ambient_bridge.home.names import fold
from ambient_bridge.policy.editing import NewRule, RuleChange
from ambient_bridge.policy.overlap import actions_of
from ambient_bridge.policy.rules import OTHER_CLIENTS, Reach, Rule, RuleType

_RESTRICTING = {
    Treatment.ASKS: RuleType.CONFIRM,
    Treatment.NEVER: RuleType.DENY,
    Treatment.HIDDEN: RuleType.HIDE,
}
_COMMENT = "Written by the console."


@dataclass(frozen=True, slots=True)
class Options:
    definitions: Mapping[str, str] | None = None
    """For a script, a scene or an automation, the fingerprints of it and of all that it calls."""
    as_exception: bool = False
    """Whether the device is also taken out of the stricter rules that cover it."""


async def change_for(context: PlanContext, wish: Wish, options: Options) -> RuleChange:
    """Return the rules for a wish. They replace an earlier wish for the same things, client and hours."""
    _require_possible(wish)
    keys = {"name": str(wish), **wish.subject.keys()}
    if wish.client:
        keys["clients"] = [wish.client]
    if wish.hours:
        keys["between"] = str(wish.hours)
    replaced = partial(_is_replaced, wish)
    kept = [rule for rule in context.policy.rules if not replaced(rule)]
    context = replace(context, policy=replace(context.policy, rules=tuple(kept)))
    rules = [NewRule(RuleType.ALLOW, table, _COMMENT) async for table in _allows(context, wish, keys)]
    if wish.treatment is Treatment.AT_ONCE:
        device = wish.subject.device
        if not device or actions_on(context, device):  # else it is only to be seen again
            rules += [NewRule(RuleType.TRUST, table, _COMMENT) for table in _trusts(context, wish, keys, options)]
    else:
        if wish.treatment is Treatment.ASKS and _is_trusted_in_part(context, wish):
            keys["despite_trust"] = True
        rules.append(NewRule(_RESTRICTING[wish.treatment], keys, _COMMENT))
    update = partial(_exception, wish, context) if options.as_exception else None
    return RuleChange(add=rules, remove=replaced, update=update, correct_tests=True)


def can_be_excepted(wish: Wish) -> bool:
    """Tell whether an `except` can say it. That names entities, and holds for every client and all day."""
    return wish.subject.device is not None and not wish.client and not wish.hours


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


def _is_replaced(wish: Wish, rule: Rule) -> bool:
    """Tell whether the rule says nothing but how these same things are treated, for this client and these hours."""
    subject = wish.subject
    if rule.type in (RuleType.ALLOW, RuleType.LIMIT) or rule.between != wish.hours or rule.is_preset:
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
    return bare == Rule(rule.type, "", kinds=(subject.kind,) if subject.kind else None)


async def _allows(context: PlanContext, wish: Wish, keys: Mapping[str, object]) -> AsyncIterator[dict[str, object]]:
    """Yield an `allow` where there is none. For a room it is one for everyday kinds, and only to run them at once."""
    subject = wish.subject
    is_named = bool(subject.device or subject.kind)
    if wish.treatment is not Treatment.AT_ONCE and not (wish.treatment is Treatment.ASKS and is_named):
        return
    permitting = tuple(rule for rule in context.policy.rules if rule.type is RuleType.ALLOW)
    only_allows = replace(context, policy=replace(context.policy, rules=permitting, hidden={}))
    lacking = set()
    for part in parts_of_the_day([wish.hours, *(rule.between for rule in permitting)]):
        if wish.hours and time_in(part) not in wish.hours:
            continue
        under = context_under(only_allows, only_allows.policy, wish.client or OTHER_CLIENTS, time_in(part))
        for entity in subject.entities(context.home.whole, context.policy):
            await give_way()
            if any(answer.treatment is Treatment.NEVER for answer in (await answers(under, entity)).values()):
                lacking.add(context.policy.kind_of(entity))
    name = f"{keys['name']} (allowed)"
    if not is_named and lacking & EVERYDAY:
        yield {**keys, "name": name, "kinds": sorted(lacking & EVERYDAY)}
    elif is_named and lacking and wish.treatment is Treatment.AT_ONCE and (guarded := lacking & GUARDED):
        yield {**keys, "name": name, "actions": _securing(guarded)}
    elif is_named and lacking:
        yield {**keys, "name": name}


def _trusts(
    context: PlanContext, wish: Wish, keys: Mapping[str, object], options: Options
) -> Iterator[Mapping[str, object]]:
    device = wish.subject.device
    kind = context.policy.kind_of(device) if device else wish.subject.kind
    if kind in GUARDED:
        yield {**keys, "actions": _securing({kind})}
    elif device and options.definitions:
        yield {**keys, "actions": [Action.RUN, Action.STOP]}
        inside = {name: value for name, value in keys.items() if name != "entities"}
        yield {**inside, "name": f"{keys['name']} (its steps)", "in": [device.id], "definitions": options.definitions}
    else:
        yield keys


def _securing(kinds: Iterable[Kind]) -> Sequence[Action]:
    """Return the actions that shut these guarded kinds. Running at once never means opening one."""
    actions: set[Action] = set()
    for kind in kinds:
        actions |= {Action.TURN_OFF} if kind is Kind.SIREN else SECURING & actions_of(kind)
    return sorted(actions)


def _is_trusted_in_part(context: PlanContext, wish: Wish) -> bool:
    """Tell whether some trust would lift a plain `confirm`, for a request that names one of the devices."""
    for entity in wish.subject.entities(context.home.whole, context.policy):
        for rule in rules_about(entity, [context.policy]):
            is_direct = not (rule.knock_ons or rule.services) and entity.id in (rule.routines or (entity.id,))
            if rule.type is RuleType.TRUST and is_direct and (not wish.client or rule.applies_to(wish.client)):
                return True
    return False


def _exception(wish: Wish, context: PlanContext, written: Rule) -> dict[str, object]:
    """Return the `except` that takes the device out of a rule that is stricter than the wish."""
    device = wish.subject.device
    stricter = [type for treatment, type in _RESTRICTING.items() if wish.treatment.is_looser_than(treatment)]
    if not device or not can_be_excepted(wish) or written.type not in stricter or written.is_preset:
        return {}
    if written.type is RuleType.CONFIRM and not written.despite_trust:
        return {}
    covering = (replace(rule, reach=Reach()) for rule in rules_about(device, [context.policy]))
    return {"except": [*written.excepted, device.id]} if written in covering else {}
