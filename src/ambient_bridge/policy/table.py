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
_FIX = "Correct it, then run `ambient-bridge policy check`."


def nearest(text: str, words: Iterable[str], at_least: int = 65) -> str | None:
    found = process.extractOne(text, list(words), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=at_least)
    return found[0] if found else None


def quoted(text: str) -> str:
    return f'"{text if len(text) <= 60 else text[:60] + "…"}"'


def as_word(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def time_of_day(text: str) -> time | None:
    parts = _CLOCK.fullmatch(text.strip())
    return time(int(parts[1]) % 24, int(parts[2])) if parts else None


def _date_and_time(text: str) -> datetime | None:
    words = " ".join(re.sub(r",|\bAT\b|(?<=\d)(?:ST|ND|RD|TH)\b", " ", text.upper()).split()).replace("UTC", "Z")
    with suppress(ValueError):
        return datetime.fromisoformat(words)
    for parts in product(_DAYS, _TIMES, _ZONES):
        with suppress(ValueError):
            return datetime.strptime(words, "".join(parts))  # noqa: DTZ007
    return None


@dataclass(frozen=True, slots=True)
class Table:
    where: str
    items: Mapping[str, object]

    def fail(self, problem: str, hint: str = _FIX) -> NoReturn:
        raise ConfigurationError(printable(f"{self.where}: {problem}."), printable(hint))

    def having(self, keys: Collection[str], hints: Mapping[str, str] | None = None) -> "Table":
        """The same table under the keys' proper spellings. Any other key is an error."""
        items: dict[str, object] = {}
        for given, value in self.items.items():
            key = self.word("key", given, keys, hints)
            if key in items:
                self.fail(f"{key} is given twice")
            items[key] = value
        return Table(self.where, items)

    def word(self, noun: str, given: str, words: Collection[_Word], hints: Mapping[str, str] | None = None) -> _Word:
        typed = as_word(given)
        spellings = {word.lower(): word for word in words}
        if typed not in spellings:
            close = nearest(typed, words)
            guess = f'Did you mean "{close}"?' if close else f"Use one of: {', '.join(words)}."
            self.fail(f"unknown {noun} {quoted(given)}", (hints or {}).get(typed, guess))
        return spellings[typed]

    def text(self, key: str) -> str | None:
        value = self.items.get(key, "")
        if not isinstance(value, str):
            self.fail(f"{key} must be some text in quotes")
        return value.strip() or None

    def texts(self, key: str) -> tuple[str, ...] | None:
        if key not in self.items:
            return None
        value = self.items[key]
        items = value if isinstance(value, list) else [value]
        if not items:
            self.fail(f"{key} is an empty list", f"Name at least one, or remove {key} or the rule.")
        texts = [item.strip() if isinstance(item, str) else "" for item in items]
        if not all(texts):
            self.fail(f'{key} must be a list of words in quotes, such as ["one", "two"]')
        return tuple(dict.fromkeys(texts))

    def single_texts(self, key: str) -> tuple[str, ...]:
        """Read a list of words or IDs. None of those holds a separator, so a text that does is a list mistyped."""
        texts = self.texts(key) or ()
        for text in texts:
            parts = parts_of(" ".join(text.split())) or (text.split() if "." in text else ())
            if len(parts) > 1 and all(part[0].isalpha() for part in parts):
                listed = ", ".join(map(quoted, parts[:4]))
                self.fail(f"{key} has several values in one text, {quoted(text)}", f"Write {key} = [{listed}].")
        return texts

    def words(
        self, key: str, noun: str, words: Collection[_Word], hints: Mapping[str, str]
    ) -> tuple[_Word, ...] | None:
        texts = self.single_texts(key)
        return tuple(dict.fromkeys(self.word(noun, text, words, hints) for text in texts)) or None

    def dotted(self, given: str, noun: str, example: str) -> str:
        if not _DOTTED.fullmatch(id := given.strip().lower()):
            self.fail(f"{quoted(given)} is not {noun}", f'Write it like "{example}". There are no wildcards.')
        return id

    def entity_id(self, given: str) -> str:
        if given.startswith("dashboard."):  # its address, which the owner copies, has hyphens
            given = given.replace("-", "_")
        return self.dotted(given, "an entity ID", "lock.front_door")

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.items.get(key, default)
        if not isinstance(value, bool):
            self.fail(f"{key} must be true or false, without quotes")
        return value

    def number(self, key: str) -> float | None:
        value = self.items.get(key)
        if value is None:
            return None
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e15:
            self.fail(f"{key} must be a number, without quotes")
        return value

    def count(self, key: str, default: int) -> int:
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
        if (moment := time_of_day(given)) is None:
            self.fail(f"{quoted(given)} is not a time of day", 'Use the 24-hour clock, as in "07:00" or "19:30".')
        return moment
