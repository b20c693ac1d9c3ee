"""Keep codes and passwords out of the audit entry of a refused request, which is often refused for holding one.

The entry keeps the arguments that say what was to be done to what. It leaves out the contents of `value`, `data`,
`definition`, `patch` and `variables`, which is where a model would put a code, and of any argument that no tool has.
"""

from collections.abc import Mapping, Sequence
from functools import cache

from ambient_bridge.contract.arguments import MOST_LIST_ITEMS
from ambient_bridge.control.editing.registries.tidy_changes import TidyChange
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.redaction import REDACTED

_FREE_FORM = frozenset({"value", "data", "definition", "patch", "variables"})
_OF_A_BATCH = ("operations", "arguments")
"""The arguments that hold further requests. They may come as JSON in a string."""
_SHORTEST_CODE = 4


def without_possible_codes(given: object, withheld: list[object], depth: int = 5) -> object:
    """Return the arguments with each value that may hold a code redacted, and append those values to `withheld`."""
    if not isinstance(given, Mapping | list):
        return given
    if not depth:
        return REDACTED
    if isinstance(given, list):
        return [without_possible_codes(item, withheld, depth - 1) for item in given[: MOST_LIST_ITEMS + 1]]
    arguments = {}
    for name, value in given.items():
        if _is_safe_to_record(str(name).strip().lower(), value):
            arguments[name] = without_possible_codes(value, withheld, depth - 1)
        else:
            arguments[name] = REDACTED
            withheld.append(value)
    return arguments


def without_values(message: str, values: Sequence[object]) -> str:
    """Return an error's message with these values redacted, as an error may quote the value that it refuses.

    A value that is too short to be a code is left, since it may be any word of the message.
    """
    for value in values[:MOST_LIST_ITEMS]:
        if not isinstance(value, str | int):
            continue
        text = str(value).strip()
        if len(text) >= _SHORTEST_CODE:
            message = message.replace(text, REDACTED)
    return message


def _is_safe_to_record(name: str, value: object) -> bool:
    if name in _OF_A_BATCH and _holds_json_text(value):
        return False
    return name in _safe_argument_names()


def _holds_json_text(value: object) -> bool:
    """Tell whether a value is text that may be a JSON object, or a list with such text in it."""
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, str) and "{" in item for item in items)


@cache
def _safe_argument_names() -> frozenset[str]:
    names = {"tool", *_OF_A_BATCH, *TidyChange.model_fields}
    for request_type in request_types().values():
        names.update(request_type.model_fields)
    return frozenset(names) - _FREE_FORM
