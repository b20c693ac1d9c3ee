"""Tell whether an audit row names an entity. SQLite rules most rows out first, without Python's interpreter lock."""

from collections import defaultdict
from functools import cache

import orjson

_LONGEST_PATTERN = 200
_LONGEST_FOLD = 3
_PAST_THE_LAST_CASED_LETTER = 0x1F000


def glob_patterns(wanted: str) -> tuple[str, str]:
    """Return a quick and a close GLOB pattern. Each matches every row that holds this case-folded text in any case."""
    text = orjson.dumps(wanted).decode()
    # SQLite skips from one occurrence of a pattern's first character to the next, and JSON is full of quotes.
    start = max(text.find("."), text.find(" "), 0)
    return _pattern(text[start:]), _pattern(text)


def _pattern(whole: str) -> str:
    text, spellings = whole[: _LONGEST_PATTERN + _LONGEST_FOLD], _spellings()
    parts = []
    for character in text:
        others = spellings.get(character, "")
        parts.append(f"[{character}{others}]" if others or character in "*?[" else character)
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
    for effect in stored.get("effects", ()):
        # A very long list ends in a mark that it was shortened.
        if isinstance(effect, dict) and _holds([effect.get(key) for key in ("entity_id", "name", "via")], wanted):
            return True
    return _holds(stored.get("request"), wanted)


def _holds(value: object, wanted: str) -> bool:
    if isinstance(value, dict):
        return _holds(list(value.values()), wanted)
    if isinstance(value, list):
        return any(_holds(item, wanted) for item in value)
    return isinstance(value, str) and value.casefold() == wanted


@cache
def _spellings() -> dict[str, str]:
    """Return, for each result of case folding, the other characters that fold to it."""
    found: dict[str, str] = defaultdict(str)
    for character in map(chr, range(_PAST_THE_LAST_CASED_LETTER)):
        if character.casefold() != character:
            found[character.casefold()] += character
    return dict(found)
