"""The articles and the words for kinds that count in a home: those of English, and those of the hub's language.

They come from the hub's own translations, from the templates of its voice assistant, which are read at first need, and
from a short table.

Plurals are known only where they are regular. A name whose stem changes with its case, as Russian names do, needs an
alias.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING

from ambient_bridge.home.names import WORD, fold
from ambient_bridge.home.naming import english, other_languages
from ambient_bridge.home.naming.sorts import KindWord, Sort
from ambient_bridge.home.registries import HubInfo

if TYPE_CHECKING:
    from ambient_bridge.home.naming.sentences import Sentences

# Neither source says which words are plural. A word that no ending here explains counts as singular, which is narrower.
_PLURAL_ENDINGS = {
    "en": ">s h>hes y>ies",
    "de": "e>en >e >en >er >ern o>os",
    "nl": ">en >s",
    "fr": ">s >x",
    "es": ">s >es z>ces",
    "pt": ">s >es",
    "ca": ">s a>es",
    "it": "a>e e>i o>i",
    "sv": "a>or a>orna >ar >arna >er >erna",
    "da": "e>er e>erne >er >erne >ene",
    "nb": "e>er e>ene >er >ene",
    "pl": "a>y ka>ki o>a >y",
    "cs": "o>a >y",
    "ru": "а>ы >ы >и",
    "fi": ">t",
}
_LANGUAGES_WITH_ARTICLES = ("de", "nl", "fr", "es", "it", "pt")
_ARTICLES_THAT_ARE_ENGLISH_WORDS = {"den"}
_LONGEST_ARTICLE, _LONGEST_ENDING = 3, 4
# The templates join these to a name like an ending, but in a script without spaces they are words between two others.
_PARTICLES = {"の", "的"}
_SHORTEST_STEM = 3
_POSSESSIVE = re.compile(r"(?<=\w)'s\b")
_HAN_RUN = re.compile(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
"""Finds a letter of a script that puts no space between words."""


@lru_cache(maxsize=2**15)
def split(text: str) -> tuple[str, ...]:
    """Return the folded words of a name. Chinese characters stay together, as one of them is often no word."""
    parts = _POSSESSIVE.sub("s", fold(text)).split()
    return tuple(word for part in parts for word in _HAN_RUN.sub("", " ".join(WORD.findall(part))).split())


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """All words are folded, and a kind's word may be several with spaces between them."""

    articles: frozenset[str]
    links: frozenset[str]
    """What stands between a thing and its place, such as `in`."""
    quantifiers: frozenset[str]
    """What may precede a plural, such as `all`."""
    endings: frozenset[str]
    """What the language joins to any name, such as a definite article or a case."""
    kind_words: Mapping[str, KindWord]
    other_number: Mapping[str, frozenset[str]]
    """For a kind's word, its singular or its plurals."""
    has_compounds: bool = False

    def forms(self, word: str) -> set[str]:
        """Return the words of a name that this word may stand for."""
        found = {word, *self.other_number.get(word, ())}
        for singular, plural in _endings_of("en") if word.isascii() else ():
            found.update(_swapped(word, singular, plural), _swapped(word, plural, singular))
        for ending in self.endings:
            found.update(_swapped(word, ending, ""))
        return found


def vocabulary_of(info: HubInfo) -> Vocabulary:
    """Return the vocabulary of the home with these settings."""
    return _vocabulary(info.language, info.type_names)


def is_foreign_article(word: str) -> bool:
    """Tell whether this is an article in one of the commonest languages, as names need not be in that of the hub."""
    return len(word) <= _LONGEST_ARTICLE and word in _foreign_articles()


@cache
def _foreign_articles() -> frozenset[str]:
    languages = filter(None, map(_sentences, _LANGUAGES_WITH_ARTICLES))
    words = _words(article for sentences in languages for article in sentences.articles())
    return frozenset(word for word in words if len(word) > 1 or word == "l") - _ARTICLES_THAT_ARE_ENGLISH_WORDS


