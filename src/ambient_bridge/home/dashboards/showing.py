"""A dashboard as it may be shown. It keeps its shape, so a pointer into it is a pointer into the real one.

Each value that is withheld becomes a `WithheldValue`, which reads as its placeholder and carries the real value unseen.
A patch is applied to this form, so nothing that it does, and no error that it meets, can depend on a real value.
"""

import re
from collections.abc import Iterable
from itertools import chain, count
from typing import Self

from ambient_bridge.home.dashboards.hidden import Hidden
from ambient_bridge.home.dashboards.parts import Config, DashboardPart, holds_parts, type_of
from ambient_bridge.home.dashboards.secret_text import is_about_a_code, is_random, without_secrets
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import SOMETHING_HIDDEN
from ambient_bridge.redaction import REDACTED, SHORTENED, Json, is_secret_key

_DATA = ("data", "service_data")
_SERVICE_KEYS = ("perform_action", "service", "action")
_PRIVATE_KEYS = frozenset({"user", "users", "pass", "pw", "appid", "app_id"})
_HOLDS_AN_ID = re.compile(r"device|entit|entry|area|floor|label|pipeline")
_STATES = frozenset({"state", "state_not", "value"})
_TYPED_IN = re.compile(r"(?:input_)?text\.")
_ONLY_LABELS = ("heading", "section", "divider")
_NOTHING = Hidden()
_SERIALS = count()


class WithheldValue(str):
    """The text that is shown in the place of a value, which it carries in `real`."""

    real: Json
    is_a_part: bool
    """It stands for a whole card, row or the like that shows something hidden."""
    serial: int
    """Tells it from every other withheld value, however alike they read. It stays when a patch moves or copies it."""

    def __new__(cls, shown: str, real: Json, *, is_a_part: bool = False) -> Self:
        made = super().__new__(cls, shown)
        made.real = real
        made.is_a_part = is_a_part
        made.serial = next(_SERIALS)
        return made

    def __deepcopy__(self, memo: object) -> Self:
        return self


def has_placeholder(text: str) -> bool:
    """Tell whether a text holds any of the bridge's placeholders."""
    return REDACTED in text or SHORTENED in text or SOMETHING_HIDDEN in text


def shown(config: Config, hidden: Hidden = _NOTHING) -> Config:
    """Return a dashboard, or a part of one, without its secrets and without what is hidden."""
    found = _part(DashboardPart(config), hidden)
    assert isinstance(found, dict)
    return found


def real(value: Json) -> Json:
    """Return a value with all that was withheld from it put back."""
    if isinstance(value, WithheldValue):
        return value.real
    if isinstance(value, dict):
        return {key: real(item) for key, item in value.items()}
    if isinstance(value, list):
        return [real(item) for item in value]
    return value


def _part(part: DashboardPart, hidden: Hidden) -> Json:
    """Return a part as it may be shown. One that shows something hidden goes whole, as its name and icon tell too."""
    withheld = WithheldValue(SOMETHING_HIDDEN, part.value, is_a_part=True)
    if not part.is_layout and hidden.is_used_by(part.own):
        return withheld
    if not isinstance(part.value, dict):
        if hidden.is_used_by(part.value):
            return withheld
        return _value("entity", part.value, hidden)
    if any(map(_is_a_secret, part.value)) and part.parent:
        return WithheldValue(REDACTED, part.value, is_a_part=True)

    children: dict[str, list[Json]] = {}
    for child in part.children():
        children.setdefault(child.slot, []).append(_part(child, hidden))
    is_a_page = part.is_layout and part.slot != "sections"
    if not is_a_page and "entity" not in part.own and _is_emptied(chain.from_iterable(children.values())):
        return withheld

    own = _mapping(part.own, hidden)
    config: Config = {}
    for key, item in part.value.items():
        if holds_parts(key, item):
            config[key] = children.get(key, []) if isinstance(item, list) else children[key][0]
        elif part.is_layout and hidden.is_used_by(item):
            config[key] = WithheldValue(SOMETHING_HIDDEN, item)
        else:
            config[key] = own[key]
    return config


def _is_emptied(parts: Iterable[Json]) -> bool:
    """Tell whether all of them are hidden, but for the headings over them."""
    others = [part for part in parts if type_of(part) not in _ONLY_LABELS]
    return bool(others) and all(isinstance(part, WithheldValue) and part == SOMETHING_HIDDEN for part in others)


def _mapping(mapping: Config, hidden: Hidden) -> Config:
    entity = str(mapping.get("entity"))
    is_typed_in = _TYPED_IN.match(entity) or is_about_a_code(entity)
    found: Config = {}
    for key, item in mapping.items():
        is_its_value = is_typed_in and key in _STATES and item not in ("on", "off")
        is_secret = is_secret_key(key) or key in _PRIVATE_KEYS or is_its_value
        if is_secret and item not in (None, "") and not isinstance(item, bool):
            found[key] = WithheldValue(REDACTED, item)
        elif key in _DATA and isinstance(item, dict) and any(name in mapping for name in _SERVICE_KEYS):
            found[key] = _data(mapping, item, hidden)
        else:
            found[key] = _value(key, item, hidden)
    return found


def _data(action: Config, data: Config, hidden: Hidden) -> Json:
    """Return an action's data, of which no more is shown than of the same step in a script."""
    found = _value("data", data, hidden)
    service = next(action[key] for key in _SERVICE_KEYS if key in action)
    step = redact_definition({"action": service, "target": action.get("target"), "data": data})
    allowed = step.get("data") if isinstance(step, dict) else None
    if not isinstance(found, dict) or not isinstance(allowed, dict):
        return WithheldValue(REDACTED, data)
    return {
        key: found[key] if allowed.get(key) == item else WithheldValue(REDACTED, item) for key, item in data.items()
    }


def _is_a_secret(key: str) -> bool:
    return is_random(key) or without_secrets(key) != key


def _is_a_coordinate(value: Json) -> bool:
    """Tell whether a number may be a latitude or a longitude. Map cards keep those under keys such as `x`."""
    return isinstance(value, float) and 1 < abs(value) <= 180 and round(value, 3) != value


def _value(key: str, value: Json, hidden: Hidden) -> Json:
    if isinstance(value, list):
        return [_value(key, item, hidden) for item in value]
    if isinstance(value, dict):
        if any(map(_is_a_secret, value)):
            return WithheldValue(REDACTED, value)
        return _mapping(value, hidden)
    if _is_a_coordinate(value) or (isinstance(value, str) and is_random(value) and not _HOLDS_AN_ID.search(key)):
        return WithheldValue(REDACTED, value)
    if not isinstance(value, str):
        return value
    if hidden.is_named_in(key, value):
        return WithheldValue(SOMETHING_HIDDEN, value)
    text = without_secrets(value)
    if text != value or has_placeholder(text):
        return WithheldValue(text, value)
    return value
