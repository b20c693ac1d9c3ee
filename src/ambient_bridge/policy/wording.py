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

_ANYTHING = "anything"
_VERBS = {
    RuleType.ALLOW: "Allows",
    RuleType.CONFIRM: "Asks the owner before",
    RuleType.DENY: "Denies",
    RuleType.TRUST: "Does not ask before",
}


@dataclass(frozen=True, slots=True)
class RuleSentences:
    """What one client may do, in one sentence for each rule.

    What is not allowed is denied, and `asks`, `denied` and `limits` override `allowed`.
    """

    allowed: tuple[str, ...] = ()
    asks: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    services: tuple[str, ...] = ()
    """Those that `ha_call_action` may call."""
    trusted: tuple[str, ...] = ()
    """What runs at once although it would have asked."""


def describe_rule(rule: Rule) -> str:
    """Return a rule as a sentence, without its name. It may name hidden things, so it is for the owner."""
    return ", ".join([_main_clause(rule), *_conditions(rule)]) + "."


def _main_clause(rule: Rule) -> str:
    things = " ".join(_things(rule))
    if rule.type is RuleType.HIDE:
        return f"Hides the history of {things}" if rule.history else f"Hides {things}"
    if rule.type is RuleType.TRUST and rule.actions:
        return f"{_VERBS[rule.type]} {_trusted_actions(rule, rule.actions, things)}"
    if rule.type is not RuleType.LIMIT:
        return f"{_VERBS[rule.type]} {_actions_and_services(rule)} on {things}"

    bounds = [f"{limit.value} {describe_range(limit)}" for limit in rule.ranges]
    if rule.modes:
        bounds.append(f"mode {_either(rule.modes)}")
    clause = f"Keeps {' and '.join(bounds)} on {things}"
    if rule.actions or rule.services:
        clause += f", for {_actions_and_services(rule)}"
    return clause


def _actions_and_services(rule: Rule) -> str:
    if not rule.services:
        return _either(rule.actions) if rule.actions else "any action"
    calling = "a routine calls" if rule.type is RuleType.TRUST else "calling"
    words = f"{calling} {_either(rule.services)}"
    if rule.actions:
        words += f" ({_either(rule.actions)})"
    return words


def permissions_for(policy: Policy, caller: Caller, home: VisibleHome, *, read_only: bool) -> RuleSentences:
    """Return the rules of a bound policy in words for one client.

    Nothing in them tells of a hidden entity, a `hide` rule or another client.
    """
    if read_only or not caller.scope.covers(Scope.CONTROL):
        return RuleSentences()
    sentences: dict[RuleType, list[str]] = {type: [] for type in RuleType}
    services: set[str] = set()
    for written in policy.rules:
        rule = _as_seen_by(written, policy, caller, home)
        if rule is None:
            continue
        sentence = describe_rule(rule)
        if sentence not in sentences[rule.type]:
            sentences[rule.type].append(sentence)
        if rule.type is RuleType.ALLOW:
            services.update(rule.services or ())
    return RuleSentences(
        allowed=tuple(sentences[RuleType.ALLOW]),
        asks=tuple(sentences[RuleType.CONFIRM]),
        denied=tuple(sentences[RuleType.DENY]),
        limits=tuple(sentences[RuleType.LIMIT]),
        services=tuple(sorted(services)),
        trusted=tuple(sentences[RuleType.TRUST]),
    )


def _as_seen_by(rule: Rule, policy: Policy, caller: Caller, home: VisibleHome) -> Rule | None:
    """Return the rule without the names that the caller may not know, or None if it is not to be told of the rule."""
    if rule.type is RuleType.HIDE or not rule.applies_to(caller.name) or rule.has_expired(home.whole.now()):
        return None
    actions = rule.actions or ()
    if not caller.scope.covers(Scope.MANAGE):
        actions = tuple(action for action in actions if action not in MANAGING)
    entities = tuple(id for id in rule.entities or () if _is_visible(id, home))
    routines = tuple(id for id in rule.routines or () if _is_visible(id, home))

    # With nothing left of one of its lists, the rule would read as if it held for everything.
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
        excepted=tuple(id for id in rule.excepted if id.endswith(WHOLE_DOMAIN) or _is_visible(id, home)),
        clients=None,
    )


def _is_visible(id: str, home: VisibleHome) -> bool:
    """Return whether the client can see this entity, or this notify service, which need not be an entity."""
    return home.get(id) is not None or (id.startswith("notify.") and id not in home.hidden)


def _known_kinds(kinds: Sequence[Kind] | None, home: VisibleHome) -> tuple[Kind, ...]:
    """Return the kinds to name. A client that is kept to some areas is told only of those that it has there."""
    return tuple(kind for kind in kinds or () if home.only_areas is None or home.ids("kind", kind))


def _known_places(
    names: Sequence[str] | None, places: Mapping[str, Area | Floor], home: VisibleHome
) -> tuple[str, ...]:
    """Return the places to name. A client that is kept to some areas is told of no other place."""
    if home.only_areas is None:
        return tuple(names or ())
    known: set[str] = set()
    for place in places.values():
        known.update((fold(place.id), *place.names))
    return tuple(name for name in names or () if fold(name) in known)


def _trusted_actions(rule: Rule, actions: Sequence[Action], things: str) -> str:
    """Say what a `trust` that lists actions lets through."""
    if set(actions) != {Action.RUN_UNSEEN}:
        words = f"the action {_either(actions)} on {things}"
        if rule.services:
            words += f", when a routine calls {_either(rule.services)}"
        return words
    # The entity of a `run_unseen` is the one that has the steps, and not one that they act on.
    if not rule.services:
        return f"steps that it cannot see in {things}"
    routines = "any routine" if things == _ANYTHING else things
    return f"{routines} calls {_either(rule.services)}"


def _things(rule: Rule) -> Iterator[str]:
    """Yield the phrases that say which things the rule selects."""
    if rule.entities:
        yield _either(rule.entities)
        if rule.kinds:
            yield f"(if of kind {_either(rule.kinds)})"
    else:
        yield _ANYTHING
        if rule.kinds:
            yield f"of kind {_either(rule.kinds)}"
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