@lru_cache(maxsize=8)
def _vocabulary(language: str, type_names: tuple[tuple[str, str | None, str], ...]) -> Vocabulary:
    articles, links, quantifiers, endings = english.ARTICLES, english.LINKS, english.QUANTIFIERS, frozenset[str]()
    nouns = [(name, Sort(domain, device_class)) for domain, device_class, name in type_names]
    family = language.partition("-")[0]
    for in_english, own_words in other_languages.KIND_WORDS.get(family, {}).items():
        nouns += product(own_words.split(", "), english.KIND_WORDS[in_english].sorts)
    if not english.is_english(language) and (sentences := _sentences(language)):
        articles |= _words(sentences.articles())
        links |= _words(sentences.links()) - articles
        joined = _words(sentences.endings())
        endings = frozenset(filter(_is_ending, joined))
        links |= joined & _PARTICLES
        nouns += [(noun, Sort("cover", device_class)) for noun, device_class in sentences.cover_nouns()]
        for domain in ("light", "fan"):
            phrases = set(filter(None, map(split, sentences.nouns(domain))))
            nouns += [(noun, Sort(domain)) for noun in _general_nouns(phrases) if noun not in articles | links]
            quantifiers |= {words[0] for words in phrases if words[1:] in phrases} - articles - links
    kind_words: dict[str, KindWord] = {}
    other_number: dict[str, frozenset[str]] = {}
    for code, words in ((family, _meanings(nouns)), ("en", english.KIND_WORDS)):
        kind_words |= words
        for singular, plural in _plurals(code, words):
            kind_words[plural] = replace(words[singular], is_plural=True)
            other_number[plural] = other_number.get(plural, frozenset()) | {singular}
            other_number[singular] = other_number.get(singular, frozenset()) | {plural}
    has_compounds = family in other_languages.COMPOUNDING
    return Vocabulary(articles, links, quantifiers, endings, kind_words, other_number, has_compounds)


def _sentences(language: str) -> "Sentences | None":
    # The parser takes a tenth of a second to import, and most commands never need it.
    from ambient_bridge.home.naming.sentences import sentences_in

    return sentences_in(language)


def _words(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(word for text in texts for word in split(text))


def _is_ending(text: str) -> bool:
    return len(text) <= _LONGEST_ENDING and not UNSPACED.search(text)


def _general_nouns(phrases: set[tuple[str, ...]]) -> Iterator[str]:
    """A compound such as `desk lamp` is no word for every light."""
    nouns = {words[0] for words in phrases if len(words) == 1}
    nouns = {noun for noun in nouns if len(noun) >= _SHORTEST_STEM or not noun.isascii()}
    for noun in nouns:
        if not any(noun != other and noun.endswith(other) for other in nouns):
            yield noun


def _meanings(nouns: Iterable[tuple[str, Sort]]) -> dict[str, KindWord]:
    sorts: dict[str, dict[Sort, None]] = {}
    for noun, sort in nouns:
        sorts.setdefault(" ".join(split(noun)), {})[sort] = None
    return {noun: KindWord(tuple(found), _near(found)) for noun, found in sorts.items() if noun}


def _near(sorts: Iterable[Sort]) -> tuple[Sort, ...]:
    """A word may also mean what the English word for the same sort may, as `door` may mean a lock.

    The narrowest English word counts: that for a garage is `garage door`, which means no lock.
    """
    near: list[Sort] = []
    for sort in sorts:
        if words := [word for word in english.KIND_WORDS.values() if sort in word.sorts]:
            near += min(words, key=lambda word: len(word.sorts)).near
    return tuple(dict.fromkeys(near))


def _plurals(language: str, words: Iterable[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        for singular, plural in _endings_of(language):
            yield from ((word, form) for form in _swapped(word, singular, plural))


@cache
def _endings_of(language: str) -> list[tuple[str, str]]:
    pairs = (pair.partition(">") for pair in _PLURAL_ENDINGS.get(language, "").split())
    return [(singular, plural) for singular, _, plural in pairs]


def _swapped(word: str, ending: str, other: str) -> list[str]:
    """Return the word with another ending, or nothing if it lacks this one or too little would be left."""
    stem = word.removesuffix(ending)
    is_long_enough = min(len(word), len(stem + other)) >= _SHORTEST_STEM
    return [stem + other] if word.endswith(ending) and is_long_enough and not word.isdigit() else []
