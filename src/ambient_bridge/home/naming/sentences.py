"""The words of one language, read from the sentence templates of Home Assistant's voice assistant.

Each language names its rules in its own way, so a word is known by where it stands in a template.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, takewhile
from typing import Any

import hassil
from home_assistant_intents import get_intents, get_languages

_MOST_SAMPLES = 400
_NAME = "name"
# The hub and its voice assistant have different codes for these.
_OTHER_CODES = {"zh-Hans": "zh-CN", "zh-Hant": "zh-TW", "gsw": "de-CH", "nn": "nb"}
_SWITCHING = ("HassTurnOn", "HassTurnOff")


@dataclass(frozen=True, slots=True)
class _Surroundings:
    """The parts of a template on each side of a slot, nearest first."""

    before: Sequence[hassil.Expression] = ()
    after: Sequence[hassil.Expression] = ()


class Sentences:
    """The templates of one language. All text is as the templates spell it."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self._rules = {name: hassil.parse_sentence(text) for name, text in data.get("expansion_rules", {}).items()}

    def articles(self) -> set[str]:
        """Return what may stand right before a name, both where it is a light's and where it is a cover's."""
        return self._before_the_name("light") & self._before_the_name("cover")

    def links(self) -> set[str]:
        """Return what may stand between a name and its area, as `in the` does."""
        found: set[str] = set()
        for around in self._around("area", self._templates("HassTurnOn", "name_area", "cover")):
            for side in (around.before, around.after):
                found.update(*map(self._samples, self._up_to_the_name(side)))
        return found

    def endings(self) -> set[str]:
        """Return what may be joined to the end of a name, as the definite article is in Swedish."""
        found: set[str] = set()
        for combination, slot in (("name_only", "name"), ("area_domain", "area")):
            for around in self._around(slot, self._templates("HassTurnOn", combination, "light")):
                joined = hassil.Sequence([hassil.TextChunk(_NAME), *takewhile(self._is_optional, around.after)])
                found.update(text.split()[0].removeprefix(_NAME) for text in self._samples(joined))
        return found

    def nouns(self, domain: str) -> set[str]:
        """Return the words for the lights or the fans of an area: what only their templates cannot do without."""
        on, off = (self._required(self._templates(intent, "area_domain", domain)) for intent in _SWITCHING)
        others: set[str] = set()
        for intent in _SWITCHING:
            others |= self._required(self._templates(intent, "name_area", "switch"))
            others |= self._required(self._templates(intent, "area_domain", "fan" if domain == "light" else "light"))
        return (on & off) - others

    def cover_nouns(self) -> Iterator[tuple[str, str]]:
        """Yield each word for a cover with its device class."""
        for value in self._data.get("lists", {}).get("cover_classes", {}).get("values", ()):
            if isinstance(value, dict) and isinstance(value["out"], str):
                for word in self._samples(hassil.parse_sentence(value["in"]).expression):
                    yield word, value["out"]

    def _templates(self, intent: str, combination: str, domain: str) -> Iterator[hassil.Expression]:
        for block in self._data["intents"].get(intent, {}).get("data", ()):
            domains = block.get("slots", {}).get("domain") or block.get("requires_context", {}).get("domain", ())
            if block.get("metadata", {}).get("slot_combination") == combination and domain in domains:
                yield from (hassil.parse_sentence(text).expression for text in block["sentences"])

    def _around(self, slot: str, templates: Iterator[hassil.Expression]) -> Iterator[_Surroundings]:
        for template in templates:
            yield from _surroundings(template, slot, self._rules)

    def _before_the_name(self, domain: str) -> set[str]:
        found: set[str] = set()
        for around in self._around("name", self._templates("HassTurnOn", "name_only", domain)):
            nearest = next((part for part in around.before if self._samples(part) - {""}), None)
            if nearest and self._is_optional(nearest):
                found |= self._samples(nearest)
        return found

    def _up_to_the_name(self, parts: Sequence[hassil.Expression]) -> Sequence[hassil.Expression]:
        for position, part in enumerate(parts):
            if any(_surroundings(part, "name", self._rules)):
                return parts[:position]
        return ()

    def _required(self, templates: Iterator[hassil.Expression]) -> set[str]:
        found: set[str] = set()
        for template in templates:
            for part in _parts(template):
                if not self._is_optional(part):
                    found |= self._samples(part)
        return {text for text in found if "{" not in text}

    def _is_optional(self, part: hassil.Expression) -> bool:
        return self._samples(part, skip_optionals=True) <= {""}

    def _samples(self, part: hassil.Expression, skip_optionals: bool = False) -> set[str]:
        texts = hassil.sample_expression(part, None, self._rules, expand_lists=False, skip_optionals=skip_optionals)
        return {text.strip() for text in islice(texts, _MOST_SAMPLES)}


def _parts(expression: hassil.Expression) -> Iterator[hassil.Expression]:
    if isinstance(expression, hassil.Sequence | hassil.Permutation):
        for item in expression.items:
            yield from _parts(item)
    else:
        yield expression


def _surroundings(
    expression: hassil.Expression, slot: str, rules: dict[str, hassil.Sentence]
) -> Iterator[_Surroundings]:
    if isinstance(expression, hassil.ListReference) and expression.list_name == slot:
        yield _Surroundings()
    elif isinstance(expression, hassil.RuleReference):
        yield from _surroundings(rules[expression.rule_name].expression, slot, rules)
    elif isinstance(expression, hassil.Sequence):
        for position, item in enumerate(expression.items):
            before, after = expression.items[:position][::-1], expression.items[position + 1 :]
            for inner in _surroundings(item, slot, rules):
                yield _Surroundings([*inner.before, *before], [*inner.after, *after])
    elif isinstance(expression, hassil.Group):
        for item in expression.items:
            yield from _surroundings(item, slot, rules)


@cache
def sentences_in(language: str) -> Sentences | None:
    """Return the templates of a language such as `de` or `en-GB`, or None if there are none."""
    family = re.split("[-_]", language)[0]
    for known in (_OTHER_CODES.get(language, language), family):
        if known in get_languages() and (data := get_intents(known)):
            return Sentences(data)
    return None
