"""The rules by which a phrase fits an entity. Each asks of one entity whether it accounts for every word."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, ROUTINES, STAND_IN_DOMAINS, Kind
from ambient_bridge.home.naming.compounds import compound_readings
from ambient_bridge.home.naming.english import ANY_PLACE, REVERSING, SWITCHING
from ambient_bridge.home.naming.phrase import KindMention, Phrase
from ambient_bridge.home.naming.places import spoken_names
from ambient_bridge.home.naming.vocabulary import split

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome

_NAMED_BY_A_SENTENCE = {*ROUTINES, Kind.HELPER}


class EntityMatch:
    """One phrase, held against one entity."""

    def __init__(self, home: "VisibleHome", phrase: Phrase, entity: Entity) -> None:
        self.entity = entity
        self._home, self._phrase = home, phrase
        self._kind = home.kind_of(entity)
        self._names = [words for name in entity.names if (words := split(name))]
        self._spelled_out = [*self._names, *map(self._without_compounds, self._names)]
        area, device = home.areas.get(entity.area_id or ""), home.whole.devices.get(entity.device_id or "")
        self._area_names = spoken_names(area) if area else []
        self._device_names = [split(name) for name in device.names] if device else []
        self._places = [mention for mention in phrase.places if mention.holds(entity)]
        self._kinds = [mention for mention in phrase.kinds if mention.word.may_mean(home, entity)]

    @property
    def is_main(self) -> bool:
        """Tell whether the entity is called just as its device is."""
        return split(self.entity.name) in self._device_names

    @property
    def is_a_feature(self) -> bool:
        """Tell whether it is a switch or the like for one thing about its device, as `Washer Child Lock` is."""
        name, entity = split(self.entity.name), self.entity
        if entity.domain not in STAND_IN_DOMAINS or entity.device_class == "outlet":
            return False
        kind_words = self._phrase.vocabulary.kind_words
        general = SWITCHING | {word for word in name if word.isdigit()}
        general |= {word for word in name if word in kind_words and kind_words[word].may_mean(self._home, entity)}
        after_the_device = (name[len(device) :] for device in self._device_names if name[: len(device)] == device)
        return any(not general.issuperset(words) for words in after_the_device)

    def is_whole_name(self) -> bool:
        """Tell whether the phrase is one of its names, but for articles, punctuation and spaces."""
        everything = range(len(self._phrase.words))
        return any(self._phrase.says(name, everything) for name in self._names)

    def is_only_its_short_name(self) -> bool:
        """Tell whether the phrase is what follows its device's name, and neither its full name nor an alias."""
        everything, names = range(len(self._phrase.words)), (self.entity.name, *self.entity.aliases)
        return self.is_whole_name() and not any(self._phrase.says(split(name), everything) for name in names)

    def is_name_with_kind_or_place(self) -> bool:
        """Tell whether the phrase is one of its names with the word for its kind, with its place, or with both."""
        phrase = self._phrase
        # A light that is only called `Light` is no more the kitchen's light than any other there.
        names = [name for name in self._names if not self._is_its_kind_word(name)]
        inflected = self._kind not in GUARDED
        return any(phrase.says(name, rest, inflected) for rest in self._possible_names() for name in names)

    def has_every_word(self) -> bool:
        """Tell whether each meaningful word is of its names, its place, its device or its type."""
        phrase = self._phrase
        if not phrase.names_something:
            return False
        needed = phrase.meaningful
        if self._kind in _NAMED_BY_A_SENTENCE:
            needed |= set() if self._places else phrase.links
            if self._leaves_out_a_reversal():
                return False
        explained = self._positions_in([*self._spelled_out, *self._device_names]) | self._in_its_area_name()
        for positions in (mention.positions for mention in self._places):
            explained.update(positions)
        for positions in (mention.positions for mention in self._kinds):
            explained.update(positions)
        device_class = split(self.entity.device_class or "")
        if len(of_class := self._positions_in([device_class])) == len(device_class):
            explained |= of_class
        return needed <= explained and self._numbers_agree() and not self._is_in_a_longer_named_place()

    def is_plainly_that_kind(self) -> bool:
        """Tell whether it is what the phrase's last word for a kind says, as a `Fan Light` is no fan."""
        return not self._phrase.last_kinds or any(map(self.is_plainly, self._phrase.last_kinds))

    def may_be_that_kind(self) -> bool:
        """Tell whether it is plainly that kind, or of a type that people also call so."""
        return self.is_plainly_that_kind() or any(mention in self._kinds for mention in self._phrase.last_kinds)

    def is_plainly(self, mention: KindMention) -> bool:
        """Tell whether the word is that for its type, or its own name says that it is one."""
        if mention.word.means(self._home, self.entity):
            return True
        forms = self._phrase.forms[mention.positions[-1]]
        if mention in self._kinds:
            if self._kind in GUARDED and self._phrase.meaningful.issubset(mention.positions):
                return False  # `the door` is any lock's, and no more that of a `Rear Door Lock`
            return any(word in forms for name in self._names for word in name)
        nouns = ([word for word in name if not word.isdigit()] for name in self._spelled_out)
        return any(words[-1] in forms for words in nouns if words)

    def is_singled_out(self) -> bool:
        """Tell whether the phrase has a word of the entity's own, and not only of its device and its place."""
        shared = self._positions_in([*self._area_names, *self._device_names])
        return bool(self._positions_in([*self._names, split(self.entity.device_class or "")]) - shared)

    def _without_compounds(self, name: Sequence[str]) -> tuple[str, ...]:
        """`Kellerlicht` is a light and a gate's `Hoftor` a gate, but a `Monitor` is no `Tor`."""
        phrase, words = self._phrase, list[str]()
        for word in name if phrase.vocabulary.has_compounds else ():
            readings = compound_readings(phrase.vocabulary, word)
            likely = (one for one in readings if one[0] in phrase.place_words or self._kind in (Kind.GATE, Kind.LOCK))
            words += next(likely, (word,))
        return tuple(words)

    def _is_its_kind_word(self, name: Sequence[str]) -> bool:
        word = self._phrase.vocabulary.kind_words.get(" ".join(name))
        return word is not None and word.may_mean(self._home, self.entity)

    def _possible_names(self) -> Iterator[Iterable[int]]:
        """Yield what is left of the phrase without a word for its kind, its place, or both."""
        phrase, kinds = self._phrase, self._kinds
        if self._kind in GUARDED:
            kinds = [mention for mention in kinds if mention.word.means(self._home, self.entity)]
        for of_kind in [range(0), *(mention.positions for mention in kinds)]:
            for of_place in [range(0), *(mention.positions for mention in self._places)]:
                if not (of_kind or of_place) or not set(of_kind).isdisjoint(of_place):
                    continue
                rest = set(range(len(phrase.words))).difference(of_kind, of_place, phrase.articles)
                yield rest
                # In `lights on script`, the `on` is part of the name.
                if phrase.links and (of_place or self._kind not in _NAMED_BY_A_SENTENCE):
                    yield _without_outer_links(phrase, rest)

    def _in_its_area_name(self) -> set[int]:
        """Part of an area's name will do, but the `room` of `guest room` is not that of the `Living Room`."""
        found: set[int] = set()
        for name in self._area_names:
            telling = [word for word in name if word not in ANY_PLACE]
            if self._positions_in([telling]):
                found |= self._positions_in([name])
        return found

    def _positions_in(self, names: Sequence[Sequence[str]]) -> set[int]:
        words = {word for name in names for word in name}
        return {position for position, forms in enumerate(self._phrase.forms) if not forms.isdisjoint(words)}

    def _leaves_out_a_reversal(self) -> bool:
        unsaid = REVERSING.difference(self._phrase.words)
        return not unsaid.isdisjoint(split(self.entity.name))

    def _numbers_agree(self) -> bool:
        """A number belongs to the word before it: `Lamp 1` in `Bedroom 2` is not `lamp 2`."""
        words = self._phrase.words
        pairs = {pair for name in (*self._names, *self._area_names, *self._device_names) for pair in pairwise(name)}
        in_places = {position for mention in self._places for position in mention.positions}
        for position, number in enumerate(words):
            if not number.isdigit() or position in in_places:
                continue
            if position == 0:
                if (number, words[1]) not in pairs:
                    return False
                continue
            after = {second for first, second in pairs if first in self._phrase.forms[position - 1]}
            ends_its_name = split(self.entity.name)[-1:] == (number,)
            if number not in after and (not ends_its_name or any(word.isdigit() for word in after)):
                return False
        return True

    def _is_in_a_longer_named_place(self) -> bool:
        """Where the home has a `Bedroom`, the word does not lead to the `Master Bedroom`."""
        here = {position for mention in self._places for position in mention.positions}
        of_its_area = self._positions_in(self._area_names) - here
        return any(of_its_area.issuperset(mention.positions) for mention in self._phrase.places)


def _without_outer_links(phrase: Phrase, positions: set[int]) -> list[int]:
    """Drop the links that tie a name to its place or its kind, and keep those inside it."""
    kept = sorted(positions)
    while kept and kept[0] in phrase.links:
        kept.pop(0)
    while kept and kept[-1] in phrase.links:
        kept.pop()
    return kept
