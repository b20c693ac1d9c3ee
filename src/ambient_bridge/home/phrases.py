"""Numbers of things, and lists of them, as they stand in a sentence."""

import re
from collections.abc import Sequence

_ENTITY_ID = re.compile(r"[a-z_]+\.[a-z0-9_]")


def counted(number: int, noun: str) -> str:
    """Return a number with its noun: `1 rule`, `1,200 rules`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: Sequence[str], most: int) -> str:
    """Return the first `most` names and count the rest: `Porch, Shed and 3 more`."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def listed(words: Sequence[str], last: str) -> str:
    """Return words as a list in a sentence: `Porch, Shed and Hall`, where `last` is `and`."""
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def capital(text: str) -> str:
    """Return a text with a capital first letter and the rest as it is. One that starts with an ID is left alone."""
    if _ENTITY_ID.match(text):
        return text
    return text[:1].upper() + text[1:]
