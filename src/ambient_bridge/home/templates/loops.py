"""`for` loops. A known list is gone through item by item; any other until a further round changes nothing."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import TypeAlias

from jinja2 import nodes

from ambient_bridge.home.templates.access import lists_in
from ambient_bridge.home.templates.assigning import assign
from ambient_bridge.home.templates.comparisons import truth
from ambient_bridge.home.templates.expressions import value_of
from ambient_bridge.home.templates.frames import Frame, LoopExits, Namespaces, merge_frames, merge_namespaces
from ambient_bridge.home.templates.members import (
    BOOLEAN,
    EMPTY_TEXT,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    FixedList,
    Handle,
    members,
)
from ambient_bridge.home.templates.narrowing import narrowed
from ambient_bridge.home.templates.tally import NotUnderstoodError, Tally
from ambient_bridge.home.templates.text import repeated
from ambient_bridge.home.templates.values import between, item_of, mapping_of, scalar
from ambient_bridge.home.templates.widening import widened

BlockRunner: TypeAlias = Callable[[list[nodes.Node], Frame], Frame | None]

_MOST_LISTS = 4
_MOST_TRIED_APART = 128
_FROM_ZERO, _FROM_ONE = between(0, math.inf, whole=True), between(1, math.inf, whole=True)
_ANY_POSITION = mapping_of(
    {"index": _FROM_ONE, "index0": _FROM_ZERO, "length": _FROM_ONE, "first": BOOLEAN, "last": BOOLEAN}, rest=UNKNOWN
)


def run_loop(node: nodes.For, frame: Frame, run_block: BlockRunner) -> Frame | None:
    """Return the frame after a loop."""
    if node.recursive or _filter_runs_ahead(node, frame):
        raise NotUnderstoodError
    tally, loop = frame.scope.tally, _ForLoop(node, run_block)
    lists = lists_in(tally, value_of(node.iter, frame))
    if len(lists) > _MOST_LISTS:
        ends = [loop.over_any(tally.merge(*map(item_of, lists)), frame.copy())]
    else:
        ends = []
        for listing in lists:
            if isinstance(listing, FixedList):
                ends += loop.over_each(listing.items, frame.copy())
            else:
                ends.append(loop.over_any(listing.item, frame.copy()))
    after = merge_frames(ends)
    if after is None or not node.else_:
        return after
    # Jinja also runs `else` when no round came to the end of the body, so it is never ruled out.
    otherwise = run_block(node.else_, after.inner())
    return merge_frames([after, _after(after, otherwise)] if otherwise else [after])


class _ForLoop:
    def __init__(self, node: nodes.For, run_block: BlockRunner) -> None:
        self._node = node
        self._run_block = run_block

    def over_each(self, items: Sequence[Abstract], frame: Frame) -> list[Frame]:
        """Return the frames in which a loop over these items may end."""
        tally = frame.scope.tally
        ends: list[Frame] = []
        for index, item in enumerate(items):
            if not tally.has_time:
                return [*ends, self.over_any(tally.merge(*items[index:]), frame)]
            is_counted = self._node.test is None and "loop" in frame.scope.parsed.loaded
            exits = self._round(item, _position(index, len(items)) if is_counted else _ANY_POSITION, frame)
            ends += [_after(frame, end) for end in exits.breaks]
            going_on = merge_frames(exits.continues)
            if going_on is None:
                return ends
            frame = _after(frame, going_on)
        return [*ends, frame]

    def over_any(self, item: Abstract, frame: Frame) -> Frame:
        """Return the frame after any number of rounds, each for any of the values within `item`."""
        tally, existing = frame.scope.tally, list(frame.namespaces)
        written: set[Abstract] = set()
        last_written: set[Abstract] = {EMPTY_TEXT}
        at_breaks: list[Namespaces] = []
        for number in count():
            before = frame.namespaces
            for part in _parts(tally, item):
                exits = self._round(part, _ANY_POSITION, frame)
                for end in exits.continues:
                    frame.namespaces = merge_namespaces(tally, frame.namespaces, end.namespaces)
                    written.add(end.output)
                at_breaks += [end.namespaces for end in exits.breaks]
                last_written.update(end.output for end in exits.breaks)
            if all(before[each] == frame.namespaces[each] for each in existing):
                break
            frame.namespaces = _widened(before, frame.namespaces, existing, number)
        for namespaces in at_breaks:
            frame.namespaces = merge_namespaces(tally, frame.namespaces, namespaces)
        frame.write(repeated(tally, tally.merge(*written)))
        frame.write(tally.merge(*last_written))
        return frame

    def _round(self, item: Abstract, position: Abstract, frame: Frame) -> LoopExits:
        """Return the ends of one round, each with only that round's output."""
        node, body, exits = self._node, frame.inner(), LoopExits()
        frame.scope.tally.spend(4 + len(frame.names) / 16)
        assign(node.target, item, body)
        if node.test:
            passes = truth(value_of(node.test, body))
            if not passes:
                exits.continues.append(body.copy())
            if passes is False:
                return exits
            body = body if passes else narrowed(node.test, True, body, value_of)
        body.names["loop"], body.exits = position, exits
        end = self._run_block(node.body, body)
        exits.continues += [end] if end else []
        for each in exits.continues:
            each.names = {}
        return exits


def _parts(tally: Tally, item: Abstract) -> Iterator[Abstract]:
    """Yield the members of a value one by one while there is time, and then the rest together."""
    waiting = sorted(members(item), key=repr) if len(members(item)) <= _MOST_TRIED_APART else [item]
    while len(waiting) > 1 and tally.has_time:
        yield waiting.pop()
    yield tally.merge(*waiting)


def _after(outer: Frame, inner: Frame) -> Frame:
    """Return the frame that follows a body: its namespaces and its output last, and its names do not."""
    after = outer.copy()
    after.namespaces = inner.namespaces
    after.write(inner.output)
    return after


def _position(index: int, length: int) -> Abstract:
    known = {"index": index + 1, "index0": index, "length": length, "first": index == 0, "last": index == length - 1}
    return mapping_of({name: scalar(value) for name, value in known.items()}, rest=UNKNOWN)


def _filter_runs_ahead(node: nodes.For, frame: Frame) -> bool:
    """Tell whether `loop.last` or the like may make the loop's filter see a namespace before the body changes it."""
    if node.test is None or "loop" not in frame.scope.parsed.loaded or not frame.namespaces:
        return False
    values = (frame.names.get(name.name, UNDEFINED) for name in node.test.find_all(nodes.Name))
    return any(isinstance(member, Handle) for value in values for member in members(value))


def _widened(before: Namespaces, after: Namespaces, existing: list[int], rounds: int) -> Namespaces:
    result = dict(after)
    for number in existing:
        old = before[number]
        result[number] = {
            name: value if value == old.get(name) else widened(value, rounds) for name, value in after[number].items()
        }
    return result
