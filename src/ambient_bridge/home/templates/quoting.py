"""The parts of a template whose text may turn up in what it renders."""

from collections.abc import Iterator

from jinja2 import nodes

from ambient_bridge.home.templates.parsing import children_of

_GIVE_A_BOOLEAN = (nodes.Compare, nodes.Not, nodes.Test)
_TESTS_OF_A_STATE = frozenset({"has_value", "is_state", "is_state_attr"})
_GIVE_A_NUMBER = frozenset({"abs", "bool", "count", "float", "int", "length", "round"})
_STATES_OF_A_TRIGGER = ("to_state", "from_state")


def quoted_nodes(tree: nodes.Node) -> Iterator[nodes.Node]:
    """Yield the nodes of a template, less those that only choose among its words or come to a number."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if not _gives_no_text(node):
            yield node
            unquoted = _unquoted_child(node)
            waiting += [child for child in children_of(node) if child is not unquoted]


def _gives_no_text(node: nodes.Node) -> bool:
    """The name of the entity that fired a trigger is the owner's, whatever text that entity holds."""
    if isinstance(node, nodes.Call):
        return isinstance(node.node, nodes.Name) and node.node.name in _TESTS_OF_A_STATE
    if isinstance(node, nodes.Getattr) and isinstance(node.node, nodes.Getattr):
        is_a_name = node.attr == "name" and node.node.attr in _STATES_OF_A_TRIGGER
        return is_a_name or (node.node.attr, node.attr) == ("attributes", "friendly_name")
    return isinstance(node, _GIVE_A_BOOLEAN)


def _unquoted_child(node: nodes.Node) -> nodes.Node | None:
    if isinstance(node, (nodes.If, nodes.CondExpr, nodes.For)):
        return node.test
    if isinstance(node, nodes.Filter) and node.name in _GIVE_A_NUMBER:
        return node.node
    if isinstance(node, nodes.Getitem) and isinstance(node.node, (nodes.Dict, nodes.List)):
        return node.arg
    return None
