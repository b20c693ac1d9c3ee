"""Getting at the parts of a value: attributes, items, slices, and what a loop over it yields."""

from ambient_bridge.home.templates.comparisons import equal, has_key
from ambient_bridge.home.templates.members import (
    ANY_TEXT,
    DATETIME,
    FAILED,
    METHOD,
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
    NumberRange,
    StateObject,
    Stem,
    is_text,
    known_text,
    members,
    weight,
)
from ambient_bridge.home.templates.numbers import is_number
from ambient_bridge.home.templates.reads import STATE, WHOLE
from ambient_bridge.home.templates.states import attributes_of, possible_states
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.text import as_text, stem_of
from ambient_bridge.home.templates.values import (
    between,
    constant,
    item_of,
    join,
    list_of,
    list_within,
    one_of,
    record,
    scalar,
)

_TIME_PARTS = {
    "year": between(1, 9999, whole=True),
    "month": between(1, 12, whole=True),
    "day": between(1, 31, whole=True),
    "hour": between(0, 23, whole=True),
    "minute": between(0, 59, whole=True),
    "second": between(0, 59, whole=True),
    "microsecond": between(0, 999_999, whole=True),
}
_MAPPING_METHODS = ("copy", "fromkeys", "get", "items", "keys", "values")
# Jinja looks for a Python attribute before it looks for a key. Home Assistant adds `render_result`.
_MAPPING_ATTRIBUTES = frozenset({*dir(dict), "render_result"})
_OTHER_ATTRIBUTES = frozenset({*dir(str), *dir(list), *dir(int), *dir(float), "from_number", "render_result"})


def attribute(tally: Tally, owner: Member, name: str) -> Abstract:
    """Return `owner.name`."""
    if isinstance(owner, KeyedValues):
        return UNKNOWN if name in _MAPPING_ATTRIBUTES else look_up(tally, owner, scalar(name), UNDEFINED)
    if isinstance(owner, StateObject):
        return _state_attribute(tally, owner, name)
    if owner is UNDEFINED:
        return UNKNOWN if name.startswith("_") else FAILED
    if owner is DATETIME:
        return _TIME_PARTS.get(name, UNKNOWN)
    is_plain = isinstance(owner, (Constant, NumberRange)) or is_text(owner) or is_indexed(owner)
    return UNDEFINED if is_plain and name not in _OTHER_ATTRIBUTES else UNKNOWN


def item(tally: Tally, owner: Member, key: Member) -> Abstract:
    """Return `owner[key]`."""
    name = known_text(key)
    if isinstance(owner, KeyedValues):
        may_be_method = any(equal(tally, scalar(method), key) is not False for method in _methods_like(key))
        return look_up(tally, owner, key, join(UNDEFINED, METHOD) if may_be_method else UNDEFINED)
    if owner is UNDEFINED:
        return FAILED
    if name is not None:
        return attribute(tally, owner, name)
    if isinstance(owner, StateObject):
        tally.note_detail(owner, WHOLE)
    if isinstance(owner, (FixedList, LooseList)) and is_indexed(owner):
        return _list_item(tally, owner, key)
    if is_text(owner) and is_number(key):
        text = known_text(owner)
        if text is not None and isinstance(key, Constant) and isinstance(key.value, int):
            return scalar(text[key.value]) if -len(text) <= key.value < len(text) else UNDEFINED
        return join(ANY_TEXT, UNDEFINED)
    return UNDEFINED if isinstance(owner, Constant) and is_number(key) else UNKNOWN


def look_up(tally: Tally, mapping: KeyedValues, key: Member, missing: Abstract) -> Abstract:
    """Return what a mapping has under a key, or `missing` where it may lack the key."""
    if isinstance(key, Constant):
        found = [mapping.fields.get(key.value, mapping.rest)]
    else:
        found = [value for own, value in mapping.fields.items() if equal(tally, scalar(own), key) is not False]
        found.append(mapping.rest)
    if not has_key(tally, mapping, key):
        found.append(missing)
    return found[0] if len(found) == 1 else tally.merge(*found)


