"""The value of each kind of expression in Jinja's tree."""

from collections.abc import Callable
from functools import partial
from typing import Any

from jinja2 import nodes

from ambient_bridge.home.templates import access
from ambient_bridge.home.templates.builtins.mappings import from_pairs
from ambient_bridge.home.templates.calls import called, filtered
from ambient_bridge.home.templates.comparisons import compare, negated, truth
from ambient_bridge.home.templates.frames import Frame, merge_namespaces
from ambient_bridge.home.templates.lookups import under_states
from ambient_bridge.home.templates.members import (
    EMPTY_TEXT,
    FALSE,
    NONE,
    TRUE,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    Handle,
    Member,
    members,
    weight,
)
from ambient_bridge.home.templates.narrowing import narrowed
from ambient_bridge.home.templates.numbers import calculate, is_number
from ambient_bridge.home.templates.operators import operate
from ambient_bridge.home.templates.reads import WHOLE
from ambient_bridge.home.templates.tally import NotUnderstoodError
from ambient_bridge.home.templates.text import as_text, concatenate
from ambient_bridge.home.templates.values import constant, join, list_of, scalar


def value_of(node: nodes.Node, frame: Frame) -> Abstract:
    """Return all that an expression may give where it does not fail."""
    frame.scope.tally.spend(1)
    evaluate = _EXPRESSIONS.get(type(node))
    if evaluate is None:
        raise NotUnderstoodError
    return evaluate(node, frame)


def text_of(parts: list[nodes.Expr], frame: Frame) -> Abstract:
    """Return the text that these expressions print, one after the other."""
    text: Abstract = EMPTY_TEXT
    for part in parts:
        value = value_of(part, frame)
        frame.scope.tally.note_detail(value, WHOLE)  # a state object prints with all its attributes
        text = concatenate(frame.scope.tally, text, as_text(value))
    return text


def _name(node: nodes.Name, frame: Frame) -> Abstract:
    if node.name == "states" and frame.is_global("states"):
        return under_states(frame.scope.tally, ())
    value = frame.look_up(node.name)
    if frame.scope.macros and any(isinstance(each, Handle) and each.of == "macro" for each in members(value)):
        raise NotUnderstoodError
    return value


def _part(node: nodes.Getattr | nodes.Getitem, frame: Frame) -> Abstract:
    tally = frame.scope.tally
    if path := _path_from_states(node, frame):
        keys = [scalar(step.attr) if isinstance(step, nodes.Getattr) else value_of(step.arg, frame) for step in path]
        return under_states(tally, keys)
    owner = _owner_of(node, frame)
    if isinstance(node, nodes.Getattr):
        return tally.each(partial(_attribute, frame, node.attr), owner)
    tally.spend(weight(owner) / 32)
    if isinstance(node.arg, nodes.Slice):
        ends = [value_of(end, frame) if end else NONE for end in (node.arg.start, node.arg.stop, node.arg.step)]
        return tally.each(access.sliced, owner, *ends)
    return tally.each(partial(access.item, tally), owner, value_of(node.arg, frame))


def _owner_of(node: nodes.Getattr | nodes.Getitem, frame: Frame) -> Abstract:
    """Of a state object's attributes, `state.attributes.name` reads only the one."""
    tally, inner = frame.scope.tally, node.node
    if not tally.environment.notes_details or not isinstance(inner, nodes.Getattr) or inner.attr != "attributes":
        return value_of(inner, frame)
    if isinstance(node, nodes.Getattr):
        key: Abstract = scalar(node.attr)
    elif isinstance(node.arg, (nodes.Const, nodes.Name)):
        key = value_of(node.arg, frame)
    else:
        key = UNKNOWN

    def attributes(owner: Member) -> Abstract:
        is_a_handle = isinstance(owner, Handle)
        return _attribute(frame, "attributes", owner) if is_a_handle else access.attributes_for(tally, owner, key)

    return tally.each(attributes, value_of(inner.node, frame))


def _path_from_states(node: nodes.Node, frame: Frame) -> list[nodes.Getattr | nodes.Getitem]:
    path: list[nodes.Getattr | nodes.Getitem] = []
    while len(path) < 2 and isinstance(node, (nodes.Getattr, nodes.Getitem)):
        path.insert(0, node)
        node = node.node
    return path if isinstance(node, nodes.Name) and node.name == "states" and frame.is_global("states") else []


def _attribute(frame: Frame, name: str, owner: Member) -> Abstract:
    if isinstance(owner, Handle) and owner.of == "namespace" and not name.startswith("_"):
        return frame.namespaces[owner.number].get(name, UNDEFINED)
    return access.attribute(frame.scope.tally, owner, name)


