"""A raw definition, cut into the parts that can be compared with those of another version.

A part is a mapping with some of the keys of one step. Here a step is a trigger, a condition, an action or, with `root`,
the definition itself.
"""

from collections.abc import Iterable, Iterator

import orjson

from ambient_bridge.home.routines.definition_keys import is_step
from ambient_bridge.home.visible import SOMETHING_HIDDEN
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import REDACTED, SHORTENED, Json

_HOLDS_STEPS = frozenset(
    {"triggers", "trigger", "conditions", "condition", "actions", "action", "sequence", "parallel", "choose"}
    | {"default", "if", "then", "else", "repeat", "while", "until", "wait_for_trigger", "and", "or", "not"}
)
_FREE_TO_CHANGE = frozenset({"alias", "note", "enabled", "continue_on_error"})
VARIABLES = ("variables", "trigger_variables")

_RENAMED_AT_THE_TOP = {"trigger": "triggers", "condition": "conditions", "action": "actions"}
_RENAMED_IN_STEPS = {"service": "action", "platform": "trigger"}
_READING_ORDER = (
    *("alias", "description", "mode", "variables", "trigger", "triggers", "condition", "conditions", "if", "then"),
    *("choose", "action", "actions", "target", "entity_id"),
)


def comparable(definition: Json, *, root: bool = True) -> Json:
    """Return a definition in one spelling and one order of keys.

    The hub renews old spellings as it saves, such as `service` for `action`, and a model reorders keys.
    """
    if isinstance(definition, list):
        return [comparable(step, root=False) for step in definition]
    if not isinstance(definition, dict):
        return definition
    renames = _RENAMED_AT_THE_TOP if root else _RENAMED_IN_STEPS
    inner = inner_keys(definition)
    step = {}
    for key, value in definition.items():
        if key in inner:
            value = comparable(value, root=False)
        if key in renames and renames[key] not in definition:
            key = renames[key]
        step[key] = value
    return {key: step[key] for key in (*_READING_ORDER, *sorted(step)) if key in step}


def every_part(step: Definition, *, root: bool = False) -> Iterator[Definition]:
    """Yield a step, its own parts, each of its lists of steps, and the same of every step in those lists."""
    if not root:
        yield step
    yield from own_parts(step, root)
    for key in inner_keys(step):
        yield {key: step[key]}
        for inner in as_steps(step[key]):
            yield from every_part(inner)


def inner_keys(step: Definition) -> list[str]:
    """Return the keys of a step that hold other steps, such as `sequence` and `then`."""
    return [key for key, value in step.items() if key in _HOLDS_STEPS and isinstance(value, list | dict)]


def as_steps(value: Json) -> list[Definition]:
    """Return what such a key holds as a list of mappings.

    A list of one may be written without the list, and a condition may be just a template.
    """
    if value is None:
        return []
    if not isinstance(value, list):
        value = [value]
    return [item if isinstance(item, dict) else {"condition": item} for item in value]


def own_parts(step: Definition, root: bool) -> list[Definition]:
    """Return the pieces of a step that can each be changed without the others, leaving aside the steps inside it.

    What a step does stands or falls together. Each key of the routine itself stands alone, and so does each variable,
    each input of a blueprint, each key of a field and each value that an event trigger looks for.
    """
    inner = inner_keys(step)
    together: Definition = {}
    alone: list[Definition] = []
    for key, value in step.items():
        if key in inner:
            continue
        if root or key in _FREE_TO_CHANGE or key in VARIABLES:
            alone += _parts_of_key(key, value)
        else:
            together[key] = value
    if not together:
        return alone
    return _parts_of_event_trigger(together) + alone


def assembled(step: Definition, parts: Iterable[Definition]) -> Definition:
    """Return the step that these parts make up, with its keys in the order that `step` has them."""
    whole: Definition = {}
    for part in parts:
        whole = _merged(whole, part)
    return _in_order_of(step, whole)


def input_of(part: Definition) -> tuple[str, Json] | None:
    """Return the name and the value of the blueprint's input that a part is, if it is one."""
    instance = part.get("use_blueprint")
    if not isinstance(instance, dict):
        return None
    inputs = instance.get("input")
    if isinstance(inputs, dict) and len(inputs) == 1:
        return next(iter(inputs.items()))
    return None


