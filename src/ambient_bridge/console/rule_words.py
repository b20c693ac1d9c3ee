"""A policy's rules and settings in an owner's words, with the names that Home Assistant shows."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import MAXYEAR, MINYEAR

from ambient_bridge.approvals.effect_words import name_in, state_words, verb, with_names
from ambient_bridge.console.plain_words import setting_name, without_jargon
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.home import Home
from ambient_bridge.home.kind_words import PLURALS
from ambient_bridge.home.phrases import capital, listed
from ambient_bridge.home.registries import Area, Floor, Label
from ambient_bridge.policy.limits import describe_range
from ambient_bridge.policy.overlap import operating_actions
from ambient_bridge.policy.rules import WHOLE_DOMAIN, Hours, Reach, Rule, RuleType

_ACTION_WORDS = {
    Action.NEXT: "skip forward",
    Action.PREVIOUS: "skip back",
    Action.ANNOUNCE: "speak an assistant's words",
    Action.PLAY_ADDRESS: "play an assistant's address",
    Action.PULSE: "turn on briefly",
    Action.NOTE: "add a logbook note",
    Action.RUN_UNSEEN: "run steps that the bridge cannot see",
}
_ITEM_ID = re.compile(r" \([0-9a-f]{6}(-[0-9a-f]{4})?\)$")
_GUESS = re.compile(r' \(did you mean "[^"]*"\?\)')
_QUOTED_ID = re.compile(r'"([a-z_]+\.[a-z0-9_]+)"')
_SECTION_NAME = re.compile(r'\[\[(\w+)]] "([^"]*)"')
_SECTION = re.compile(r"\[\[(\w+)]]")


@dataclass(frozen=True, slots=True)
class RuleWords:
    key: str
    """What tells the rule from any other in an address."""
    type: RuleType
    name: str
    things: str
    conditions: list[str]

    def __str__(self) -> str:
        return " ".join([self.name, self.things, *self.conditions])


def rule_words(rule: Rule, home: Home) -> RuleWords:
    """Return the rule as the console lists it."""
    conditions = [*_deeds(rule, home), *_conditions(rule, home)]
    return RuleWords(key_of(rule), rule.type, _title(rule, home), capital(_things(rule, home)), conditions)


def key_of(rule: Rule) -> str:
    """Return a key that stays the same for as long as the rule does."""
    return hashlib.sha256(repr(replace(rule, reach=Reach())).encode()).hexdigest()[:16]


def action_words(actions: Iterable[Action]) -> str:
    """Return such as `unlock, open or disarm`."""
    return listed([_ACTION_WORDS.get(action) or verb(action).lower() for action in actions], "or")


def hours_words(hours: Iterable[Hours]) -> str:
    """Return such as `from 22:00 to 07:00`."""
    return listed([f"from {span.start:%H:%M} to {span.end:%H:%M}" for span in hours], "and")


def warning_words(text: str, home: Home) -> str:
    """Return one of the policy's warnings, which speak of the file's sections, as it reads on a page."""

    def named(found: re.Match[str]) -> str:
        return f"the {'test' if found[1] == 'test' else 'rule'} “{_ITEM_ID.sub('', found[2])}”"

    # The repair page has better guesses.
    text = _QUOTED_ID.sub(lambda found: found[1] if found[1] in home.entities else found[0], _GUESS.sub("", text))
    return with_names(without_jargon(_SECTION.sub(r"`\1` rule", _SECTION_NAME.sub(named, text))), home)


def _title(rule: Rule, home: Home) -> str:
    """The rules that answer one question of the review share a name, which ends in that question's ID."""
    if rule.routines and _ITEM_ID.search(rule.name):
        return f"What {_names(rule.routines, home)} does"
    return _ITEM_ID.sub("", rule.name)


def _things(rule: Rule, home: Home) -> str:
    kinds = [PLURALS[kind] for kind in rule.kinds or ()]
    if rule.entities:
        words = [_names(rule.entities, home), *([f"among {', '.join(kinds)}"] if kinds else [])]
    else:
        words = [", ".join(kinds) or "everything"]
    if rule.history:
        words.insert(0, "the history of")
    if rule.areas:
        words.append(f"in {_places(rule.areas, home.areas)}")
    if rule.floors:
        words.append(f"on the floor {_places(rule.floors, home.floors)}")
    if rule.labels:
        words.append(f"with the label {_places(rule.labels, home.labels)}")
    if rule.excepted_areas:
        words.append(f"outside {_places(rule.excepted_areas, home.areas, 'and')}")
    if rule.classes:
        words.append(f"of the class {listed([name.replace('_', ' ') for name in rule.classes], 'or')}")
    if rule.unexposed:
        words.append("that is not exposed to Assist")
    return " ".join(words)


def _deeds(rule: Rule, home: Home) -> Iterator[str]:
    if rule.excepted:
        yield f"except {_names(rule.excepted, home)}"
    if rule.actions and not _is_any_use(rule):
        yield f"to {action_words(rule.actions)}"
    if rule.services:
        yield f"calling {listed([f'`{service}`' for service in rule.services], 'or')}"
    for limit in rule.ranges:
        unit = {"percent": "%", "kelvin": " K"}.get(limit.value.rpartition("_")[2], "")
        yield f"{setting_name(limit.value)} {describe_range(limit)}{unit}"
    if rule.modes:
        yield f"mode {listed([state_words(mode) for mode in rule.modes], 'or')}"


def _conditions(rule: Rule, home: Home) -> Iterator[str]:
    if rule.knock_ons:
        yield "when an automation does it in reaction"
    if rule.spares_knock_ons:
        yield "but not what an automation does in reaction"
    if rule.routines:
        yield f"inside {_names(rule.routines, home)}, until that is edited"
    if rule.despite_trust:
        yield "even where it is trusted"
    if rule.between:
        yield hours_words([rule.between])
    if rule.until:
        is_convertible = rule.until.tzinfo and MINYEAR < rule.until.year < MAXYEAR
        until = rule.until.astimezone(home.info.zone) if is_convertible else rule.until
        yield f"{'ended' if rule.has_expired(home.now()) else 'until'} {until:%d %b %Y, %H:%M}"
    if rule.clients:
        yield f"for {listed(rule.clients, 'and')}"


def _is_any_use(rule: Rule) -> bool:
    """Tell whether the rule's actions are all those that work the things of its kinds."""
    if not rule.kinds or MANAGING.intersection(rule.actions or ()):
        return False
    return all(operating_actions(kind) <= set(rule.actions or ()) for kind in rule.kinds)


def _names(entity_ids: Sequence[str], home: Home) -> str:
    names = []
    for entity_id in entity_ids:
        if entity_id.endswith(WHOLE_DOMAIN):
            names.append(f"every {entity_id.removesuffix(WHOLE_DOMAIN).replace('_', ' ')}")
        else:
            names.append(name_in(home, entity_id) or entity_id)
    return listed(names, "and")


def _places(names: Sequence[str], places: Mapping[str, Area | Floor | Label], word: str = "or") -> str:
    return listed([places[name].name if name in places else name for name in names], word)
