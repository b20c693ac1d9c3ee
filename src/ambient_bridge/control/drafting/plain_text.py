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
    if is_template(text):
        raise InvalidArgument(f"The {argument} holds a template. Only plain text is sent.")
    if _MARKUP.search(text):
        raise InvalidArgument(f"The {argument} holds HTML or a Markdown link. Only plain text is sent.")
    allowed = _JOINERS + "\r\n\t" * lines
    if odd := next((c for c in text if c not in allowed and unicodedata.category(c) in ("Cc", "Cf", "Cs")), None):
        raise InvalidArgument(f"The {argument} holds the control character {odd!a}. Only plain text is sent.")


def require_showable(argument: str, text: str) -> None:
    """Refuse a text to be spoken if redaction would keep some of its words from the owner who approves it."""
    if redact(text) != text:
        raise InvalidArgument(
            f"The {argument} is too long, or part of it looks like a secret, so the owner could not read all of it.",
            "Say it as a plain sentence, with no password, code or link.",
        )
