"""Text that a client wrote and a person will read as it is."""

import re
import unicodedata

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.redaction import redact

# Phones render HTML, and the hub's own pages Markdown, where a picture is fetched from wherever it names.
_MARKUP = re.compile(r"<[a-zA-Z/!]|&#|&[a-z]+;|\]\(|\]\[|^\s*\[[^\]]*\]:", re.MULTILINE)
_JOINERS = "\u200c\u200d"


def require_plain(argument: str, text: str, *, lines: bool = False) -> None:
    """Refuse a text with a template, markup or a control character. `lines` lets it have line breaks and tabs."""
    if is_template(text):
        raise InvalidArgument(f"The {argument} holds a template. Only plain text is sent.")
    if _MARKUP.search(text):
        raise InvalidArgument(f"The {argument} holds HTML or a Markdown link. Only plain text is sent.")
    allowed = _JOINERS
    if lines:
        allowed += "\r\n\t"
    for character in text:
        if character not in allowed and unicodedata.category(character) in ("Cc", "Cf", "Cs"):
            raise InvalidArgument(f"The {argument} holds the control character {character!a}. Only plain text is sent.")


def require_showable(argument: str, text: str) -> None:
    """Refuse a text to be spoken if redaction would keep some of its words from the owner who approves it."""
    if redact(text) != text:
        raise InvalidArgument(
            f"The {argument} is too long, or part of it looks like a secret, so the owner could not read all of it.",
            "Say it as a plain sentence, with no password, code or link.",
        )
