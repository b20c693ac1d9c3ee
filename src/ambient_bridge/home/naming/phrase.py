"""A name as it was given, taken apart into words, places and words for kinds. Nothing hidden bears on it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ambient_bridge.home.naming.compounds import compound_readings
from ambient_bridge.home.naming.other_languages import ALL, PLURALS_BY_UMLAUT
from ambient_bridge.home.naming.places import mentions, place_names
from ambient_bridge.home.naming.sorts import KindWord
from ambient_bridge.home.naming.vocabulary import UNSPACED, Vocabulary, split, vocabulary_of
from ambient_bridge.home.word_index import word_index

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome

_LONGEST_KIND_WORD = 3
_JOINS_ITS_ARTICLE = re.compile("[\u0590-\u06ff]")


@dataclass(frozen=True, slots=True)
class KindMention:
    """A word for a kind, and the positions that it takes."""

    word: KindWord
    positions: range


class Phrase:
    """The words of one name. Sets of positions say which of them play which part."""

    def __init__(self, home: "VisibleHome", reference: str) -> None:
        self.vocabulary = vocabulary = vocabulary_of(home.whole.info)
        self.place_words = {word for _, name in place_names(home) for word in name}
        self.words = tuple(_Splitter(home, vocabulary, self.place_words).parts(split(reference)))
        self.forms = [vocabulary.forms(word) for word in self.words]
        self.places = mentions(home, vocabulary, self.words)
        spelled = unicodedata.normalize("NFC", reference).lower()
        self._plurals = {split(word)[0] for word in PLURALS_BY_UMLAUT if word in spelled}
        self.kinds = list(self._kind_mentions())
        self.articles: set[int] = set()
        self.links: set[int] = set()
        self._find_small_words()

    @cached_property
    def last_kinds(self) -> list[KindMention]:
        """Return the words for kinds that end last, outside the names of places. They say what the thing is."""
        in_places = {position for mention in self.places for position in mention.positions}
        kinds = [mention for mention in self.kinds if not in_places.issuperset(mention.positions)]
        end = max((mention.positions.stop for mention in kinds), default=0)
        return [mention for mention in kinds if mention.positions.stop == end]

    @property
    def meaningful(self) -> set[int]:
        """Return the positions of all words but articles and links."""
        return set(range(len(self.words))) - self.articles - self.links

    @property
    def is_a_bare_kind(self) -> bool:
        """Tell whether it is the word for a kind and no more, as `the light` is."""
        return any(self.meaningful.issubset(mention.positions) for mention in self.kinds)

    @cached_property
    def names_something(self) -> bool:
        """Tell whether it has any word but numbers and the likes of `the`, `on` and `all`."""
        small = self.vocabulary.articles | self.vocabulary.links | self.vocabulary.quantifiers
        return any(word not in small and not word.isdigit() for word in self.words)

    def says(self, name: Sequence[str], positions: Iterable[int], inflected: bool = False) -> bool:
        """Tell whether the words at these positions are this whole name, whatever its own articles."""
        said = [position for position in sorted(positions) if position not in self.articles]
        wanted = [word for word in name[:-1] if word not in self.vocabulary.articles] + list(name[-1:])
        if UNSPACED.search("".join(name)) or len(said) != len(wanted):
            return _run_together(self.words[position] for position in said) in map(_run_together, (name, wanted))
        if inflected:
            return all(word in self.forms[position] for position, word in zip(said, wanted, strict=True))
        return all(self._is_same(position, word) for position, word in zip(said, wanted, strict=True))

    def _is_same(self, position: int, word: str) -> bool:
        """An ending may be an article, but a plural is another name."""
        said = self.words[position]
        is_joined = said.startswith(word) and said.removeprefix(word) in self.vocabulary.endings
        return said == word or (is_joined and word in self.forms[position] and not self._is_plural(position))

    def _is_plural(self, position: int) -> bool:
        return any(kind.word.is_plural and position in kind.positions for kind in self.kinds)

    def _kind_mentions(self) -> Iterator[KindMention]:
        for start in range(len(self.words)):
            for end in range(start + 1, min(start + _LONGEST_KIND_WORD, len(self.words)) + 1):
                if word := self._kind_word(" ".join(self.words[start:end])):
                    if self.words[0] in ALL or self.words[end - 1] in self._plurals:
                        word = replace(word, is_plural=True)
                    yield KindMention(word, range(start, end))

    def _kind_word(self, text: str) -> KindWord | None:
        known = self.vocabulary.kind_words
        stems = (text.removesuffix(ending) for ending in sorted(self.vocabulary.endings, key=len))
        return next((known[form] for form in (text, *stems) if form in known), None)

    def _find_small_words(self) -> None:
        """The last word always counts, as in `Lamp A` and `Lights On`, and so does the name of a place."""
        in_places = {position for mention in self.places for position in mention.positions}
        for position, word in enumerate(self.words[:-1]):
            if position in in_places:
                continue
            leads = position == 0 or position - 1 in self.articles | self.links
            if word in self.vocabulary.articles and (leads or len(word) > 1 or position + 1 in in_places):
                self.articles.add(position)
            elif word in self.vocabulary.links and (position > 0 or in_places):
                self.links.add(position)


def _run_together(words: Iterable[str]) -> str:
    """`Night Light` and `nightlight` are one name, but `1 2` and `12` are not."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


class _Splitter:
    """Takes apart words that the home does not have, such as `Küchenlicht` and `书房的灯`."""

    def __init__(self, home: "VisibleHome", vocabulary: Vocabulary, place_words: Set[str]) -> None:
        self._home, self._vocabulary = home, vocabulary
        self._place_words = place_words

    def parts(self, words: Iterable[str]) -> Iterator[str]:
        for word in words:
            if self._is_known(word):
                yield word
            elif UNSPACED.search(word):
                yield from self._longest_first(word)
            else:
                yield from self._compound(word) or self._with_article(word) or [word]

    def _is_known(self, word: str) -> bool:
        if word in self._vocabulary.kind_words or word in self._place_words or self._home.ids("name", word):
            return True
        named = self._home.among(word_index(self._home.whole).named(word)) if not UNSPACED.search(word) else []
        return any(word in split(name) for entity in named for name in entity.names)

    def _longest_first(self, text: str) -> Iterator[str]:
        small = self._vocabulary.articles | self._vocabulary.links
        unknown = ""
        while text:
            beginnings = (text[:end] for end in range(len(text), 0, -1))
            known = next((part for part in beginnings if part in small or self._is_known(part)), "")
            if known:
                yield from filter(None, (unknown, known))
                unknown, text = "", text.removeprefix(known)
            else:
                unknown, text = unknown + text[0], text[1:]
        if unknown:
            yield unknown

    def _compound(self, word: str) -> list[str]:
        """In English only a place is split off: a `nightlight` is not any light with `night` in its name."""
        for first, last in compound_readings(self._vocabulary, word):
            if self._begins_another_place(first):
                continue
            if first in self._place_words or (self._vocabulary.has_compounds and self._is_known(first)):
                return [first, last]
        return []

    def _begins_another_place(self, part: str) -> bool:
        """`Gästelampe` is no more the lamp of the `Gäste-WC` than of the `Gästezimmer`."""
        is_a_place = any(part in area.names for area in self._home.areas.values())
        return not is_a_place and any(word != part and word.startswith(part) for word in self._place_words)

    def _with_article(self, word: str) -> list[str]:
        for article in self._vocabulary.articles if _JOINS_ITS_ARTICLE.match(word) else ():
            if word.startswith(article) and self._is_known(word.removeprefix(article)):
                return [article, word.removeprefix(article)]
        return []
