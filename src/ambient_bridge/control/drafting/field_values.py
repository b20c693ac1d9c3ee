"""The value of one field of a script, in the shape that its selector would give. The hub enforces no selector."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from typing import TypeAlias

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.names import fold
from ambient_bridge.home.periods import parse_duration
from ambient_bridge.home.routines.fields import ScriptField
from ambient_bridge.home.routines.model import TARGET_KEYS
from ambient_bridge.home.routines.shown_fields import shown_options
from ambient_bridge.home.routines.spelling import entity_ids_in
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import Json

Reader: TypeAlias = Callable[[VisibleHome, ScriptField, Json], Json]

_BOOLEANS = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}
_DURATION_KEYS = ("days", "hours", "minutes", "seconds", "milliseconds")
_MOST_OPTIONS_LISTED = 30


def field_value(home: VisibleHome, field: ScriptField, value: Json) -> Json:
    """Return the value to send for a field. One whose selector says nothing that can be checked goes as it is."""
    selector = field.selector or ""
    if selector in _WHOLE_VALUES:
        return _WHOLE_VALUES[selector](home, field, value)
    if selector not in _ITEMS:
        return value
    items = [_ITEMS[selector](home, field, item) for item in _items(value, split_ids=selector == "entity")]
    if field.multiple:
        return items
    if len(items) != 1:
        raise InvalidArgument(f"{field.key} takes one value, not {len(items)}.")
    return items[0]


def _items(value: Json, *, split_ids: bool) -> list[Json]:
    """Return a value as a list. With `split_ids`, a text such as `light.a, light.b` is a list too."""
    if split_ids and isinstance(value, str) and len(entity_ids_in(value)) == value.count(",") + 1:
        return [*entity_ids_in(value)]
    return value if isinstance(value, list) else [value]


def _wrong_value(field: ScriptField, wanted: str) -> InvalidArgument:
    return InvalidArgument(f"{field.key} takes {wanted}.", "ha_get_routine says what each field takes.")


def _text(_: VisibleHome, field: ScriptField, value: Json) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise _wrong_value(field, "text")
    return str(value)


def _entity(home: VisibleHome, field: ScriptField, value: Json) -> Json:
    entity = home.entity(_text(home, field, value), domains=field.domains, fits=field.takes)
    if not field.takes(entity):
        hint = f"It takes: {', '.join(field.domains)}." if field.domains else "The script offers only some entities."
        raise InvalidArgument(f"{field.key} does not take {entity.id}.", hint)
    return entity.id


def _target(home: VisibleHome, field: ScriptField, value: Json) -> Json:
    """Read a `target` selector. A name, or a list of names, stands for entities."""
    parts = value if isinstance(value, dict) else {"entity_id": value}
    if not parts or not parts.keys() <= TARGET_KEYS.keys():
        raise _wrong_value(field, f"entities, or an object with any of {', '.join(TARGET_KEYS)}")
    target: dict[str, Json] = {}
    for key, names in parts.items():
        read = _ITEMS[key.removesuffix("_id")]
        ids = [read(home, field, name) for name in _items(names, split_ids=key == "entity_id")]
        is_single = len(ids) == 1 and not isinstance(names, list)
        target[key] = ids[0] if is_single else ids
    return target


def _number(_: VisibleHome, field: ScriptField, value: Json) -> Json:
    number = _as_number(value)
    if number is None:
        raise _wrong_value(field, "a number")
    least, most = field.bounds
    if least is not None and number < least:
        raise _wrong_value(field, f"a number of at least {least:g}, not {number:g}")
    if most is not None and number > most:
        raise _wrong_value(field, f"a number of at most {most:g}, not {number:g}")
    return number


def _as_number(value: Json) -> float | None:
    """Return a value as a number, or None. A whole one is an `int`, so `lamp_{{ n }}` does not end in `.0`."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        number = float(value)
    except ValueError:
        return None
    if not math.isfinite(number) or abs(number) >= 2**53:
        return None
    return int(number) if number.is_integer() else number


