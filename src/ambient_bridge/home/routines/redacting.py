"""A definition, or any part of one, as it may be shown.

The shape stays, and only values change, so a redacted value can be matched with the real one by its place. Free-form
data is shown by allowlist: nobody can list every key under which an integration takes a secret, and the owner's own
words may hold a door code. Scope makes no difference, since whatever any client reads goes to its model's provider.
"""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from enum import Enum, auto

from ambient_bridge.home.routines.concealing import RADIO_ADDRESS, UUID, concealed, is_hidden_place, names_hidden
from ambient_bridge.home.routines.definition_keys import (
    CHOICE_KEY,
    ENTITY_ID,
    EVENT_DATA,
    EVENT_KEY,
    FREE_FORM,
    FREE_TEXT,
    ID_KEY,
    MEASURE_KEY,
    NAMED_VALUES,
    PROSE,
    TEXT_ENTITY,
    TYPED_KEYS,
    is_about_text,
    is_step,
)
from ambient_bridge.home.routines.fields import ScriptField, field_from
from ambient_bridge.home.routines.harmless import is_common, is_id, is_label, is_small
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.routines.template_literals import (
    speaks_of_secrets,
    withheld_literals,
    without_codes,
    without_literals,
)
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.redaction import REDACTED, SHORTENED, Json, is_secret_key, redact

MOST_DEPTH = 32
MOST_ITEMS = 200
"""How many fields or options of a script are listed. A definition itself is redacted whole."""
MOST_TEXT = 20_000


_ID = re.compile(r"[a-z0-9_]*[a-z][a-z0-9_]*(?:\.[a-z0-9_]+)?")
_BUTTON_EVENT = re.compile(r"[1-9]00\d")
"""How deCONZ and Hue number a button and what was done to it."""
_QUOTED_WORDS = re.compile(r"""(?<=['"])\w[\w ]{0,100}(?=['"])""")
_COORDINATE = re.compile(r"(?<![\d.:])-?\d{1,3}\.\d{4,}")


def redact_definition(value: object, home: VisibleHome | None = None, *, withholding: Set[str] = frozenset()) -> Json:
    """Return a definition without what may be secret. With `home`, what is hidden from its caller is concealed too.

    `withholding` holds values that are withheld wherever they stand, as a blueprint's inputs are in its steps.
    """
    return _Place(home, withholding).show(value)


def redact_known(value: object, home: VisibleHome | None) -> Json:
    """Return a part of a definition that the caller knows already. Only codes, keys and coordinates are withheld."""
    return _Place(home, is_known=True).show(value)


def withheld_values(value: object, shown: Json) -> Iterator[str]:
    """Yield, as text, the values of a definition that its redacted form lacks. Of a template, those are pieces."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from withheld_values(item, shown.get(key) if isinstance(shown, dict) else None)
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from withheld_values(item, shown[place] if isinstance(shown, list) else None)
    elif value != shown and not isinstance(value, bool | None):
        yield from withheld_literals(str(value)) if is_template(value) else (str(value),)


def withheld_inputs(written: Mapping[str, object] | None) -> frozenset[str]:
    """Return the values that are withheld from the inputs of a blueprint's instance."""
    instance = {"use_blueprint": (written or {}).get("use_blueprint")}
    return frozenset(withheld_values(instance, redact_definition(instance)))


def is_vouched_for(field: ScriptField, value: object) -> bool:
    """Tell whether a field's selector leaves no room for a secret in this value."""
    if field.selector == "select":
        return not field.offers_codes and all(
            str(item) in field.options for item in (value if isinstance(value, list) else [value])
        )
    if field.selector == "number":
        return isinstance(value, int | float) and "unit_of_measurement" in field.settings
    if field.selector == "color_temp":
        return isinstance(value, int)
    return field.selector == "duration" and isinstance(value, dict) and all(isinstance(n, int) for n in value.values())


class _Within(Enum):
    STRUCTURE = auto()
    """Home Assistant's own keys, whose values say what happens when."""
    DATA = auto()
    EVENT = auto()
    INPUT = auto()
    SELECTOR = auto()


