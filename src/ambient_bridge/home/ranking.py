"""Rank entities against a query. Every word must match, and typos are tried only when nothing matches without.

An entity's score depends on that entity and the query alone, so what is hidden can change no result.
"""

import re
from collections.abc import Iterable, Set
from heapq import nsmallest
from typing import TYPE_CHECKING, TypeAlias

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ambient_bridge.home.home import Facet
from ambient_bridge.home.names import fold, words_of
from ambient_bridge.home.naming.vocabulary import Vocabulary, is_foreign_article, vocabulary_of
from ambient_bridge.home.word_index import WordIndex, word_index

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome

_Evidence: TypeAlias = list[tuple[int, Set[str]]]
"""For one word of the query: sets of entities that match it, each with its weight."""
_Tiers: TypeAlias = dict[int, set[str]]
"""Entity IDs by their score."""

_FILLERS = frozenset({"a", "an", "the", "my", "our", "in", "of", "on", "at", "for", "all"})
# Like a word for a kind, these mean what they say in a home that has no such thing: `power` is no slip for `mower`.
_MEASURED = frozenset(
    {"power", "energy", "current", "voltage", "battery", "water", "humidity", "moisture", "pressure", "illuminance"}
    | {"motion", "occupancy", "presence", "smoke", "sound", "heat", "cold", "rain", "wind", "speed", "weight", "cost"}
)
_UMLAUT_SPELT_OUT = re.compile(r"(?<=[aou])e")
_UNSPACED_SCRIPTS = "\u0e00"  # from Thai upwards, a word of two letters may well lie inside a longer run

_SAME, _VARIANT, _START, _TYPO, _INSIDE = 10, 9, 7, 6, 4
_OWN_WORD = 10
_FACET_WEIGHTS: dict[Facet, int] = {"area": 10, "domain": 10, "class": 10, "kind": 9, "floor": 7, "device": 7}
_BEST_MATCH = 20
_WHOLE_NAME = 100_000


class Ranking:
    """The visible entities that match a query. Only as many as are asked for are ever sorted."""

    def __init__(self, home: "VisibleHome", query: str, within: Set[str] | None = None) -> None:
        index = word_index(home.whole)
        words = list(dict.fromkeys(words_of(query)))
        words = [word for word in words if word not in _FILLERS] or words
        tiers = _tiers(home, (_evidence(home, index, _spellings(index, word)) for word in words), within)
        if not tiers:
            tiers = _second_try(home, index, words, within)
        for exact in ({query.strip().lower()} & home.whole.entities.keys(), home.whole.ids("name", fold(query))):
            _promote(tiers, set(exact if within is None else exact & within).difference(home.hidden))
        self._tiers = tiers
        self._tie_breaks = index.tie_breaks
        self.total = sum(map(len, tiers.values()))

    @property
    def ids(self) -> set[str]:
        """Return the IDs of all matches."""
        return set[str]().union(*self._tiers.values())

    def best(self, count: int) -> list[str]:
        """Return the IDs of the best matches, in order."""
        found: list[str] = []
        for score in sorted(self._tiers, reverse=True):
            if len(found) >= count:
                break
            found += nsmallest(count - len(found), self._tiers[score], key=self._tie_breaks.__getitem__)
        return found


def ranked(home: "VisibleHome", query: str, within: Set[str] | None = None) -> list[str]:
    """Return the IDs of the visible entities that match, best first, and equals in the order of their IDs."""
    ranking = Ranking(home, query, within)
    return ranking.best(ranking.total)


def _second_try(home: "VisibleHome", index: WordIndex, words: list[str], within: Set[str] | None) -> _Tiers:
    """Read the words in the home's language, then with typos, and last without another language's article."""
    vocabulary = vocabulary_of(home.whole.info)
    words = [word for word in words if word not in vocabulary.articles | vocabulary.links] or words
    for with_typos in (False, True):
        evidence = (_in_language(home, index, vocabulary, word, with_typos) for word in words)
        if tiers := _tiers(home, evidence, within):
            return tiers
    tiers = _tiers(home, (_in_language(home, index, vocabulary, word, False) for word in words[1:]), within)
    return tiers if tiers and is_foreign_article(words[0]) else {}


