"""What the outcome of a test says about a name in it, as in `scene if scene in ['scene.a', 'scene.b'] else ...`."""

from jinja2 import nodes

from ambient_bridge.home.templates.access import is_indexed
from ambient_bridge.home.templates.comparisons import truth
from ambient_bridge.home.templates.frames import Evaluator, Frame
from ambient_bridge.home.templates.members import (
    UNKNOWN,
    Abstract,
    AnyOf,
    FixedList,
    LooseList,
    Member,
    Stem,
    known_text,
    members,
)
from ambient_bridge.home.templates.values import item_of, join

_MOST_TRIED = 24


def narrowed(test: nodes.Node, outcome: bool, frame: Frame, value_of: Evaluator) -> Frame:
    """Return a copy of a frame for the branch in which a test had this outcome."""
    branch = frame.copy()
    # A test is evaluated again here, which would repeat what a macro in it does.
    if frame.scope.tally.has_time and not frame.scope.macros:
        _narrow(test, outcome, branch, value_of)
    return branch


def _narrow(test: nodes.Node, outcome: bool, frame: Frame, value_of: Evaluator) -> None:
    if isinstance(test, nodes.Not):
        _narrow(test.node, not outcome, frame, value_of)
        return
    if isinstance(test, (nodes.And, nodes.Or)):
        if isinstance(test, nodes.And) == outcome:
            _narrow(test.left, outcome, frame, value_of)
            _narrow(test.right, outcome, frame, value_of)
        return
    name = _subject(test)
    if name is None or frame.is_global(name):
        return
    value = frame.look_up(name)
    if len(members(value)) > _MOST_TRIED or not frame.scope.tally.has_time:
        return
    left: list[Abstract] = []
    for member in members(value):
        frame.names[name] = member
        if not isinstance(value, AnyOf) or truth(value_of(test, frame)) in (outcome, None):
            is_vague = member is UNKNOWN or isinstance(member, Stem)
            left.append(_as_tested(test, outcome, member, frame, value_of) if is_vague else member)
    frame.names[name] = join(*left)


def _subject(node: nodes.Node | None) -> str | None:
    """Return the name that a test is mainly about."""
    while node is not None and not isinstance(node, nodes.Name):
        if isinstance(node, nodes.Compare):
            node = node.ops[0].expr if isinstance(node.expr, nodes.Const) else node.expr
        elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Name):
            return None
        elif isinstance(node, (nodes.Test, nodes.Filter, nodes.Getattr, nodes.Getitem, nodes.Call)):
            node = node.node
        else:
            return None
    return node.name if node else None


def _as_tested(test: nodes.Node, outcome: bool, vague: Member, frame: Frame, value_of: Evaluator) -> Abstract:
    """Return what unknown text must be to give this outcome."""
    if isinstance(test, nodes.Call) and isinstance(test.node, nodes.Getattr) and outcome:
        is_prefix_test = test.node.attr == "startswith" and isinstance(test.node.node, nodes.Name)
        if is_prefix_test and len(test.args) == 1 and test.dyn_args is None:
            return _starting_with(value_of(test.args[0], frame), vague)
    if not isinstance(test, nodes.Compare) or len(test.ops) != 1:
        return vague
    symbol = test.ops[0].op
    if symbol not in (("eq", "in") if outcome else ("ne", "notin")):
        return vague
    if isinstance(test.expr, nodes.Name):
        other = value_of(test.ops[0].expr, frame)
        if symbol in ("in", "notin"):
            other = item_of(other) if isinstance(other, (FixedList, LooseList)) and is_indexed(other) else UNKNOWN
        return other if all(known_text(member) is not None for member in members(other)) else vague
    if symbol in ("eq", "ne") and _is_start_of_name(test.expr):
        return _starting_with(value_of(test.ops[0].expr, frame), vague)
    return vague


def _is_start_of_name(node: nodes.Node) -> bool:
    if not isinstance(node, nodes.Getitem) or not isinstance(node.node, nodes.Name):
        return False
    return isinstance(node.arg, nodes.Slice) and node.arg.start is None and node.arg.step is None


def _starting_with(prefix: Abstract, vague: Member) -> Abstract:
    text = known_text(prefix)
    return vague if text is None or (isinstance(vague, Stem) and len(vague.text) >= len(text)) else Stem(text)