def sliced(owner: Member, start: Member, stop: Member, step: Member) -> Abstract:
    """Return `owner[start:stop:step]`."""
    ends = [end.value for end in (start, stop, step) if isinstance(end, Constant) and isinstance(end.value, int | None)]
    if len(ends) == 3 and ends[2] != 0:
        text = known_text(owner)
        if text is not None:
            return scalar(text[slice(*ends)])
        if isinstance(owner, FixedList) and is_indexed(owner):
            return list_of(owner.items[slice(*ends)], owner.kind)
        if isinstance(owner, Stem) and step == NONE and (ends[0] or 0) >= 0 and (ends[1] or 0) >= 0:
            part = owner.text[slice(*ends)]
            return scalar(part) if ends[1] is not None and ends[1] <= len(owner.text) else Stem(part)
    if isinstance(owner, (FixedList, LooseList)) and is_indexed(owner):
        return join(list_within(item_of(owner), owner.kind), FAILED)
    return join(ANY_TEXT, FAILED) if is_text(owner) else UNKNOWN


def iterated(owner: Member) -> Abstract:
    """Return the list of what a loop over a value yields."""
    if isinstance(owner, (FixedList, LooseList)):
        return owner
    if isinstance(owner, KeyedValues):
        keys = one_of(owner.fields) if owner.rest is NOTHING else UNKNOWN
        return list_within(keys, filled=len(owner.fields) > len(owner.optional))
    if owner is UNDEFINED:
        return list_of(())
    if is_text(owner):
        text = known_text(owner)
        return list_within(ANY_TEXT) if text is None or len(text) > 64 else constant(list(text))
    if isinstance(owner, (Constant, NumberRange)):
        return FAILED
    return join(list_within(UNKNOWN), FAILED)


def lists_in(tally: Tally, value: Abstract) -> list[FixedList | LooseList]:
    """Return the lists that a loop over a value may go through."""
    tally.spend(weight(value) / 8)
    found = tally.each(iterated, value)
    if found is UNKNOWN:
        found = list_within(UNKNOWN)
    return [member for member in members(found) if isinstance(member, (FixedList, LooseList))]


def is_indexed(member: Member) -> bool:
    """Tell whether a value is a list or a tuple."""
    return isinstance(member, (FixedList, LooseList)) and member.kind in ("list", "tuple")


def kept(value: Abstract) -> Abstract:
    """Return a value as it is when it is kept for later use: by then, a generator may have been used up."""
    generators = [
        each for each in members(value) if isinstance(each, (FixedList, LooseList)) and each.kind == "generator"
    ]
    if not generators:
        return value
    return join(value, *(list_within(item_of(generator), "generator") for generator in generators))


def _methods_like(key: Member) -> tuple[str, ...]:
    name = known_text(key)
    if name is None:
        return _MAPPING_METHODS
    return (name,) if name in _MAPPING_METHODS else ()


def _list_item(tally: Tally, owner: FixedList | LooseList, key: Member) -> Abstract:
    if isinstance(owner, FixedList) and is_number(key):
        count = len(owner.items)
        if isinstance(key, Constant):
            return owner.items[key.value] if isinstance(key.value, int) and -count <= key.value < count else UNDEFINED
        if isinstance(key, NumberRange) and key.whole and 0 <= key.low <= key.high < count:
            return tally.merge(*owner.items[int(key.low) : int(key.high) + 1])
    return tally.merge(item_of(owner), UNDEFINED, NOTHING if is_number(key) else METHOD)


def state_of_object(tally: Tally, owner: StateObject) -> Abstract:
    """Return `owner.state`, for a caller that notes by itself what is learned of it."""
    entity_id = known_text(owner.entity_id)
    return as_text(possible_states(tally.home, entity_id or "") if owner.state is None else owner.state)


def attributes_for(tally: Tally, owner: Member, key: Abstract) -> Abstract:
    """Return `owner.attributes`, of which only this key is about to be read."""
    if not isinstance(owner, StateObject):
        return attribute(tally, owner, "attributes")
    entity_id = known_text(owner.entity_id)
    for each in members(key):
        tally.note_detail(owner, known_text(each) or WHOLE)
    return record({}, complete=False) if entity_id is None else attributes_of(tally.home, entity_id)


def _state_attribute(tally: Tally, owner: StateObject, name: str) -> Abstract:
    entity_id = known_text(owner.entity_id)
    domain, dot, object_id = stem_of(owner.entity_id).partition(".")
    if name == "entity_id":
        return owner.entity_id
    if name == "state":
        tally.note_detail(owner, STATE)
        return state_of_object(tally, owner)
    if name == "attributes":
        return attributes_for(tally, owner, UNKNOWN)
    if name == "domain":
        return scalar(domain) if dot else ANY_TEXT
    if name == "object_id":
        return Stem(object_id) if entity_id is None else scalar(object_id)
    if name != "name":
        tally.note_detail(owner, STATE if name.startswith(("last_", "state_")) else WHOLE)
    return DATETIME if name in ("last_changed", "last_updated", "last_reported") else UNKNOWN
