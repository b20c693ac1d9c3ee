"""The inputs that a definition gives to a blueprint, checked against their selectors. The hub enforces none of them."""

import re
from collections.abc import Callable, Iterator, Mapping, Set

from rapidfuzz import fuzz, process

from ambient_bridge.control.editing.validation.faults import Fault, FaultType
from ambient_bridge.control.editing.validation.home_zone import HOME_ZONE
from ambient_bridge.control.editing.validation.named_things import entity_faults, place_faults
from ambient_bridge.control.editing.withholding.parts import has_placeholder
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.blueprints import Blueprint
from ambient_bridge.home.routines.fields import ScriptField
from ambient_bridge.home.routines.model import SWEEPING, TARGET_KEYS, By, is_template
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.shown_fields import shown_default, shown_options
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.syntax.names import listed, named_by_key
from ambient_bridge.redaction import Json

_HINT = "ha_list_blueprints says what each input takes. Nothing was saved."
_MOST_OPTIONS = 30
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_DURATION_KEYS = ("days", "hours", "minutes", "seconds", "milliseconds")
_EMPTY: tuple[Json, ...] = (None, "", [], {})


def input_faults(home: VisibleHome, blueprint: Blueprint, given: Mapping[str, Json], made: Set[str]) -> list[Fault]:
    """Return what is wrong with the inputs that are given. The hub itself tells which are missing."""
    faults: list[Fault] = []
    for key, value in given.items():
        field = blueprint.inputs.get(key)
        if field is None:
            faults.append(_unknown(blueprint, key))
        elif not _is_left_alone(home, field, value):
            faults += _of_input(home, field, value, made)
    return faults


def _unknown(blueprint: Blueprint, key: str) -> Fault:
    close = [name for name, _, _ in process.extract(key, list(blueprint.inputs), scorer=fuzz.ratio, limit=5)]
    message = f"The blueprint has no input {key[:60]!r}."
    return Fault(FaultType.VALUE, key, message, hint=_HINT, candidates=lambda: close)


def _is_left_alone(home: VisibleHome, field: ScriptField, value: Json) -> bool:
    """Tell whether an input goes unchecked: a template, a placeholder, or an optional one at its default.

    An author often gives an optional input a default that its own selector would not take.
    """
    if not field.required and (value in _EMPTY or value == shown_default(home, field)):
        return True
    return isinstance(value, str) and (is_template(value) or has_placeholder(value))


def _of_input(home: VisibleHome, field: ScriptField, value: Json, made: Set[str]) -> Iterator[Fault]:
    if field.multiple and not isinstance(value, list):
        yield _wrong(field, value, "a list")
        return
    items = listed(value) if field.multiple else [value]
    for item in items:
        if isinstance(item, str) and (is_template(item) or has_placeholder(item)):
            continue
        wanted = _wanted_instead(home, field, item)
        if wanted:
            yield _wrong(field, item, wanted)
        elif field.selector == "target" and isinstance(item, dict):
            yield from _of_target(home, field, item, made)
        elif f"{field.selector}_id" in TARGET_KEYS:
            yield from _of_target(home, field, {f"{field.selector}_id": item}, made)


def _wrong(field: ScriptField, value: Json, wanted: str) -> Fault:
    return Fault(FaultType.VALUE, str(value), f"The input {field.key} takes {wanted}.", hint=_HINT)


def _wanted_instead(home: VisibleHome, field: ScriptField, value: Json) -> str | None:
    """Return in words what an input takes, if its selector would not take this value."""
    if field.selector in ("number", "color_temp"):
        return _wanted_number(field, value)
    if field.offers_codes:
        return None  # A refusal would list the codes, or tell a right guess from a wrong one.
    if field.selector == "select" and not field.takes_other_text:
        options = list(shown_options(home, field))
        if isinstance(value, str | int | float) and str(value) in options:
            return None
        if home.only_areas is not None:
            return "one of its options"
        return f"one of: {some_of(options, _MOST_OPTIONS)}"
    if field.selector is None or field.selector not in _SHAPES:
        return None
    fits, wanted = _SHAPES[field.selector]
    return None if fits(value) else wanted


