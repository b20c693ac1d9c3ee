"""A raw definition, cut into the parts that can be compared with those of another version."""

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
    """In one spelling and one order. The hub renews old spellings as it saves, and a model reorders keys."""
    if isinstance(definition, list):
        return [comparable(step, root=False) for step in definition]
    if not isinstance(definition, dict):
        return definition
    renames, inner = _RENAMED_AT_THE_TOP if root else _RENAMED_IN_STEPS, inner_keys(definition)
    names = {old: new for old, new in renames.items() if new not in definition}
    step = {
        names.get(key, key): comparable(value, root=False) if key in inner else value
        for key, value in definition.items()
    }
    return {key: step[key] for key in (*_READING_ORDER, *sorted(step)) if key in step}


def every_part(step: Definition, *, root: bool = False) -> Iterator[Definition]:
    """The step, its own keys, each of its lists of steps, and the same of every step in those."""
    yield from () if root else (step,)
    yield from own_parts(step, root)
    for key in inner_keys(step):
        steps = step[key]
        yield {key: steps}
        for item in steps if isinstance(steps, list) else [steps]:
            # A condition may be just a template.
            yield from every_part(item if isinstance(item, dict) else {"condition": item})


def inner_keys(step: Definition) -> list[str]:
    return [key for key, value in step.items() if key in _HOLDS_STEPS and isinstance(value, list | dict)]


def own_parts(step: Definition, root: bool) -> list[Definition]:
    """Return the pieces of a step that can each be changed without the others, leaving aside the steps inside it.

    What a step does stands or falls together. Each key of the routine itself stands alone, and so does each variable,
    each input of a blueprint, each key of a field and each value that an event trigger looks for.
    """
    inner = inner_keys(step)
    own = {key: value for key, value in step.items() if key not in inner}
    together = {key: own[key] for key in own if not root and key not in _FREE_TO_CHANGE and key not in VARIABLES}
    alone = [part for key in own if key not in together for part in _parts_of_key(key, own[key])]
    return [*_parts_of_event_trigger(together), *alone] if together else alone


def assembled(step: Definition, parts: Iterable[Definition]) -> Definition:
    """Return the step that these parts make up, with its keys in the order that `step` has them."""
    whole: Definition = {}
    for part in parts:
        whole = _merged(whole, part)
    return _in_order_of(step, whole)


def input_of(part: Definition) -> tuple[str, Json] | None:
    """Return the name and the value of the blueprint's input that a part is, if it is one."""
    instance = part.get("use_blueprint")
    inputs = instance.get("input") if isinstance(instance, dict) else None
    return next(iter(inputs.items())) if isinstance(inputs, dict) and len(inputs) == 1 else None


def steps_in_input(part: Definition) -> Definition | None:
    """Return the steps that a blueprint is given in this part, as a `sequence`. Most inputs hold none."""
    _, value = input_of(part) or ("", None)
    return {"sequence": value} if isinstance(value, list) and value and all(map(is_step, value)) else None


def with_input(part: Definition, value: Json) -> Definition:
    """Return the part for a blueprint's input with another value."""
    instance, given = part["use_blueprint"], input_of(part)
    assert isinstance(instance, dict) and given
    return {"use_blueprint": instance | {"input": {given[0]: value}}}


def smallest_parts(step: Definition, *, root: bool = False) -> Iterator[Definition]:
    """Yield the own parts of a step and of every step in it, also of those that a blueprint is given."""
    for part in own_parts(step, root):
        steps = steps_in_input(part)
        yield from smallest_parts(steps) if steps else (part,)
    for key in inner_keys(step):
        inner = step[key]
        for item in inner if isinstance(inner, list) else [inner]:
            yield from smallest_parts(item if isinstance(item, dict) else {"condition": item})


def fingerprint(value: Json) -> bytes:
    """Return what is equal for two parts that say the same."""
    return orjson.dumps(_without_blanks(value), option=orjson.OPT_SORT_KEYS)


def texts_in(value: Json) -> Iterator[str]:
    """Yield every key and every text in a value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from texts_in(item)


def has_placeholder(value: Json) -> bool:
    """Tell whether anything in a value stands for what was withheld."""
    return any(mark in text for text in texts_in(value) for mark in (REDACTED, SHORTENED, SOMETHING_HIDDEN))


def _parts_of_key(key: str, value: Json) -> list[Definition]:
    if not isinstance(value, dict) or not value:
        return [{key: value}]
    if key in VARIABLES:
        return [{key: {name: item}} for name, item in value.items()]
    if key == "fields":
        return [{key: {name: part}} for name, field in value.items() for part in _parts_of_field(field)]
    if key == "use_blueprint" and isinstance(inputs := value.get("input"), dict) and inputs:
        return [{key: value | {"input": {name: item}}} for name, item in inputs.items()]
    return [{key: value}]


def _parts_of_field(field: Json) -> list[Json]:
    """Each key goes with the selector, which decides whether it is shown."""
    if not isinstance(field, dict) or not field:
        return [field]
    return [{name: field[name] for name in field if name in (key, "selector")} for key in field]


def _parts_of_event_trigger(step: Definition) -> list[Definition]:
    """What a trigger looks for is sent nowhere. Each value goes with the keys that decide whether it is shown."""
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
        merged[key] = _merged(earlier, value) if isinstance(earlier, dict) and isinstance(value, dict) else value
    return merged


def _in_order_of(model: Definition, value: Definition) -> Definition:
    ordered: Definition = {}
    for key in (*(key for key in model if key in value), *(key for key in value if key not in model)):
        item, its_model = value[key], model.get(key)
        ordered[key] = _in_order_of(its_model, item) if isinstance(item, dict) and isinstance(its_model, dict) else item
    return ordered


def _without_blanks(value: Json) -> Json:
    """The hub's editor writes `metadata: {}` and `data: {}`, which mean nothing and which a model leaves out."""
    if isinstance(value, dict):
        # A selector with no settings is still one of its type.
        return {key: item if key == "selector" else _without_blanks(item) for key, item in value.items() if item != {}}
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    # An answer spells 5.0 as 5.
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