def _boolean(_: VisibleHome, field: ScriptField, value: Json) -> Json:
    word = str(value).strip().lower()
    if word not in _BOOLEANS:
        raise _wrong_value(field, "true or false")
    return _BOOLEANS[word]


def _option(home: VisibleHome, field: ScriptField, value: Json) -> Json:
    text = _text(home, field, value)
    options = shown_options(home, field)
    if text in options:
        return text
    meant = [option for option, label in options.items() if fold(text) in (fold(option), fold(label))]
    if len(meant) == 1 and fold(text):
        return meant[0]
    if field.takes_other_text:
        return text
    if home.only_areas is not None or field.offers_codes:
        raise _wrong_value(field, "one of its options")
    raise _wrong_value(field, f"one of: {', '.join(list(options)[:_MOST_OPTIONS_LISTED])}")


def _constant(_: VisibleHome, field: ScriptField, value: Json) -> Json:
    fixed: Json = field.settings.get("value")
    if value is not True and value != fixed:
        raise _wrong_value(field, "only true, or may be left out")
    return fixed


def _color(_: VisibleHome, field: ScriptField, value: Json) -> Json:
    parts = []
    if isinstance(value, list):
        parts = [_as_number(part) for part in value]
    if len(parts) != 3 or not all(part in range(256) for part in parts):
        raise _wrong_value(field, "a list of red, green and blue, each from 0 to 255")
    return [*parts]


def _duration(_: VisibleHome, field: ScriptField, value: Json) -> Json:
    if isinstance(value, str) and value.count(":") in (1, 2):
        value = dict(zip(("hours", "minutes", "seconds"), value.split(":"), strict=False))
    elif isinstance(value, str):
        with suppress(InvalidArgument):
            minutes, seconds = divmod(parse_duration(value), 60)
            value = {"hours": minutes // 60, "minutes": minutes % 60, "seconds": seconds}
    wrong = _wrong_value(
        field, f"a duration such as 20m or 00:20:00, or an object with any of {', '.join(_DURATION_KEYS)}"
    )
    if not isinstance(value, dict) or not value:
        raise wrong
    duration: dict[str, Json] = {"hours": 0, "minutes": 0, "seconds": 0}
    for key, part in value.items():
        number = _as_number(part)
        if key not in _DURATION_KEYS or number is None or (number < 0 and not field.may_be_negative):
            raise wrong
        duration[key] = number
    return duration


def _moment(home: VisibleHome, field: ScriptField, value: Json) -> Json:
    text = _text(home, field, value).strip()
    try:
        if field.selector == "time":
            return time.fromisoformat(text.zfill(5)).isoformat("seconds")
        if field.selector == "date":
            return date.fromisoformat(text).isoformat()
        return datetime.fromisoformat(text).isoformat(" ", "seconds")
    except ValueError:
        example = {"time": "07:30", "date": "2027-01-31", "datetime": "2027-01-31 07:30"}[str(field.selector)]
        raise _wrong_value(field, f"a {field.selector} such as {example}") from None


_ITEMS: dict[str, Reader] = {
    "text": _text,
    "select": _option,
    "entity": _entity,
    "device": lambda home, field, value: home.device(_text(home, field, value)).id,
    "area": lambda home, field, value: home.area(_text(home, field, value)).id,
    "floor": lambda home, field, value: home.floor(_text(home, field, value)).id,
    "label": lambda home, field, value: home.label(_text(home, field, value)).id,
}
"""The selectors that may take several values, each with the function that reads one of them."""
_WHOLE_VALUES: dict[str, Reader] = {
    "target": _target,
    "number": _number,
    "color_temp": _number,
    "boolean": _boolean,
    "constant": _constant,
    "color_rgb": _color,
    "duration": _duration,
    "time": _moment,
    "date": _moment,
    "datetime": _moment,
}
"""The selectors that take one value, each with the function that reads it."""
