"""Rank entities against a query. Every word must match, and typos are tried only when nothing matches without.

An entity's score depends on that entity and the query alone, so what is hidden can change no result.
"""

import re
from collections.abc import Set
from typing import TypeAlias

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ambient_bridge.home.home import Facet
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.words import WordIndex, word_index, words_of

_Evidence: TypeAlias = list[tuple[int, Set[str]]]
"""For one word of the query: sets of entities that match it, each with its weight."""

_FILLERS = frozenset({"a", "an", "the", "my", "our", "in", "of", "on", "at", "for", "all"})
_UMLAUT_SPELT_OUT = re.compile(r"(?<=[aou])e")
_UNSPACED_SCRIPTS = "\u0e00"  # from Thai upwards, a word of two letters may well lie inside a longer run

_SAME, _VARIANT, _START, _TYPO, _INSIDE = 10, 9, 7, 6, 4
_OWN_WORD = 10
_FACET_WEIGHTS: dict[Facet, int] = {"area": 10, "domain": 10, "class": 10, "kind": 9, "floor": 7, "device": 7}
_WHOLE_NAME = 100_000


def ranked(home: VisibleHome, query: str, within: Set[str] | None = None) -> list[str]:
    """The IDs of the visible entities that match, best first; equals in the order of their IDs."""
    index, words = word_index(home.whole), list(dict.fromkeys(words_of(query)))
    words = [word for word in words if word not in _FILLERS] or words
    scores = _scores(home, [_evidence(home, index, _spellings(index, word)) for word in words], within)
    if not scores:
        loosely = [_typos(index, word) | _spellings(index, word) for word in words]
        scores = _scores(home, [_evidence(home, index, spellings) for spellings in loosely], within)
    for id in (query.strip().lower(), *home.whole.ids("name", fold(query))):
        if home.get(id) and (within is None or id in within):
            scores[id] = scores.get(id, 0) + _WHOLE_NAME
    entities = home.whole.entities

    def order(id: str) -> tuple[int, bool, int, str]:
        entity = entities[id]
        return -scores[id], entity.hidden_in_hub or entity.category is not None, entity.name.count(" "), id

    return sorted(scores, key=order)


def _spellings(index: WordIndex, word: str) -> dict[str, int]:
    """The words of the home that this one may stand for, each with its likeness."""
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


def _evidence(home: VisibleHome, index: WordIndex, spellings: dict[str, int]) -> _Evidence:
    found: _Evidence = []
    for word, likeness in spellings.items():
        found.append((likeness * _OWN_WORD, index.named(word)))
        for facet, value in index.facets(word):
            ids = home.ids(facet, value) if facet == "kind" else home.whole.ids(facet, value)
            found.append((likeness * _FACET_WEIGHTS[facet], ids))
    return sorted(found, key=lambda match: -match[0])


def _scores(home: VisibleHome, words: list[_Evidence], within: Set[str] | None) -> dict[str, int]:
    """A word scores by its best match, and a little for each further one: named `Bedroom` and in it beats named."""
    if not words:
        return {}
    rarest, *others = sorted(words, key=lambda evidence: sum(len(ids) for _, ids in evidence))
    matching = {id for _, ids in rarest for id in ids if within is None or id in within}.difference(home.hidden)
    for evidence in others:
        matching = {id for _, ids in evidence for id in matching & ids}
    scores = dict.fromkeys(matching, 0)
    for evidence in words:
        seen: set[str] = set()
        for weight, ids in evidence:
            for id in matching & ids:
                scores[id] += weight if id in seen else weight * 20
                seen.add(id)
    return scores
