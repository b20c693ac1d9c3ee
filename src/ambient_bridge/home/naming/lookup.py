"""From a name to what it means. The rules are tried in order, and the first that anything meets decides.

Two entities that meet one rule are ambiguous. Only what the caller can see is ever looked at.

So a hidden entity's name can pass to another: with `Desk Lamp` hidden, `desk lamp` may mean the `Kids Desk Lamp`.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ambient_bridge.errors import MOST_CANDIDATES, Ambiguous
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import EVERYDAY, GUARDED
from ambient_bridge.home.names import fold, folded
from ambient_bridge.home.naming.matching import EntityMatch
from ambient_bridge.home.naming.misses import is_id, no_entity
from ambient_bridge.home.naming.phrase import Phrase
from ambient_bridge.home.naming.plurals import plural_in_place
from ambient_bridge.home.naming.registry_items import called, places_called
from ambient_bridge.home.naming.resolution import NameRule, Resolution
from ambient_bridge.home.naming.shortlist import shortlist
from ambient_bridge.home.naming.vocabulary import is_foreign_article, split

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome

_IN_AREA = re.compile(r"(.+)\[([^\[\]]+)]")
_LONGEST_PHRASE, _MOST_WORDS = 120, 12
_SEVERAL = "Repeat the request with the ID of one of the candidates, or with each that is meant."


@dataclass(frozen=True, slots=True)
class Lookup:
    """`within` (IDs) and `domains` narrow what a name can mean, and of several those that `fits` come first.

    What is `without` (IDs) is passed over.
    """

    home: "VisibleHome"
    within: Collection[str] | None = None
    domains: Collection[str] = ()
    fits: Callable[[Entity], bool] | None = None
    without: Collection[str] = ()

    def one(self, reference: str) -> Resolution:
        """Return the one entity that a name means. Raises `NotFound` or `Ambiguous`."""
        return self._choose(reference, plurals=False)

    def one_or_several(self, reference: str) -> Resolution:
        """Return what `one` would, or for a plural with a place, all of that kind there."""
        return self._choose(reference, plurals=True)

    def namesakes(self, reference: str) -> list[Entity]:
        """Return the entities whose whole name this is, with or without an article."""
        if named := self._in_scope(self._named(reference.strip())):
            return named
        if not self._may_read_loosely(reference):
            return []
        return [match.entity for match in self._matches(Phrase(self.home, reference)) if match.is_whole_name()]

    def _choose(self, reference: str, plurals: bool) -> Resolution:
        if entity := self.home.get(reference.strip().lower()):
            return Resolution(reference, NameRule.EXACT, (entity,))
        if named := self._in_scope(self._named(reference.strip())):
            return self._by_whole_name(reference, NameRule.EXACT, named)
        if self._may_read_loosely(reference) and (resolution := self._by_rules(reference, plurals)):
            return resolution
        raise no_entity(self.home, reference, self.within is not None, self.domains, self.fits)

    def _by_whole_name(self, reference: str, rule: NameRule, named: list[Entity]) -> Resolution:
        named = self._preferred(named)
        if rivals := self._rivals_for_a_short_name(reference, rule, named):
            return self._only(reference, NameRule.WORDS, [*named, *rivals])
        return self._only(reference, rule, named)

    def _rivals_for_a_short_name(self, reference: str, rule: NameRule, named: Sequence[Entity]) -> list[Entity]:
        """A dimmer's `Light` is no more `the light` than any other, nor is a router's setting `the LED`."""
        if rule is NameRule.EXACT and not self.fits:
            return []  # a read moves nothing, and its answer names the entity
        if any(fold(reference) in folded(entity.name, *entity.aliases) or not self._suits(entity) for entity in named):
            return []
        phrase = Phrase(self.home, reference)
        is_vague = phrase.is_a_bare_kind or (rule is not NameRule.EXACT and all(map(_is_tucked_away, named)))
        if not is_vague or not all(EntityMatch(self.home, phrase, one).is_only_its_short_name() for one in named):
            return []
        domains, rivals = {entity.domain for entity in named}, []
        for match in self._matches(phrase):
            is_alike = match.entity.domain in domains or (phrase.is_a_bare_kind and match.is_plainly_that_kind())
            if is_alike and match.has_every_word() and match.may_be_that_kind() and not _is_tucked_away(match.entity):
                rivals.append(match.entity)
        return [entity for entity in self._with_rivals([*named, *rivals]) if entity not in named]

    def _named(self, reference: str) -> list[Entity]:
        home = self.home
        ids = home.ids("name", fold(reference))
        if not ids and (parts := _IN_AREA.fullmatch(reference)):
            areas = {area.id for area in home.areas.values() if fold(parts[2]) in area.names}
            return [entity for entity in home.having("name", fold(parts[1])) if entity.area_id in areas]
        return home.among(ids)

    def _may_read_loosely(self, reference: str) -> bool:
        """A wrong ID is no description, and the name of a disabled entity does not pass to another."""
        home = self.home
        if home.exact_names or is_id(reference) or len(reference) > _LONGEST_PHRASE:
            return False
        if not 0 < len(split(reference)) <= _MOST_WORDS:
            return False
        disabled = (entity for entity in home.whole.disabled.values() if entity.id not in home.hidden)
        name = fold(reference)
        return not any(name == fold(entity.name) and self._suits(entity) for entity in self._in_scope(disabled))

    def _by_rules(self, reference: str, plurals: bool) -> Resolution | None:
        phrase = Phrase(self.home, reference)
        matches = self._matches(phrase)
        if whole := [match.entity for match in matches if match.is_whole_name()]:
            return self._by_whole_name(reference, NameRule.WHOLE_NAME, whole)
        if plurals and (several := self._in_scope(plural_in_place(self.home, phrase, self.within, self._suits))):
            return Resolution(reference, NameRule.PLACE, tuple(several))
        if qualified := [match.entity for match in matches if match.is_name_with_kind_or_place()]:
            return self._only(reference, NameRule.NAME_AND_KIND, self._with_rivals(qualified) or qualified)
        if described := self._described(reference, [match for match in matches if match.has_every_word()]):
            return self._only(reference, NameRule.WORDS, described)
        return self._after_a_foreign_article(reference, phrase)

    def _matches(self, phrase: Phrase) -> list[EntityMatch]:
        entities = self._in_scope(self.home.among(shortlist(self.home, phrase)))
        return [EntityMatch(self.home, phrase, entity) for entity in entities]

    def _described(self, reference: str, matches: Sequence[EntityMatch]) -> list[Entity]:
        """Return what is left of the entities that have every word, once those that nobody would mean are gone."""
        matches = [match for match in matches if not self._needs_a_word_of_its_own(match) or match.is_singled_out()]
        matches = self._without_side_features(matches)
        # A garage door that cannot be turned on does not become its light.
        if any(match.is_plainly_that_kind() and self._is_a_device(match.entity) for match in matches):
            matches = [match for match in matches if match.may_be_that_kind()]
        taking = {entity.id for entity in self._with_rivals([match.entity for match in matches])}
        found = [match for match in matches if match.entity.id in taking] or matches
        found = [match for match in found if not _is_tucked_away(match.entity)] or found
        found = [match for match in found if match.is_plainly_that_kind()] or found
        if not self.fits and len({match.entity.device_id for match in found}) == 1:
            found = [match for match in found if match.is_main] or found
        entities = [match.entity for match in found]
        if self._is_something_else(reference, entities) or (len(entities) > 1 and not taking):
            return []
        return entities

    def _needs_a_word_of_its_own(self, match: EntityMatch) -> bool:
        return _is_tucked_away(match.entity) or (self.fits is not None and match.is_a_feature)

    def _without_side_features(self, matches: Sequence[EntityMatch]) -> list[EntityMatch]:
        """A vacuum's name does not come to mean its mop switch because the vacuum cannot be turned on."""
        main = [match.entity for match in matches if match.is_main and self._is_a_device(match.entity)]
        unsuited = {entity.device_id for entity in main if not self._suits(entity)}
        return [match for match in matches if match.is_main or match.entity.device_id not in unsuited]

    def _is_something_else(self, reference: str, entities: Sequence[Entity]) -> bool:
        """The name of a place or a label means one entity only if the caller wants a type that it has one of."""
        home = self.home
        if places_called(home, reference) and not ((self.fits or self.domains) and all(map(self._suits, entities))):
            return True
        for label in called(home, reference, home.labels):
            labelled = self._in_scope(home.having("label", label.id))
            if any(self._suits(entity) and entity not in entities for entity in labelled):
                return True
        return False

    def _after_a_foreign_article(self, reference: str, phrase: Phrase) -> Resolution | None:
        """Such a word may mean something in the home's own language, so only a whole name can follow it."""
        begins_with_a_place = any(0 in mention.positions for mention in phrase.places)
        if len(phrase.words) < 2 or 0 not in phrase.meaningful or begins_with_a_place:
            return None
        rest = Phrase(self.home, " ".join(phrase.words[1:]))
        whole = [match.entity for match in self._matches(rest) if match.is_whole_name()]
        if whole and is_foreign_article(phrase.words[0]):
            resolution = self._by_whole_name(" ".join(rest.words), NameRule.WHOLE_NAME, whole)
            return replace(resolution, reference=reference)
        return None

    def _in_scope(self, entities: Iterable[Entity]) -> list[Entity]:
        within, domains = self.within, self.domains
        present = (one for one in entities if one.id not in self.without and (within is None or one.id in within))
        return [one for one in present if not domains or one.domain in domains]

    def _is_a_device(self, entity: Entity) -> bool:
        return self.home.kind_of(entity) in EVERYDAY | GUARDED

    def _suits(self, entity: Entity) -> bool:
        return not self.fits or self.fits(entity)

    def _preferred(self, entities: list[Entity]) -> list[Entity]:
        if len(entities) == 1:
            return entities
        return list(filter(self._suits, entities)) or entities

    def _with_rivals(self, entities: list[Entity]) -> list[Entity]:
        """One that is unavailable no longer says what it can do, and its name must not pass to its neighbour."""
        suited = {entity.id: entity.domain for entity in entities if self._suits(entity)}
        domains = set(suited.values())
        return [one for one in entities if one.id in suited or (not one.available and one.domain in domains)]

    def _only(self, reference: str, rule: NameRule, entities: Sequence[Entity]) -> Resolution:
        if len(entities) == 1:
            return Resolution(reference, rule, (entities[0],))
        candidates = [self.home.describe(entity) for entity in entities[:MOST_CANDIDATES]]
        if rule is NameRule.EXACT:
            raise Ambiguous(f"{len(entities)} entities are called {reference!r}.", candidates=candidates)
        raise Ambiguous(f"{len(entities)} entities fit {reference!r}.", _SEVERAL, candidates=candidates)


def _is_tucked_away(entity: Entity) -> bool:
    return entity.hidden_in_hub or entity.category is not None
