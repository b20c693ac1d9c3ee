"""Several names that were typed as one text, as in `clients = "kids, guest"`.

A client or a room may really have such a name, so the text alone never settles it.
"""

import re

_PUNCTUATION = r"[,;|\t\r\n，、；،]"
_SEPARATOR = re.compile(rf"{_PUNCTUATION}|[/&+]|\s(?:and|or)\s", re.IGNORECASE)
_DRESS = " \u00a0[]{}\"'“”‘’"


def parts_of(text: str) -> tuple[str, ...]:
    """Return the names that a text holds if it is meant as a list, or none if it can only be one name."""
    stripped = (part.strip(_DRESS) for part in _SEPARATOR.split(text))
    parts = tuple(part for part in stripped if part)
    return () if parts == (text,) else parts


def is_punctuated(text: str) -> bool:
    """Tell whether a text is written as a list is, which few names are."""
    return bool(re.search(_PUNCTUATION, text)) or text.startswith("[")


def with_parts(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the names, each followed by its parts. This is how a rule that restricts reads them."""
    return tuple(dict.fromkeys(each for name in names for each in (name, *parts_of(name))))
