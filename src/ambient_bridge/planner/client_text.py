"""Follow the client's own text. A number, a boolean or a choice among the owner's options is not that.

The data of an event counts as a whole, and so does a nested value such as a notification's `data`. A step that uses the
text only in a condition, or to choose the speaker, does not speak it.
"""

from collections.abc import Collection, Iterator, Sequence, Set

from ambient_bridge.home.actions import CLIENT_SOUNDS, Action
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.json_texts import texts_within
from ambient_bridge.home.routines.fields import ScriptField, fields_of
from ambient_bridge.home.routines.model import ANY, TARGET_KEYS
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.templates.inspection import options
from ambient_bridge.planner.calls import ResolvedCall
from ambient_bridge.planner.device_changes import FREE_TEXT_DOMAINS
from ambient_bridge.planner.graph import Graph, once_for_each_graph
from ambient_bridge.planner.leads import Chain
from ambient_bridge.planner.readers import made_from
from ambient_bridge.planner.variables import RunArguments
from ambient_bridge.redaction import Json

HOLDS_TEXT = FREE_TEXT_DOMAINS | {"todo", "calendar"}
CARRIES_TEXT = CLIENT_SOUNDS | {Action.NOTIFY, Action.NOTE, Action.EDIT_TODO, Action.EDIT_CALENDAR}

_ADDS_NO_TEXT = frozenset({"complete", "remove"})
_FINDS_AN_ITEM = ("todo.remove_item", "todo.update_item")
_NAMING_SELECTORS = ("entity", "target", "device", "area", "floor", "label")
_TIME_SELECTORS = ("date", "datetime", "time")


def text_keys_of_request(
    graph: Graph, own: Effect, calls: Sequence[ServiceCall], arguments: RunArguments
) -> frozenset[str]:
    """Return the names of the variables in which a request has the client's text, or `ANY` for other data."""
    if own.subject.domain == "script" and arguments.given:
        return frozenset(_variables_with_text(graph, own, arguments))
    if own.service:
        has_text = not calls or any(_has_text(list(call.data.values())) for call in calls)
    elif own.change.action in CARRIES_TEXT:
        has_text = _ADDS_NO_TEXT.isdisjoint(own.change.values)
    else:
        has_text = own.subject.domain in FREE_TEXT_DOMAINS
    return frozenset([ANY] if has_text else [])


def text_keys_of_call(call: ResolvedCall, arguments: Set[str], entity_ids: Collection[str]) -> frozenset[str]:
    """Return the keys of a call that may repeat the text of these arguments of its run, or of these entities."""
    if not arguments and not entity_ids:
        return frozenset()
    if not call.sources.quote_any(arguments, entity_ids):
        return frozenset()
    if call.key_sources is None:
        return frozenset({ANY, *call.data, *TARGET_KEYS})
    return frozenset(key for key, sources in call.key_sources.items() if sources.quote_any(arguments, entity_ids))


def passed_on_as(call: ResolvedCall) -> frozenset[str]:
    """Return the names under which a call hands the client's text on. A key that only picks something hands on none."""
    picking = {*TARGET_KEYS, "variables"}
    if call.service in _FINDS_AN_ITEM:
        picking.add("item")
    return frozenset(key.removeprefix("variables.") for key in call.text_keys - picking)


def stores_text(chain: Chain, subject: Subject) -> bool:
    """Tell whether a command that comes by this chain leaves the client's text in the entity."""
    if subject.domain == "input_select":
        return "options" in chain.text_keys
    return bool(chain.text_keys) and subject.domain in HOLDS_TEXT


def holders_of_text(graph: Graph, subject: Subject) -> set[str]:
    """Return the IDs of all that may hold a text which is stored in an entity. A to-do list's state is a count."""
    if subject.domain == "todo":
        return {subject.id}
    return made_from(graph, subject)


def _variables_with_text(graph: Graph, own: Effect, arguments: RunArguments) -> Iterator[str]:
    """Yield the names of a script's variables that hold the client's text.

    `ha_call_action` checks no value against its field's selector, so there only the value's type tells.
    """
    script = graph.configuration.routine(own.subject.id)
    fields = fields_of(script) if script and not own.service else {}
    for name, value in arguments.given:
        if own.service or name in arguments.supplied:
            field = fields.get(name, ScriptField(name))
            known = options(value)
            if known is None or any(_is_client_text(graph, field, option) for option in known):
                yield name


def _is_client_text(graph: Graph, field: ScriptField, value: Json) -> bool:
    """Tell whether a field's value is the client's text. An entity stands for the text that may be stored in it."""
    texts = set(texts_within(value))
    if not texts.isdisjoint(_all_holders(graph)):
        return True
    if field.selector == "select":
        return not texts <= field.options.keys()
    if field.selector in (*_NAMING_SELECTORS, *_TIME_SELECTORS, "constant", "duration"):
        return False
    return _has_text(value)


def _has_text(value: Json) -> bool:
    """Tell whether a value holds any text. The keys of an object are text too."""
    if isinstance(value, list):
        return any(map(_has_text, value))
    return isinstance(value, str | dict)


@once_for_each_graph
def _all_holders(graph: Graph) -> frozenset[str]:
    """Return the IDs of all the entities in the home that may hold a client's text."""
    holders = set()
    for entity in graph.home.in_domains(*HOLDS_TEXT):
        holders |= holders_of_text(graph, entity)
    return frozenset(holders)
