"""A plural with a place, such as `the kitchen lights`."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.naming.matching import EntityMatch
from ambient_bridge.home.naming.phrase import KindMention, Phrase
from ambient_bridge.home.naming.places import ids_in, is_in_plain_sight

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome


def plural_in_place(
    home: "VisibleHome", phrase: Phrase, within: Collection[str] | None, fits: Callable[[Entity], bool]
) -> list[Entity]:
    """Return all of that kind in that place, or nothing if the phrase says anything more or less.

    With `within`, the place was given apart. A plural with no place at all never means the whole home.
    """
    for kind in phrase.kinds:
        ids = _place(home, phrase, kind, within) if kind.word.is_plural else None
        if ids is None:
            continue
        # Whoever locks or closes must hear of a door that Home Assistant hides.
        devices = [entity for entity in home.among(ids) if not entity.category]
        present = [entity for entity in devices if is_in_plain_sight(entity) or home.kind_of(entity) in GUARDED]
        possible = [entity for entity in present if kind.word.may_mean(home, entity)]
        locks = [entity for entity in possible if home.kind_of(entity) is Kind.LOCK]
        if any(map(fits, locks)):
            return locks  # To lock `the doors` is to lock each lock, whatever it is called.
        return [entity for entity in possible if EntityMatch(home, phrase, entity).is_plainly(kind)] or possible
    return []


def _place(
    home: "VisibleHome", phrase: Phrase, kind: KindMention, within: Collection[str] | None
) -> Collection[str] | None:
    rest = phrase.meaningful.difference(kind.positions)
    if phrase.words[0] in phrase.vocabulary.quantifiers:
        rest.discard(0)
    if not rest:
        return within
    places = [mention.place for mention in phrase.places if set(mention.positions) == rest]
    return ids_in(home, places[0]) if len(places) == 1 else None
