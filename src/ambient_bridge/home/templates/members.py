"""The forms of an abstract value. Each stands for a set of real values, and `AnyOf` for the union of such sets.

Only this package looks at these classes. Others build values with `values` and ask about them with `inspection`.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

Scalar: TypeAlias = bool | int | float | str | None
ListKind: TypeAlias = Literal["list", "tuple", "generator", "other"]
"""`other` is anything else that has a length and can be looped over: a range, a mapping's keys, `states.light`."""


class Constant(NamedTuple):
    """One scalar. The tag keeps apart what Python finds equal and prints differently, such as 1, 1.0 and True."""

    value: Scalar
    tag: str


@dataclass(frozen=True, slots=True, eq=False)
class Marker:
    """A value that is told by its identity."""

    name: str


@dataclass(frozen=True, slots=True)
class NumberRange:
    """Any number from `low` to `high`. Unless it is `whole`, it may be an int or a float. It is never NaN."""

    low: float
    high: float
    whole: bool = False


@dataclass(frozen=True, slots=True)
class Stem:
    """Any text that starts with this."""

    text: str


@dataclass(frozen=True, slots=True)
class Printed:
    """The text that a number, a list or the like prints as, with any white space around it if `padded`."""

    value: "Abstract"
    padded: bool = False


@dataclass(frozen=True, slots=True)
class IdText:
    """Any text made only of white space and these words, each of which is an entity ID or a comma."""

    words: frozenset[str]


@dataclass(frozen=True, slots=True)
class FixedList:
    """A list of known length and order."""

    items: tuple["Abstract", ...]
    kind: ListKind
    weight: float = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class LooseList:
    """A list of any length whose items are all within `item`. It has at least one if it is `filled`."""

    item: "Abstract"
    kind: ListKind
    filled: bool
    weight: float = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class KeyedValues:
    """A mapping, in any order. Its `optional` keys may be absent, and any further key has a value within `rest`."""

    fields: Mapping[Scalar, "Abstract"] = field(compare=False)
    optional: frozenset[Scalar]
    rest: "Abstract"
    pairs: frozenset[tuple[Constant, "Abstract"]] = field(repr=False)
    """The fields again, in a form that can be hashed."""
    weight: float = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class StateObject:
    """One of Home Assistant's state objects. Without a `state`, it may have any that the entity can take."""

    entity_id: Constant | Stem
    state: "Abstract | None" = None


@dataclass(frozen=True, slots=True)
class Handle:
    """A namespace or a macro of the template that is being evaluated. It never leaves that evaluation."""

    of: Literal["namespace", "macro"]
    number: int


@dataclass(frozen=True, slots=True)
class AnyOf:
    """A union. With no members, it stands for a place that is never reached."""

    members: frozenset["Member"]
    weight: float = field(compare=False, repr=False)

    def __repr__(self) -> str:
        return f"AnyOf({', '.join(sorted(map(repr, self.members)))})"


Member: TypeAlias = (Constant | Marker | NumberRange | Stem | Printed | IdText) | (
    FixedList | LooseList | KeyedValues | StateObject | Handle
)
Abstract: TypeAlias = Member | AnyOf

UNKNOWN = Marker("unknown")
"""Any value at all, or an error."""
UNDEFINED = Marker("undefined")
FAILED = Marker("failed")
"""The template raises an error."""
DATETIME = Marker("datetime")
METHOD = Marker("method")
"""What a look-up gives for a key such as `items`, which a mapping lacks as a key and has as a method."""
NOTHING = AnyOf(frozenset(), 0)

NONE = Constant(None, "NoneType")
TRUE = Constant(True, "bool")
FALSE = Constant(False, "bool")
NAN = Constant(math.nan, "float")
EMPTY_TEXT = Constant("", "str")
BOOLEAN = AnyOf(frozenset({TRUE, FALSE}), 2)
ANY_TEXT = Stem("")
BLANK = IdText(frozenset())
GARBLED = Printed(METHOD)
"""Python's way to print an object, such as `<generator ...>` or `[Undefined]`, which names nothing in a home."""
ANY_INTEGER = NumberRange(-math.inf, math.inf, whole=True)
ANY_NUMBER = AnyOf(frozenset({NumberRange(-math.inf, math.inf), NAN}), 2)


def members(value: Abstract) -> Collection[Member]:
    """Return the members of a union, or else the value alone."""
    return value.members if isinstance(value, AnyOf) else (value,)


def weight(value: Abstract) -> float:
    """Return about how much work it is to go through a value once."""
    if isinstance(value, Constant):
        return 1 + len(value.value) // 256 if isinstance(value.value, str) else 1
    if isinstance(value, (AnyOf, FixedList, LooseList, KeyedValues)):
        return value.weight
    if isinstance(value, IdText):
        return 1 + len(value.words)
    if isinstance(value, Printed):
        return weight(value.value)
    return 1


def is_text(member: Abstract) -> bool:
    """Tell whether a value is surely text."""
    if isinstance(member, Constant):
        return member.tag == "str"
    return isinstance(member, (Stem, Printed, IdText))


def known_text(member: Abstract) -> str | None:
    """Return the text that a value is, if it can be only that."""
    return member.value if isinstance(member, Constant) and isinstance(member.value, str) else None
