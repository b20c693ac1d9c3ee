"""Split several names that were typed as one text, as in `clients = "kids, guest"`.

A client or a room may really have such a name, so the text alone never settles it. Until the owner corrects such a
text, a rule that restricts holds for each of its parts too, and an `allow` or a `trust` holds for none of them.
"""

import re

_PUNCTUATION = r"[,;|\t\r\n，、；،]"
_SEPARATOR = re.compile(rf"{_PUNCTUATION}|[/&+]|\s(?:and|or)\s", re.IGNORECASE)
_QUOTES_AND_BRACKETS = " \u00a0[]{}\"'“”‘’"


def parts_of(text: str) -> tuple[str, ...]:
    """Return the names that a text holds if it is meant as a list, or none if it can only be one name."""
    parts = []
    for piece in _SEPARATOR.split(text):
        name = piece.strip(_QUOTES_AND_BRACKETS)
        if name:
            parts.append(name)
    if parts == [text]:
        return ()
    return tuple(parts)


def is_punctuated(text: str) -> bool:
    """Tell whether a text is written as a list is, which few names are."""
    return bool(re.search(_PUNCTUATION, text)) or text.startswith("[")


def with_parts(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the names, each followed by its parts. This is how a rule that restricts reads them."""
    all_names = []
    for name in names:
        all_names.append(name)
        all_names += parts_of(name)
    return tuple(dict.fromkeys(all_names))
