"""The rounds of a `repeat`, and the `repeat` variable in each."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ambient_bridge.home.routines.model import Loop
from ambient_bridge.home.templates.inspection import any_item, bounds, items, options
from ambient_bridge.home.templates.values import UNDEFINED, Abstract, between, constant, join, one_of, record
from ambient_bridge.planner.variables import Binding, Sources
from ambient_bridge.redaction import Json

MOST_COPIES = 32
"""A loop is gone through round by round unless that, with the loops around it, would be more rounds than this."""
_MOST_ROUNDS = 10_000
_EITHER = one_of([True, False])


class Rounds(NamedTuple):
    """What is known of the rounds of one loop."""

    each: tuple[Binding, ...] | None
    """The `repeat` variable of each round, where they are few and their number is known."""
    any: Binding
    """What it is in any round."""
    most: float
    """The greatest number of rounds that it may have."""


def rounds_of(loop: Loop, evaluate: Callable[[Json], Binding], copies: int) -> Rounds:
    """Return the rounds of a loop that stands inside loops of `copies` rounds in all."""
    each_round = None
    if loop.count is not None:
        count, sources = evaluate(loop.count)
        ends = bounds(count)
        most = ends[1] if ends else math.inf
        if len(options(count) or ()) == 1 and most * copies <= MOST_COPIES:
            each_round = _each((UNDEFINED,) * int(max(most, 0)), sources)
        return Rounds(each_round, _any(UNDEFINED, most, sources), most)
    if loop.for_each is not None:
        sequence, sources = evaluate(loop.for_each)
        listed = items(sequence)
        most = math.inf if listed is None else len(listed)
        if listed is not None and most * copies <= MOST_COPIES:
            each_round = _each(listed, sources)
        return Rounds(each_round, _any(any_item(sequence), most, sources), most)
    return Rounds(None, _any(UNDEFINED, _MOST_ROUNDS, Sources()), _MOST_ROUNDS)


def _each(listed: tuple[Abstract, ...], sources: Sources) -> tuple[Binding, ...]:
    rounds = []
    for index, item in enumerate(listed, 1):
        fields = {"index": constant(index), "first": constant(index == 1), "last": constant(index == len(listed))}
        rounds.append(Binding(record({**fields, "item": _as_given(item)}, complete=True), sources))
    return tuple(rounds)


def _any(item: Abstract, most: float, sources: Sources) -> Binding:
    index = between(1, max(most, 1), whole=True)
    fields = {"index": index, "first": _EITHER, "last": join(_EITHER, UNDEFINED), "item": _as_given(item)}
    return Binding(record(fields, complete=True), sources)


def _as_given(item: Abstract) -> Abstract:
    """Return an item as a round sees it. Home Assistant leaves `repeat.item` out where the item is null."""
    return join(item, UNDEFINED) if None in (options(item) or ()) else item
