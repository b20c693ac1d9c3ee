"""The keys of an automation or a script, besides its steps, that Home Assistant checks only once it is saving.

No error quotes a value, which may have been withheld from the client.
"""

import re
from collections.abc import Callable, Mapping

from ambient_bridge.control.editing.validation.faults import TRY_AGAIN
from ambient_bridge.control.editing.validation.selectors import is_boolean, selector_fault
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

_LOG_LEVELS = ("silent", "critical", "fatal", "error", "warning", "warn", "info", "debug", "notset")
_FIELD_TEXTS = ("name", "description", "example")
_FIELD_SWITCHES = ("required", "advanced")
_FIELD_KEYS = (*_FIELD_TEXTS, *_FIELD_SWITCHES, "default", "selector")


def require_settings(definition: Definition, hub_version: str) -> None:
    """Refuse a setting or a field that the hub would refuse."""
    for key, (is_valid, wanted) in _SETTINGS.items():
        if key in definition and not is_valid(definition[key]):
            raise InvalidArgument(f"The definition's {key} must be {wanted}.", TRY_AGAIN)
    fields = definition.get("fields")
    if not isinstance(fields, dict):
        return
    for key, field in fields.items():
        fault = _field_fault(field, hub_version)
        if fault:
            raise InvalidArgument(f"The field {key[:60]!r} {fault}.", TRY_AGAIN)


def _field_fault(field: Json, hub_version: str) -> str | None:
    """Return why the hub would refuse a script's field, as the rest of a sentence about it."""
    if not isinstance(field, dict):
        return "must be a mapping, such as {name: Room, selector: {area: {}}}"
    for key, value in field.items():
        if key not in _FIELD_KEYS:
            return f"has no key {key[:40]!r}. A field has: {', '.join(_FIELD_KEYS)}"
        if key in _FIELD_TEXTS and not _is_text(value):
            return f"needs text as its {key}"
        if key in _FIELD_SWITCHES and not is_boolean(value):
            return f"needs true or false as its {key}"
    if "selector" in field:
        return selector_fault(field["selector"], hub_version)
    return None


def _is_text(value: Json) -> bool:
    return isinstance(value, str | int | float)


def _is_mapping(value: Json) -> bool:
    return isinstance(value, dict)


def _is_at_least(least: int, value: Json) -> bool:
    try:
        return isinstance(value, str | int | float) and int(value) >= least
    except ValueError:
        return False


def _is_trace(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    return value.keys() <= {"stored_traces"} and _is_at_least(0, value.get("stored_traces", 0))


# By key: a test of its value, and the words for what passes it.
_SETTINGS: Mapping[str, tuple[Callable[[Json], bool], str]] = {
    "alias": (_is_text, "text"),
    "description": (_is_text, "text"),
    "icon": (lambda value: re.fullmatch(r"\S*:\S*", str(value).strip()) is not None, "such as mdi:lightbulb"),
    "max": (lambda value: _is_at_least(2, value), "a whole number of at least 2"),
    "max_exceeded": (lambda value: str(value).lower() in _LOG_LEVELS, f"one of: {', '.join(_LOG_LEVELS)}"),
    "initial_state": (is_boolean, "true or false"),
    "trace": (_is_trace, "such as {stored_traces: 10}"),
    "fields": (_is_mapping, "a mapping from each field's name to its settings"),
    "variables": (_is_mapping, "a mapping from names to values"),
    "trigger_variables": (_is_mapping, "a mapping from names to values"),
}
