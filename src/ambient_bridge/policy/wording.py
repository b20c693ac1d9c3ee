"""Rules in plain words: all of a rule for the owner, and for a client only what it may know of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.phrases import listed
from ambient_bridge.home.registries import Area, Floor
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.limits import describe_range
from ambient_bridge.policy.rules import WHOLE_DOMAIN, Policy, Rule, RuleType

_VERBS = {
    RuleType.ALLOW: "Allows",
    RuleType.CONFIRM: "Asks the owner before",
    RuleType.DENY: "Denies",
    RuleType.TRUST: "Does not ask before",
}


@dataclass(frozen=True, slots=True)
class RuleSentences:
    """One sentence a rule. What is not allowed is denied, and `asks`, `denied` and `limits` override `allowed`."""

    allowed: tuple[str, ...] = ()
    asks: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    services: tuple[str, ...] = ()
    """Those that `ha_call_action` may call."""
    trusted: tuple[str, ...] = ()
    """What runs at once although it would have asked."""


def describe_rule(rule: Rule) -> str:
    """For the owner: it may name hidden things. The rule's own name is left out."""
    things = " ".join(_things(rule))
    deeds = _either(rule.actions) if rule.actions else "any action"
    if rule.services:
        calling = "a routine calls" if rule.type is RuleType.TRUST else "calling"
        deeds = f"{calling} {_either(rule.services)}" + (f" ({deeds})" if rule.actions else "")
    if rule.type is RuleType.HIDE:
        head = f"Hides the history of {things}" if rule.history else f"Hides {things}"
    elif rule.type is RuleType.TRUST and rule.actions:
        head = f"{_VERBS[rule.type]} {_trusted_deeds(rule, rule.actions, things)}"
    elif rule.type is RuleType.LIMIT:
        bounds = [f"{limit.value} {describe_range(limit)}" for limit in rule.ranges]
        bounds += [f"mode {_either(rule.modes)}"] if rule.modes else []
        head = f"Keeps {' and '.join(bounds)} on {things}" + (f", for {deeds}" if rule.actions or rule.services else "")
    else:
        head = f"{_VERBS[rule.type]} {deeds} on {things}"
    return ", ".join([head, *_conditions(rule)]) + "."


def permissions_for(policy: Policy, caller: Caller, home: VisibleHome, *, read_only: bool) -> RuleSentences:
    """`policy` is bound. Nothing here tells of a hidden entity, a `hide` rule or another client."""
    if read_only or not caller.scope.covers(Scope.CONTROL):
        return RuleSentences()
    rules = [seen for rule in policy.rules if (seen := _as_seen_by(rule, policy, caller, home))]
    allowed, asks, denied, limits, trusted = (
        tuple(dict.fromkeys(describe_rule(rule) for rule in rules if rule.type is type))
        for type in (RuleType.ALLOW, RuleType.CONFIRM, RuleType.DENY, RuleType.LIMIT, RuleType.TRUST)
    )
    services = {service for rule in rules if rule.type is RuleType.ALLOW for service in rule.services or ()}
    return RuleSentences(allowed, asks, denied, limits, tuple(sorted(services)), trusted)


def _as_seen_by(rule: Rule, policy: Policy, caller: Caller, home: VisibleHome) -> Rule | None:
    def visible(ids: Sequence[str]) -> tuple[str, ...]:
        return tuple(id for id in ids if home.get(id) or (id.startswith("notify.") and id not in home.hidden))

    if rule.type is RuleType.HIDE or not rule.applies_to(caller.name) or rule.has_expired(home.whole.now()):
        return None
    manages = caller.scope.covers(Scope.MANAGE)
    actions = tuple(action for action in rule.actions or () if manages or action not in MANAGING)
    entities, routines = visible(rule.entities or ()), visible(rule.routines or ())
    if (rule.actions and not actions) or (rule.entities and not entities) or (rule.routines and not routines):
        return None
    if (rule.areas or rule.floors or rule.labels) and not any(map(home.get, covered_by(rule, policy, home.whole))):
        return None
    kinds = _known_kinds(rule.kinds, home)
    if rule.kinds and not kinds:
        return None
    return replace(
        rule,
        kinds=kinds or None,
        areas=_known_places(rule.areas, home.areas, home) or None,
        floors=_known_places(rule.floors, home.floors, home) or None,
        excepted_areas=_known_places(rule.excepted_areas, home.areas, home),
        actions=actions or None,
        entities=entities or None,
        routines=routines or None,
        excepted=tuple(id for id in rule.excepted if id.endswith(WHOLE_DOMAIN) or visible([id])),
        clients=None,
    )


def _known_kinds(kinds: Sequence[Kind] | None, home: VisibleHome) -> tuple[Kind, ...]:
    """A client that is kept to some areas is told only of the kinds that it has there."""
    return tuple(kind for kind in kinds or () if home.only_areas is None or home.ids("kind", kind))


def _known_places(
    names: Sequence[str] | None, places: Mapping[str, Area | Floor], home: VisibleHome
) -> tuple[str, ...]:
    """A client that is kept to some areas is told of no other place."""
    if home.only_areas is None:
        return tuple(names or ())
    known = {name for place in places.values() for name in (fold(place.id), *place.names)}
    return tuple(name for name in names or () if fold(name) in known)


def _trusted_deeds(rule: Rule, actions: Sequence[Action], things: str) -> str:
    """The entity of a `run_unseen` is the one that has the steps, and not one that they act on."""
    if set(actions) != {Action.RUN_UNSEEN}:
        calling = f", when a routine calls {_either(rule.services)}" if rule.services else ""
        return f"the action {_either(actions)} on {things}{calling}"
    if not rule.services:
        return f"steps that it cannot see in {things}"
    return f"{'any routine' if things == 'anything' else things} calls {_either(rule.services)}"


def _things(rule: Rule) -> Iterator[str]:
    if rule.entities:
        yield _either(rule.entities) + (f" (if of kind {_either(rule.kinds)})" if rule.kinds else "")
    else:
        yield f"anything of kind {_either(rule.kinds)}" if rule.kinds else "anything"
    for lead, names in (("in", rule.areas), ("on the floor", rule.floors), ("labelled", rule.labels)):
        if names:
            yield f"{lead} {_either(names)}"
    if rule.classes:
        yield f"of the class {_either(rule.classes)}"
    if rule.unexposed:
        yield "that is not exposed to Assist"


def _conditions(rule: Rule) -> Iterator[str]:
    if rule.excepted:
        yield f"except {_either(rule.excepted)}"
    if rule.excepted_areas:
        yield f"except what is in {_either(rule.excepted_areas)}"
    if rule.spares_knock_ons:
        yield "leaving alone what an automation does in reaction"
    if rule.despite_trust:
        yield "even where it is trusted"
    if rule.knock_ons:
        yield "when an automation does it in reaction"
    if rule.routines:
        yield f"inside {_either(rule.routines)} while that is not edited"
    if rule.until:
        yield f"until {rule.until.isoformat(' ', 'minutes')}"
    if rule.between:
        yield f"from {rule.between.start:%H:%M} to {rule.between.end:%H:%M}"
    if rule.clients:
        yield f"for the client {_either(rule.clients)}"


def _either(words: Sequence[str]) -> str:
    return listed(words, "or")
