"""The one redactor, behind results, errors, logs and the audit.

Secrets are recognised three ways: by value (those the bridge was told to remember), by the key that holds them, and
by their shape in text. Short lock codes are never scrubbed by value: a caller could then learn one by seeing which
of its guesses came back redacted.
"""

import math
import re
from collections.abc import Collection, Mapping
from itertools import islice
from typing import TypeAlias

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"

REDACTED = "[redacted]"
SHORTENED = "[shortened]"
_SHORTEST_REMEMBERED = 12
_LISTS = (list, tuple, set, frozenset)
_MAPPINGS = (dict, Mapping)
"""`dict` is named first because the test for it is much the quicker."""

_SECRET_WORDS = (
    r"token|secret|passw(?:or)?d|passphrase|passcode|pwd|credentials?|api[_-]?key|apikey|authorization|auth|cookie"
    r"|signature|authsig|webhook[_-]?id|user[_-]?id|(?:access|private|encryption|local|network|app|client)[_-]?key"
    r"|latitude|longitude|gps"
)
_SECRET_KEY = re.compile(rf"(?:^|[\W_])(?:{_SECRET_WORDS}|code|usercode|pin|psk|key|lat|lon|lng)s?$", re.IGNORECASE)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_HARMLESS_CODES = ("status", "error", "exit", "fault", "country", "response", "return", "result", "reason")
_HARMLESS_KEYS = frozenset({"translation_key", *(f"{word}_code" for word in _HARMLESS_CODES)})
_NOT_HARMLESS = "".join(rf"(?<!(?<![a-z]){word}[ _])" for word in _HARMLESS_CODES)
_LABEL = (
    rf"(?:{_SECRET_WORDS}|(?<![a-z])(?:(?=code){_NOT_HARMLESS}code|usercode|pin|psk|lat|lon|lng)"
    r"""|(?<![a-z])(?<!translation_)key(?=[=\\"']))\\?["']?\s{0,4}[=:]\s{0,4}"""
)
# A device's name can end in any word, as in "LG Signature: 3 °C".
_READING = r"(?:on|off|open|closed|unavailable|unknown)(?![^\s,;])|-?\d{1,9}(?:\.\d{1,3})? (?:%|°[CF]|k?Wh?\b|ppm)"
# What stands for a token in advice, such as the bridge's own.
_PLACEHOLDER = r"(?-i:Bearer TOKEN)(?![^\s`\"'])"
_VALUE = r"""b?\\?"[^"]*"|b?\\?'[^']*'|\[[^\]]{0,200}]|(?:(?:basic|bearer|token) )?[^\s,;&}"']+"""
_DEGREES = r"-?\d{1,3}\.\d{4,}"
_SHAPES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(?<=://)[^\s/\"']{1,512}@", f"{REDACTED}@"),
        (r"(\b[a-z]{2,10}://[^\s?\"']{1,512}+\?)[^\s\"']+", rf"\1{REDACTED}"),
        (r"(/(?:webhooks?|hooks)/|/bot(?=\d))[^\s\"'?]+", rf"\1{REDACTED}"),
        (r"\beyJ[\w-]{8,1024}+\.[\w-]{8,}+\.[\w-]*", REDACTED),
        (r"\b(bearer\s+)[\w.~+/=-]{8,}", rf"\1{REDACTED}"),
        # The bridge's own secrets have capitals, which sensor.abb_charger_... and every other ID lack.
        (r"\bab[a-z]_(?=[\w-]{0,42}(?-i:[A-Z]))[\w-]{32,}", REDACTED),
        # Two numbers under one are prices: no home lies that close to 0°N 0°E.
        (rf"(?<![\d.])(?!-?0\.\d+\D{{1,4}}0\.){_DEGREES}(?:\s?[,;/_]\s?|[ -]){_DEGREES}", REDACTED),
        (rf"({_LABEL})(?!\[redacted]|{_READING}|{_PLACEHOLDER})(?:{_VALUE})", rf"\1{REDACTED}"),
        (rf"(<(?:{_SECRET_WORDS}|code|pin)>)[^<]+(?=</)", rf"\1{REDACTED}"),
    )
]
# Every shape above holds one of these, and most text holds none.
_SUSPECT = re.compile(r"[=/,]|:(?!\d\d(?:$|[:+Z.-]))|eyJ|[bB](?:earer|EARER)|ab[a-z]_|\.\d{4,}[\s;_-]")
_LOOKS_PRIVATE = re.compile(rf"(?<![0-9a-z])[0-9a-f]{{32,}}|(?<![\d.:]){_DEGREES}", re.IGNORECASE)
_remembered: set[str] = set()


