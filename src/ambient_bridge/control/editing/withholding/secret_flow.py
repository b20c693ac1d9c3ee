"""Refuse an edit that keeps a withheld value where it is, and yet has it read or sent somewhere new.

A variable, a field and a blueprint's input each stand alone, but a template can read them, and one of them can say
where another goes.

A refusal never depends on whether a value that the client wrote equals a withheld one, or dry runs could test guesses.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple, TypeAlias

from ambient_bridge.control.editing.withholding.parts import VARIABLES, fingerprint, smallest_parts, texts_in
from ambient_bridge.control.editing.withholding.viewer import Viewer, mark_of
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.blueprints import blueprint_use
from ambient_bridge.home.routines.harmless import is_time
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.routines.redacting import withheld_values
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

_Named: TypeAlias = tuple[str, Json]

_HINT = "Leave that as it is, replace the placeholders with real values, or have the owner make this change."
_WORDING = re.compile(r"(?:\w+_)?(?:message|title|subject|summary|description|text|alias|note)")
_SAYS_WHERE = re.compile(r"chat|target|recipient|channel|topic|phone|(?:^|_)(?:id|to|port)$", re.IGNORECASE)
_WORD = re.compile(r"\w+")


class Versions(NamedTuple):
    """One definition, before and after an edit."""

    saved: Definition
    expanded: Definition | None
    """The saved one with the steps of its blueprint."""
    submitted: Definition
    """As the client sent it, with its placeholders."""
    edited: Definition
    """With the withheld values put back."""


def require_no_new_flow(viewer: Viewer, versions: Versions, defaults: Mapping[str, Json]) -> None:
    """Raise if an edit reads or redirects a withheld value. `defaults` are those of the blueprint's inputs."""
    saved, expanded, _, edited = versions
    secret, unchanged, new = _sorted_parts(viewer, versions)
    if not secret:
        return
    holders, kept = secret, [*secret, *unchanged]
    changed_inputs = list(_changed_inputs(viewer, versions))
    if "use_blueprint" in edited:
        if "use_blueprint" in saved and expanded is None:
            _require_inert(changed_inputs)
        steps = list(smallest_parts(expanded or {}, root=True))
        values = {value for part in secret for value in withheld_values(part, viewer.look(part))}
        holders = [*secret, *(step for step in steps if _holds_any(step, values))]
        kept += steps
    variables = [named for part in kept for named in _variables(part)]
    tainted = _with_readers({name for part in holders for name in _names_given_by(part)}, variables)

    if read := sorted(_names_read(new) & tainted):
        raise InvalidArgument(f"A new or changed template reads `{read[0]}`, which may hold a withheld value.", _HINT)
    senders = [
        _addressing(part) for part in kept if _sends(part) and (part in holders or _names_read([part]) & tainted)
    ]
    steering = _with_sources(_names_read(senders), variables)
    for name, old, value in _changed_variables(saved, edited, new):
        if name in steering and not _is_inert(name, old, value):
            raise _redirects(name)
    addresses = [*senders, *(value for name, value in variables if name in steering)]
    for name, old, value in changed_inputs if senders else ():
        # Where an empty input goes cannot be told from the expanded steps.
        was = defaults.get(name) if old is None else old
        is_used = not _has_substance(was) or any(was == used for used in _values(addresses))
        if is_used and not _is_inert(name, old, value):
            raise _redirects(name)


def _sorted_parts(viewer: Viewer, versions: Versions) -> tuple[list[Definition], list[Definition], list[Definition]]:
    """Return the parts of the edited version: those that were put back, those that are as shown, and the new ones."""
    before = {mark_of(part) for part in smallest_parts(versions.saved, root=True)}
    sent = Counter(mark_of(part) for part in smallest_parts(versions.submitted, root=True))
    put_back, unchanged, new = [], [], []
    for part in smallest_parts(versions.edited, root=True):
        mark = mark_of(part)
        sent[mark] -= 1
        if sent[mark] < 0:
            put_back.append(part)
        elif mark in before and viewer.look(part) == part:
            unchanged.append(part)
        else:
            new.append(part)
    return put_back, unchanged, new


def _require_inert(changed_inputs: Iterable[tuple[str, Json, Json]]) -> None:
    """Without its blueprint's steps, any input may say where another goes."""
    for name, old, value in changed_inputs:
        if not _is_inert(name, old, value):
            raise _redirects(name)


def _redirects(name: str) -> InvalidArgument:
    return InvalidArgument(f"Changing `{name[:60]}` could send a withheld value somewhere else.", _HINT)


