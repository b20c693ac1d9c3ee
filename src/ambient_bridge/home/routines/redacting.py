"""A definition, or any part of one or of a trace, as it may be shown.

The shape stays, and only values change, so a redacted value can be matched with the real one by its place. Free-form
data is shown by allowlist: nobody can list every key under which an integration takes a secret.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice

from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.routines.naming import entity_id_of, script_with_key
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.redaction import REDACTED, SHORTENED, Json, is_secret_key, redact

MOST_DEPTH = 32
MOST_ITEMS = 200
MOST_TEXT = 2000

_FREE_FORM = frozenset(
    {"data", "data_template", "service_data", "event_data", "event_data_template", "variables", "trigger_variables"}
    | {"changed_variables", "fields", "input", "for_each", "entities"}
)
_FREE_TEXT = frozenset(
    {"message", "title", "subject", "text", "payload", "payload_template", "command", "stop", "tag_id", "url"}
    | {"set_conversation_response", "location"}
)
_PLAIN_KEY = re.compile(
    r"(?:\w+_)?(?:entity|device|area|floor|label|scene)_id|snapshot_entities|domain|service|state|option|effect|source"
    r"|(?:\w+_)?(?:mode|color|position|temperature|humidity|percentage|speed|duration|direction)|transition|flash"
    r"|(?:brightness|color|volume|target_temp)(?:_\w+)?|kelvin|hours|minutes|seconds|media_content_type|name"
)
_ENTITY_ID = re.compile(r"[a-z_]+\.[a-z0-9_]+")
UUID = re.compile(r"\b[0-9a-f]{32}\b")
_TEXT_ENTITY = re.compile(r"\b(?:input_)?text\.\w")
_TYPED_KEYS = frozenset({"value", "state", "to", "from", "not_to", "not_from"})
_SECRET_WORD = re.compile(r"code|\bpin\b|_pin|pin_|passw|token|secret|\b(?:input_)?text\.", re.IGNORECASE)
_LITERAL = re.compile(r"'[^']*'|\"[^\"]*\"|\b\d{3,}\b")
_COORDINATE = re.compile(r"(?<![\d.:])-?\d{1,3}\.\d{4,}")


def redact_definition(value: object, home: VisibleHome | None = None) -> Json:
    """Bounded in depth, length and count. With `home`, what is hidden from its caller is concealed too."""
    return _Place(home).show(value)


@dataclass(frozen=True, slots=True)
class _Place:
    home: VisibleHome | None
    key: str = ""
    depth: int = 0
    free_form: bool = False
    typed: bool = False
    """In a step about a text entity, whose value may be anything that a person types."""

    def show(self, value: object) -> Json:
        if value is None or isinstance(value, bool):
            return value
        if is_secret_key(self.key) or self.key in _FREE_TEXT or (self.typed and self.key in _TYPED_KEYS):
            return REDACTED
        if not isinstance(value, Mapping | list | tuple):
            return self._leaf(value)
        if self.depth >= MOST_DEPTH:
            return SHORTENED
        if isinstance(value, Mapping):
            return self._mapping(value)
        inner = replace(self, depth=self.depth + 1)
        return [inner.show(item) for item in value[:MOST_ITEMS]] + [SHORTENED] * (len(value) > MOST_ITEMS)

    def _mapping(self, value: Mapping[object, object]) -> Json:
        about = [value.get(key) for key in ("entity_id", "action", "service", "target")]
        typed = self.typed or bool(_TEXT_ENTITY.search(str(about))) or value.get("domain") in ("text", "input_text")
        shown: dict[str, Json] = {}
        for raw_key, item in islice(value.items(), MOST_ITEMS):
            key, name = str(raw_key), str(self._text(str(raw_key)))
            member = self.key == "entities"
            inner = _Place(
                self.home,
                "state" if member else key,
                self.depth + 1,
                self.free_form or key in _FREE_FORM,
                typed or (member and bool(_TEXT_ENTITY.match(key))),
            )
            shown[name] = REDACTED if name == SOMETHING_HIDDEN else inner.show(item)
        return shown | {SHORTENED: len(value) - MOST_ITEMS} if len(value) > MOST_ITEMS else shown

    def _leaf(self, value: object) -> Json:
        plain = not self.free_form or bool(_PLAIN_KEY.fullmatch(self.key))
        if isinstance(value, int | float):
            harmless = (plain or abs(value) < 1000) and not _COORDINATE.fullmatch(str(value))
            return redact(value) if harmless else REDACTED
        text = str(value)
        if self.home and _is_hidden_place(self.key, text, self.home):
            return SOMETHING_HIDDEN
        if plain or self._is_entity(text) or (is_template(text) and _is_one_expression(text, self.key)):
            return self._text(text)
        return REDACTED

    def _is_entity(self, text: str) -> bool:
        return bool(_ENTITY_ID.fullmatch(text)) and (self.home is None or text in self.home.whole.entities)

    def _text(self, text: str) -> Json:
        text = text[: 2 * MOST_TEXT]
        if is_template(text) and _SECRET_WORD.search(text):
            text = _LITERAL.sub(lambda found: found[0] if _ENTITY_ID.fullmatch(found[0][1:-1]) else REDACTED, text)
        text = _COORDINATE.sub(REDACTED, text)
        if self.home and self.home.hidden:
            text = _concealed(text, self.home)
        return redact(text, length=MOST_TEXT)


def _is_one_expression(template: str, key: str) -> bool:
    """Rather than prose with blanks in it, or the whole of a step's data."""
    return key not in _FREE_FORM and template.strip().startswith("{") and template.strip().endswith("}")


def _is_hidden_place(key: str, text: str, home: VisibleHome) -> bool:
    if home.only_areas is None:
        return False
    visible: Mapping[str, Mapping[str, object]] = {"area_id": home.areas, "floor_id": home.floors}
    return key in visible and text not in visible[key]


def _concealed(text: str, home: VisibleHome) -> str:
    def behind(uuid: re.Match[str]) -> str:
        on_device = home.whole.ids("device", uuid[0])
        hidden = entity_id_of(home.whole, uuid[0]) in home.hidden or (on_device and on_device <= home.hidden)
        return SOMETHING_HIDDEN if hidden else uuid[0]

    called = script_with_key(home.whole, text.removeprefix("script.")) if text.startswith("script.") else None
    return SOMETHING_HIDDEN if called and called.id in home.hidden else home.conceal(UUID.sub(behind, text))
