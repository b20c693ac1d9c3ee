"""Tell whether an audit row names an entity.

This is the one filter that uses no index, so it reads the whole log if little matches. A GLOB pattern therefore lets
SQLite rule most rows out first, without Python's interpreter lock, and only the rest are parsed here.
"""

from collections import defaultdict
from functools import cache
from typing import Any

import orjson

from ambient_bridge.home.json_texts import texts_within

_LONGEST_PATTERN = 200
_LONGEST_FOLD = 3
_PAST_THE_LAST_CASED_LETTER = 0x1F000
_NAMING_ARGUMENTS = (
    "targets",
    "routine",
    "automation",
    "entity_id",
    "name",
    "area",
    "floor",
    "operations",
    "arguments",
)


def glob_patterns(wanted: str) -> tuple[str, str]:
    """Return a quick and a close GLOB pattern. Each matches every row that holds this case-folded text in any case."""
    text = orjson.dumps(wanted).decode()
    # SQLite skips from one occurrence of a pattern's first character to the next, and JSON is full of quotes.
    start = max(text.find("."), text.find(" "), 0)
    return _pattern(text[start:]), _pattern(text)


def glob_pattern_for_part(part: str) -> str:
    """Return a GLOB pattern that matches every row with this case-folded text anywhere in a string, in any case."""
    return _pattern(orjson.dumps(part).decode()[1:-1])


def _pattern(folded_text: str) -> str:
    """Return a GLOB pattern for the text in any case. It may match too much, but never too little."""
    text = folded_text[: _LONGEST_PATTERN + _LONGEST_FOLD]
    spellings = _spellings()
    parts = []
    for character in text:
        other_cases = spellings.get(character, "")
        if other_cases or character in "*?[":
            parts.append(f"[{character}{other_cases}]")
        else:
            parts.append(character)
    # Some letters fold to several, as ß does to ss.
    for start in range(len(text)):
        for end in range(start + 2, min(start + _LONGEST_FOLD, len(text)) + 1):
            if text[start:end] in spellings:
                parts[start:end] = "*" * (end - start)
    return f"*{''.join(parts[:_LONGEST_PATTERN])}*"


def names_entity(text: str, wanted: str) -> bool:
    """Say whether this case-folded ID or name is among the entry's effects, on the way to one, or in its request."""
    if orjson.dumps(wanted).decode() not in text.casefold():
        return False
    stored = orjson.loads(text)
    if not isinstance(stored, dict):
        return False
    names = texts_within([_names_in_effects(stored), stored.get("request")])
    return any(name.casefold() == wanted for name in names)


def mentions(text: str, part: str) -> bool:
    """Say whether this case-folded text is part of an ID or a name in the entry, or of what the owner did."""
    stored = orjson.loads(text)
    if not isinstance(stored, dict):
        return False
    names = [_names_in_effects(stored), _names_in_request(stored.get("request"))]
    # Only a client has a scope.
    if not stored.get("scope"):
        names.append(stored.get("summary", ""))
    return any(part in name.casefold() for name in texts_within(names))


def _names_in_effects(stored: dict[str, Any]) -> list[object]:
    names = []
    for effect in stored.get("effects", ()):
        # A very long list ends in a mark that it was shortened.
        if isinstance(effect, dict):
            names += [effect.get("entity_id"), effect.get("name"), effect.get("via")]
    return names


def _names_in_request(value: object) -> object:
    if isinstance(value, dict):
        return [_names_in_request(value.get(key)) for key in _NAMING_ARGUMENTS]
    if isinstance(value, list):
        return [_names_in_request(item) for item in value]
    return value


@cache
def _spellings() -> dict[str, str]:
    """Return, for each result of case folding, the other characters that fold to it."""
    spellings: dict[str, str] = defaultdict(str)
    for character in map(chr, range(_PAST_THE_LAST_CASED_LETTER)):
        if character.casefold() != character:
            spellings[character.casefold()] += character
    return dict(spellings)
