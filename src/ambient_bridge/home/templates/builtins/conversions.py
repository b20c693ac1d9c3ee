"""The filters that convert, round and limit numbers, and those that choose between values."""

import math
from collections.abc import Callable
from functools import partial, reduce

from ambient_bridge.home.templates.access import lists_in
from ambient_bridge.home.templates.builtins.concrete import Builtin
from ambient_bridge.home.templates.comparisons import answer, truth
from ambient_bridge.home.templates.members import (
    ANY_NUMBER,
    BOOLEAN,
    EMPTY_TEXT,
    FAILED,
    FALSE,
    NAN,
    NONE,
    NOTHING,
    TRUE,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    Member,
    NumberRange,
    known_text,
    members,
)
from ambient_bridge.home.templates.numbers import as_boolean, as_float, as_range, is_finite, is_number
from ambient_bridge.home.templates.operators import operate
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import between, constant, is_filled, item_of, join, scalar, without

_ZERO = scalar(0)
_COMMON = scalar("common")


def _convert(tally: Tally, conversion: Callable[[Member], Abstract], value: Abstract, default: Abstract) -> Abstract:
    """Return what a conversion gives, with `default` where it fails. An undefined value fails all the same."""

    def convert(member: Member) -> Abstract:
        result = conversion(member)
        if FAILED not in members(result):
            return result
        return join(without(result, FAILED), default, FAILED if member in (UNDEFINED, UNKNOWN) else NOTHING)

    return tally.each(convert, value)


def _through_float(operation: Callable[[Member], Abstract]) -> Callable[[Member], Abstract]:
    return lambda member: join(*(each if each is FAILED else operation(each) for each in members(as_float(member))))


def _float(tally: Tally, value: Abstract, default: Abstract = FAILED) -> Abstract:
    return _convert(tally, as_float, value, default)


def _int(tally: Tally, value: Abstract, default: Abstract = FAILED) -> Abstract:
    def to_int(member: Member) -> Abstract:
        if isinstance(member, Constant):
            try:
                return constant(int(member.value))  # type: ignore[arg-type]
            except (TypeError, ValueError, OverflowError):
                pass
        return _through_float(lambda number: _monotonic(number, math.trunc, whole=True))(member)

    return _convert(tally, to_int, value, default)


def _round(
    tally: Tally, value: Abstract, precision: Abstract = _ZERO, method: Abstract = _COMMON, default: Abstract = FAILED
) -> Abstract:
    digits, way = precision.value if isinstance(precision, Constant) else None, known_text(method)
    if not isinstance(digits, int) or not 0 <= digits <= 10 or way is None:
        return join(ANY_NUMBER, default, FAILED)

    def round_one(number: float) -> float:
        scale = float(10**digits)
        if way in ("ceil", "floor"):
            result = (math.ceil if way == "ceil" else math.floor)(number * scale) / scale
        else:
            result = round(number * 2) / 2 if way == "half" else round(float(number), digits)
        return result if digits else int(result)

    return _convert(tally, _through_float(lambda each: _monotonic(each, round_one, whole=not digits)), value, default)


def _monotonic(number: Member, function: Callable[[float], float], *, whole: bool) -> Abstract:
    """Return what a function that never falls gives for a float."""
    if isinstance(number, NumberRange):
        low, high = (function(end) if math.isfinite(end) else end for end in (number.low, number.high))
        return join(between(low, high, whole=whole), NOTHING if is_finite(number) else FAILED)
    try:
        return constant(function(number.value))  # type: ignore[arg-type, union-attr]
    except (ValueError, OverflowError):
        return FAILED


def _scaled(symbol: str, tally: Tally, value: Abstract, amount: Abstract, default: Abstract = FAILED) -> Abstract:
    number = _float(tally, value)
    return join(tally.each(partial(operate, tally, symbol), number, amount), default)


