"""Random secrets, in a shape that the redactor knows. Only their digests are ever stored."""

import hashlib
from secrets import token_urlsafe


def mint(letter: str) -> str:
    """`ab`, a letter that tells a person what kind of secret it is, `_`, and 256 random bits."""
    return f"ab{letter}_{token_urlsafe(32)}"


def digest(secret: str) -> str:
    # A slow hash protects a guessable password. These cannot be guessed, and one is checked on every request.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
