"""What a piece of a definition names: in its target keys, in other values, and in the text of its templates."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.model import ANY, By, Name, is_template

TARGET_KEYS = {
    "entity_id": By.ID,
    "device_id": By.DEVICE,
    "area_id": By.AREA,
    "floor_id": By.FLOOR,
    "label_id": By.LABEL,
}
MOST_DEPTH = 64

_ID = r"[a-z_][a-z0-9_]*\.[a-z0-9_]+"
_ENTITY_ID = re.compile(_ID)
_ENTITY_KEYS = frozenset({"above", "below", "at", "before", "after", "zone", "entity", "media_player_entity_id"})
_PROSE_KEYS = frozenset({"alias", "note", "description", "metadata", "action", "service", "trigger", "condition"})

_READER = r"\b(?:states|is_state|state_attr|is_state_attr|has_value|state_translated|expand)\s*\(\s*"
_STATE_READ = re.compile(rf"{_READER}['\"]({_ID})['\"]\s*[,)]|\bstates\.({_ID})")
_COMPUTED_READ = re.compile(rf"{_READER}(?:(?:'[^']*'|\"[^\"]*\"|[\w.]+)\s*[~+%]|'[^']*'\s*[.|]|states\b|state_attr\b)")
_DOMAIN_READ = re.compile(r"\bstates(?:\.([a-z_]+)\b(?!\.\w)|\[['\"]([a-z_]+)['\"]])")
_EVERY_STATE = re.compile(r"(?<![\w.'\"])(?<!\|)(?<!\| )states\b(?!\s*[(.]|\[['\"])")
_LITERAL = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_ID_STEM = re.compile(r"([a-z_]+)\.(?:\w*_)?(?:%s|\{\})?")
_LOOKS_UP = re.compile(r"\b(?:area|floor|label|device|integration)_(?:entities|devices|areas|id)\b")


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def switched(raw: Mapping[str, Any]) -> bool | None:
    """Its `enabled` key. None when a template decides."""
    value = raw.get("enabled", True)
    if is_template(value):
        return None
    return value != 0 and str(value).strip().lower() not in ("0", "false", "no", "off", "disable")


def target_items(value: Any) -> list[Any]:
    """The hub takes a mapping of entities as the list of its keys."""
    return list(value) if isinstance(value, dict) else listed(value)


def named_by_key(key: str, value: Any) -> list[Name]:
    """The plain part of one target key."""
    items = [str(item) for item in target_items(value) if isinstance(item, str | int) and not is_template(item)]
    if key == "entity_id":
        items = [part.strip().lower() for item in items for part in item.split(",")]
    names = [Name(TARGET_KEYS[key], item) for item in items if item and item != "none"]
    return [Name(By.ALL, ANY) if name == (By.ID, "all") else name for name in names]


def names_in(value: Any) -> frozenset[Name]:
    return frozenset(_scan(value, "", MOST_DEPTH))


def _scan(value: Any, key: str, depth: int) -> Iterator[Name]:
    if not depth:
        yield Name(By.TEXT, ANY)
    elif isinstance(value, dict):
        yield from named_by_key(key, value) if key == "entity_id" else ()
        for inner, item in value.items():
            yield from _scan(item, str(inner), depth - 1)
    elif isinstance(value, list):
        for item in value:
            yield from _scan(item, key, depth - 1)
    elif is_template(value):
        yield from _in_template(value.lower())
    elif key in TARGET_KEYS:
        yield from named_by_key(key, value)
    elif isinstance(value, str) and key not in _PROSE_KEYS and _ENTITY_ID.fullmatch(text := value.strip().lower()):
        yield Name(By.ID if key in _ENTITY_KEYS else By.TEXT, text)


def _in_template(text: str) -> Iterator[Name]:
    read = {quoted or dotted for quoted, dotted in _STATE_READ.findall(text)}
    literals = [single or double for single, double in _LITERAL.findall(text)]
    words = {id for literal in literals for id in _ENTITY_ID.findall(literal)} - read
    domains = {dotted or quoted for dotted, quoted in _DOMAIN_READ.findall(text)}
    stems = {stem[1] for literal in literals if (stem := _ID_STEM.fullmatch(literal))}
    if _COMPUTED_READ.search(text):
        stems |= {word.partition(".")[0] for word in words}
    words |= {f"{domain}.{ANY}" for domain in domains | stems}
    if _EVERY_STATE.search(text) or (_COMPUTED_READ.search(text) and not stems):
        words.add(ANY)
    if _LOOKS_UP.search(text):
        words.update(map(fold, literals))
    yield from (Name(By.TEMPLATE, id) for id in read)
    yield from (Name(By.TEXT, word) for word in words)


def values_in(variables: Any) -> frozenset[Name]:
    """What variables name, for templates that use them: a plain value may also be a place or a label."""
    values = variables.values() if isinstance(variables, dict) else ()
    plain = (item for value in values for item in listed(value) if isinstance(item, str) and not is_template(item))
    return names_in(variables) | {Name(By.TEXT, fold(item)) for item in plain if item != ANY}


def facts_in(data: Any) -> dict[str, str]:
    """The plain text values of an event's data."""
    items = data.items() if isinstance(data, dict) else ()
    return {str(key): value for key, value in items if isinstance(value, str) and not is_template(value)}
