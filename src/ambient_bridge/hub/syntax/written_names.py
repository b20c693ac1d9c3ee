"""What any JSON names, with the place of each name. It knows no schema, so it serves for custom cards too."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from ambient_bridge.home.routines.model import ANY, TARGET_KEYS, By, Name, is_template
from ambient_bridge.hub.syntax.names import named_by_key, names_in, switched
from ambient_bridge.hub.syntax.template_names import ENTITY_ID, listed_domains, whole_ids
from ambient_bridge.redaction import is_secret_key

Place: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to a part."""

ENTITY_KEY = re.compile(r"(?:\w+_)?entity(?:_ids?)?|(?:\w+_)?entities|camera_image|badges")

# The last word of the keys whose values are no entity IDs, however much they look like them.
_OTHER_KEY = re.compile(
    r"(?:\w+_)?(?:action|service|service_template|trigger|platform|condition|type|event|domain|icon|symbol|sound|topic"
    r"|host|hostname|filename|file|path|message|title|name|heading|content|text|label|tag|subject|payload)|id|channel"
)
_ACTION_KEYS = frozenset({"action", "service", "perform_action", "trigger", "condition", "event", "event_type"})
_COMMENTS = frozenset({"alias", "description", "note", "example", "metadata"})
# As in `/history?entity_id=light.desk` and `/api/camera_proxy/camera.yard`.
_ID_IN_TEXT = re.compile(rf"(?<![\w.-]){ENTITY_ID.pattern}(?![\w-]|\.\w)")


class NestedValue(NamedTuple):
    """One value inside a definition or a dashboard."""

    value: Any
    place: Place
    key: str
    """The nearest key above it."""
    enabled: bool
    """False inside a step, a trigger or a condition that is switched off."""


def parts_of(config: Any) -> Iterator[NestedValue]:
    """Yield a value and all that it holds, at any depth, in the order in which they are written."""
    waiting = [NestedValue(config, (), "", True)]
    while waiting:
        value, place, key, enabled = part = waiting.pop()
        yield part
        if isinstance(value, dict):
            enabled = enabled and (key in ("data", "variables") or switched(value) is not False)
            waiting += [
                NestedValue(item, (*place, str(name)), str(name), enabled) for name, item in reversed(value.items())
            ]
        elif isinstance(value, list):
            waiting += [
                NestedValue(value[index], (*place, index), key, enabled) for index in reversed(range(len(value)))
            ]


def written_names(part: NestedValue) -> list[Name]:
    """Return what a text names, or what the keys of a mapping do. The parts below it are not looked at."""
    value, key = part.value, part.key
    if isinstance(value, dict):
        by = By.ID if ENTITY_KEY.fullmatch(key) else By.VALUE
        return [Name(by, name) for name in map(str, value) if ENTITY_ID.fullmatch(name)]
    if not isinstance(value, str):
        return []
    if is_template(value):
        return [] if key in _COMMENTS and "variables" not in part.place else template_names(value, key)
    if key in TARGET_KEYS:
        return [name for name in named_by_key(key, value) if name.by is not By.ALL]
    if key in _COMMENTS:
        return []
    items = [item.strip() for item in value.split(",")]
    if all(map(ENTITY_ID.fullmatch, items)) and _may_hold_an_id(key):
        return [Name(By.ID if ENTITY_KEY.fullmatch(key) else By.VALUE, item) for item in items]
    return [] if key in _ACTION_KEYS else [Name(By.TEXT, word) for word in _ID_IN_TEXT.findall(value)]


def template_names(template: str, key: str = "") -> list[Name]:
    """Return what a template names. A whole domain is among that only if the template goes through its states."""
    whole = whole_ids(template) if _may_hold_an_id(key) or _reads_given_ids(template) else set()
    found = [Name(By.TEXT, f"{domain}.{ANY}") for domain in listed_domains(template)]
    for name in names_in(template):
        if name.by is By.TEXT and name.value in whole:
            found.append(Name(By.VALUE, name.value))
        elif not is_wildcard(name):
            found.append(name)
    return sorted(found)


def _reads_given_ids(template: str) -> bool:
    return Name(By.TEXT, template) in names_in(template)


def _may_hold_an_id(key: str) -> bool:
    return not _OTHER_KEY.fullmatch(key) and not is_secret_key(key)


def is_wildcard(name: Name) -> bool:
    """Tell whether a name is `ANY` or `domain.*`, as a template gives them."""
    return name.by is By.TEXT and name.value.endswith(ANY) and not is_template(name.value)
