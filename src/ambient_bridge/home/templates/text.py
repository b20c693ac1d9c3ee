"""Printing abstract values, and putting texts together."""

from ambient_bridge.home.templates.members import (
    ANY_TEXT,
    BLANK,
    EMPTY_TEXT,
    GARBLED,
    METHOD,
    NOTHING,
    UNDEFINED,
    Abstract,
    Constant,
    FixedList,
    IdText,
    KeyedValues,
    LooseList,
    Member,
    NumberRange,
    Printed,
    StateObject,
    Stem,
    is_text,
    known_text,
    members,
)
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import constant, id_words, join, scalar

_MOST_TEXTS = 96
_MOST_SPELLED_NUMBERS = 32
_SHORT_STEM = 48


def as_text(value: Abstract) -> Abstract:
    """Return the text that a value prints as."""
    return value if all(map(is_text, members(value))) else join(*map(_printed, members(value)))


def stem_of(text: Abstract) -> str:
    """Return what a text surely starts with."""
    return text.text if isinstance(text, Stem) else known_text(text) or ""


def concatenate(tally: Tally, left: Abstract, right: Abstract, *, trim: bool = False) -> Abstract:
    """Return one text followed by another. With `trim`, an empty `left` is followed by no white space."""
    first, second = known_text(left), known_text(right)
    if first is not None and second is not None:
        tally.spend(1 + (len(first) + len(second)) / 512)
        return constant(first + second if first or not trim else second.lstrip())
    if first == "":
        return tally.each(strip_start, right) if trim else right
    starts, ends = members(left), members(right)
    if second == "" or (ends and all(isinstance(start, Stem) for start in starts)):
        return left
    if min(len(starts), len(ends)) > 1 and len(starts) * len(ends) > _MOST_TEXTS:
        left, right = _fewer(tally, left, right)

    def follow(start: Member, end: Member) -> Abstract:
        if trim and start == EMPTY_TEXT:
            return strip_start(end)
        text = _follow(start, end)
        tally.spend(len(stem_of(text)) / 512)
        return text

    return tally.each(follow, left, right)


def repeated(tally: Tally, text: Abstract) -> Abstract:
    """Return the text that is made of any number of these texts."""
    if text is NOTHING or text == EMPTY_TEXT:
        return EMPTY_TEXT
    listed = _as_id_text(tally, text)
    if listed is not None:
        return listed
    return join(EMPTY_TEXT, *(Stem(stem_of(member)) for member in members(text) if member != EMPTY_TEXT))


def strip(text: Member) -> Abstract:
    """Return a text without the white space around it."""
    if isinstance(text, Constant):
        return scalar(str(text.value).strip())
    if isinstance(text, Printed):
        return text.value if isinstance(text.value, Constant) else Printed(text.value)
    if isinstance(text, IdText):
        return text if text.words else EMPTY_TEXT
    return Stem(stem_of(text).strip())


def strip_start(text: Member) -> Abstract:
    """Return a text without the white space before it."""
    if isinstance(text, Constant):
        return scalar(str(text.value).lstrip())
    if isinstance(text, Stem):
        return Stem(text.text.lstrip())
    return EMPTY_TEXT if text == BLANK else text


def _printed(member: Member) -> Abstract:
    if isinstance(member, Constant):
        return scalar(str(member.value))
    if is_text(member):
        return member
    if member is UNDEFINED:
        return EMPTY_TEXT
    if isinstance(member, (NumberRange, KeyedValues)):
        return Printed(member)
    if isinstance(member, (FixedList, LooseList)) and member.kind != "other":
        return GARBLED if member.kind == "generator" else Printed(member)
    return GARBLED if member is METHOD or isinstance(member, StateObject) else ANY_TEXT


def _is_blank(text: Member) -> bool:
    known = known_text(text)
    return text == BLANK if known is None else not known.strip()


def _follow(start: Member, end: Member) -> Abstract:
    first, second = known_text(start), known_text(end)
    if first is not None and second is not None:
        return constant(first + second)
    if second == "" or isinstance(start, Stem):
        return start
    if first == "":
        return end
    if first is not None and isinstance(end, Stem):
        return Stem((first + end.text)[:1024])
    if _is_blank(start) or _is_blank(end):
        padded = _padded(end if _is_blank(start) else start)
        if padded is not None:
            return padded
    if numbers := _spelled_numbers(start):
        return join(*(_follow(number, end) for number in numbers))
    if numbers := _spelled_numbers(end):
        return join(*(_follow(start, number) for number in numbers))
    before, after = id_words(start), id_words(end)
    if before is not None and after is not None:
        return IdText(before | after)
    return Stem(stem_of(start))


def _padded(text: Member) -> Member | None:
    if _is_blank(text):
        return BLANK
    if isinstance(text, Printed):
        return Printed(text.value, padded=True)
    if isinstance(text, Constant) and id_words(text) is None:
        return Printed(scalar(str(text.value).strip()), padded=True)
    return None


def _spelled_numbers(text: Member) -> list[Constant]:
    if isinstance(text, Printed) and not text.padded and isinstance(text.value, NumberRange):
        numbers = text.value
        if numbers.whole and numbers.high - numbers.low < _MOST_SPELLED_NUMBERS:
            return [scalar(str(number)) for number in range(int(numbers.low), int(numbers.high) + 1)]
    return []


def _as_id_text(tally: Tally, text: Abstract) -> IdText | None:
    found: set[str] = set()
    for member in members(text):
        words = id_words(member)
        if words is None:
            return None
        tally.spend(1 + len(words) / 4)
        found |= words
    return IdText(frozenset(found))


def _fewer(tally: Tally, left: Abstract, right: Abstract) -> tuple[Abstract, Abstract]:
    """Return wider values for two texts that have too many combinations."""
    after = _as_id_text(tally, right)
    if after == BLANK:
        return left, BLANK
    before = _as_id_text(tally, left)
    if before == BLANK:
        return BLANK, right
    if before is not None and after is not None:
        return before, after
    return join(*(Stem(stem_of(start)[:_SHORT_STEM]) for start in members(left))), EMPTY_TEXT
