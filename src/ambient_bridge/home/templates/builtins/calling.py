"""Calling a function, a filter, a test or a method by its name."""

import inspect
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

from ambient_bridge.home.templates.builtins import (
    conversions,
    lists,
    mappings,
    patterns,
    predicates,
    registries,
    states,
    strings,
    vocabulary,
)
from ambient_bridge.home.templates.builtins.concrete import Builtin
from ambient_bridge.home.templates.comparisons import UNDECIDED
from ambient_bridge.home.templates.members import (
    ANY_TEXT,
    DATETIME,
    FAILED,
    NONE,
    UNDEFINED,
    UNKNOWN,
    Abstract,
    KeyedValues,
    Member,
    is_text,
    known_text,
    weight,
)
from ambient_bridge.home.templates.operators import brace_format
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import between, join

Usage: TypeAlias = Literal["function", "filter", "test"]

_FUNCTIONS: dict[str, Builtin] = {
    **conversions.BUILTINS,
    **lists.BUILTINS,
    **mappings.BUILTINS,
    **patterns.BUILTINS,
    **registries.BUILTINS,
    **states.BUILTINS,
    **strings.BUILTINS,
    **{name: predicates.TESTS_OF_VALUES[name] for name in ("contains", "is_number")},
    "as_local": lambda _tally, _value, /: DATETIME,
    "now": lambda _tally: DATETIME,
    "today_at": lambda _tally, *_time: DATETIME,
    "utcnow": lambda _tally: DATETIME,
}
_TESTS: dict[str, Builtin] = {
    **predicates.TESTS_OF_VALUES,
    **{name: states.BUILTINS[name] for name in ("has_value", "is_state", "is_state_attr")},
    "match": patterns.BUILTINS["regex_match"],
    "search": patterns.BUILTINS["regex_search"],
}
_KNOWN = {"function": vocabulary.GLOBALS, "filter": vocabulary.FILTERS, "test": vocabulary.TESTS}
# These say exactly when they fail, as do all tests. Any other may fail for reasons that are not modelled.
_EXACT_ABOUT_FAILURE = frozenset(
    {"bool", "d", "default", "float", "has_value", "iif", "int", "is_number", "is_state", "lower", "now", "states"}
    | {"string", "trim", "upper", "replace", "regex_match", "regex_search", "contains", "utcnow"}
)
_TIME_METHODS: dict[str, Abstract] = {
    "isoformat": ANY_TEXT,
    "isoweekday": between(1, 7, whole=True),
    "strftime": ANY_TEXT,
    "weekday": between(0, 6, whole=True),
}


def call(tally: Tally, usage: Usage, name: str, given: Sequence[Abstract], named: Mapping[str, Abstract]) -> Abstract:
    """Return what one of Home Assistant's functions, filters or tests gives. Any other name may read everything."""
    is_known = name in _KNOWN[usage]
    builtin = (_TESTS if usage == "test" else _FUNCTIONS).get(name) if is_known else None
    if builtin and _takes(builtin, len(given), tuple(named)):
        tally.spend(sum(map(weight, given)) / 8)
        tally.may_fail |= usage != "test" and name not in _EXACT_ABOUT_FAILURE
        return tally.settle(builtin(tally, *given, **named))
    if is_known and name in states.BUILTINS and given and not named:
        return tally.settle(states.read_all(tally, *given[:1]))
    tally.everything |= not is_known or name in vocabulary.STATE_READERS or name in vocabulary.SELECTORS
    return tally.settle(UNDECIDED if usage == "test" and is_known and name != "apply" else UNKNOWN)


def call_method(
    tally: Tally, owner: Member, name: str, given: Sequence[Abstract], named: dict[str, Abstract]
) -> Abstract:
    """Return what `owner.name(...)` gives. The sandbox lets no method change a list or a mapping."""
    if owner is UNDEFINED or owner == NONE:
        return FAILED
    if owner is DATETIME:
        return join(_TIME_METHODS.get(name, UNKNOWN), FAILED)
    pattern = known_text(owner)
    if name == "format" and pattern is not None:
        return brace_format(tally, pattern, tuple(given), named)
    method = None
    if is_text(owner):
        method = strings.METHODS.get(name)
    elif isinstance(owner, KeyedValues):
        method = mappings.METHODS.get(name)
    if method and _takes(method, len(given) + 1, tuple(named)):
        tally.spend(weight(owner) / 32)
        tally.may_fail |= bool(named)
        return method(tally, owner, *given, **named)
    return UNKNOWN


@lru_cache(maxsize=1024)
def _takes(builtin: Builtin, count: int, names: tuple[str, ...]) -> bool:
    try:
        inspect.signature(builtin).bind(None, *[None] * count, **dict.fromkeys(names))
    except TypeError:
        return False
    return True
