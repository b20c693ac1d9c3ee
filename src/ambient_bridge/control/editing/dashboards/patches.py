"""Apply a JSON Patch (RFC 6902) to a dashboard as the client was shown it. No error quotes a value."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy

import jsonpatch
import orjson
from jsonpointer import JsonPointer, JsonPointerException

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.dashboards.parts import (
    Config,
    DashboardPart,
    canonical,
    layout_of,
    nodes,
    views_of,
    without_blanks,
)
from ambient_bridge.home.dashboards.showing import WithheldValue
from ambient_bridge.redaction import Json

MOST_BYTES = 256_000
"""How much one patch may add, whether it writes or copies that."""
MOST_DEPTH = 60

_OPERATIONS = ("add", "remove", "replace", "move", "copy", "test")
_MADE_WHEN_NEEDED = ("views", "sections", "cards", "badges", "features")
_OF_A_VIEW = re.compile(r"/(?:cards|sections|badges)(?:/|$)")
_WITHHELD_BYTES = 2_000
"""What a withheld value counts as. Its real size is not the client's to learn."""
_HINT = "Read the view with ha_get_dashboard. With `view`, paths start within it, as /cards/- or /sections/0/cards/-."
_ABSENT = object()


def patched(config: Config, operations: Sequence[Mapping[str, Json]], view: int | None) -> Config:
    """Return a copy with the operations applied. With `view`, their paths start at the view that has this index."""
    document = deepcopy(config)
    added = 0
    for number, given in enumerate(operations, 1):
        try:
            operation = _into_a_section(document, _spelled_out(given, view))
            added += _bytes_added(document, operation)
            if added > MOST_BYTES:
                raise InvalidArgument(f"adds more than the {MOST_BYTES:,} bytes that one patch may", "Split it up.")
            document = _applied(document, operation)
        except InvalidArgument as error:
            raise InvalidArgument(f"Operation {number} of the patch {error.message}.", error.hint) from None
    return document


def starts_in_a_view(operations: Sequence[Mapping[str, Json]]) -> bool:
    """Tell whether the paths of a patch are of what only a view has, such as /cards/-."""
    return bool(operations) and all(_OF_A_VIEW.match(str(operation.get("path"))) for operation in operations)


def _into_a_section(document: Config, operation: Config) -> Config:
    """Return an operation that adds a card at the end of a view with sections, aimed at the last section.

    Such a view shows no cards of its own. Any other operation comes back as it is.
    """
    found = re.fullmatch(r"/views/(\d{1,4})/cards/-", str(operation["path"]))
    if not found or operation["op"] != "add" or int(found[1]) >= len(views_of(document)):
        return operation
    view = DashboardPart(views_of(document)[int(found[1])])
    if layout_of(view) != "sections":
        return operation
    sections = [part for part in view.children() if part.slot == "sections"]
    if sections and isinstance(sections[-1].value, dict) and "strategy" not in sections[-1].own:
        return operation | {"path": f"/views/{found[1]}/sections/{len(sections) - 1}/cards/-"}
    section: Config = {"type": "grid", "cards": [operation["value"]]}
    return operation | {"path": f"/views/{found[1]}/sections/-", "value": section}


def _spelled_out(given: Mapping[str, Json], view: int | None) -> Config:
    """Return an operation with only the keys that it needs, and with paths that start at the root."""
    name = str(given.get("op")).strip().lower()
    if name not in _OPERATIONS:
        raise InvalidArgument(f"needs an op, which is one of {', '.join(_OPERATIONS)}")
    operation: Config = {"op": name, "path": _from_the_root(given, "path", view)}
    if name in ("move", "copy"):
        operation["from"] = _from_the_root(given, "from", view)
    elif name != "remove":
        if "value" not in given:
            raise InvalidArgument("needs a value")
        try:
            operation["value"] = orjson.loads(orjson.dumps(given["value"]))
        except orjson.JSONEncodeError:
            raise InvalidArgument("has a value that Home Assistant cannot store, such as a huge number") from None
    return operation


def _from_the_root(given: Mapping[str, Json], key: str, view: int | None) -> str:
    """Return an operation's `path` or `from` as a pointer from the root of the dashboard."""
    text = given.get(key)
    try:
        steps = JsonPointer(text).parts if isinstance(text, str) else None
    except JsonPointerException:
        steps = None
    if not isinstance(text, str) or steps is None:
        raise InvalidArgument(f"needs a JSON pointer as its `{key}`, starting with a slash", _HINT)
    if view is None or steps[:2] == ["views", str(view)] or steps == ["views", "-"]:
        return text
    if steps[:1] == ["views"]:
        raise InvalidArgument(
            f"has a `{key}` outside the view, which is /views/{view}", "Leave `view` out to patch the whole dashboard."
        )
    return f"/views/{view}{text}"


def _at(document: Json, steps: Sequence[str]) -> object:
    """Return the value at a path, or `_ABSENT`. The library would take a character of a text, or `-`, for a value."""
    for step in steps:
        if isinstance(document, dict) and step in document:
            document = document[step]
        elif isinstance(document, list) and step in map(str, range(len(document))):
            document = document[int(step)]
        else:
            return _ABSENT
    return document


def _existing(document: Config, path: Json) -> Json:
    found = _at(document, JsonPointer(str(path)).parts)
    if found is _ABSENT:
        raise InvalidArgument(f"points at {str(path)[:200]}, where there is nothing", _HINT)
    assert found is None or isinstance(found, dict | list | str | int | float)
    return found


def _bytes_added(document: Config, operation: Config) -> int:
    """Return how much an operation adds, and refuse one that would nest the dashboard too deeply."""
    if operation["op"] in ("remove", "test"):
        return 0
    value = _existing(document, operation["from"]) if "from" in operation else operation["value"]
    within = list(nodes(value))
    if str(operation["path"]).count("/") + max(len(path) for path, _ in within) > MOST_DEPTH:
        raise InvalidArgument(f"would nest the dashboard more than {MOST_DEPTH} levels deep")
    if operation["op"] == "move":
        return 0
    return len(canonical(value)) + _WITHHELD_BYTES * sum(isinstance(item, WithheldValue) for _, item in within)


def _applied(document: Config, operation: Config) -> Config:
    name, path = operation["op"], str(operation["path"])
    if name in ("remove", "replace", "test"):
        present = _existing(document, path)
        if name == "test":
            # An answer leaves out empty fields, so the client cannot know of them.
            if canonical(without_blanks(present)) != canonical(without_blanks(operation["value"])):
                raise InvalidArgument(f"is a test of {path[:200]} that failed", _HINT)
            return document
    elif name != "move":  # whose path counts positions as they are once its value is taken out
        _make_list(document, JsonPointer(path).parts)
    try:
        result = jsonpatch.apply_patch(document, [operation], in_place=True)
    except (jsonpatch.JsonPatchException, JsonPointerException, TypeError, ValueError):
        raise InvalidArgument(f"cannot be applied at {path[:200] or 'the root'}", _HINT) from None
    if not isinstance(result, dict):
        raise InvalidArgument("would leave something that is not a dashboard", "A dashboard is an object with views.")
    return result


def _make_list(document: Config, steps: Sequence[str]) -> None:
    """Create the list, such as `cards`, to which an operation adds the first item.

    An answer leaves out an empty list, so a client cannot tell one from a list that is missing.
    """
    if len(steps) >= 2 and steps[-2] in _MADE_WHEN_NEEDED and steps[-1] in ("-", "0"):
        holder = _at(document, steps[:-2])
        if isinstance(holder, dict) and holder.get(steps[-2]) is None:
            holder[steps[-2]] = []
