"""The states that a definition's triggers and conditions compare entities with, at any depth."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from jinja2 import nodes

from ambient_bridge.home.routines.model import ANY
from ambient_bridge.home.templates.parsing import is_template, parse
from ambient_bridge.hub.syntax.names import listed, named_by_key, switched
from ambient_bridge.redaction import Json

_PAYLOADS = frozenset({"data", "data_template", "event_data", "event_data_template", "variables", "trigger_variables"})
_TEMPLATE_KEYS = frozenset({"value_template", "wait_template", "condition", "conditions", "if", "while", "until"})
_TEMPLATE_KEYS |= {"and", "or", "not"}
# In a condition, such an ID stands for that helper's state.
_HELPER_ID = re.compile(r"input_(?:select|text|number|boolean|datetime)\.\w+")
# Templates test for these by habit, beside `unknown` and `unavailable`.
_NO_VALUE = frozenset({"", "none", "None"})


class StateComparison(NamedTuple):
    """Some entities, and the states that one key or one test compares each of them with."""

    entity_ids: tuple[str, ...]
    states: tuple[str | bool, ...]
    excludes: bool = False
    """The states are those of `not_to` or `not_from`."""


def comparisons(value: Json, key: str = "") -> Iterator[StateComparison]:
    """Yield every comparison with states that are written out. One of an attribute, or a disabled one, is none."""
    if isinstance(value, list):
        for item in value:
            yield from comparisons(item, key)
    elif isinstance(value, dict):
        if switched(value) is False:
            return
        yield from _of_one_mapping(value)
        for inner, item in value.items():
            if inner not in _PAYLOADS:
                yield from comparisons(item, inner)
    elif key in _TEMPLATE_KEYS and isinstance(value, str) and is_template(value):
        for node in parse(value).all_nodes:
            yield from _of_one_node(node)


def _of_one_mapping(raw: Mapping[str, Json]) -> Iterator[StateComparison]:
    """Yield the comparisons of a state trigger or a state condition."""
    if "attribute" in raw:
        return
    if raw.get("trigger", raw.get("platform")) == "state":
        keys = [key for key in ("to", "from", "not_to", "not_from") if raw.get(key) != ANY]
    elif raw.get("condition") == "state":
        keys = ["state"]
    else:
        return
    entity_ids = tuple(name.value for name in named_by_key("entity_id", raw.get("entity_id")))
    for key in keys:
        states = listed(raw.get(key))
        if states and all(isinstance(state, str | bool) and not _HELPER_ID.fullmatch(str(state)) for state in states):
            yield StateComparison(entity_ids, tuple(states), excludes=key.startswith("not_"))


def _of_one_node(node: nodes.Node) -> Iterator[StateComparison]:
    """Yield the comparison that one node of a template makes, with `is_state`, `==`, `!=` or `in`."""
    entity_id, states = None, None
    if isinstance(node, nodes.Call) and _is_called(node, "is_state") and len(node.args) == 2:
        entity_id, states = _text(node.args[0]), _texts(node.args[1])
    elif isinstance(node, nodes.Test) and node.name == "is_state" and len(node.args) == 1:
        entity_id, states = _text(node.node), _texts(node.args[0])
    elif isinstance(node, nodes.Compare) and len(node.ops) == 1:
        operator, other = node.ops[0].op, node.ops[0].expr
        # `in` with a text looks for a part of it.
        if operator in ("eq", "ne") or (operator in ("in", "notin") and _text(other) is None):
            entity_id, states = _entity_read_by(node.expr), _texts(other)
    if entity_id and states and _NO_VALUE.isdisjoint(states):
        yield StateComparison((entity_id.lower(),), states)


def _entity_read_by(node: nodes.Node) -> str | None:
    """Return the entity of `states('light.desk')` or of `states.light.desk.state`."""
    if isinstance(node, nodes.Call) and _is_called(node, "states") and len(node.args) == 1 and not node.kwargs:
        return _text(node.args[0])
    path: list[str] = []
    while isinstance(node, nodes.Getattr):
        path.insert(0, node.attr)
        node = node.node
    if isinstance(node, nodes.Name) and node.name == "states" and path[2:] == ["state"]:
        return ".".join(path[:2])
    return None


def _is_called(call: nodes.Call, name: str) -> bool:
    return isinstance(call.node, nodes.Name) and call.node.name == name


def _text(node: nodes.Node) -> str | None:
    if isinstance(node, nodes.Const) and isinstance(node.value, str):
        return node.value
    return None


def _texts(node: nodes.Node) -> tuple[str, ...] | None:
    """Return the texts of a list, or of one text, if all of them are written out."""
    items = node.items if isinstance(node, nodes.List | nodes.Tuple) else [node]
    texts = []
    for item in items:
        text = _text(item)
        if text is None:
            return None
        texts.append(text)
    return tuple(texts)