def remember_secret(value: str) -> None:
    """Scrub this value from all text from now on, wherever it turns up."""
    if len(value) >= _SHORTEST_REMEMBERED:
        _remembered.add(value)


def is_secret_key(key: str) -> bool:
    return key not in _HARMLESS_KEYS and _SECRET_KEY.search(_CAMEL_HUMP.sub("_", key)) is not None


def redact_text(text: str) -> str:
    if len(text) >= _SHORTEST_REMEMBERED:
        for secret in tuple(_remembered):
            text = text.replace(secret, REDACTED)
    if _SUSPECT.search(text):
        for shape, replacement in _SHAPES:
            text = shape.sub(replacement, text)
    return text


def redact(value: object, *, depth: int = 12, items: int = 200, length: int = 1000) -> Json:
    """A copy that is safe to show or store: JSON only, no secret at any depth, and marked wherever it was cut."""
    return _Redactor(items, length).copy(value, depth)


class _Redactor:
    """Makes one copy. A long list repeats its keys and most of its texts, so each is looked at once."""

    def __init__(self, items: int, length: int) -> None:
        self._items, self._length = items, length
        self._texts: dict[str, str] = {}
        self._keys: dict[str, tuple[str, bool]] = {}

    def copy(self, value: object, depth: int) -> Json:
        if isinstance(value, str):
            return self._texts.get(value) or self._text(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, _LISTS):
            return self._list(value, depth - 1) if depth > 0 else SHORTENED
        if isinstance(value, int):
            return value if value.bit_length() < 64 else SHORTENED
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)
        if isinstance(value, _MAPPINGS):
            return self._mapping(value, depth - 1) if depth > 0 else SHORTENED
        return self._text(str(value))

    def _list(self, values: Collection[object], depth: int) -> list[Json]:
        kept = [self.copy(item, depth) for item in islice(values, self._items)]
        return [*kept, SHORTENED] if len(values) > self._items else kept

    def _mapping(self, mapping: Mapping[object, object], depth: int) -> dict[str, Json]:
        kept: dict[str, Json] = {}
        for key, item in islice(mapping.items(), self._items):
            name, secret = self._keys.get(str(key)) or self._key(str(key))
            kept[name] = REDACTED if secret else self.copy(item, depth)
        if len(mapping) > self._items:
            kept[SHORTENED] = len(mapping) - self._items
        return kept

    def _text(self, text: str) -> str:
        self._texts[text] = _bounded_text(str(text), self._length)
        return self._texts[text]

    def _key(self, key: str) -> tuple[str, bool]:
        self._keys[key] = self._text(key), is_secret_key(key)
        return self._keys[key]


def redact_prose(value: object, length: int) -> str:
    """For the hub's messages, which name no keys: whatever looks like a user ID, a key or a coordinate goes too."""
    return _bounded_text(_LOOKS_PRIVATE.sub(REDACTED, str(value)), length)


def _bounded_text(text: str, length: int) -> str:
    # Redacted before it is cut, so that no secret survives by being halved. A lone surrogate is not UTF-8.
    clean = redact_text(text[: length + 4096]).encode(errors="replace").decode()
    return clean if max(len(clean), len(text) - 4096) <= length else clean[:length] + SHORTENED