def _abs(tally: Tally, value: Abstract, /) -> Abstract:
    def size(member: Member) -> Abstract:
        if isinstance(member, NumberRange):
            return between(max(member.low, -member.high, 0), max(member.high, -member.low), whole=member.whole)
        if isinstance(member, Constant) and isinstance(member.value, (int, float)):
            return constant(abs(member.value))
        return UNKNOWN

    return tally.each(size, value)


def _better(pick: Callable[[float, float], float], first: Member, second: Member) -> Abstract:
    if UNKNOWN in (first, second) and (is_number(first) or is_number(second)):
        # Only a number can be compared with one.
        numbers = members(join(ANY_NUMBER, BOOLEAN))
        return join(*(_better(pick, *(each if one is UNKNOWN else one for one in (first, second))) for each in numbers))
    if not is_number(first) or not is_number(second):
        return join(first, second)
    if first is NAN or second is NAN:
        return first
    if isinstance(first, Constant) and isinstance(second, Constant):
        return constant(pick(first.value, second.value))  # type: ignore[arg-type]
    one, other = as_range(first), as_range(second)
    assert one and other
    numbers_between = between(pick(one.low, other.low), pick(one.high, other.high), whole=one.whole and other.whole)
    return join(numbers_between, *(each for each in (first, second) if each in (TRUE, FALSE)))


def _extreme(pick: Callable[[float, float], float], tally: Tally, /, *given: Abstract) -> Abstract:
    """Return the least or the most of one list, or of several arguments."""

    def best(values: tuple[Abstract, ...]) -> Abstract:
        return reduce(lambda one, other: tally.each(partial(_better, pick), one, other), values)

    if len(given) != 1:
        return best(given) if given else FAILED
    found = []
    for listing in lists_in(tally, given[0]):
        if isinstance(listing, FixedList) and listing.items:
            found.append(best(listing.items))
        else:
            found += [item_of(listing), NOTHING if is_filled(listing) else UNDEFINED]
    return tally.merge(*found)


def _clamp(tally: Tally, value: Abstract, min_value: Abstract, max_value: Abstract) -> Abstract:
    number, low, high = (_float(tally, each) for each in (value, min_value, max_value))
    return _extreme(max, tally, low, _extreme(min, tally, high, number))


def _bool(tally: Tally, value: Abstract, default: Abstract = FAILED) -> Abstract:
    def convert(member: Member) -> Abstract:
        as_true, as_false = as_boolean(member, default=True), as_boolean(member, default=False)
        if as_true is None:
            return join(BOOLEAN, default)
        return answer(as_true) if as_true == as_false else default

    return tally.each(convert, value)


def _default(
    tally: Tally, value: Abstract, default_value: Abstract = EMPTY_TEXT, boolean: Abstract = FALSE
) -> Abstract:
    def choose(member: Member, when_false: Member) -> Abstract:
        replaces, is_true = truth(when_false), truth(member)
        if member is UNDEFINED or (replaces and is_true is False):
            return default_value
        return member if replaces is False or is_true else join(member, default_value)

    return tally.each(choose, value, boolean)


def _iif(
    tally: Tally, value: Abstract, if_true: Abstract = TRUE, if_false: Abstract = FALSE, if_none: Abstract | None = None
) -> Abstract:
    found = []
    for member in members(value):
        if if_none is not None and member in (NONE, UNKNOWN):
            found.append(if_none)
        if if_none is None or member != NONE:
            is_true = truth(member)
            found += [NOTHING if is_true is False else if_true, NOTHING if is_true else if_false]
    return tally.merge(*set(found))


BUILTINS: dict[str, Builtin] = {
    "abs": _abs,
    "add": partial(_scaled, "+"),
    "bool": _bool,
    "clamp": _clamp,
    "d": _default,
    "default": _default,
    "float": _float,
    "iif": _iif,
    "int": _int,
    "max": partial(_extreme, max),
    "min": partial(_extreme, min),
    "multiply": partial(_scaled, "*"),
    "round": _round,
}
