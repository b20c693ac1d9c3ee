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


class _EditedParts(NamedTuple):
    """The smallest parts of the edited version, by where their values come from."""

    restored: list[Definition]
    """They hold withheld values that were put back."""
    unchanged: list[Definition]
    """They are as they were saved, and nothing in them is withheld."""
    new: list[Definition]


class _ChangedValue(NamedTuple):
    """A variable or an input that is new, changed or gone. None stands for the side on which it is missing."""

    name: str
    old: Json
    new: Json


def require_no_new_flow(viewer: Viewer, versions: Versions, defaults: Mapping[str, Json]) -> None:
    """Raise if an edit reads or redirects a withheld value. `defaults` are those of the blueprint's inputs."""
    parts = _edited_parts(viewer, versions)
    if not parts.restored:
        return
    holders = list(parts.restored)
    kept = parts.restored + parts.unchanged
    changed_inputs = list(_changed_inputs(viewer, versions))
    if "use_blueprint" in versions.edited:
        if "use_blueprint" in versions.saved and versions.expanded is None:
            # Without its blueprint's steps, any input may say where another goes.
            for changed in changed_inputs:
                _require_inert(changed)
        blueprint_steps = list(smallest_parts(versions.expanded or {}, root=True))
        holders += _steps_with_secrets(viewer, blueprint_steps, parts.restored)
        kept += blueprint_steps

    variables = _variables(kept)
    tainted = _with_readers(_names_given_by(holders), variables)
    read = _names_read(parts.new) & tainted
    if read:
        raise InvalidArgument(f"A new or changed template reads `{min(read)}`, which may hold a withheld value.", _HINT)

    # These steps may send a withheld value, and the steering variables may say where to.
    senders = []
    for part in kept:
        if _sends(part) and (part in holders or _names_read([part]) & tainted):
            senders.append(_addressing(part))
    steering = _with_sources(_names_read(senders), variables)
    for changed in _changed_variables(versions, parts.new):
        if changed.name in steering:
            _require_inert(changed)
    if senders:
        addresses = [*senders, *(value for name, value in variables if name in steering)]
        _require_same_addresses(changed_inputs, defaults, addresses)


def _edited_parts(viewer: Viewer, versions: Versions) -> _EditedParts:
    saved = {mark_of(part) for part in smallest_parts(versions.saved, root=True)}
    sent = Counter(map(mark_of, smallest_parts(versions.submitted, root=True)))
    parts = _EditedParts([], [], [])
    for part in smallest_parts(versions.edited, root=True):
        mark = mark_of(part)
        sent[mark] -= 1
        if sent[mark] < 0:
            parts.restored.append(part)
        elif mark in saved and viewer.look(part) == part:
            parts.unchanged.append(part)
        else:
            parts.new.append(part)
    return parts


def _steps_with_secrets(
    viewer: Viewer, steps: Iterable[Definition], restored: Iterable[Definition]
) -> list[Definition]:
    """Return those of a blueprint's steps that hold a value which is withheld from one of the `restored` parts."""
    secrets: set[str] = set()
    for part in restored:
        secrets.update(withheld_values(part, viewer.look(part)))
    return [step for step in steps if _holds_any(step, secrets)]


def _require_same_addresses(
    changed_inputs: Iterable[_ChangedValue], defaults: Mapping[str, Json], addresses: Sequence[Json]
) -> None:
    """Refuse a change to an input whose old value is among the addresses to which a withheld value goes."""
    for changed in changed_inputs:
        old = defaults.get(changed.name) if changed.old is None else changed.old
        # Where an empty input goes cannot be told from the expanded steps.
        if old in (None, "") or any(old == used for used in _values(addresses)):
            _require_inert(changed)


def _require_inert(changed: _ChangedValue) -> None:
    """Refuse a change, unless it is only of switches, amounts and times, with none of which anything is addressed."""
    has_text = any(isinstance(value, str) and not is_time(value) for value in _values([changed.old, changed.new]))
    if has_text or _SAYS_WHERE.search(changed.name):
        raise InvalidArgument(f"Changing `{changed.name[:60]}` could send a withheld value somewhere else.", _HINT)