def _wanted_number(field: ScriptField, value: Json) -> str | None:
    if not _is_number(value):
        return "a number"
    number = float(str(value))
    least, most = field.bounds
    if least is not None and number < least:
        return f"a number of at least {least:g}, not {number:g}"
    if most is not None and number > most:
        return f"a number of at most {most:g}, not {number:g}"
    return None


def _of_target(home: VisibleHome, field: ScriptField, target: Mapping[str, Json], made: Set[str]) -> Iterator[Fault]:
    for key in TARGET_KEYS:
        for name in named_by_key(key, target.get(key)):
            if name.by in SWEEPING and name.value not in made:
                yield from place_faults(home, name)
            elif name.by is By.ID:
                yield from _of_entity(home, field, name.value, made)


def _of_entity(home: VisibleHome, field: ScriptField, reference: str, made: Set[str]) -> Iterator[Fault]:
    entity = home.get(entity_id_of(home.whole, reference))
    if entity is None and reference != HOME_ZONE:
        yield from entity_faults(home, reference, made)
        return
    id = entity.id if entity else HOME_ZONE
    domain = id.partition(".")[0]
    if domain == "group" and field.selector == "target":
        return
    if field.domains and domain not in field.domains:
        yield _wrong(field, id, f"only {' or '.join(field.domains)} entities, not {id}")
    elif entity and not field.takes(entity):
        # A door sensor may well do where the form offers only motion sensors.
        message = f"Home Assistant's own form would not offer {id} for the input {field.key}."
        yield Fault(FaultType.VALUE, id, message, is_harmless=True)


def _is_number(value: Json) -> bool:
    if isinstance(value, str):
        return _NUMBER.fullmatch(value) is not None
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_id(value: Json) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_target(value: Json) -> bool:
    return isinstance(value, dict) and bool(value) and value.keys() <= {*TARGET_KEYS, "exclude"}


def _is_duration(value: Json) -> bool:
    if isinstance(value, dict):
        return value.keys() <= {*_DURATION_KEYS, "negative"}
    return _is_number(value) or re.fullmatch(r"[+-]?\d+:\d+(?::\d+(?:\.\d+)?)?", str(value)) is not None


def _is_color(value: Json) -> bool:
    return isinstance(value, list) and len(value) == 3 and all(part in range(256) for part in value)


def _are_steps(value: Json) -> bool:
    return all(isinstance(step, dict) or is_template(step) or has_placeholder(step) for step in listed(value))


def _matching(pattern: str) -> Callable[[Json], bool]:
    return lambda value: re.fullmatch(pattern, str(value)) is not None


_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"(?:[01]?\d|2[0-3]):[0-5]?\d(?::[0-5]?\d)?"
# By the type of a selector: a test of a value, and the words for what passes it.
_SHAPES: Mapping[str, tuple[Callable[[Json], bool], str]] = {
    **{noun: (_is_id, f"one {noun}'s ID") for noun in ("entity", "device", "area", "floor", "label")},
    **{noun: (_are_steps, f"a list of {noun}s") for noun in ("action", "trigger", "condition")},
    **dict.fromkeys(("text", "select", "template"), (lambda value: not isinstance(value, list | dict), "text")),
    "target": (_is_target, f"a mapping with any of {', '.join(TARGET_KEYS)}"),
    "boolean": (lambda value: isinstance(value, bool), "true or false"),
    "duration": (_is_duration, f"a duration such as 00:20:00, or a mapping with any of {', '.join(_DURATION_KEYS)}"),
    "color_rgb": (_is_color, "a list of red, green and blue, each from 0 to 255"),
    "time": (_matching(_TIME), "a time such as 07:30:00"),
    "date": (_matching(_DATE), "a date such as 2027-01-31"),
    "datetime": (_matching(f"{_DATE}[ T]{_TIME}"), "a date and a time such as 2027-01-31 07:30:00"),
}
