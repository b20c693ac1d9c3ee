"""What to say of a name that means no entity: what it is instead, and what search finds for it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence, Set
from typing import TYPE_CHECKING

from rapidfuzz import fuzz, process

from ambient_bridge.errors import NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.names import fold, words_of
from ambient_bridge.home.naming.compounds import compound_readings
from ambient_bridge.home.naming.places import is_in_plain_sight
from ambient_bridge.home.naming.registry_items import what_it_is
from ambient_bridge.home.naming.vocabulary import split, vocabulary_of
from ambient_bridge.home.ranking import Ranking

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome

_MOST_SUGGESTIONS = 5
_MOST_CONSIDERED = 50
_MOST_WORDS = 8
_ALL_OF_A_KIND = "To reach all of a kind, leave out targets and give kind, with an area or a floor if one is meant."
_ALL_SPEAKERS = "Leave out targets, and give an area or a floor if one is meant."
_ID = re.compile(r"[a-z_]+[.:][^\s]+", re.IGNORECASE)


def is_id(reference: str) -> bool:
    """Tell whether this is written as the ID of an entity or a statistic."""
    return _ID.fullmatch(reference.strip()) is not None


def no_entity(
    home: "VisibleHome",
    reference: str,
    is_narrowed: bool,
    domains: Collection[str],
    fits: Callable[[Entity], bool] | None,
) -> NotFound:
    """Return the error for a name that meets no rule. Candidates that `fits` come first."""
    scope = set[str]().union(*(home.ids("domain", domain) for domain in domains)) if domains else None
    ids = _like_id(home, reference, scope) if is_id(reference) else []
    entities = [home.whole.entities[id] for id in ids or _searched(home, reference, scope)]
    if fits and not ids:
        entities += filter(fits, _other_guarded(home, list(filter(fits, entities))))
        entities.sort(key=lambda entity: not fits(entity))
    candidates = [home.describe(entity) for entity in entities[:_MOST_SUGGESTIONS]]
    hints = _ruled_out(home, reference, is_narrowed, domains) or what_it_is(home, reference)
    if not hints and _is_a_whole_kind(home, reference):
        hints = [_ALL_SPEAKERS if "media_player" in domains else _ALL_OF_A_KIND]
    if not hints and candidates:
        hints = ["If a candidate is what was meant, repeat the request with its ID. Otherwise use ha_search_entities."]
    where = " there" if is_narrowed else ""
    return NotFound(f"No entity{where} is called {reference!r}.", " ".join(hints), candidates=candidates)


def _other_guarded(home: "VisibleHome", found: Sequence[Entity]) -> list[Entity]:
    """Any lock may be the `front door lock`, and not only one that has a word in common with that."""
    kinds = GUARDED.intersection(map(home.kind_of, found))
    others = home.among(id for kind in kinds for id in home.ids("kind", kind))
    return [entity for entity in others if is_in_plain_sight(entity) and entity not in found]


def _ruled_out(home: "VisibleHome", reference: str, is_narrowed: bool, domains: Collection[str]) -> list[str]:
    """Say why an entity that has just this name is not the one."""
    for entity in home.having("name", fold(reference)):
        if domains and entity.domain not in domains:
            return [f"{home.describe(entity)} has that name, but this takes only {' or '.join(domains)} entities."]
        if is_narrowed:
            return [f"{home.describe(entity)} has that name, but is not in that place."]
    return []


def _is_a_whole_kind(home: "VisibleHome", reference: str) -> bool:
    vocabulary, words = vocabulary_of(home.whole.info), split(reference)
    return len(words) > 1 and words[0] in vocabulary.quantifiers and words[-1] in vocabulary.kind_words


def _like_id(home: "VisibleHome", reference: str, scope: Set[str] | None) -> list[str]:
    known = [id for id in (home.whole.entities if scope is None else scope) if id not in home.hidden]
    close = process.extract(reference.strip().lower(), known, scorer=fuzz.ratio, score_cutoff=75, limit=None)
    return [id for id, _, _ in sorted(close, key=lambda match: (-match[1], match[0]))[:3]]


def _searched(home: "VisibleHome", reference: str, scope: Set[str] | None) -> list[str]:
    """Where nothing has every word, those that have the most come first, and a rare word counts for more."""
    if found := Ranking(home, reference, scope).best(_MOST_CONSIDERED):
        return found
    vocabulary = vocabulary_of(home.whole.info)
    words = [word for word in dict.fromkeys(words_of(reference)) if word not in vocabulary.articles | vocabulary.links]
    scores: dict[str, float] = defaultdict(float)
    for word in words[:_MOST_WORDS]:
        for ids in _having_the_word(home, word, scope):
            for id in ids:
                scores[id] += 1 + 1 / (1 + len(ids))
    best = max(scores.values(), default=0)
    near = [id for id, score in scores.items() if score > best - 1 / 2]
    return sorted(near, key=lambda id: (-scores[id], id))[:_MOST_CONSIDERED]


def _having_the_word(home: "VisibleHome", word: str, scope: Set[str] | None) -> list[set[str]]:
    """Return what search finds for a word, or failing that, for each part of a compound."""
    if ids := Ranking(home, word, scope).ids:
        return [ids]
    vocabulary = vocabulary_of(home.whole.info)
    readings = list(compound_readings(vocabulary, word)) if vocabulary.has_compounds else []
    return [
        set[str]().union(*(Ranking(home, one, scope).ids for one in set(part))) for part in zip(*readings, strict=True)
    ]
