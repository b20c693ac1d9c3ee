"""Read the values of one TOML table as people type them. A mistake names its place and the nearest valid word."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import product
from typing import NoReturn, TypeVar

from rapidfuzz import fuzz, process

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.logs import printable
from ambient_bridge.policy.run_together import parts_of

_Word = TypeVar("_Word", bound=str)
_DOTTED = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])(?::00)?")
# None of these can be read in two ways, as 01/02/2027 can, or moves with the day on which it is read.
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M%p", " %I %p", " %I%p")
_ZONES = ("", "%z", " %z")
_LONGEST_QUOTE = 60
_FIX = "Correct it, then run `ambient-bridge policy check`."


def nearest(text: str, words: Iterable[str], at_least: int = 65) -> str | None:
    """Return the word that is most like the text, or None if none scores `at_least` out of 100."""
    found = process.extractOne(text, list(words), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=at_least)
    return found[0] if found else None


def quoted(text: str) -> str:
    """Return the text in quotes for a message, cut short if it is long."""
    if len(text) > _LONGEST_QUOTE:
        return f'"{text[:_LONGEST_QUOTE]}…"'
    return f'"{text}"'


def as_word(text: str) -> str:
    """Return a key or a word in its proper spelling, such as `turn_on` for `Turn on`."""
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def time_of_day(text: str) -> time | None:
    """Return the time that a text such as `19:30` stands for, or None if it is no time. `24:00` is midnight."""
    parts = _CLOCK.fullmatch(text.strip())
    if parts is None:
        return None
    return time(int(parts[1]) % 24, int(parts[2]))


def _date_and_time(text: str) -> datetime | None:
    """Return the moment that a text such as `March 1st, 2027 at 6 pm` stands for, or None if it is no date."""
    without_fillers = re.sub(r",|\bAT\b|(?<=\d)(?:ST|ND|RD|TH)\b", " ", text.upper())
    words = " ".join(without_fillers.split()).replace("UTC", "Z")
    with suppress(ValueError):
        return datetime.fromisoformat(words)
    for parts in product(_DAYS, _TIMES, _ZONES):
        with suppress(ValueError):
            return datetime.strptime(words, "".join(parts))  # noqa: DTZ007
    return None


def _hint_on_unknown_word(typed: str, words: Collection[str], hints: Mapping[str, str] | None) -> str:
    if hints and typed in hints:
        return hints[typed]
    close = nearest(typed, words)
    if close:
        return f'Did you mean "{close}"?'
    return f"Use one of: {', '.join(words)}."


@dataclass(frozen=True, slots=True)
class Table:
    """One table of a policy file. Each method reads a value, and raises `ConfigurationError` for a bad one."""

    where: str
    """Its place, with which each error begins, such as `policy.toml, [[deny]] number 2`."""
    items: Mapping[str, object]

    def fail(self, problem: str, hint: str = _FIX) -> NoReturn:
        """Raise a `ConfigurationError` that names this table, the problem and what to do about it."""
        raise ConfigurationError(printable(f"{self.where}: {problem}."), printable(hint))

    def having(self, keys: Collection[str], hints: Mapping[str, str] | None = None) -> "Table":
        """Return the same table under the proper spellings of these keys. Any other key is an error."""
        items: dict[str, object] = {}
        for given, value in self.items.items():
            key = self.word("key", given, keys, hints)
            if key in items:
                self.fail(f"{key} is given twice")
            items[key] = value
        return Table(self.where, items)

    def word(self, noun: str, given: str, words: Collection[_Word], hints: Mapping[str, str] | None = None) -> _Word:
        """Return the one of `words` that was typed. `hints` give advice on particular mistakes, by the wrong word."""
        typed = as_word(given)
        spellings = {word.lower(): word for word in words}
        if typed not in spellings:
            self.fail(f"unknown {noun} {quoted(given)}", _hint_on_unknown_word(typed, words, hints))
        return spellings[typed]

    def text(self, key: str) -> str | None:
        """Return the key's text without the spaces around it, or None if it is absent or blank."""
        value = self.items.get(key, "")
        if not isinstance(value, str):
            self.fail(f"{key} must be some text in quotes")
        return value.strip() or None

    def texts(self, key: str) -> tuple[str, ...] | None:
        """Return the key's list of texts without repeats, or None if it is absent. One text counts as a list."""
        if key not in self.items:
            return None
        value = self.items[key]
        items = value if isinstance(value, list) else [value]
        if not items:
            self.fail(f"{key} is an empty list", f"Name at least one, or remove {key} or the rule.")
        texts = []
        for item in items:
            if not isinstance(item, str) or not item.strip():
                self.fail(f'{key} must be a list of words in quotes, such as ["one", "two"]')
            texts.append(item.strip())
        return tuple(dict.fromkeys(texts))

    def single_texts(self, key: str) -> tuple[str, ...]:
        """Read a list of words or IDs. None of those holds a separator, so a text that does is a list mistyped."""
        texts = self.texts(key) or ()
        for text in texts:
            parts = parts_of(" ".join(text.split()))
            if not parts and "." in text:
                # A space may stand in a word, as in "turn on", but never in an ID.
                parts = tuple(text.split())
            if len(parts) > 1 and all(part[0].isalpha() for part in parts):
                listed = ", ".join(map(quoted, parts[:4]))
                self.fail(f"{key} has several values in one text, {quoted(text)}", f"Write {key} = [{listed}].")
        return texts

    def words(
        self, key: str, noun: str, words: Collection[_Word], hints: Mapping[str, str]
    ) -> tuple[_Word, ...] | None:
        """Return the key's list, each item of which must be one of `words`, or None if it is absent."""
        texts = self.single_texts(key)
        return tuple(dict.fromkeys(self.word(noun, text, words, hints) for text in texts)) or None

    def dotted(self, given: str, noun: str, example: str) -> str:
        """Return a text of the form `domain.name` in lower case. `noun` and `example` are for the error."""
        id = given.strip().lower()
        if not _DOTTED.fullmatch(id):
            self.fail(f"{quoted(given)} is not {noun}", f'Write it like "{example}". There are no wildcards.')
        return id

    def entity_id(self, given: str) -> str:
        """Return the entity ID that was typed, whether or not the home has such an entity."""
        if given.startswith("dashboard."):  # its address, which the owner copies, has hyphens
            given = given.replace("-", "_")
        return self.dotted(given, "an entity ID", "lock.front_door")

    def flag(self, key: str, default: bool = False) -> bool:
        """Return the key's `true` or `false`, or the default if it is absent."""
        value = self.items.get(key, default)
        if not isinstance(value, bool):
            self.fail(f"{key} must be true or false, without quotes")
        return value

    def number(self, key: str) -> float | None:
        """Return the key's finite number, or None if it is absent."""
        value = self.items.get(key)
        if value is None:
            return None
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e15:
            self.fail(f"{key} must be a number, without quotes")
        return value

    def count(self, key: str, default: int) -> int:
        """Return the key's whole number, which must be 1 or more, or the default if it is absent."""
        value = self.items.get(key, default)
        if isinstance(value, float):
            self.fail(f"{key} must be a whole number, with no point or exponent", "For a thousand, write 1000.")
        if isinstance(value, bool) or not isinstance(value, int) or value < 1:
            self.fail(f"{key} must be a whole number, 1 or more, without quotes")
        return value

    def moment(self, key: str) -> datetime | None:
        """Read a date with or without a time and a zone. A date alone is its first moment."""
        value = self.items.get(key)
        if value is None or isinstance(value, datetime):
            return value
        if isinstance(value, date):
            return datetime.combine(value, time())
        moment = _date_and_time(value) if isinstance(value, str) else None
        if moment is None:
            hint = f'Write it year first, as in {key} = "2027-03-01" or {key} = "2027-03-01 18:00".'
            self.fail(f"{key} must be a date, not {quoted(str(value))}", hint)
        return moment

    def clock(self, given: str) -> time:
        """Return the time of day that was typed on the 24-hour clock."""
        moment = time_of_day(given)
        if moment is None:
            self.fail(f"{quoted(given)} is not a time of day", 'Use the 24-hour clock, as in "07:00" or "19:30".')
        return moment
