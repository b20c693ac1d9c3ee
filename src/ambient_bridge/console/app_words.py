"""The bridge's own messages, as they can be shown to the owner of the app, who has no shell and no `.env`."""

import re

_NEEDS_A_TERMINAL = re.compile(r"`ambient-bridge|\.env\b|\b[A-Z]+(_[A-Z]+)+\b")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!])\s+")


def without_terminal(text: str) -> str:
    """Return the text less each sentence that names a command or a setting."""
    sentences = _BETWEEN_SENTENCES.split(text)
    return " ".join(sentence for sentence in sentences if not _NEEDS_A_TERMINAL.search(sentence))
