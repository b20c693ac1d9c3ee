"""Arithmetic on ranges, and Home Assistant's ways to take a value as a number or as a boolean."""

import math
import operator
from collections.abc import Callable
from typing import Any

from ambient_bridge.home.templates.members import (
    ANY_INTEGER,
    ANY_NUMBER,
    FAILED,
    NAN,
    UNKNOWN,
    Abstract,
    Constant,
    Member,
    NumberRange,
    Printed,
    Stem,
)
from ambient_bridge.home.templates.values import between, constant, join

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}
TRUE_WORDS = ("1", "true", "yes", "on", "enable")
FALSE_WORDS = ("0", "false", "no", "off", "disable")


def is_number(member: Abstract) -> bool:
    """Tell whether a value is surely a number, as a boolean also is."""
    return isinstance(member, NumberRange) or (isinstance(member, Constant) and isinstance(member.value, (int, float)))


def as_range(member: Abstract) -> NumberRange | None:
    """Return the range that a number lies in, or None for NaN and for what is no number."""
    if isinstance(member, Constant) and isinstance(member.value, (int, float)) and member is not NAN:
        return between(member.value, member.value, whole=isinstance(member.value, int))
    return member if isinstance(member, NumberRange) else None


def is_finite(numbers: NumberRange) -> bool:
    """Tell whether a range has a bound on both sides."""
    return math.isfinite(numbers.low) and math.isfinite(numbers.high)


def calculate(symbol: str, left: Member, right: Member) -> Abstract:
    """Return the result of an arithmetic operator on two numbers."""
    if symbol == "**" and not _is_modest_power(left, right):
        return UNKNOWN
    if isinstance(left, Constant) and isinstance(right, Constant):
        try:
            return constant(OPERATORS[symbol](left.value, right.value))
        except ArithmeticError:
            return FAILED
    first, second = as_range(left), as_range(right)
    if first is None or second is None:
        return join(NAN, FAILED)
    whole = first.whole and second.whole and symbol != "/"
    if symbol in ("/", "//", "%") and second.low <= 0 <= second.high:
        return join(ANY_INTEGER if whole else ANY_NUMBER, FAILED)
    result = _on_ranges(symbol, first, second, whole)
    if whole or (is_finite(first) and is_finite(second)):
        return result
    # An infinite float may give NaN, and a huge int may be too large for a float.
    return join(result, NAN, FAILED)


def as_float(member: Member) -> Abstract:
    """Return what Python's `float` gives, with FAILED where it refuses."""
    inner = member.value if isinstance(member, Printed) else member
    if isinstance(inner, Constant):
        try:
            return constant(float(inner.value))  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            return FAILED
    if isinstance(inner, NumberRange):
        return join(between(inner.low, inner.high), *(() if is_finite(inner) else (FAILED,)))
    return join(ANY_NUMBER, FAILED) if member is UNKNOWN or isinstance(member, Stem) else FAILED


def as_boolean(member: Member, *, default: bool | None) -> bool | None:
    """Return what Home Assistant takes a value for, `default` if it takes it for neither, and None if that is open."""
    if isinstance(member, Constant):
        if isinstance(member.value, (int, float)):
            return member.value != 0
        word = str(member.value).lower().strip()
        return word in TRUE_WORDS if word in TRUE_WORDS + FALSE_WORDS else default
    if isinstance(member, NumberRange):
        return None if member.low <= 0 <= member.high else True
    if isinstance(member, Stem):
        start = member.text.lower().strip()
        return None if any(word.startswith(start) for word in TRUE_WORDS + FALSE_WORDS) else default
    if isinstance(member, Printed) and isinstance(member.value, (Constant, NumberRange)):
        return None
    return None if member is UNKNOWN else default


def _is_modest_power(base: Member, exponent: Member) -> bool:
    power = as_range(exponent)
    return isinstance(base, Constant) and isinstance(exponent, Constant) and power is not None and power.high <= 64


def _on_ranges(symbol: str, first: NumberRange, second: NumberRange, whole: bool) -> Abstract:
    if symbol == "%":
        if second.low > 0:
            return between(0, second.high - whole, whole=whole)
        return between(second.low, 0, whole=whole)
    operation = OPERATORS["/" if symbol == "//" else symbol]
    corners = [operation(one, other) for one in (first.low, first.high) for other in (second.low, second.high)]
    if any(map(math.isnan, corners)):
        return between(-math.inf, math.inf, whole=whole)
    low, high = min(corners), max(corners)
    if symbol == "//":
        # Floor division works on the exact quotient, which may lie just below the rounded one.
        low = math.floor(low) - 1 if math.isfinite(low) else low
        high = math.floor(high) if math.isfinite(high) else high
    return between(low, high, whole=whole)
