"""The filters and tests that take a regular expression. One that could backtrack for long is not run."""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache, partial

from ambient_bridge.home.templates.builtins.concrete import Builtin, NotConcreteError, concretely
from ambient_bridge.home.templates.members import ANY_TEXT, BOOLEAN, UNKNOWN, Abstract
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.text import as_text
from ambient_bridge.home.templates.values import LONGEST_TEXT

_LONGEST_PATTERN = 512
_MOST_ATTEMPTS = 2_000_000
_ATTEMPTS_IN_A_STEP = 500
# A repeated group, or a kind of group that changes how the rest of the pattern is read.
_UNBOUNDED = re.compile(r"\)[*+{]|\(\?(?![:=!]|i\))")


@lru_cache(maxsize=512)
def _compiled(find: str, ignorecase: bool) -> re.Pattern[str] | None:
    if len(find) > _LONGEST_PATTERN or _UNBOUNDED.search(find):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(find, re.IGNORECASE if ignorecase else 0)
    except (re.error, OverflowError, RecursionError):
        return None


def _pattern(tally: Tally, text: str, find: str, ignorecase: object) -> re.Pattern[str]:
    """Return a pattern, having counted the most ways in which it can be tried on this text."""
    tally.spend(len(find) / 16)
    pattern = _compiled(find, bool(ignorecase))
    if pattern is None:
        raise NotConcreteError
    repeats, bars = sum(map(find.count, "*+{")), find.count("|")
    choices = 2 ** find.count("?") * min(2**bars, (bars + 1) ** (find.count("(") + 1))
    attempts = (len(text) + 1) ** (repeats + 1) * choices
    if attempts > _MOST_ATTEMPTS or (attempts > _ATTEMPTS_IN_A_STEP * 10 and not tally.has_time):
        raise NotConcreteError
    tally.spend(attempts / _ATTEMPTS_IN_A_STEP)
    return pattern


def _match(tally: Tally, text: str, find: str = "", ignorecase: object = False) -> bool:
    return _pattern(tally, text, find, ignorecase).match(text) is not None


def _search(tally: Tally, text: str, find: str = "", ignorecase: object = False) -> bool:
    return _pattern(tally, text, find, ignorecase).search(text) is not None


def _replace(tally: Tally, text: str, find: str = "", replace: str = "", ignorecase: object = False) -> str:
    if (len(text) + 1) * len(replace) * (len(text) if "\\" in replace else 1) > LONGEST_TEXT * 16:
        raise NotConcreteError
    try:
        return _pattern(tally, text, find, ignorecase).sub(replace, text)
    except re.error as error:
        raise NotConcreteError from error


def _find_all(tally: Tally, text: str, find: str = "", ignorecase: object = False) -> list[object]:
    if len(text) > 1024:
        raise NotConcreteError
    return _pattern(tally, text, find, ignorecase).findall(text)


def _find_one(tally: Tally, text: str, find: str = "", index: int = 0, ignorecase: object = False) -> object:
    return _find_all(tally, text, find, ignorecase)[index]


def _on_text(function: Callable[..., object], otherwise: Abstract) -> Builtin:
    def builtin(tally: Tally, value: Abstract, /, *given: Abstract, **named: Abstract) -> Abstract:
        return concretely(partial(function, tally), otherwise)(tally, as_text(value), *given, **named)

    return builtin


BUILTINS: dict[str, Builtin] = {
    "regex_match": _on_text(_match, BOOLEAN),
    "regex_search": _on_text(_search, BOOLEAN),
    "regex_replace": _on_text(_replace, ANY_TEXT),
    "regex_findall": _on_text(_find_all, UNKNOWN),
    "regex_findall_index": _on_text(_find_one, UNKNOWN),
}
