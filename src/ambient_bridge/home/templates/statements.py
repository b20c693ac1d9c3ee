"""What each kind of statement in Jinja's tree does to a frame."""

from functools import partial

from jinja2 import nodes

from ambient_bridge.home.templates.access import kept
from ambient_bridge.home.templates.assigning import assign
from ambient_bridge.home.templates.comparisons import truth
from ambient_bridge.home.templates.expressions import text_of, value_of
from ambient_bridge.home.templates.frames import Frame, merge_frames
from ambient_bridge.home.templates.loops import run_loop
from ambient_bridge.home.templates.members import NOTHING, UNDEFINED, Abstract, Handle
from ambient_bridge.home.templates.narrowing import narrowed
from ambient_bridge.home.templates.tally import NotUnderstoodError

_SPECIAL_ARGUMENTS = frozenset({"caller", "kwargs", "varargs"})


def run_block(body: list[nodes.Node], frame: Frame) -> Frame | None:
    """Return the frame after these statements, or None if no way leads to their end. The given one is used up."""
    for node in body:
        after = _run(node, frame)
        if after is None:
            return None
        frame = after
    return frame


def _run(node: nodes.Node, frame: Frame) -> Frame | None:
    if isinstance(node, nodes.Output):
        frame.write(text_of(node.nodes, frame))
    elif isinstance(node, nodes.Assign):
        assign(node.target, value_of(node.node, frame), frame)
    elif isinstance(node, nodes.If):
        return _run_if(node, frame)
    elif isinstance(node, nodes.For):
        return run_loop(node, frame, run_block)
    elif isinstance(node, nodes.AssignBlock) and node.filter is None:
        assign(node.target, _output_of(node.body, frame.inner(), frame), frame)
    elif isinstance(node, nodes.ExprStmt):
        value_of(node.node, frame)
    elif isinstance(node, nodes.Macro) and frame.top_names is None:
        frame.names[node.name] = Handle("macro", len(frame.scope.macros))
        frame.scope.macros.append(partial(_call_macro, node))
    elif isinstance(node, (nodes.Break, nodes.Continue)) and frame.exits:
        (frame.exits.breaks if isinstance(node, nodes.Break) else frame.exits.continues).append(frame)
        return None
    else:
        raise NotUnderstoodError
    return frame


def _run_if(node: nodes.If, frame: Frame) -> Frame | None:
    ends = []
    for branch in (node, *node.elif_):
        outcome = truth(value_of(branch.test, frame))
        if outcome:
            ends.append(run_block(branch.body, frame))
            break
        if outcome is None:
            frame.scope.tally.spend(len(frame.names) / 16)
            ends.append(run_block(branch.body, narrowed(branch.test, True, frame, value_of)))
            frame = narrowed(branch.test, False, frame, value_of)
    else:
        ends.append(run_block(node.else_, frame))
    return merge_frames([end for end in ends if end])


def _output_of(body: list[nodes.Node], inner: Frame, outer: Frame) -> Abstract:
    end = run_block(body, inner)
    if end is None:
        return NOTHING
    outer.namespaces = end.namespaces
    return end.output


def _call_macro(node: nodes.Macro, caller: Frame, given: list[Abstract], named: dict[str, Abstract]) -> Abstract:
    parameters = [parameter.name for parameter in node.args]
    fits = len(given) <= len(parameters) and named.keys() <= set(parameters[len(given) :])
    if not fits or not _SPECIAL_ARGUMENTS.isdisjoint(caller.scope.parsed.loaded):
        raise NotUnderstoodError
    caller.scope.tally.spend(8 + len(caller.names) / 16)
    frame = caller.inner()
    arguments = dict(zip(parameters, given, strict=False)) | named
    frame.names = dict(frame.top_names or {}) | {name: kept(arguments.get(name, UNDEFINED)) for name in parameters}
    for name, default in zip(parameters[len(parameters) - len(node.defaults) :], node.defaults, strict=True):
        if name not in arguments:
            frame.names[name] = kept(value_of(default, frame))
    return _output_of(node.body, frame, caller)
