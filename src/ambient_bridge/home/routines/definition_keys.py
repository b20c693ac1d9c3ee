"""What the keys of a definition say about the values under them, which decides how much of those is shown."""

import re
from collections.abc import Mapping

from ambient_bridge.home.routines.model import is_template

NAMED_VALUES = frozenset({"variables", "trigger_variables", "changed_variables", "input"})
EVENT_DATA = frozenset({"event_data", "event_data_template"})
FREE_FORM = NAMED_VALUES | EVENT_DATA | {"data", "data_template", "service_data", "for_each", "entities"}
FREE_TEXT = frozenset(
    {"message", "title", "subject", "text", "payload", "payload_template", "command", "stop", "tag_id", "url"}
    | {"set_conversation_response", "location"}
)
PROSE = frozenset({"alias", "description", "note", "name", "label"})
ID_KEY = re.compile(r"(?:\w+_)?(?:entity|device|area|floor|label|scene)_id|snapshot_entities|domain|service")
CHOICE_KEY = re.compile(
    r"(?:\w+_)?(?:mode|color|position|temperature|humidity|percentage|speed|duration|direction|state|option|effect)"
    r"|(?:brightness|color|volume|target_temp)(?:_\w+)?|source|transition|flash|media_content_type|name"
    r"|(?:\w+_)?(?:kelvin|hours|minutes|seconds|milliseconds|delay|timeout|wait|interval|threshold|lux|ttl)"
    r"|priority|importance|channel|preset|profile|language|unit_of_measurement|device_class|interruption-level"
    r"|type|group|who|category|level|severity|operation|integration|(?:object|issue|notification)_id|action\d?"
)
MEASURE_KEY = re.compile(
    r"(?:\w+_)?(?:temperature|speed|duration|kelvin|hours|minutes|seconds|milliseconds|delay|timeout|wait|interval"
    r"|threshold|lux|ttl|position)|color_temp|transition"
)
EVENT_KEY = re.compile(
    r"(?:\w+_)?(?:command|action|event|type|subtype|button|gesture|scene|cluster_id|endpoint_id)(?:_name|_label)?"
    r"|id|label|property(?:_key)?_name|command_class_name|actionName"
)
TYPED_KEYS = frozenset({"value", "state", "to", "from", "not_to", "not_from"})
TEXT_ENTITY = re.compile(r"\b(?:input_)?text\.\w")
ENTITY_ID = re.compile(r"[a-z_]+\.[a-z0-9_]+")
_CALL_KEYS = frozenset(
    {"action", "service", "target", "entity_id", "data", "data_template", "metadata", "response_variable"}
    | {"alias", "note", "enabled", "continue_on_error"}
)
_STEP_KEYS = frozenset(
    {"condition", "trigger", "platform", "choose", "if", "repeat", "parallel", "sequence", "delay", "wait_template"}
    | {"wait_for_trigger", "variables", "stop", "scene", "event", "and", "or", "not", "set_conversation_response"}
)


def is_step(value: object) -> bool:
    """Tell whether an item of a blueprint's input is an action, a condition or a trigger, and not data."""
    if not isinstance(value, Mapping):
        return False
    called = value.get("action", value.get("service"))
    if isinstance(called, str):
        return value.keys() <= _CALL_KEYS and (is_template(called) or ENTITY_ID.fullmatch(called) is not None)
    return not _STEP_KEYS.isdisjoint(value) or {"device_id", "domain", "type"} <= value.keys()


def is_about_text(step: Mapping[object, object]) -> bool:
    """Tell whether a step sets or tests an entity that holds typed text."""
    called = [name for name in (step.get("action"), step.get("service")) if isinstance(name, str)]
    about = [step.get("entity_id"), step.get("target"), *called]
    return bool(TEXT_ENTITY.search(str(about))) or step.get("domain") in ("text", "input_text")
