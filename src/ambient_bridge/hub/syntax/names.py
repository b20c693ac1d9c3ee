"""What a piece of a definition names: in its target keys, in other values, and in the text of its templates."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.model import ANY, TARGET_KEYS, By, Name
from ambient_bridge.home.templates.parsing import is_template
from ambient_bridge.hub.syntax.template_names import ENTITY_ID, names_in_template

MOST_DEPTH = 64

_ENTITY_KEYS = frozenset({"above", "below", "at", "before", "after", "zone", "entity", "media_player_entity_id"})
_READS_ANYTHING = "{{ states(unread) }}"
"""Stands for what is nested too deeply to be read."""
_PROSE_KEYS = frozenset({"alias", "note", "description", "metadata", "action", "service", "trigger", "condition"})


def listed(value: Any) -> list[Any]:
    """Return a value as a list, as the hub reads it: None is an empty list, and one item is a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def switched(raw: Mapping[str, Any]) -> bool | None:
    """Return what the `enabled` key of a step, a trigger or a condition says, or None if a template decides."""
    value = raw.get("enabled", True)
    if is_template(value):
        return None
    return value != 0 and str(value).strip().lower() not in ("0", "false", "no", "off", "disable")


def target_items(value: Any) -> list[Any]:
    """Return the items of a target's value. The hub takes a mapping of entities as the list of its keys."""
    return list(value) if isinstance(value, dict) else listed(value)


def named_by_key(key: str, value: Any) -> list[Name]:
    """Return what one key of a target names in plain text, leaving out its templates."""
    items = [str(item) for item in target_items(value) if isinstance(item, str | int) and not is_template(item)]
    if key == "entity_id":
        items = [part.strip().lower() for item in items for part in item.split(",")]
    names = [Name(TARGET_KEYS[key], item) for item in items if item and item != "none"]
    return [Name(By.ALL, ANY) if name == (By.ID, "all") else name for name in names]


def names_in(value: Any) -> frozenset[Name]:
    """Return what a piece of a definition names, in its nested values and its templates too."""
    return frozenset(_scan(value, "", MOST_DEPTH))


@lru_cache(maxsize=2048)
def _names_in_template(text: str) -> tuple[Name, ...]:
    """The templates of one step are looked at several times, and those of a blueprint once for each use of it."""
    return tuple(names_in_template(text))


def _scan(value: Any, key: str, depth: int) -> Iterator[Name]:
    if not depth:
        yield from (Name(By.TEXT, ANY), Name(By.TEXT, _READS_ANYTHING))
    elif isinstance(value, dict):
        yield from named_by_key(key, value) if key == "entity_id" else ()
        for inner, item in value.items():
            yield from _scan(item, str(inner), depth - 1)
    elif isinstance(value, list):
        for item in value:
            yield from _scan(item, key, depth - 1)
    elif is_template(value):
        yield from _names_in_template(value)
    elif key in TARGET_KEYS:
        yield from named_by_key(key, value)
    elif isinstance(value, str) and key not in _PROSE_KEYS and ENTITY_ID.fullmatch(text := value.strip().lower()):
        yield Name(By.ID if key in _ENTITY_KEYS else By.TEXT, text)


def values_in(variables: Any) -> frozenset[Name]:
    """Return what variables name, for templates that use them. A plain value may also be a place or a label."""
    values = variables.values() if isinstance(variables, dict) else ()
    plain = (item for value in values for item in listed(value) if isinstance(item, str) and not is_template(item))
    return names_in(variables) | {Name(By.TEXT, fold(item)) for item in plain if item != ANY}


def facts_in(data: Any) -> dict[str, str]:
    """Return those values of an event's data that are plain text, by key."""
    items = data.items() if isinstance(data, dict) else ()
    return {str(key): value for key, value in items if isinstance(value, str) and not is_template(value)}
