"""Running a real Python function on arguments that are fully known."""

from collections.abc import Callable
from typing import Any, TypeAlias

from ambient_bridge.home.templates.access import is_indexed
from ambient_bridge.home.templates.members import FAILED, Abstract, Constant, FixedList, Member, weight
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import constant, join

Builtin: TypeAlias = Callable[..., Abstract]


class NotConcreteError(ValueError):
    """A value is not fully known, or working with it would cost too much."""


def to_python(value: Abstract) -> Any:
    """Return the one scalar, list or tuple that a value is."""
    if isinstance(value, Constant):
        return value.value
    if isinstance(value, FixedList) and is_indexed(value):
        items = [to_python(item) for item in value.items]
        return items if value.kind == "list" else tuple(items)
    raise NotConcreteError


def concretely(function: Callable[..., object], otherwise: Abstract | Builtin) -> Builtin:
    """Return a builtin that runs `function` where all arguments are known, and elsewhere gives `otherwise`.

    `otherwise` may also be a function of the arguments. The cost of `function` must be about the size of those.
    """

    def builtin(tally: Tally, /, *given: Abstract, **named: Abstract) -> Abstract:
        def apply(*chosen: Member) -> Abstract:
            tally.spend(sum(map(weight, chosen)))
            try:
                values = [to_python(member) for member in chosen]
                keywords = dict(zip(named, values[len(given) :], strict=True))
                result = constant(function(*values[: len(given)], **keywords))
            except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError):
                return join(otherwise(*chosen) if callable(otherwise) else otherwise, FAILED)
            tally.spend(weight(result))
            return result

        return tally.each(apply, *given, *named.values())

    return builtin