@dataclass(frozen=True, slots=True)
class _Place:
    home: VisibleHome | None
    withholding: Set[str] = frozenset()
    is_known: bool = False
    key: str = ""
    depth: int = 0
    within: _Within = _Within.STRUCTURE
    typed: bool = False
    """In a step about a text entity, whose value may be anything that a person types."""

    def show(self, value: object) -> Json:
        """Return a value that stands at this place as it may be shown."""
        if value is None or isinstance(value, bool):
            return value
        if is_secret_key(self.key) or (self.typed and self.key in TYPED_KEYS and not self._is_open_to_typing(value)):
            return REDACTED
        if not isinstance(value, Mapping | list | tuple):
            return self._leaf(value)
        if self._is_free_text and not self.is_known and not self._is_list_of_words(value):
            return REDACTED
        if self.depth >= MOST_DEPTH:
            return SHORTENED
        if isinstance(value, Mapping):
            return self._mapping(value)
        inner = replace(self, depth=self.depth + 1)
        if self.within is _Within.INPUT:
            step = replace(inner, key="", within=_Within.STRUCTURE)
            return [(step if is_step(item) else inner).show(item) for item in value]
        return [inner.show(item) for item in value]

    def _is_open_to_typing(self, value: object) -> bool:
        return value in ("", "unknown", "unavailable") or (self.is_known and is_template(value))

    def _is_list_of_words(self, value: object) -> bool:
        """Tell whether it is a list of words. One of digits, or of keys such as `KEY_4`, may be a code for a remote."""
        if not isinstance(value, list) or not all(isinstance(item, str) and not item.isdigit() for item in value):
            return False
        return sum(map(str.isdigit, str(value))) <= 2

    def _mapping(self, value: Mapping[object, object]) -> Json:
        typed = self.typed or (self.key not in NAMED_VALUES and is_about_text(value))
        shown: dict[str, Json] = {}
        for raw_key, item in value.items():
            key, name = str(raw_key), str(self._text(str(raw_key)))
            is_member = self.key == "entities" or (self.within is _Within.STRUCTURE and is_id(key))
            inner = replace(
                self,
                key="state" if is_member else key,
                depth=self.depth + 1,
                within=self._within("entities" if is_member else key),
                typed=typed or (is_member and bool(TEXT_ENTITY.match(key))),
            )
            if name == SOMETHING_HIDDEN:
                shown[name] = REDACTED
            elif self.key == "fields" and self.within is _Within.STRUCTURE:
                shown[name] = inner._field(field_from(key, item), item)
            else:
                shown[name] = inner.show(item)
        return shown

    def _within(self, key: str) -> _Within:
        if self.within is _Within.SELECTOR and key == "constant":
            return _Within.DATA
        if self.within is not _Within.STRUCTURE or key not in FREE_FORM:
            return self.within
        if key in EVENT_DATA:
            return _Within.EVENT
        return _Within.INPUT if key == "input" else _Within.DATA

    def _field(self, field: ScriptField, written: object) -> Json:
        """Return a script's field as it may be shown. Only the values that it suggests are data."""
        data = replace(self, key="default", within=_Within.DATA)
        if not isinstance(written, Mapping):
            return data.show(written)
        shown: dict[str, Json] = {}
        for key, item in written.items():
            if key == "selector":
                within = _Within.DATA if field.offers_codes else _Within.SELECTOR
                shown[key] = replace(self, key=key, within=within).show(item)
            elif (
                (field.is_secret or field.offers_codes)
                and not isinstance(item, bool)
                and (key != "name" or not is_label(str(item)))
            ):
                shown[key] = REDACTED
            elif key in PROSE:
                shown[key] = replace(self, key=key).show(item)
            elif is_vouched_for(field, item):
                shown[key] = replace(data, within=_Within.SELECTOR).show(item)
            else:
                shown[key] = data.show(item)
        return shown

    def _leaf(self, value: object) -> Json:
        text = str(value)
        if text in self.withholding:
            return REDACTED
        if isinstance(value, int | float):
            return redact(value) if self._shows_number(value) and not _COORDINATE.fullmatch(text) else REDACTED
        if self.home and is_hidden_place(self.key, text, self.home):
            return SOMETHING_HIDDEN
        if is_template(text):
            return self._template(text)
        if self.is_known and not self._is_plain:
            # To conceal what a caller wrote itself would tell it which of its words name something hidden.
            return self._text(text) if is_id(text) else redact(_COORDINATE.sub(REDACTED, text), length=MOST_TEXT)
        if self._is_plain:
            return self._text(without_codes(text) if self.key in PROSE and not self.is_known else text)
        if self._is_id(text):
            return self._text(text)
        return self._text(text) if self._shows_word(text) and not names_hidden(text, self.home) else REDACTED

    @property
    def _is_plain(self) -> bool:
        return self.within in (_Within.STRUCTURE, _Within.SELECTOR) and not self._is_free_text

    @property
    def _is_free_text(self) -> bool:
        return self.key in FREE_TEXT and self.within is not _Within.SELECTOR

    @property
    def _picks_a_choice(self) -> bool:
        if self.within is _Within.EVENT and EVENT_KEY.fullmatch(self.key):
            return True
        return bool(CHOICE_KEY.fullmatch(self.key) or ID_KEY.fullmatch(self.key))

    def _shows_number(self, number: float) -> bool:
        if self._is_plain or self.is_known:
            return True
        if self.within is _Within.EVENT and EVENT_KEY.fullmatch(self.key):
            is_button = self.key == "event" and _BUTTON_EVENT.fullmatch(str(number)) is not None
            return is_small(number) or is_button or self.key == "cluster_id"
        if self.key in FREE_TEXT:
            return 0 <= number < 100
        return is_small(number) or abs(number) < 1000 or MEASURE_KEY.fullmatch(self.key) is not None

    def _shows_word(self, text: str) -> bool:
        if self.key in FREE_TEXT and re.search(r"\d{3}", text):
            return False
        if self.within is _Within.EVENT and RADIO_ADDRESS.fullmatch(text):
            return True
        return is_label(text) if self._picks_a_choice else is_common(text)

    def _is_id(self, text: str) -> bool:
        if is_id(text) or (ID_KEY.fullmatch(self.key) and _ID.fullmatch(text)):
            return True
        if self.home is None:
            return bool(self.key not in FREE_TEXT and ENTITY_ID.fullmatch(text)) or self._is_device_key(text)
        return text in self.home.whole.entities or (self._is_device_key(text) and text in self.home.whole.devices)

    def _is_device_key(self, text: str) -> bool:
        """Tell whether a text is a device's ID. An API key looks the same, so the key has to speak for it."""
        return UUID.fullmatch(text) is not None and re.search("device|remote|controller|switch", self.key) is not None

    def _template(self, text: str) -> Json:
        if not self.is_known:
            gives_a_label = self._is_plain or self._picks_a_choice or _works_out_a_value(text, self.key)
            text = without_literals(text[: 2 * MOST_TEXT], gives_a_label=gives_a_label)
            text = _QUOTED_WORDS.sub(lambda words: REDACTED if names_hidden(words[0], self.home) else words[0], text)
        return self._text(text)

    def _text(self, text: str) -> Json:
        text = _COORDINATE.sub(REDACTED, text[: 2 * MOST_TEXT])
        if self.home and self.home.hidden:
            text = concealed(text, self.home)
        return redact(text, length=MOST_TEXT)


def _works_out_a_value(template: str, key: str) -> bool:
    """Tell such a template from a message with blanks in it, and from the whole of a step's data."""
    is_wording = key in FREE_FORM or speaks_of_secrets(key) or any(word in key for word in (*FREE_TEXT, "msg"))
    return not is_wording and template.strip().startswith("{") and template.strip().endswith("}")
