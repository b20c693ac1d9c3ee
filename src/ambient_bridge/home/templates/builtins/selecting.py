"""The filters that apply another filter or a test to each item: `map`, `select` and their kin."""

from collections.abc import Callable, Mapping, Sequence

from ambient_bridge.home.templates import access
from ambient_bridge.home.templates.builtins.calling import call
from ambient_bridge.home.templates.comparisons import truth
from ambient_bridge.home.templates.members import (
    NONE,
    NOTHING,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    LooseList,
    StateObject,
    known_text,
    members,
)
from ambient_bridge.home.templates.reads import WHOLE
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import constant, item_of, join, list_of, list_within, without


def select(tally: Tally, name: str, given: Sequence[Abstract], named: Mapping[str, Abstract]) -> Abstract:
    """Return the generator that one of these filters gives. An item whose test is open may be in it or not."""
    tally.may_fail = True
    # An argument is used once for each item, and a generator is used up by the first.
    value, *arguments = given[0], *map(access.kept, given[1:])
    named = {key: access.kept(each) for key, each in named.items()}
    lists = access.lists_in(tally, value)
    if name == "map":
        found = [_mapped(listing, _conversion(tally, arguments, named)) for listing in lists]
    else:
        test = _test(tally, name, arguments, named)
        found = [_selected(tally, listing, test) for listing in lists]
    # What is not a list gives a generator all the same. It is empty, or fails once it is used.
    if not all(isinstance(member, (FixedList, LooseList)) for member in members(value)):
        found.append(list_of((), "generator"))
    return tally.merge(*found)


def _part(tally: Tally, value: Abstract, path: Abstract, default: Abstract = NONE) -> Abstract:
    """Return the part of an item that a path such as `attributes.brightness` names."""
    text = known_text(path)
    if text is None and (not isinstance(path, Constant) or path == NONE):
        tally.note_detail(value, WHOLE)
        return UNKNOWN
    if text is not None and (not text.isascii() or len(text) > 256):
        return UNKNOWN
    keys = [path] if text is None else [constant(int(key) if key.isdigit() else key) for key in text.split(".")]
    if (text or "").startswith("attributes.") and all(isinstance(owner, StateObject) for owner in members(value)):
        keys = keys[1:]
        value = tally.each(lambda owner: access.attributes_for(tally, owner, keys[0]), value)
    for key in keys:
        value = tally.each(lambda owner, one: access.item(tally, owner, one), value, key)
        if UNDEFINED in members(value) and default != NONE:
            stays = default is UNKNOWN or NONE in members(default)
            value = join(value if stays else without(value, UNDEFINED), default)
    return value


def _conversion(
    tally: Tally, arguments: list[Abstract], named: Mapping[str, Abstract]
) -> Callable[[Abstract], Abstract]:
    if not arguments:
        return lambda item: _part(tally, item, named.get("attribute", UNKNOWN), named.get("default", NONE))
    name = known_text(arguments[0]) or ""
    return lambda item: access.kept(call(tally, "filter", name, [item, *arguments[1:]], named))


def _test(
    tally: Tally, name: str, arguments: list[Abstract], named: Mapping[str, Abstract]
) -> Callable[[Abstract], bool | None]:
    """Return the function that tells whether an item is kept."""
    path = arguments.pop(0) if name.endswith("attr") and arguments else None

    def is_kept(item: Abstract) -> bool | None:
        tally.spend(0.5)
        result = item if path is None else _part(tally, item, path)
        if arguments:
            result = call(tally, "test", known_text(arguments[0]) or "", [result, *arguments[1:]], named)
        passes = truth(result)
        return None if passes is None else passes == name.startswith("select")

    return is_kept


def _mapped(listing: FixedList | LooseList, convert: Callable[[Abstract], Abstract]) -> Abstract:
    if isinstance(listing, FixedList):
        return list_of([convert(item) for item in listing.items], "generator")
    return list_within(convert(listing.item), "generator", filled=listing.filled)


def _selected(tally: Tally, listing: FixedList | LooseList, is_kept: Callable[[Abstract], bool | None]) -> Abstract:
    if isinstance(listing, FixedList):
        answers = [is_kept(item) for item in listing.items]
        left = [item for item, kept in zip(listing.items, answers, strict=True) if kept is not False]
        if None not in answers:
            return list_of(left, "generator")
        return list_within(tally.merge(*left), "generator", filled=True in answers)
    item = item_of(listing)
    if not tally.has_time:
        return list_within(NOTHING if is_kept(item) is False else item, "generator")
    return list_within(tally.merge(*(each for each in members(item) if is_kept(each) is not False)), "generator")
