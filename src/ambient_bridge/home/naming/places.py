"""Areas and floors, as they occur among other words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.naming.vocabulary import Vocabulary, split
from ambient_bridge.home.registries import Area, Floor

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome


@dataclass(frozen=True, slots=True)
class PlaceMention:
    """A whole name or alias of a place, and the positions of its words."""

    place: Area | Floor
    positions: range

    def holds(self, entity: Entity) -> bool:
        """Tell whether the entity is in this place."""
        return self.place.id == (entity.area_id if isinstance(self.place, Area) else entity.floor_id)


def ids_in(home: "VisibleHome", place: Area | Floor) -> set[str]:
    """Return the IDs of the visible entities in an area or on a floor."""
    return home.ids("area" if isinstance(place, Area) else "floor", place.id)


def rooms_of(home: "VisibleHome", place: Area | Floor) -> list[str]:
    """Return the IDs of the visible areas on a floor, or an area's own."""
    if isinstance(place, Area):
        return [place.id]
    return [area.id for area in home.areas.values() if area.floor_id == place.id]


def is_in_plain_sight(entity: Entity) -> bool:
    """Tell whether a request to the entity's place looks at it."""
    return not (entity.hidden_in_hub or entity.category or entity.is_group)


def place_names(home: "VisibleHome") -> Iterator[tuple[Area | Floor, tuple[str, ...]]]:
    """Yield each visible place with the words of each of its names."""
    places: list[Area | Floor] = [*home.areas.values(), *home.floors.values()]
    for place in places:
        yield from ((place, words) for words in spoken_names(place))


def spoken_names(place: Area | Floor) -> list[tuple[str, ...]]:
    """Return the words of a place's name and aliases. Its ID may be left over from an older name, and is not one."""
    return [words for name in (place.name, *place.aliases) if (words := split(name))]


def mentions(home: "VisibleHome", vocabulary: Vocabulary, words: Sequence[str]) -> list[PlaceMention]:
    """Return the places that the words name. In `master bedroom`, an area called `Bedroom` is not one of them."""
    forms = [vocabulary.forms(word) for word in words]
    found = []
    for place, name in place_names(home):
        for start in range(len(words) - len(name) + 1):
            if all(word in forms[start + offset] for offset, word in enumerate(name)):
                found.append(PlaceMention(place, range(start, start + len(name))))
    return [
        one for one in dict.fromkeys(found) if not any(set(one.positions) < set(other.positions) for other in found)
    ]
