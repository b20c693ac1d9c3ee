"""The tests that follow `is`, and that `select` and its kin name."""

from collections.abc import Callable

import jinja2
from jinja2.tests import TESTS

from ambient_bridge.home.templates.builtins.concrete import Builtin, concretely
from ambient_bridge.home.templates.comparisons import agreed, answer, compare
from ambient_bridge.home.templates.members import (
    BOOLEAN,
    FAILED,
    FALSE,
    NOTHING,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    KeyedValues,
    LooseList,
    Member,
    NumberRange,
    is_text,
    members,
)
from ambient_bridge.home.templates.numbers import as_float, as_range, is_finite
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import join

_JINJA_TESTS: dict[str, Callable[..., bool]] = TESTS  # type: ignore[assignment]
_OF_ANY_OBJECT = ("boolean", "defined", "false", "float", "integer", "none", "number", "string", "true", "undefined")
_TYPE_TESTS: dict[str, Callable[[object], bool]] = {
    **{name: _JINJA_TESTS[name] for name in (*_OF_ANY_OBJECT, "iterable", "mapping", "sequence")},
    "list": lambda value: isinstance(value, list),
    "tuple": lambda value: isinstance(value, tuple),
}
_COMPARISONS = {
    "eq": "== eq equalto",
    "ne": "!= ne",
    "lt": "< lt lessthan",
    "lteq": "<= le",
    "gt": "> gt greaterthan",
    "gteq": ">= ge",
    "in": "in",
}


def _examples(member: Member) -> list[object]:
    """Return a real value of each type that a value may have, or none if those are not known."""
    if isinstance(member, Constant):
        return [member.value]
    if is_text(member):
        return [""]
    if isinstance(member, NumberRange):
        return [0] if member.whole else [0, 0.0]
    if isinstance(member, (FixedList, LooseList)) and member.kind in ("list", "tuple"):
        return [[] if member.kind == "list" else ()]
    if isinstance(member, KeyedValues):
        return [{}]
    return [jinja2.Undefined()] if member is UNDEFINED else []


def _type_test(name: str) -> Builtin:
    def test(member: Member) -> Abstract:
        examples = _examples(member)
        if not examples and member is not UNKNOWN and name in _OF_ANY_OBJECT:
            examples = [object()]
        return answer(agreed(map(_TYPE_TESTS[name], examples)))

    return lambda tally, value, /: tally.each(test, value)


def _comparison(symbol: str) -> Builtin:
    return lambda tally, value, other, /: compare(tally, symbol, value, other)


def _is_number(tally: Tally, value: Abstract, /) -> Abstract:
    def finite(number: Member) -> Abstract:
        numbers = as_range(number)
        if numbers is None:
            return FALSE
        return answer(is_finite(numbers) or None)

    def test(member: Member) -> Abstract:
        return join(*map(finite, members(as_float(member))), FAILED if member in (UNKNOWN, UNDEFINED) else NOTHING)

    return tally.each(test, value)


TESTS_OF_VALUES: dict[str, Builtin] = {
    **{name: _type_test(name) for name in _TYPE_TESTS},
    **{name: _comparison(symbol) for symbol, names in _COMPARISONS.items() for name in names.split()},
    "contains": lambda tally, value, other, /: compare(tally, "in", other, value),
    "even": concretely(lambda value: int.__index__(value) % 2 == 0, BOOLEAN),
    "is_number": _is_number,
    "odd": concretely(lambda value: int.__index__(value) % 2 == 1, BOOLEAN),
}
