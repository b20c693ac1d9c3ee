"""Home Assistant's last step in rendering: text that is a Python literal becomes that number, list or mapping."""

import re
import warnings
from ast import literal_eval

from ambient_bridge.home.templates.members import (
    GARBLED,
    NOTHING,
    TRUE,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    KeyedValues,
    LooseList,
    Member,
    NumberRange,
    Printed,
    Stem,
    is_text,
    members,
)
from ambient_bridge.home.templates.numbers import is_finite
from ambient_bridge.home.templates.values import constant, join, list_of, list_within, mapping_of, one_of, scalar

_PLAIN_NUMBER = re.compile(r"[+-]?(?!0\d)\d*(?:\.\d*)?", re.ASCII)
_FIRST_WORD = re.compile(r"([A-Za-z_]\w*)(.?)", re.DOTALL)
_LITERAL_WORDS = ("true", "false", "none", "set", "b", "r", "u", "br", "rb")


def as_native(text: Member) -> Abstract:
    """Return what Home Assistant makes of a template's stripped output."""
    if isinstance(text, Constant):
        return _parsed(str(text.value))
    if isinstance(text, Stem):
        return UNKNOWN if _may_start_literal(text.text) else text
    if not isinstance(text, Printed) or text == GARBLED:
        return text
    if isinstance(text.value, NumberRange):
        return join(text.value, text) if _may_have_exponent(text.value) else text.value
    doubts: list[Member] = []
    value = _read_back(text.value, doubts)
    return join(value, GARBLED) if doubts else value


def _may_start_literal(stem: str) -> bool:
    found = _FIRST_WORD.match(stem)
    if found is None or not found[1].isascii():
        return True
    word = found[1].lower()
    return word in _LITERAL_WORDS if found[2] else any(literal.startswith(word) for literal in _LITERAL_WORDS)


def _parsed(text: str) -> Abstract:
    if text in ("True", "False"):
        return scalar(text == "True")
    if not text or not _may_start_literal(text + " "):
        return scalar(text)
    try:
        if _PLAIN_NUMBER.fullmatch(text):
            return constant(float(text) if "." in text else int(text))
        with warnings.catch_warnings(action="ignore"):
            value = literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        return scalar(text)
    except (MemoryError, RecursionError, OverflowError):
        return UNKNOWN
    if value is True:
        # A condition looks at the text itself, and `(True)` does not pass.
        return join(TRUE, scalar(text))
    if value is not False and isinstance(value, (str, int, float, complex)):
        return scalar(text)
    return constant(value)


def _may_have_exponent(numbers: NumberRange) -> bool:
    """Python prints a tiny or a huge float with an exponent, and Home Assistant leaves that as text."""
    return not numbers.whole and (not is_finite(numbers) or (numbers.low < 1e-4 and numbers.high > -1e-4))


def _read_back(value: Abstract, doubts: list[Member]) -> Abstract:
    """Return what printing and parsing makes of a value, and collect the parts that may not print as literals."""
    return join(*[_read_member_back(member, doubts) for member in members(value)])


def _read_member_back(member: Member, doubts: list[Member]) -> Abstract:
    if is_text(member):
        return member
    if isinstance(member, KeyedValues):
        _read_back(one_of(member.fields) if member.rest is NOTHING else UNKNOWN, doubts)
        fields = {key: _read_back(item, doubts) for key, item in member.fields.items()}
        return mapping_of(fields, member.optional, _read_back(member.rest, doubts))
    if isinstance(member, FixedList) and member.kind in ("list", "tuple"):
        return list_of([_read_back(item, doubts) for item in member.items], member.kind)
    if isinstance(member, LooseList) and member.kind in ("list", "tuple"):
        return list_within(_read_back(member.item, doubts), member.kind, filled=member.filled)
    if isinstance(member, Constant) and str(member.value) not in ("nan", "inf", "-inf"):
        return member
    if isinstance(member, NumberRange) and (member.whole or is_finite(member)):
        return member
    doubts.append(member)
    return member if member is UNKNOWN or isinstance(member, NumberRange) else NOTHING
