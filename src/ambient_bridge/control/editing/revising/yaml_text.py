"""A definition as text. Only YAML that is plain JSON data is taken, so nothing in it can grow or run.

Plain words are read as YAML 1.2 has them: `on`, `no`, `0123` and `22:00:00` are text, as an automation needs them.
"""

import re
from contextlib import suppress

import orjson
import yaml

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import REDACTED, SHORTENED, Json

MOST_DEPTH = 30
_HINT = "Give one definition as plain YAML or JSON, as Home Assistant's editor shows it."
_WORDS: dict[str, Json] = {"true": True, "false": False, "null": None, "~": None, "": None}
_FENCED = re.compile(r"```[a-z]*\r?\n(.*)```", re.DOTALL)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,20})?")


def read_definition(text: str) -> Definition:
    """Return the mapping that a text spells. A list of states is read as the `entities` of a scene."""
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1]
    # JSON may be indented with tabs, and spells an emoji as two escapes. YAML takes neither.
    with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        text = orjson.dumps(orjson.loads(text)).decode()
    try:
        root = yaml.compose(text, _PlainLoader)
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a secret.
        raise _fault(error.problem_mark, f"is not YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise InvalidArgument("The definition holds a control character.", _HINT) from None
    value = _value(root) if root else None
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    elif isinstance(value, list) and value and all(isinstance(item, dict) and "state" in item for item in value):
        value = {"entities": value}
    if not isinstance(value, dict):
        raise InvalidArgument("The definition is not one automation, script or scene.", _HINT)
    return value


def as_text(definition: Json) -> str:
    """Return a definition as YAML. It goes through JSON first, so that a value that is used twice gets no anchor."""
    return yaml.safe_dump(orjson.loads(orjson.dumps(definition)), sort_keys=False, allow_unicode=True, width=100)


class _PlainLoader(yaml.BaseLoader):
    """Checks each event on its way to the composer, so that the text is parsed only once."""

    _depth = 0

    def get_event(self) -> yaml.Event:
        event: yaml.Event = super().get_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.CollectionStartEvent):
            self._depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            self._depth -= 1
        if self._depth > MOST_DEPTH:
            raise _fault(event.start_mark, f"is nested more than {MOST_DEPTH} levels deep")
        if getattr(event, "anchor", None):
            raise _fault(event.start_mark, "has an anchor or an alias; write the value out")
        if getattr(event, "tag", None):
            raise _fault(event.start_mark, "has a tag, such as !secret or !include; write the value out")
        return event


def _value(node: yaml.Node) -> Json:
    if isinstance(node, yaml.SequenceNode):
        items = [_value(item) for item in node.value]
        # Without quotes a placeholder reads as a list, which would be saved over the secret.
        for placeholder in (REDACTED, SHORTENED):
            if node.flow_style and items == [placeholder[1:-1]]:
                return placeholder
        return items
    if isinstance(node, yaml.ScalarNode):
        return _scalar(node)
    mapping: dict[str, Json] = {}
    for key, item in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _fault(key.start_mark, "has a key that is not text; a template needs quotes round it")
        if key.value in mapping:
            raise _fault(key.start_mark, f"has the key {key.value[:40]!r} twice")
        mapping[_text(key)] = _value(item)
    return mapping


def _scalar(node: yaml.ScalarNode) -> Json:
    text = _text(node)
    if node.style:
        return text
    if _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    return _WORDS.get(text.lower(), text)


def _text(node: yaml.ScalarNode) -> str:
    if re.search("[\ud800-\udfff]", node.value):
        raise _fault(node.start_mark, "has an escape that is half a character")
    return str(node.value)


def _fault(mark: object, what: str) -> InvalidArgument:
    return InvalidArgument(f"The definition, at line {getattr(mark, 'line', 0) + 1}, {what}.", _HINT)
