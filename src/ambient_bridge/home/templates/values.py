"""Building abstract values. They are frozen, hashable and compared by value; one that grows too large is UNKNOWN."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from ambient_bridge.home.templates.members import (
    ANY_INTEGER,
    ANY_TEXT,
    BOOLEAN,
    FAILED,
    NAN,
    NOTHING,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    AnyOf,
    Constant,
    FixedList,
    IdText,
    KeyedValues,
    ListKind,
    LooseList,
    Member,
    NumberRange,
    Scalar,
    StateObject,
    Stem,
    is_text,
    known_text,
    members,
    weight,
)

__all__ = [
    "UNDEFINED",
    "UNKNOWN",
    "Abstract",
    "between",
    "constant",
    "join",
    "list_of",
    "one_of",
    "record",
    "state_object",
]

LONGEST_TEXT = 16_384
_MOST_WEIGHT = 50_000
_MOST_MEMBERS = 2_048
_MOST_DEPTH = 32
_LAST_EXACT_FLOAT = 2**53
_ID_OR_COMMA = re.compile(r"[a-z][a-z0-9_]*\.[a-z0-9_]+|,")


def scalar(value: Scalar) -> Constant:
    """Return the value that is exactly this scalar."""
    if isinstance(value, str):
        return Constant(str(value), "str")
    if isinstance(value, float):
        return NAN if math.isnan(value) else Constant(value, "float" if value else repr(value))
    return Constant(value, type(value).__name__)


def constant(json: object, depth: int = _MOST_DEPTH) -> Abstract:
    """Return the value that is exactly this JSON. Whatever in it is not JSON is UNKNOWN."""
    if isinstance(json, str):
        return scalar(json) if len(json) <= LONGEST_TEXT else Stem(json[:256])
    if isinstance(json, int) and json.bit_length() > 256:
        return ANY_INTEGER
    if json is None or isinstance(json, (int, float)):
        return scalar(json)
    if depth and isinstance(json, (list, tuple)):
        return list_of([constant(item, depth - 1) for item in json], "list" if isinstance(json, list) else "tuple")
    if depth and isinstance(json, dict) and all(key is None or isinstance(key, (str, int, float)) for key in json):
        return mapping_of({key: constant(item, depth - 1) for key, item in json.items()})
    return UNKNOWN


def one_of(scalars: Iterable[Scalar]) -> Abstract:
    """Return the value that may be any of these scalars."""
    return join(*map(scalar, scalars))


def between(low: float, high: float, *, whole: bool = False) -> NumberRange:
    """Return the value that may be any number from `low` to `high`."""
    # Beyond this size an int and a float round differently, so such a bound would not hold for both.
    low = min(low, _LAST_EXACT_FLOAT // 2) if low > -_LAST_EXACT_FLOAT else -math.inf
    high = max(high, -_LAST_EXACT_FLOAT // 2) if high < _LAST_EXACT_FLOAT else math.inf
    return NumberRange(low, high, whole)


def list_of(items: Sequence[Abstract], kind: ListKind = "list") -> Abstract:
    """Return the list that has these items in this order."""
    total = _nested_weight(items)
    return FixedList(tuple(items), kind, total) if total <= _MOST_WEIGHT else UNKNOWN


def list_within(item: Abstract, kind: ListKind = "list", *, filled: bool = False) -> Abstract:
    """Return the list of any length whose items are all within `item`."""
    if item is NOTHING:
        return list_of((), kind)
    total = _nested_weight((item,))
    return LooseList(item, kind, filled, total) if total <= _MOST_WEIGHT else UNKNOWN


def record(fields: Mapping[str, Abstract], *, complete: bool) -> Abstract:
    """Return a mapping. A field that may be UNDEFINED may be absent; a missing key is UNKNOWN unless `complete`."""
    present: dict[Scalar, Abstract] = {}
    optional = []
    for key, value in fields.items():
        if value is UNKNOWN or UNDEFINED in members(value):
            optional.append(key)
        present[key] = without(without(value, UNDEFINED), FAILED)
    return mapping_of(present, optional, NOTHING if complete else UNKNOWN)


def mapping_of(
    fields: Mapping[Scalar, Abstract], optional: Iterable[Scalar] = (), rest: Abstract = NOTHING
) -> Abstract:
    """Return the mapping with these fields, of which `optional` may be absent, and further values within `rest`."""
    total = _nested_weight((*fields.values(), rest))
    if total > _MOST_WEIGHT:
        return UNKNOWN
    pairs = frozenset((scalar(key), value) for key, value in fields.items())
    return KeyedValues(fields, frozenset(optional), rest, pairs, total)


def state_object(entity_id: str, state: Abstract | None = None) -> Abstract:
    """Return a state object, such as `trigger.to_state`. Without a `state`, it has any that the entity can take."""
    return StateObject(scalar(entity_id), state)


def join(*values: Abstract) -> Abstract:
    """Return the value that may be any of these."""
    if len(values) == 1:
        return values[0]
    found: set[Member] = set()
    for value in values:
        if value is UNKNOWN:
            return UNKNOWN
        if isinstance(value, AnyOf):
            found |= value.members
        else:
            found.add(value)
    if found == BOOLEAN.members:
        return BOOLEAN
    if len(found) > 1:
        vague: list[Member] = [member for member in found if not isinstance(member, Constant)]
        if vague or len(found) > _MOST_MEMBERS:
            _merge(found, vague)
    return _union(found)


def without(value: Abstract, member: Member) -> Abstract:
    """Return a value less one of its members."""
    if isinstance(value, AnyOf):
        return _union(value.members - {member}) if member in value.members else value
    return NOTHING if value is member else value


def item_of(listing: FixedList | LooseList) -> Abstract:
    """Return the value that may be any item of a list."""
    return join(*listing.items) if isinstance(listing, FixedList) else listing.item


def is_filled(listing: FixedList | LooseList) -> bool:
    """Tell whether a list surely has an item."""
    return bool(listing.items) if isinstance(listing, FixedList) else listing.filled


def id_words(member: Member) -> frozenset[str] | None:
    """Return the words of a text that holds nothing but entity IDs, commas and white space."""
    if isinstance(member, IdText):
        return member.words
    text = known_text(member)
    if text is None:
        return None
    words = frozenset(text.replace(",", " , ").split())
    return words if all(map(_ID_OR_COMMA.fullmatch, words)) else None


def _nested_weight(parts: Iterable[Abstract]) -> float:
    # Each level counts for more than what it holds, so the cap on weight also caps the depth.
    return 1 + 1.25 * sum(map(weight, parts))


def _union(found: set[Member] | frozenset[Member]) -> Abstract:
    if len(found) < 2:
        return next(iter(found), NOTHING)
    total = sum(map(weight, found))
    if UNKNOWN in found or len(found) > _MOST_MEMBERS or total > _MOST_WEIGHT:
        return UNKNOWN
    return AnyOf(frozenset(found), total)


def _merge(found: set[Member], vague: list[Member]) -> None:
    """Replace members by fewer and wider ones, so that unions stay small and loops come to rest."""
    _merge_texts(found, vague)
    if len(vague) < 2:
        return
    ranges = [member for member in vague if isinstance(member, NumberRange)]
    if len(ranges) > 1:
        found.difference_update(ranges)
        low, high = min(each.low for each in ranges), max(each.high for each in ranges)
        found.add(NumberRange(low, high, all(each.whole for each in ranges)))
    lists = [member for member in vague if isinstance(member, (FixedList, LooseList))]
    for kind in {each.kind for each in lists}:
        alike = [each for each in lists if each.kind == kind]
        if _are_too_many(alike):
            found.difference_update(alike)
            found.update(members(list_within(join(*map(item_of, alike)), kind, filled=all(map(is_filled, alike)))))


def _are_too_many(lists: list[FixedList | LooseList]) -> bool:
    lengths = [len(each.items) for each in lists if isinstance(each, FixedList)]
    if len(lengths) < len(lists):
        return len(lists) > 1
    return len(lists) > (8 if len(set(lengths)) > 1 else 128)


def _merge_texts(found: set[Member], vague: list[Member]) -> None:
    if ANY_TEXT in found:
        found.difference_update([member for member in found if is_text(member)])
        found.add(ANY_TEXT)
        return
    if any(isinstance(member, IdText) and member.words for member in vague):
        listed = {member: words for member in found if (words := id_words(member)) is not None}
        found.difference_update(listed)
        found.add(IdText(frozenset().union(*listed.values())))
    if len(found) > _MOST_MEMBERS or sum(isinstance(member, Stem) for member in vague) > 128:
        for member in tuple(found):
            text = member.text if isinstance(member, Stem) else known_text(member)
            if text:
                found.discard(member)
                found.add(Stem(text[: text.find(".", 0, 32) + 1 or 2]))