def _names_given_by(part: Definition) -> Iterator[str]:
    """Yield the variables through which a template can get at what a part holds."""
    yield from (name for name, _ in _variables(part))
    if isinstance(fields := part.get("fields"), dict):
        yield from fields
    if not part.keys().isdisjoint({"trigger", "platform", "event"}):
        yield from ("trigger", "wait")
    if "for_each" in part:
        yield "repeat"


def _variables(part: Definition) -> Iterator[_Named]:
    for key in VARIABLES:
        if isinstance(named := part.get(key), dict):
            yield from named.items()
    if "for_each" in part:
        yield "repeat", part["for_each"]


def _with_readers(names: Set[str], variables: Sequence[_Named]) -> set[str]:
    """Return these names, and those of the variables that are worked out from them."""
    found = set(names)
    while more := {name for name, value in variables if name not in found and _names_read([value]) & found}:
        found |= more
    return found


def _with_sources(names: Set[str], variables: Sequence[_Named]) -> set[str]:
    """Return these names, and those of the variables from which they are worked out."""
    found = set(names)
    while more := _names_read([value for name, value in variables if name in found]) - found:
        found |= more
    return found


def _names_read(values: Iterable[Json]) -> set[str]:
    """Every word of a template counts, so that one which cannot be parsed hides nothing."""
    texts = texts_in(list(values))
    return {word for text in texts if is_template(text) for word in _WORD.findall(text)}


def _sends(part: Definition) -> bool:
    is_device_action = "device_id" in part and part.keys().isdisjoint({"trigger", "platform", "condition"})
    return is_device_action or not part.keys().isdisjoint({"action", "service", "service_template", "event"})


def _addressing(step: Definition) -> Definition:
    """Return a step without its wording, which has no say in where it goes."""
    kept = {key: value for key, value in step.items() if not _WORDING.fullmatch(key)}
    return {
        key: _addressing(value) if key == "data" and isinstance(value, dict) else value for key, value in kept.items()
    }


def _changed_variables(
    saved: Definition, edited: Definition, new: Sequence[Definition]
) -> Iterator[tuple[str, Json, Json]]:
    """Yield each variable that is new, changed or gone, with its old and its new value. A field is a variable too."""
    old = dict(named for part in smallest_parts(saved, root=True) for named in _variables(part))
    now = dict(named for part in smallest_parts(edited, root=True) for named in _variables(part))
    yield from ((name, old.get(name), value) for part in new for name, value in _variables(part))
    yield from ((name, old[name], None) for name in old.keys() - now.keys())
    for name in _mapping(edited.get("fields")).keys() - _mapping(saved.get("fields")).keys():
        yield name, None, name


def _changed_inputs(viewer: Viewer, versions: Versions) -> Iterator[tuple[str, Json, Json]]:
    """Yield each input that does not come back as it was shown, with its old and its new value."""
    if "use_blueprint" not in versions.edited:
        return
    old, now = _inputs(versions.saved), _inputs(versions.edited)
    shown, sent = _inputs(viewer.look(versions.saved, root=True)), _inputs(versions.submitted)
    for name in old | now:
        if name not in shown or name not in sent or fingerprint(shown[name]) != fingerprint(sent[name]):
            yield name, old.get(name), now.get(name)


def _inputs(definition: Definition) -> dict[str, Json]:
    use = blueprint_use(definition)
    return use.inputs if use else {}


def _is_inert(name: str, *values: Json) -> bool:
    """Tell whether these are only switches, amounts and times, with none of which anything is addressed."""
    leaves = (leaf for leaf in _values(values) if not isinstance(leaf, list | dict))
    return not _SAYS_WHERE.search(name) and all(not isinstance(leaf, str) or is_time(leaf) for leaf in leaves)


def _has_substance(value: Json) -> bool:
    return value not in (None, "")


def _holds_any(step: Definition, secrets: Set[str]) -> bool:
    leaves = [str(leaf) for leaf in _values([step]) if not isinstance(leaf, list | dict)]
    return any(leaf in secrets or (is_template(leaf) and any(text in leaf for text in secrets)) for leaf in leaves)


def _values(values: Iterable[Json]) -> Iterator[Json]:
    """Yield these values, and every value inside them."""
    for value in values:
        yield value
        if isinstance(value, list | dict):
            yield from _values(value.values() if isinstance(value, dict) else value)


def _mapping(value: Json) -> Mapping[str, Json]:
    return value if isinstance(value, dict) else {}
