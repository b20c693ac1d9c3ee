"""A raw definition, cut into the parts that can be compared with those of another version."""

from collections.abc import Iterator

from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

_HOLDS_STEPS = frozenset(
    {"triggers", "trigger", "conditions", "condition", "actions", "action", "sequence", "parallel", "choose"}
    | {"default", "if", "then", "else", "repeat", "while", "until", "wait_for_trigger", "and", "or", "not"}
)
_FREE_TO_CHANGE = frozenset({"alias", "enabled", "continue_on_error"})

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
    """What a step does stands or falls together. The keys of the automation itself each stand alone."""
    inner = inner_keys(step)
    own = {key: value for key, value in step.items() if key not in inner}
    together = {key: value for key, value in own.items() if not root and key not in _FREE_TO_CHANGE}
    return [*([together] if together else []), *({key: own[key]} for key in own if key not in together)]