def steps_in_input(part: Definition) -> Definition | None:
    """Return the steps that a blueprint is given in this part, as a `sequence`. Most inputs hold none."""
    _, value = input_of(part) or ("", None)
    if isinstance(value, list) and value and all(map(is_step, value)):
        return {"sequence": value}
    return None


def with_input(part: Definition, value: Json) -> Definition:
    """Return the part for a blueprint's input with another value."""
    instance = part["use_blueprint"]
    given = input_of(part)
    assert isinstance(instance, dict) and given
    name, _ = given
    return {"use_blueprint": instance | {"input": {name: value}}}


def smallest_parts(step: Definition, *, root: bool = False) -> Iterator[Definition]:
    """Yield the own parts of a step and of every step in it, also of those that a blueprint is given."""
    for part in own_parts(step, root):
        steps = steps_in_input(part)
        if steps:
            yield from smallest_parts(steps)
        else:
            yield part
    for key in inner_keys(step):
        for inner in as_steps(step[key]):
            yield from smallest_parts(inner)


def fingerprint(value: Json) -> bytes:
    """Return what is equal for two parts that say the same."""
    return orjson.dumps(_without_blanks(value), option=orjson.OPT_SORT_KEYS)


def texts_in(value: Json) -> Iterator[str]:
    """Yield every key and every text in a value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from texts_in([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)


def has_placeholder(value: Json) -> bool:
    """Tell whether anything in a value stands for what was withheld."""
    return any(REDACTED in text or SHORTENED in text or SOMETHING_HIDDEN in text for text in texts_in(value))


def _parts_of_key(key: str, value: Json) -> list[Definition]:
    """Return the parts of a key that stands alone: one for each variable, input or key of a field, else just one."""
    if not isinstance(value, dict) or not value:
        return [{key: value}]
    if key in VARIABLES:
        return [{key: {name: item}} for name, item in value.items()]
    if key == "fields":
        parts: list[Definition] = []
        for name, field in value.items():
            for part in _parts_of_field(field):
                parts.append({key: {name: part}})
        return parts
    inputs = value.get("input")
    if key == "use_blueprint" and isinstance(inputs, dict) and inputs:
        return [{key: value | {"input": {name: item}}} for name, item in inputs.items()]
    return [{key: value}]


def _parts_of_field(field: Json) -> Iterator[Json]:
    """Yield each key of a script's field together with its selector, which decides whether that key is shown."""
    if not isinstance(field, dict) or not field:
        yield field
        return
    for key in field:
        yield {name: value for name, value in field.items() if name in (key, "selector")}


def _parts_of_event_trigger(step: Definition) -> list[Definition]:
    """Return a part for each value that an event trigger looks for. Any other step stays whole.

    What a trigger looks for is sent nowhere. Each value goes with the keys that decide whether it is shown.
    """
    wanted = step.get("event_data")
    if step.get("trigger", step.get("platform")) != "event" or not isinstance(wanted, dict) or not wanted:
        return [step]
    if any(key in wanted for key in ("entity_id", "domain", "service", "target")) or "text." in str(wanted):
        return [step]
    return [step | {"event_data": {key: value}} for key, value in wanted.items()]


def _merged(first: Definition, second: Definition) -> Definition:
    merged = dict(first)
    for key, value in second.items():
        earlier = merged.get(key)
        if isinstance(earlier, dict) and isinstance(value, dict):
            value = _merged(earlier, value)
        merged[key] = value
    return merged


def _in_order_of(model: Definition, value: Definition) -> Definition:
    """Return a mapping with its keys, at every depth, in the model's order. Keys that the model lacks come last."""
    ordered: Definition = {}
    for key in model | value:
        if key not in value:
            continue
        item, its_model = value[key], model.get(key)
        if isinstance(item, dict) and isinstance(its_model, dict):
            item = _in_order_of(its_model, item)
        ordered[key] = item
    return ordered


def _without_blanks(value: Json) -> Json:
    """Return a value without the likes of `data: {}`, which the hub's editor writes and a model leaves out."""
    if isinstance(value, dict):
        mapping: Definition = {}
        for key, item in value.items():
            if item != {}:
                # A selector with no settings is still one of its type.
                mapping[key] = item if key == "selector" else _without_blanks(item)
        return mapping
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)  # An answer spells 5.0 as 5.
    return value