def _in_branch(node: nodes.Node | None, test: nodes.Node, outcome: bool, frame: Frame) -> tuple[Abstract, Frame]:
    if node is None or isinstance(node, nodes.Const):
        return (UNDEFINED if node is None else constant(node.value)), frame
    branch = narrowed(test, outcome, frame, value_of)
    return value_of(node, branch), branch


def _either(node: nodes.And | nodes.Or, frame: Frame) -> Abstract:
    tally, goes_on = frame.scope.tally, isinstance(node, nodes.And)
    left = value_of(node.left, frame)
    outcome = truth(left)
    if outcome is not None:
        return value_of(node.right, frame) if outcome == goes_on else left
    right, branch = _in_branch(node.right, node.left, goes_on, frame)
    frame.namespaces = merge_namespaces(tally, frame.namespaces, branch.namespaces)
    return tally.merge(right, *(member for member in members(left) if truth(member) != goes_on))


def _inline_if(node: nodes.CondExpr, frame: Frame) -> Abstract:
    outcome = truth(value_of(node.test, frame))
    if outcome is not None:
        chosen = node.expr1 if outcome else node.expr2
        return UNDEFINED if chosen is None else value_of(chosen, frame)
    if_true, one = _in_branch(node.expr1, node.test, True, frame)
    if_false, other = _in_branch(node.expr2, node.test, False, frame)
    frame.namespaces = merge_namespaces(frame.scope.tally, one.namespaces, other.namespaces)
    return frame.scope.tally.merge(if_true, if_false)


def _comparison(node: nodes.Compare, frame: Frame) -> Abstract:
    tally = frame.scope.tally
    left = value_of(node.expr, frame)
    results: list[Abstract] = []
    for operand in node.ops[:-1]:
        right = value_of(operand.expr, frame)
        result = compare(tally, operand.op, left, right)
        results += [FALSE] if FALSE in members(result) else []
        if TRUE not in members(result):
            return join(*results)
        # What follows may not be evaluated, so a macro in it may or may not have run.
        if frame.scope.macros and frame.namespaces:
            raise NotUnderstoodError
        left = access.kept(right)
    return join(*results, compare(tally, node.ops[-1].op, left, value_of(node.ops[-1].expr, frame)))


def _arithmetic(node: nodes.BinExpr, frame: Frame) -> Abstract:
    tally = frame.scope.tally
    return tally.each(partial(operate, tally, node.operator), value_of(node.left, frame), value_of(node.right, frame))


def _signed(node: nodes.Neg | nodes.Pos, frame: Frame) -> Abstract:
    sign = scalar(-1 if isinstance(node, nodes.Neg) else 1)
    value = value_of(node.node, frame)
    return frame.scope.tally.each(lambda each: calculate("*", each, sign) if is_number(each) else UNKNOWN, value)


def _listing(node: nodes.List | nodes.Tuple, frame: Frame) -> Abstract:
    items = [access.kept(value_of(item, frame)) for item in node.items]
    return list_of(items, "list" if isinstance(node, nodes.List) else "tuple")


def _mapping(node: nodes.Dict, frame: Frame) -> Abstract:
    pairs = [(value_of(pair.key, frame), value_of(pair.value, frame)) for pair in node.items]
    return from_pairs(frame.scope.tally, pairs)


_EXPRESSIONS: dict[type[nodes.Node], Callable[[Any, Frame], Abstract]] = {
    **dict.fromkeys((nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod, nodes.Pow), _arithmetic),
    nodes.And: _either,
    nodes.Call: lambda node, frame: called(node, frame, value_of),
    nodes.Compare: _comparison,
    nodes.Concat: lambda node, frame: text_of(node.nodes, frame),
    nodes.CondExpr: _inline_if,
    nodes.Const: lambda node, _frame: constant(node.value),
    nodes.Dict: _mapping,
    nodes.Filter: lambda node, frame: filtered(node, frame, value_of),
    nodes.Getattr: _part,
    nodes.Getitem: _part,
    nodes.List: _listing,
    nodes.Name: _name,
    nodes.Neg: _signed,
    nodes.Not: lambda node, frame: frame.scope.tally.each(negated, value_of(node.node, frame)),
    nodes.Or: _either,
    nodes.Pos: _signed,
    nodes.TemplateData: lambda node, _frame: constant(node.data),
    nodes.Test: lambda node, frame: filtered(node, frame, value_of),
    nodes.Tuple: _listing,
}