def _names_given_by(parts: Sequence[Definition]) -> set[str]:
    """Return the variables through which a template can get at what these parts hold."""
    names = {name for name, _ in _variables(parts)}
    for part in parts:
        names.update(_mapping(part.get("fields")))
        if part.keys() & {"trigger", "platform", "event"}:
            names.update(("trigger", "wait"))
    return names


def _variables(parts: Iterable[Definition]) -> list[_Named]:
    """Return the name and the value of each variable that these parts set. A `for_each` sets `repeat`."""
    variables: list[_Named] = []
    for part in parts:
        for key in VARIABLES:
            variables += _mapping(part.get(key)).items()
        if "for_each" in part:
            variables.append(("repeat", part["for_each"]))
    return variables


def _with_readers(names: Set[str], variables: Sequence[_Named]) -> set[str]:
    """Return these names, and those of the variables that are worked out from them."""
    found = set(names)
    while True:
        readers = {name for name, value in variables if name not in found and _names_read([value]) & found}
        if not readers:
            return found
        found |= readers


def _with_sources(names: Set[str], variables: Sequence[_Named]) -> set[str]:
    """Return these names, and those of the variables from which they are worked out."""
    found = set(names)
    while True:
        sources = _names_read(value for name, value in variables if name in found)
        if sources <= found:
            return found
        found |= sources


def _names_read(values: Iterable[Json]) -> set[str]:
    """Return every word of the templates in these values, so that a template which cannot be parsed hides nothing."""
    words = set()
    for text in texts_in(list(values)):
        if is_template(text):
            words.update(_WORD.findall(text))
    return words


def _sends(part: Definition) -> bool:
    """Tell whether a part calls an action, fires an event or is a device action."""
    if part.keys() & {"action", "service", "service_template", "event"}:
        return True
    return "device_id" in part and part.keys().isdisjoint({"trigger", "platform", "condition"})


def _addressing(step: Definition) -> Definition:
    """Return a step without its wording, which has no say in where it goes."""
    addressing = {key: value for key, value in step.items() if not _WORDING.fullmatch(key)}
    data = addressing.get("data")
    if isinstance(data, dict):
        addressing["data"] = _addressing(data)
    return addressing


def _changed_variables(versions: Versions, new_parts: Sequence[Definition]) -> Iterator[_ChangedValue]:
    """Yield each variable that is new, changed or gone. A script's field is a variable too."""
    old = dict(_variables(smallest_parts(versions.saved, root=True)))
    now = dict(_variables(smallest_parts(versions.edited, root=True)))
    for name, value in _variables(new_parts):
        yield _ChangedValue(name, old.get(name), value)
    for name in old.keys() - now.keys():
        yield _ChangedValue(name, old[name], None)
    for name in _mapping(versions.edited.get("fields")).keys() - _mapping(versions.saved.get("fields")).keys():
        yield _ChangedValue(name, None, name)


def _changed_inputs(viewer: Viewer, versions: Versions) -> Iterator[_ChangedValue]:
    """Yield each input of the blueprint that does not come back as it was shown."""
    if "use_blueprint" not in versions.edited:
        return
    old, now = _inputs(versions.saved), _inputs(versions.edited)
    shown = _inputs(viewer.look(versions.saved, root=True))
    sent = _inputs(versions.submitted)
    for name in old | now:
        if name not in shown or name not in sent or fingerprint(shown[name]) != fingerprint(sent[name]):
            yield _ChangedValue(name, old.get(name), now.get(name))


def _inputs(definition: Definition) -> dict[str, Json]:
    use = blueprint_use(definition)
    return use.inputs if use else {}


def _holds_any(step: Definition, secrets: Set[str]) -> bool:
    """Tell whether one of the secrets is a value in a step, or stands within one of its templates."""
    for value in _values([step]):
        if isinstance(value, list | dict):
            continue
        text = str(value)
        if text in secrets or (is_template(text) and any(secret in text for secret in secrets)):
            return True
    return False


def _values(values: Iterable[Json]) -> Iterator[Json]:
    """Yield these values, and every value inside them."""
    for value in values:
        yield value
        if isinstance(value, dict):
            yield from _values(value.values())
        elif isinstance(value, list):
            yield from _values(value)


def _mapping(value: Json) -> Mapping[str, Json]:
    return value if isinstance(value, dict) else {}
