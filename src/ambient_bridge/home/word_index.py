"""The words of a home, indexed for search. Hidden entities are in it, so nothing here may rank, count or cut."""

from collections.abc import Iterable, Iterator, Set
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Facet, Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import WORD, fold

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome

_EVERYDAY_WORDS: dict[tuple[Facet, str], str] = {
    ("domain", "light"): "lamp bulb",
    ("domain", "climate"): "thermostat heating",
    ("domain", "media_player"): "speaker",
    ("kind", "blind"): "shade",
    ("class", "moisture"): "leak flood",
    ("class", "outlet"): "plug socket",
    ("class", "temperature"): "thermometer",
    ("class", "occupancy"): "presence",
}


class WordIndex:
    """Finds the entities that a word leads to.

    An entity's own words follow each change. Those of places, devices and classes lead to `Home`'s indexes.
    """

    def __init__(self, home: Home) -> None:
        self._own: dict[str, set[str]] = {}
        self._shared: dict[str, dict[Facet, set[str]]] = {}
        self._shared_names: dict[tuple[Facet, str], tuple[str, ...]] = {}
        self._gathered: dict[tuple[str, Facet], Set[str]] = {}
        self._shape = self._layout = -1
        self._info = home.info
        self.vocabulary: list[str] = []
        """Without numbers, which only ever match exactly."""
        self.tie_breaks: dict[str, str] = {}
        """By entity ID, a text that sorts entities which match equally well."""
        for entity in home.entities.values():
            self._follow(None, entity)
        home.watch(self._follow)

    def named(self, word: str) -> Set[str]:
        """Return the IDs of the entities with this word in their name, an alias or their ID."""
        return self._own.get(word, frozenset())

    def facets(self, word: str) -> Iterable[tuple[Facet, str]]:
        """Return the places, devices, classes and the like that have this word in a name."""
        return [(facet, value) for facet, values in self._shared.get(word, {}).items() for value in values]

    def by_facet(self, home: "VisibleHome", word: str) -> Iterator[tuple[Facet, Set[str]]]:
        """Yield each facet in whose names the word occurs, with all the entities that it leads to there."""
        for facet, values in self._shared.get(word, {}).items():
            if facet == "kind":
                yield from ((facet, home.ids(facet, value)) for value in values)
                continue
            # Thousands of devices may share a word.
            if (word, facet) not in self._gathered:
                self._gathered[word, facet] = set[str]().union(*(home.whole.ids(facet, value) for value in values))
            yield facet, self._gathered[word, facet]

    def refresh(self, home: Home) -> None:
        """Take in the places, devices and classes whose names have changed."""
        if self._shape == home.shape and self._info is home.info:
            return
        if self._layout != home.layout or self._info is not home.info:
            self._refresh_shared(home)
        self._shape, self._layout, self._info = home.shape, home.layout, home.info
        self.vocabulary = [word for word in self._own.keys() | self._shared.keys() if not word.isdigit()]

    def _refresh_shared(self, home: Home) -> None:
        before, after = self._shared_names, dict(_shared_names(home))
        for (facet, value), names in before.items():
            if after.get((facet, value)) != names:
                self._forget_shared(facet, value, names)
        for (facet, value), names in after.items():
            if before.get((facet, value)) != names:
                for word in _words_in(names):
                    self._shared.setdefault(word, {}).setdefault(facet, set()).add(value)
        self._shared_names, self._gathered = after, {}

    def _forget_shared(self, facet: Facet, value: str, names: tuple[str, ...]) -> None:
        for word in _words_in(names):
            facets = self._shared[word]
            facets[facet].remove(value)
            if not facets[facet]:
                del facets[facet]
            if not facets:
                del self._shared[word]

    def _follow(self, before: Entity | None, after: Entity | None) -> None:
        if after:
            self.tie_breaks[after.id] = _tie_break(after)
        elif before:
            del self.tie_breaks[before.id]
        if before and after and before.names == after.names:
            return
        if before:
            for word in _own_words(before):
                self._own[word].remove(before.id)
                if not self._own[word]:
                    del self._own[word]
        if after:
            for word in _own_words(after):
                self._own.setdefault(word, set()).add(after.id)


_indexes: WeakKeyDictionary[Home, WordIndex] = WeakKeyDictionary()


def word_index(home: Home) -> WordIndex:
    """Return the home's index, up to date. It is built at the first search, so other commands never pay for it."""
    if home not in _indexes:
        _indexes[home] = WordIndex(home)
    index = _indexes[home]
    index.refresh(home)
    return index


def translated_types(home: Home) -> dict[tuple[Facet, str], list[str]]:
    """Return the folded names that the hub's language has for each domain and each device class."""
    found: dict[tuple[Facet, str], list[str]] = {}
    for domain, device_class, name in home.info.type_names:
        key: tuple[Facet, str] = ("class", device_class) if device_class else ("domain", domain)
        found.setdefault(key, []).append(fold(name))
    return found


def _tie_break(entity: Entity) -> str:
    """Return a text that sorts what the hub tucks away last, and a longer name after a shorter.

    Texts compare far faster than tuples.
    """
    is_tucked_away = entity.hidden_in_hub or entity.category is not None
    return f"{is_tucked_away:d}{entity.name.count(' '):04}{entity.id}"


def _own_words(entity: Entity) -> set[str]:
    return _words_in((entity.id.partition(".")[2], *entity.names))


def _words_in(folded_names: tuple[str, ...]) -> set[str]:
    return set(WORD.findall(" ".join(folded_names)))


def _shared_names(home: Home) -> Iterator[tuple[tuple[Facet, str], tuple[str, ...]]]:
    for area in home.areas.values():
        yield ("area", area.id), area.names
    for floor in home.floors.values():
        yield ("floor", floor.id), floor.names
    for device in home.devices.values():
        yield ("device", device.id), device.names
    sorts: dict[Facet, Iterable[str]] = {"domain": home.values("domain"), "class": home.values("class"), "kind": Kind}
    translated = translated_types(home)
    for facet, values in sorts.items():
        for value in values:
            key = (facet, value)
            yield key, (fold(value), _EVERYDAY_WORDS.get(key, ""), *translated.get(key, ()))