def _in_language(
    home: "VisibleHome", index: WordIndex, vocabulary: Vocabulary, word: str, with_typos: bool
) -> _Evidence:
    is_a_type = word in _MEASURED or word in vocabulary.kind_words
    spellings = _typos(index, word) if with_typos and not is_a_type else {}
    spellings |= dict.fromkeys(vocabulary.forms(word), _VARIANT) | _spellings(index, word)
    found = _evidence(home, index, spellings)
    if kind_word := vocabulary.kind_words.get(word):
        found += [(_VARIANT * _FACET_WEIGHTS["kind"], sort.ids(home)) for sort in kind_word.sorts or kind_word.near]
    return sorted(found, key=lambda match: -match[0])


def _spellings(index: WordIndex, word: str) -> dict[str, int]:
    """Return the words of the home that this one may stand for, each with its likeness."""
    found: dict[str, int] = {}
    unspaced = word >= _UNSPACED_SCRIPTS
    if len(word) >= (2 if unspaced else 3):
        for known in [known for known in index.vocabulary if word in known]:
            if known.startswith(word):
                found[known] = _START
            elif unspaced or len(word) > 3:
                found[known] = _INSIDE
    if len(word) > 3:
        singular = re.sub(r"ies$", "y", word).removesuffix("s")
        variants = (singular, re.sub(r"(?<=[hsx])es$", "", word), _UMLAUT_SPELT_OUT.sub("", word))
        found |= dict.fromkeys(variants, _VARIANT)
    return found | {word: _SAME}


def _typos(index: WordIndex, word: str) -> dict[str, int]:
    if len(word) < 4 or word.isdigit():
        return {}
    most_slips = 1 if len(word) < 8 else 2
    near = process.extract(word, index.vocabulary, scorer=OSA.distance, score_cutoff=most_slips, limit=None)
    return {known: _TYPO + 1 - int(slips) for known, slips, _ in near}


def _evidence(home: "VisibleHome", index: WordIndex, spellings: dict[str, int]) -> _Evidence:
    found: _Evidence = []
    for word, likeness in spellings.items():
        if named := index.named(word):
            found.append((likeness * _OWN_WORD, named))
        for facet, ids in index.by_facet(home, word):
            found.append((likeness * _FACET_WEIGHTS[facet], ids))
    return sorted(found, key=lambda match: -match[0])


def _tiers(home: "VisibleHome", words: Iterable[_Evidence], within: Set[str] | None) -> _Tiers:
    """Score the entities that match every word. It works on whole sets, as thousands may match."""
    known = []
    for evidence in words:
        if not evidence:
            return {}
        known.append(evidence)
    if not known:
        return {}
    rarest, *others = sorted(known, key=lambda evidence: sum(len(ids) for _, ids in evidence))
    matching = set[str]().union(*(ids if within is None else ids & within for _, ids in rarest))
    matching.difference_update(matching & home.hidden)
    for evidence in others:
        matching = set[str]().union(*(matching & ids for _, ids in evidence))
    tiers = {0: matching} if matching else {}
    for evidence in known:
        tiers = _with_word(tiers, evidence)
    return tiers


def _with_word(tiers: _Tiers, evidence: _Evidence) -> _Tiers:
    """Return the tiers with one more word's score added.

    A word scores by its best match, and a little for each further one: named `Bedroom` and in it beats named.
    """
    scored: _Tiers = {}
    for weight, ids in evidence:
        _put_in(scored, _take_out(scored, ids, weight) + _take_out(tiers, ids, weight * _BEST_MATCH))
    return scored


def _promote(tiers: _Tiers, ids: set[str]) -> None:
    """Put first the entities whose whole name or ID is the query, even if its words did not match."""
    if ids:
        unmatched = ids.difference(*tiers.values())
        _put_in(tiers, [*_take_out(tiers, ids, _WHOLE_NAME), (_WHOLE_NAME, unmatched)])


def _take_out(tiers: _Tiers, ids: Set[str], points: int) -> list[tuple[int, set[str]]]:
    """Remove these entities from the tiers, and return them under their scores with the points added."""
    raised = []
    for score, tier in list(tiers.items()):
        if tier <= ids:
            raised.append((score + points, tiers.pop(score)))
        elif taken := tier & ids:
            tier -= taken
            raised.append((score + points, taken))
    return raised


def _put_in(tiers: _Tiers, raised: list[tuple[int, set[str]]]) -> None:
    for score, ids in raised:
        if score in tiers:
            tiers[score] |= ids
        else:
            tiers[score] = ids
