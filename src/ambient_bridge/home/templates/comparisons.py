"""Truth, equality, order and membership. Where a function answers with None, the answer may be either."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from ambient_bridge.home.templates.members import (
    BOOLEAN,
    DATETIME,
    FAILED,
    FALSE,
    METHOD,
    NAN,
    NOTHING,
    TRUE,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    Handle,
    IdText,
    KeyedValues,
    LooseList,
    Member,
    NumberRange,
    Printed,
    Stem,
    is_text,
    known_text,
    members,
    weight,
)
from ambient_bridge.home.templates.numbers import as_float, as_range, is_number
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import is_filled, join, scalar

UNDECIDED = join(BOOLEAN, FAILED)
_MOST_PAIRS = 4_096
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
}


def answer(truth: bool | None) -> Abstract:
    """Return the boolean value for an answer that may be open."""
    if truth is None:
        return BOOLEAN
    return TRUE if truth else FALSE


def agreed(answers: Iterable[bool | None]) -> bool | None:
    """Return the answer that all of these give, if they agree."""
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def truth(value: Abstract) -> bool | None:
    """Tell whether an `if` takes a value as true."""
    if isinstance(value, Constant):
        return bool(value.value)
    return agreed(map(_truth, members(value)))


def negated(member: Member) -> Abstract:
    """Return the result of `not`."""
    known = _truth(member)
    return answer(None if known is None else not known)


def compare(tally: Tally, symbol: str, left: Abstract, right: Abstract) -> Abstract:
    """Return the result of a comparison, which is named as in Jinja's tree."""
    if symbol in _ORDERS:
        return tally.each(lambda one, other: _ordered(_ORDERS[symbol], one, other), left, right)
    if symbol in ("eq", "ne"):
        result = answer(equal(tally, left, right))
    else:
        result = tally.each(lambda item, container: _contains(tally, container, item), left, right)
    return tally.each(negated, result) if symbol in ("ne", "notin") else result


def equal(tally: Tally, left: Abstract, right: Abstract) -> bool | None:
    """Tell whether two values are equal."""
    pairs = len(members(left)) * len(members(right))
    if pairs > _MOST_PAIRS:
        return None
    tally.spend(pairs / 4)
    return agreed(_equal(tally, one, other) for one in members(left) for other in members(right))


def has_key(tally: Tally, mapping: KeyedValues, key: Member) -> bool | None:
    """Tell whether a mapping has a key."""
    if isinstance(key, Constant) and key.value in mapping.fields:
        return None if key.value in mapping.optional else True
    if mapping.rest is not NOTHING:
        return None
    if isinstance(key, Constant) or all(equal(tally, scalar(own), key) is False for own in mapping.fields):
        return False
    return None


def _truth(member: Member) -> bool | None:
    if isinstance(member, Constant):
        return bool(member.value)
    if isinstance(member, NumberRange):
        return None if member.low <= 0 <= member.high else True
    if isinstance(member, (FixedList, LooseList)):
        if member.kind == "generator" or is_filled(member):
            return True
        return False if isinstance(member, FixedList) else None
    if isinstance(member, KeyedValues):
        if len(member.fields) > len(member.optional):
            return True
        return None if member.fields or member.rest is not NOTHING else False
    if member is UNKNOWN or isinstance(member, IdText) or (isinstance(member, Stem) and not member.text):
        return None
    return member is not UNDEFINED


def _equal(tally: Tally, left: Member, right: Member) -> bool | None:
    if isinstance(left, Constant) and isinstance(right, Constant):
        # In a list, NaN is equal to itself.
        return None if left is NAN and right is NAN else left.value == right.value
    if left is UNKNOWN or right is UNKNOWN:
        return None
    if is_text(left) and is_text(right):
        return None if _may_spell(left, right) and _may_spell(right, left) else False
    if is_number(left) and is_number(right):
        first, second = as_range(left), as_range(right)
        return None if first and second and first.low <= second.high and second.low <= first.high else False
    if isinstance(left, (FixedList, LooseList)) and isinstance(right, (FixedList, LooseList)):
        return _equal_lists(tally, left, right)
    if type(left) is not type(right):
        return False
    # Two undefined values may differ: an inline `if` without `else` gives one of another class.
    return False if (left is UNDEFINED) != (right is UNDEFINED) else None


def _may_spell(vague: Member, other: Member) -> bool:
    text = known_text(other)
    if text is not None and isinstance(vague, Stem):
        return text.startswith(vague.text)
    if text is not None and isinstance(vague, Printed) and isinstance(vague.value, NumberRange):
        number = as_range(as_float(other))
        return number is not None and vague.value.low <= number.high and number.low <= vague.value.high
    return True


def _equal_lists(tally: Tally, left: FixedList | LooseList, right: FixedList | LooseList) -> bool | None:
    if isinstance(left, LooseList) or isinstance(right, LooseList) or not {left.kind, right.kind} <= {"list", "tuple"}:
        return None
    if left.kind != right.kind or len(left.items) != len(right.items):
        return False
    pairs = {equal(tally, one, other) for one, other in zip(left.items, right.items, strict=True)}
    if False in pairs:
        return False
    return None if None in pairs else True


def _ordered(order: Callable[[Any, Any], bool], left: Member, right: Member) -> Abstract:
    if isinstance(left, Constant) and isinstance(right, Constant):
        try:
            return answer(order(left.value, right.value))
        except TypeError:
            return FAILED
    if is_number(left) and is_number(right):
        first, second = as_range(left), as_range(right)
        if first is None or second is None:
            return FALSE
        return answer(agreed((order(first.low, second.high), order(first.high, second.low))))
    if (is_number(left) and is_text(right)) or (is_text(left) and is_number(right)):
        return FAILED
    return UNDECIDED


def _contains(tally: Tally, container: Member, item: Member) -> Abstract:
    if isinstance(container, FixedList):
        found = {equal(tally, each, item) for each in container.items}
        return TRUE if True in found else answer(None if None in found else False)
    if isinstance(container, LooseList):
        result: Abstract = FALSE if equal(tally, container.item, item) is False else BOOLEAN
        return UNDECIDED if container.kind == "other" else result
    if isinstance(container, KeyedValues):
        result = answer(has_key(tally, container, item))
        return result if isinstance(item, Constant) or is_text(item) else join(result, FAILED)
    if is_text(container) and is_text(item):
        part, whole = known_text(item), container.text if isinstance(container, Stem) else known_text(container)
        tally.spend(weight(container) * weight(item) - 1)
        if part is not None and whole is not None and part in whole:
            return TRUE
        return FALSE if part is not None and isinstance(container, Constant) else BOOLEAN
    if container is UNDEFINED:
        return FALSE
    is_plain = isinstance(container, (Constant, Handle)) or container in (DATETIME, METHOD)
    return FAILED if is_plain and item is not UNKNOWN else UNDECIDED
