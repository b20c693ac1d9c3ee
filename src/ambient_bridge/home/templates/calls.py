"""The expressions that call something: a function, a method, a macro, a filter or a test."""

from jinja2 import nodes

from ambient_bridge.home.templates.access import is_indexed, kept
from ambient_bridge.home.templates.builtins.calling import call, call_method
from ambient_bridge.home.templates.builtins.selecting import select
from ambient_bridge.home.templates.builtins.vocabulary import SELECTORS, STATE_READERS
from ambient_bridge.home.templates.frames import Evaluator, Frame
from ambient_bridge.home.templates.members import NOTHING, UNKNOWN, Abstract, FixedList, Handle, KeyedValues
from ambient_bridge.home.templates.tally import NotUnderstoodError


def called(node: nodes.Call, frame: Frame, value_of: Evaluator) -> Abstract:
    """Return what a call gives."""
    tally, callee = frame.scope.tally, node.node
    if isinstance(callee, nodes.Getattr):
        owner = value_of(callee.node, frame)
        given, named, is_whole = _arguments(node, frame, value_of)
        if not is_whole:
            return tally.settle(UNKNOWN)
        return tally.each(lambda member: call_method(tally, member, callee.attr, given, named), owner)
    if isinstance(callee, nodes.Name) and frame.is_global(callee.name):
        given, named, is_whole = _arguments(node, frame, value_of)
        if callee.name == "namespace":
            return _namespace(frame, named, is_whole=is_whole and not given)
        if is_whole:
            return call(tally, "function", callee.name, given, named)
        tally.everything |= callee.name in STATE_READERS
        return tally.settle(UNKNOWN)
    function = frame.look_up(callee.name) if isinstance(callee, nodes.Name) else value_of(callee, frame)
    given, named, is_whole = _arguments(node, frame, value_of)
    if isinstance(function, Handle) and function.of == "macro" and is_whole:
        return frame.scope.macros[function.number](frame, given, named)
    if frame.scope.macros:
        raise NotUnderstoodError
    tally.everything = True
    return tally.settle(UNKNOWN)


def filtered(node: nodes.Filter | nodes.Test, frame: Frame, value_of: Evaluator) -> Abstract:
    """Return what a filter or a test gives."""
    tally = frame.scope.tally
    if node.node is None:
        raise NotUnderstoodError
    value = value_of(node.node, frame)
    given, named, is_whole = _arguments(node, frame, value_of)
    if not is_whole:
        tally.everything = True
        return tally.settle(UNKNOWN)
    if isinstance(node, nodes.Filter) and node.name in SELECTORS:
        return select(tally, node.name, [value, *given], named)
    return call(tally, "filter" if isinstance(node, nodes.Filter) else "test", node.name, [value, *given], named)


def _arguments(
    node: nodes.Call | nodes.Filter | nodes.Test, frame: Frame, value_of: Evaluator
) -> tuple[list[Abstract], dict[str, Abstract], bool]:
    """Return the positional and the named arguments, and whether those are surely all."""
    given = [value_of(argument, frame) for argument in node.args]
    named = {str(keyword.key): value_of(keyword.value, frame) for keyword in node.kwargs}
    is_whole = True
    if node.dyn_args:
        more = value_of(node.dyn_args, frame)
        if isinstance(more, FixedList) and is_indexed(more):
            given += more.items
        else:
            is_whole = False
    if node.dyn_kwargs:
        more = value_of(node.dyn_kwargs, frame)
        frame.scope.tally.may_fail = True
        if isinstance(more, KeyedValues) and more.rest is NOTHING and not more.optional:
            named |= {str(key): value for key, value in more.fields.items()}
        else:
            is_whole = False
    return given, named, is_whole


def _namespace(frame: Frame, attributes: dict[str, Abstract], *, is_whole: bool) -> Abstract:
    if not is_whole:
        raise NotUnderstoodError
    scope = frame.scope
    scope.namespaces_made += 1
    scope.tally.spend(len(frame.namespaces) / 16)
    frame.namespaces = {
        **frame.namespaces,
        scope.namespaces_made: {key: kept(each) for key, each in attributes.items()},
    }
    return Handle("namespace", scope.namespaces_made)
