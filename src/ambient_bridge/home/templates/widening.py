"""Making a value wider when a loop keeps changing it, so that the loop comes to rest."""

import math

from ambient_bridge.home.templates.members import (
    ANY_NUMBER,
    ANY_TEXT,
    UNKNOWN,
    Abstract,
    FixedList,
    IdText,
    LooseList,
    Member,
    is_text,
    members,
)
from ambient_bridge.home.templates.numbers import as_range
from ambient_bridge.home.templates.values import between, id_words, is_filled, item_of, join, list_within


def widened(value: Abstract, rounds: int) -> Abstract:
    """Return a value that holds this one. The more rounds it has changed for, the wider that is."""
    if rounds == 0:
        return value
    return join(*(_wider(member, rounds) for member in members(value))) if rounds < 5 else UNKNOWN


def _wider(member: Member, rounds: int) -> Abstract:
    if isinstance(member, (FixedList, LooseList)):
        return list_within(widened(item_of(member), rounds - 1), member.kind, filled=is_filled(member))
    if is_text(member):
        words = id_words(member)
        return ANY_TEXT if words is None else IdText(words)
    numbers = as_range(member)
    if numbers is None:
        return member
    return join(member, between(-math.inf, math.inf, whole=True) if numbers.whole else ANY_NUMBER)
