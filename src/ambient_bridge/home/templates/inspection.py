"""Questions about an abstract value.

A template that raises an error gives no value, so only `holds`, `is_true` and `may_fail` take errors into account.
Python's print of an object, such as `<generator ...>`, names nothing and is no number, so it is passed over too.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import cast

from ambient_bridge.home.templates.members import (
    FAILED,
    GARBLED,
    NAN,
    NONE,
    NOTHING,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    IdText,
    KeyedValues,
    LooseList,
    Member,
    NumberRange,
    Printed,
    Stem,
    known_text,
    members,
)
from ambient_bridge.home.templates.numbers import as_boolean, as_float, is_number
from ambient_bridge.home.templates.values import id_words, item_of, join, scalar
from ambient_bridge.redaction import Json

_MOST_OPTIONS = 64
_NO_NUMBERS = frozenset({UNDEFINED, NAN, *map(scalar, (None, "", "unknown", "unavailable", "nan"))})
_NUMBER_STEMS = (*"-0123456789", "inf")


@dataclass(frozen=True, slots=True)
class Texts:
    """The texts that a value may be: one of `exact`, or any that starts with one of `stems`."""

    exact: frozenset[str] = frozenset()
    stems: frozenset[str] = frozenset()
    """The empty stem stands for any text. What follows a stem is unknown, so it may hold a comma and further IDs."""


def alternatives(value: Abstract) -> tuple[Abstract, ...]:
    """Return the members of a union, in a steady order, or else the value alone. A sure error has none."""
    found = _results(value)
    return tuple(sorted(found, key=repr) if len(found) > 1 else found)


def options(value: Abstract) -> tuple[Json, ...] | None:
    """Return every concrete value that it may be, or None if those are many or not known. UNDEFINED gives none."""
    found: list[Json] = []
    for member in alternatives(value):
        concrete = _options(member)
        if concrete is None or len(found) + len(concrete) > _MOST_OPTIONS:
            return None
        found += concrete
    return tuple(found)


def bounds(value: Abstract) -> tuple[float, float] | None:
    """Return the least and the most of a number or numeric text, passing over what no numeric field takes.

    A bound may be infinite on one side.
    """
    ends: list[float] = []
    for member in _results(value):
        inner = member.value if isinstance(member, Printed) else member
        if isinstance(inner, NumberRange):
            ends += (inner.low, inner.high)
        elif inner not in _NO_NUMBERS:
            number = inner if is_number(inner) else as_float(member)
            if not isinstance(number, Constant) or not isinstance(number.value, (int, float)):
                return None
            ends.append(number.value)
    if not ends or any(map(math.isnan, ends)) or (min(ends), max(ends)) == (-math.inf, math.inf):
        return None
    return min(ends), max(ends)


def items(value: Abstract) -> tuple[Abstract, ...] | None:
    """Return the items of what is surely a list of one known length."""
    found = _results(value)
    lists = [member.items for member in found if isinstance(member, FixedList)]
    if len(lists) < len(found) or len(set(map(len, lists))) != 1:
        return None
    return tuple(join(*column) for column in zip(*lists, strict=True))


def any_item(value: Abstract) -> Abstract:
    """Return what any item may be if the value is a list. It is UNKNOWN for what can be no list."""
    lists = [member for member in members(value) if isinstance(member, (FixedList, LooseList))]
    return join(*map(item_of, lists)) if lists else UNKNOWN


@lru_cache(maxsize=256)
def fields(value: Abstract) -> tuple[Mapping[str, Abstract], bool]:
    """Return the keys that it may have as a mapping, and whether it can have no others.

    The value of a key that may be absent includes UNDEFINED.
    """
    if value is UNKNOWN:
        return {}, False
    found = _results(value)
    records = [member for member in found if isinstance(member, KeyedValues)]
    merged: dict[str, Abstract] = {}
    for key in sorted({key for each in records for key in each.fields}, key=repr):
        values = [each.fields.get(key, each.rest) for each in records]
        if len(records) < len(found) or any(key in each.optional or key not in each.fields for each in records):
            values.append(UNDEFINED)
        merged[str(key)] = join(*values, merged.get(str(key), NOTHING))
    return merged, all(each.rest is NOTHING for each in records)


def texts(value: Abstract) -> Texts:
    """Return every text that it, or any item or key of it, may be. Entity IDs between commas come out one by one."""
    exact: set[str] = set()
    stems: set[str] = set()
    waiting = _results(value)
    while waiting:
        member = waiting.pop()
        if isinstance(member, (FixedList, LooseList)):
            waiting += _results(item_of(member))
        elif isinstance(member, KeyedValues):
            waiting += map(scalar, member.fields)
            stems.update(() if member.rest is NOTHING else ("",))
        elif isinstance(member, Printed) and isinstance(member.value, (Constant, NumberRange)):
            waiting.append(member.value)
        elif isinstance(member, (Constant, IdText)):
            exact.update(_exact_texts(member))
        elif isinstance(member, Stem):
            *whole, last = member.text.split(",")
            exact.update(part.strip() for part in whole)
            stems.add(last.strip())
        elif member is not UNDEFINED:
            stems.update(_NUMBER_STEMS if isinstance(member, NumberRange) else ("",))
    return Texts(frozenset(exact), frozenset(stems))


def holds(value: Abstract) -> bool | None:
    """Tell whether a template condition passes, which it does only for the text `true` in any case.

    An error does not pass. Neither does a `not` around it, so ask `may_fail` before turning False into True.
    """
    found: set[bool | None] = set()
    for member in members(value):
        if isinstance(member, Constant):
            found.add(str(member.value).lower() == "true")
        elif member is UNKNOWN or (isinstance(member, Stem) and "true".startswith(member.text.lower())):
            return None
        else:
            found.add(False)
    return found.pop() if len(found) == 1 else None


def is_true(value: Abstract) -> bool | None:
    """Tell whether it counts as true in a trigger, a wait or `enabled`, as `on`, `yes` and 2 do. An error does not."""
    found = {False if member is FAILED else as_boolean(member, default=False) for member in members(value)}
    return found.pop() if len(found) == 1 else None


def may_fail(value: Abstract) -> bool:
    """Tell whether the template that gave this value may raise an error instead."""
    return value is UNKNOWN or FAILED in members(value)


def _results(value: Abstract) -> list[Member]:
    found = [member for member in members(value) if member is not FAILED]
    return [member for member in found if not isinstance(member, Printed) or member != GARBLED] or found


def _exact_texts(member: Constant | IdText) -> frozenset[str]:
    if isinstance(member, IdText) or "," in (known_text(member) or ""):
        words = id_words(member)
        if words is not None:
            return words - {","}
    return frozenset({str(member.value)} if isinstance(member, Constant) and member != NONE else ())


def _options(member: Abstract) -> list[Json] | None:
    if member is UNDEFINED:
        return []
    if isinstance(member, Constant):
        return [member.value]
    if isinstance(member, NumberRange) and member.whole and member.high - member.low < _MOST_OPTIONS:
        return list(range(int(member.low), int(member.high) + 1))
    if isinstance(member, FixedList):
        return cast("list[Json] | None", _combinations(member.items))
    if isinstance(member, KeyedValues) and member.rest is NOTHING and not member.optional:
        rows = _combinations(tuple(member.fields.values()))
        return None if rows is None else [dict(zip(map(str, member.fields), row, strict=True)) for row in rows]
    return None


def _combinations(parts: tuple[Abstract, ...]) -> list[list[Json]] | None:
    columns = []
    for part in parts:
        column = options(part)
        if column is None or UNDEFINED in members(part):
            return None
        columns.append(column)
    return [list(row) for row in product(*columns)] if math.prod(map(len, columns)) <= _MOST_OPTIONS else None
