"""The filters and functions on lists."""

import math
from collections.abc import Callable

from ambient_bridge.home.templates.access import is_indexed, lists_in
from ambient_bridge.home.templates.builtins.concrete import Builtin, concretely
from ambient_bridge.home.templates.members import (
    NONE,
    NOTHING,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    KeyedValues,
    LooseList,
    Member,
    is_text,
    known_text,
    members,
)
from ambient_bridge.home.templates.numbers import as_range
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import (
    between,
    constant,
    is_filled,
    item_of,
    join,
    list_of,
    list_within,
    scalar,
)

_MOST_SPELLED_RANGE = 64
_ANY_COUNT = between(0, math.inf, whole=True)


def _on_lists(operation: Callable[[FixedList | LooseList], Abstract]) -> Builtin:
    return lambda tally, value, /: tally.merge(*map(operation, lists_in(tally, value)))


def _as_list(listing: FixedList | LooseList) -> Abstract:
    return list_of(listing.items) if isinstance(listing, FixedList) else _reordered(listing)


def _reordered(listing: FixedList | LooseList) -> Abstract:
    return list_within(item_of(listing), filled=is_filled(listing))


def _end(index: int, listing: FixedList | LooseList) -> Abstract:
    if isinstance(listing, FixedList):
        return listing.items[index] if listing.items else UNDEFINED
    return listing.item if listing.filled else join(listing.item, UNDEFINED)


def _by_position(listing: FixedList | LooseList) -> Abstract:
    """Return any item that is fetched by its position. `states.light` takes that for a name, and gives None."""
    return join(item_of(listing), NONE if listing.kind == "other" and isinstance(listing, LooseList) else NOTHING)


def _last(listing: FixedList | LooseList) -> Abstract:
    return _end(-1, listing) if isinstance(listing, FixedList) else join(_end(-1, listing), _by_position(listing))


def _length(tally: Tally, value: Abstract, /) -> Abstract:
    def length(member: Member) -> Abstract:
        if isinstance(member, FixedList):
            return scalar(len(member.items))
        if isinstance(member, KeyedValues) and member.rest is NOTHING and not member.optional:
            return scalar(len(member.fields))
        if isinstance(member, LooseList) and member.filled:
            return between(1, math.inf, whole=True)
        text = "" if member is UNDEFINED else known_text(member)
        return _ANY_COUNT if text is None else scalar(len(text))

    return tally.each(length, value)


def _random(tally: Tally, value: Abstract, /) -> Abstract:
    # Of a mapping, it gives the value under a random number.
    if any(isinstance(member, KeyedValues) for member in members(value)):
        return UNKNOWN
    return _on_lists(_by_position)(tally, value)


def _sort(tally: Tally, value: Abstract, /, *_how: Abstract, **_named: Abstract) -> Abstract:
    return _on_lists(_reordered)(tally, value)


def _unique(tally: Tally, value: Abstract, /, *_how: Abstract, **_named: Abstract) -> Abstract:
    return _on_lists(lambda each: list_within(item_of(each), "generator", filled=is_filled(each)))(tally, value)


def _reverse(tally: Tally, value: Abstract, /) -> Abstract:
    def reverse(member: Member) -> Abstract:
        if isinstance(member, FixedList) and is_indexed(member):
            return list_of(member.items[::-1], "generator")
        if isinstance(member, (FixedList, LooseList)):
            return join(list_within(_by_position(member), "generator"), list_within(item_of(member)))
        return UNKNOWN

    return tally.each(reverse, value)


def _flatten(tally: Tally, value: Abstract, /) -> Abstract:
    leaves: list[Abstract] = []
    waiting = [item_of(listing) for listing in lists_in(tally, value)]
    while waiting:
        for member in members(waiting.pop()):
            tally.spend(1)
            if isinstance(member, (FixedList, LooseList)):
                waiting.append(item_of(member))
            else:
                leaves.append(member if isinstance(member, Constant) or is_text(member) else UNKNOWN)
    return list_within(tally.merge(*leaves))


def _of_either(tally: Tally, value: Abstract, other: Abstract) -> Abstract:
    return list_within(tally.merge(*map(item_of, lists_in(tally, value) + lists_in(tally, other))))


def _difference(tally: Tally, value: Abstract, other: Abstract) -> Abstract:
    removed = set(other.items) if isinstance(other, FixedList) and is_indexed(other) else set()
    left = members(tally.merge(*map(item_of, lists_in(tally, value))))
    return list_within(join(*(member for member in left if known_text(member) is None or member not in removed)))


def _intersect(tally: Tally, value: Abstract, other: Abstract) -> Abstract:
    sides = [members(tally.merge(*map(item_of, lists_in(tally, side)))) for side in (value, other)]
    known = [set(side) for side in sides if all(known_text(member) is not None for member in side)]
    return list_within(join(*set.intersection(*known))) if known else _of_either(tally, value, other)


def _range(tally: Tally, /, *given: Abstract) -> Abstract:
    def numbers(*chosen: Member) -> Abstract:
        ends = [each.value for each in chosen if isinstance(each, Constant) and isinstance(each.value, int)]
        if len(ends) == len(chosen) and 0 not in ends[2:] and not range(*ends)[_MOST_SPELLED_RANGE:]:
            return list_of([constant(number) for number in range(*ends)], "other")
        ranges = [found for each in chosen[:2] if (found := as_range(each))]
        if len(ranges) < len(chosen[:2]):
            return list_within(between(-math.inf, math.inf, whole=True), "other")
        if len(chosen) == 3:
            low, high = min(each.low for each in ranges), max(each.high for each in ranges)
        else:
            low, high = ranges[0].low if len(ranges) == 2 else 0, ranges[-1].high - 1
        whole = between(low // 1 if math.isfinite(low) else low, high // 1 if math.isfinite(high) else high, whole=True)
        return list_within(whole if low <= high else NOTHING, "other")

    return tally.each(numbers, *given) if 1 <= len(given) <= 3 else UNKNOWN


def _sum(numbers: list[int]) -> int:
    # Python's releases add floats up in different ways.
    return sum(map(int.__index__, numbers))


BUILTINS: dict[str, Builtin] = {
    "count": _length,
    "difference": _difference,
    "first": _on_lists(lambda listing: _end(0, listing)),
    "flatten": _flatten,
    "intersect": _intersect,
    "last": _on_lists(_last),
    "length": _length,
    "list": _on_lists(_as_list),
    "random": _random,
    "range": _range,
    "reverse": _reverse,
    "shuffle": _on_lists(_reordered),
    "sort": _sort,
    "sum": concretely(_sum, UNKNOWN),
    "symmetric_difference": _of_either,
    "union": _of_either,
    "unique": _unique,
}
