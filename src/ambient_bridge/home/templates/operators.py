"""Jinja's arithmetic operators, on numbers, texts and lists, and the two ways to format text."""

import re
from string import Formatter

from ambient_bridge.home.templates.access import is_indexed
from ambient_bridge.home.templates.members import (
    ANY_TEXT,
    DATETIME,
    EMPTY_TEXT,
    FAILED,
    NONE,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    KeyedValues,
    LooseList,
    Member,
    Stem,
    is_text,
    known_text,
)
from ambient_bridge.home.templates.numbers import calculate, is_number
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.text import as_text, concatenate, stem_of
from ambient_bridge.home.templates.values import (
    LONGEST_TEXT,
    constant,
    is_filled,
    item_of,
    join,
    list_of,
    list_within,
    scalar,
)

_PLACEHOLDER = re.compile(r"(%%|%[-+0 ]?\d{0,2}(?:\.\d{1,2})?[sdif])")
_SHORT_FORMAT = re.compile(r"[<>+]?\d{0,2}(?:\.\d{1,2})?[sdf]?")
_ESCAPED_IN_MARKUP = re.compile("[<>&'\"]")


def operate(tally: Tally, symbol: str, left: Member, right: Member) -> Abstract:
    """Return the result of an arithmetic operator."""
    if is_number(left) and is_number(right):
        return calculate(symbol, left, right)
    if symbol == "%" and is_text(left):
        return percent_format(tally, left, right)
    if left is UNDEFINED or right is UNDEFINED or left == NONE or (right == NONE and left is not UNKNOWN):
        return FAILED
    if symbol == "+":
        return _add(tally, left, right)
    if (is_text(left) and is_number(right)) or (is_number(left) and is_text(right)):
        return _repeat(left, right) if symbol == "*" else FAILED
    return UNKNOWN


def percent_format(tally: Tally, pattern: Member, given: Member) -> Abstract:
    """Return `pattern % given`."""
    text = known_text(pattern)
    vague = join(Stem(stem_of(pattern).partition("%")[0]), FAILED)
    if text is None or given is UNKNOWN or given is UNDEFINED or isinstance(given, (KeyedValues, LooseList)):
        return vague
    values = list(given.items) if isinstance(given, FixedList) and given.kind == "tuple" else [given]
    result: Abstract = EMPTY_TEXT
    for index, piece in enumerate(_PLACEHOLDER.split(text)):
        part: Abstract = scalar(piece.replace("%%", "%"))
        if index % 2 and piece != "%%" and values:
            part = _formatted(tally, piece, values.pop(0))
        elif "%" in piece and piece != "%%":
            return vague
        result = concatenate(tally, result, part)
    return vague if values else result


def brace_format(tally: Tally, pattern: str, given: tuple[Abstract, ...], named: dict[str, Abstract]) -> Abstract:
    """Return `pattern.format(...)`."""
    vague = join(Stem(re.split("[{}]", pattern)[0]), FAILED)
    values = {str(index): value for index, value in enumerate(given)} | named
    result: Abstract = EMPTY_TEXT
    position = 0
    try:
        pieces = list(Formatter().parse(pattern))
    except ValueError:
        return vague
    for literal, field, form, conversion in pieces:
        result = concatenate(tally, result, scalar(literal))
        if field is None:
            continue
        name = field or str(position)
        position += not field
        if name not in values or conversion or not _SHORT_FORMAT.fullmatch(form or ""):
            return vague
        result = concatenate(tally, result, _formatted(tally, form or "%s", values[name]))
    return join(result, FAILED)


def _formatted(tally: Tally, form: str, value: Abstract) -> Abstract:
    def apply(member: Member) -> Abstract:
        if not isinstance(member, Constant):
            return join(ANY_TEXT, FAILED)
        try:
            return constant(form % (member.value,) if form.startswith("%") else format(member.value, form))
        except (TypeError, ValueError, OverflowError):
            return FAILED

    return as_text(value) if form == "%s" else tally.each(apply, value)


def _add(tally: Tally, left: Member, right: Member) -> Abstract:
    if is_text(left) and (right is UNKNOWN or (isinstance(right, Stem) and _ESCAPED_IN_MARKUP.search(stem_of(left)))):
        # The other side may be marked as safe HTML, and then this side is escaped.
        return join(Stem(_ESCAPED_IN_MARKUP.split(stem_of(left))[0]), FAILED)
    if is_text(left) and is_text(right):
        return concatenate(tally, left, right)
    if isinstance(left, (FixedList, LooseList)) and isinstance(right, (FixedList, LooseList)):
        if left.kind != right.kind or not is_indexed(left):
            return UNKNOWN
        tally.spend((left.weight + right.weight) / 16)
        if isinstance(left, FixedList) and isinstance(right, FixedList):
            return list_of(left.items + right.items, left.kind)
        return list_within(join(item_of(left), item_of(right)), left.kind, filled=is_filled(left) or is_filled(right))
    if left is UNKNOWN or right is UNKNOWN or left is DATETIME or right is DATETIME:
        return UNKNOWN
    return FAILED


def _repeat(left: Member, right: Member) -> Abstract:
    text, count = (left, right) if is_text(left) else (right, left)
    known = known_text(text)
    if isinstance(count, Constant) and not isinstance(count.value, int):
        return FAILED
    if known is not None and isinstance(count, Constant) and isinstance(count.value, int):
        return scalar(known * count.value) if abs(count.value) * (len(known) + 1) <= LONGEST_TEXT else UNKNOWN
    return join(ANY_TEXT, FAILED)
