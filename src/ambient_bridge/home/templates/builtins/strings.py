"""The filters on text, and the methods of text."""

import re
from collections.abc import Callable

from jinja2.filters import do_title

from ambient_bridge.home.templates.access import lists_in
from ambient_bridge.home.templates.builtins.concrete import Builtin, NotConcreteError, concretely
from ambient_bridge.home.templates.comparisons import UNDECIDED, agreed, answer
from ambient_bridge.home.templates.members import (
    ANY_INTEGER,
    ANY_TEXT,
    BOOLEAN,
    EMPTY_TEXT,
    FAILED,
    NOTHING,
    Abstract,
    Constant,
    FixedList,
    IdText,
    LooseList,
    Member,
    Stem,
    known_text,
    members,
)
from ambient_bridge.home.templates.operators import percent_format
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.text import as_text, concatenate, repeated, stem_of, strip
from ambient_bridge.home.templates.values import LONGEST_TEXT, is_filled, item_of, join, list_of, list_within, scalar

_SIMPLE_NAME = re.compile(r"[\w .-]*", re.ASCII)


def _lower(tally: Tally, text: Abstract, /) -> Abstract:
    def lower(member: Member) -> Abstract:
        if isinstance(member, Constant):
            return scalar(str(member.value).lower())
        if isinstance(member, IdText):
            return member
        return Stem(stem_of(member).lower()) if stem_of(member).isascii() else ANY_TEXT

    return tally.each(lower, text)


def _strip(tally: Tally, text: Abstract, /, *characters: Abstract) -> Abstract:
    return concretely(str.strip, ANY_TEXT)(tally, text, *characters) if characters else tally.each(strip, text)


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    if text.count(old) * len(new) > LONGEST_TEXT:
        raise NotConcreteError
    return text.replace(old, new, count)


def _stem_after_replacing(*arguments: Member) -> Abstract:
    if len(arguments) != 3 or not isinstance(arguments[0], Stem) or not known_text(arguments[1]):
        return ANY_TEXT
    stem, old, new = map(stem_of, arguments)
    return Stem(new if stem.startswith(old) else stem.partition(old[0])[0])


def _replace_filter(tally: Tally, text: Abstract, old: Abstract, new: Abstract, /, *count: Abstract) -> Abstract:
    return METHODS["replace"](tally, as_text(text), as_text(old), as_text(new), *count)


def _starts_with(*arguments: Member) -> Abstract:
    if len(arguments) != 2 or not isinstance(arguments[0], Stem):
        return BOOLEAN
    stem, prefix = arguments[0].text, known_text(arguments[1])
    if prefix is None or (prefix.startswith(stem) and prefix != stem):
        return BOOLEAN
    return answer(stem.startswith(prefix))


def _zero_filled(text: str, width: int) -> str:
    if width > 64:
        raise NotConcreteError
    return text.zfill(width)


def _slugify(text: str, separator: str = "_") -> str:
    if not _SIMPLE_NAME.fullmatch(text) or len(separator) > 1:
        raise NotConcreteError
    words = re.findall("[a-z0-9]+", text.lower())
    return separator.join(words) if words or not text else "unknown"


def _join(tally: Tally, value: Abstract, /, d: Abstract = EMPTY_TEXT) -> Abstract:
    separator = as_text(d)
    return tally.merge(*(_joined(tally, listing, separator) for listing in lists_in(tally, value)))


def _joined(tally: Tally, listing: FixedList | LooseList, separator: Abstract) -> Abstract:
    if isinstance(listing, FixedList) and len(listing.items) <= 128:
        result: Abstract = EMPTY_TEXT
        for index, item in enumerate(listing.items):
            result = concatenate(tally, concatenate(tally, result, separator) if index else result, as_text(item))
        return result
    item = as_text(item_of(listing))
    further = repeated(tally, join(separator, item))
    result = further if isinstance(further, IdText) else concatenate(tally, item, ANY_TEXT)
    return join(result, NOTHING if is_filled(listing) else EMPTY_TEXT)


def _join_method(tally: Tally, separator: Abstract, value: Abstract, /) -> Abstract:
    # Text that is marked as safe HTML escapes what it joins.
    is_plain = agreed(isinstance(member, Constant) for member in members(separator))
    return join(_join(tally, value, separator) if is_plain else ANY_TEXT, FAILED)


def _format(tally: Tally, pattern: Abstract, /, *given: Abstract) -> Abstract:
    return tally.each(
        lambda text, values: percent_format(tally, text, values), as_text(pattern), list_of(given, "tuple")
    )


def _printing_first(builtin: Builtin) -> Builtin:
    def printing(tally: Tally, value: Abstract, /, *given: Abstract) -> Abstract:
        return builtin(tally, as_text(value), *given)

    return printing


def _methods(names: str, otherwise: Abstract) -> dict[str, Builtin]:
    functions: dict[str, Callable[..., object]] = {name: getattr(str, name) for name in names.split()}
    return {name: concretely(function, otherwise) for name, function in functions.items()}


METHODS: dict[str, Builtin] = {
    **_methods("capitalize casefold lstrip removeprefix removesuffix rstrip title upper", ANY_TEXT),
    **_methods("endswith isalnum isalpha isdigit islower isnumeric isupper", UNDECIDED),
    **_methods("count find index rfind", ANY_INTEGER),
    **_methods("rsplit split splitlines", list_within(ANY_TEXT)),
    **_methods("partition rpartition", list_of([ANY_TEXT] * 3, "tuple")),
    "join": _join_method,
    "lower": _lower,
    "replace": concretely(_replace, _stem_after_replacing),
    "startswith": concretely(str.startswith, _starts_with),
    "strip": _strip,
    "zfill": concretely(_zero_filled, ANY_TEXT),
}
BUILTINS: dict[str, Builtin] = {
    "capitalize": _printing_first(METHODS["capitalize"]),
    "format": _format,
    "join": _join,
    "lower": lambda tally, value, /: _lower(tally, as_text(value)),
    "replace": _replace_filter,
    "slugify": _printing_first(concretely(_slugify, ANY_TEXT)),
    "string": lambda _, value, /: as_text(value),
    "title": _printing_first(concretely(do_title, ANY_TEXT)),
    "trim": _printing_first(_strip),
    "upper": _printing_first(METHODS["upper"]),
}
