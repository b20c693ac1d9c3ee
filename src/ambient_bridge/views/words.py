"""The words of a home, indexed for search. Hidden entities are in it, so nothing here may rank, count or cut."""

import re
from collections.abc import Iterable, Iterator, Set
from weakref import WeakKeyDictionary

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Facet, Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold

# A number, one Chinese character (nothing marks where those words end), or a run of letters. `\w` would cut the words
# of Indic scripts and Thai at each vowel sign.
_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"[0-9]+|[{_HAN}]|[^\s\x00-\x60\x7b-\xbf\u2000-\u206f\u3000-\u303f{_HAN}]+")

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


def words_of(text: str) -> list[str]:
    return _WORD.findall(fold(text))


class WordIndex:
    """An entity's own words follow each change. Those of places, devices and classes lead to `Home`'s indexes."""

    def __init__(self, home: Home) -> None:
        self._own: dict[str, set[str]] = {}
        self._shared: dict[str, list[tuple[Facet, str]]] = {}
        self._shape = -1
        self.vocabulary: list[str] = []
        """Without numbers, which only ever match exactly."""
        for entity in home.entities.values():
            self._follow(None, entity)
        home.watch(self._follow)

    def named(self, word: str) -> Set[str]:
        """The entities with this word in their name, an alias or their ID."""
        return self._own.get(word, frozenset())

    def facets(self, word: str) -> Iterable[tuple[Facet, str]]:
        return self._shared.get(word, ())

    def refresh(self, home: Home) -> None:
        if self._shape == home.shape:
            return
        self._shape, self._shared = home.shape, {}
        for facet, value, names in _shared_names(home):
            for word in set(_WORD.findall(" ".join(names))):
                self._shared.setdefault(word, []).append((facet, value))
        self.vocabulary = [word for word in self._own.keys() | self._shared.keys() if not word.isdigit()]

    def _follow(self, before: Entity | None, after: Entity | None) -> None:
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
    """Built at the first search, so a command that never searches never pays for it."""
    if home not in _indexes:
        _indexes[home] = WordIndex(home)
    index = _indexes[home]
    index.refresh(home)
    return index


def _own_words(entity: Entity) -> set[str]:
    return set(_WORD.findall(" ".join((entity.id.partition(".")[2], *entity.names))))


def _shared_names(home: Home) -> Iterator[tuple[Facet, str, tuple[str, ...]]]:
    yield from (("area", area.id, area.names) for area in home.areas.values())
    yield from (("floor", floor.id, floor.names) for floor in home.floors.values())
    yield from (("device", device.id, device.names) for device in home.devices.values())
    sorts: dict[Facet, Iterable[str]] = {"domain": home.values("domain"), "class": home.values("class"), "kind": Kind}
    for facet, values in sorts.items():
        yield from ((facet, value, (fold(value), _EVERYDAY_WORDS.get((facet, value), ""))) for value in values)
