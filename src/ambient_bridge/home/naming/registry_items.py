"""Areas, floors, labels and devices by name: the whole of it, with or without an article."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

from rapidfuzz import fuzz, process

from ambient_bridge.errors import MOST_CANDIDATES, Ambiguous, NotFound
from ambient_bridge.home.names import fold
from ambient_bridge.home.naming.vocabulary import Vocabulary, split, vocabulary_of
from ambient_bridge.home.registries import Area, Device, Floor, Label

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome

_Named = TypeVar("_Named", Area, Floor, Label, Device)

_HINTS = {
    "area": "ha_list_areas lists them.",
    "floor": "ha_list_floors lists them.",
    "label": "ha_get_entity shows an entity's labels.",
    "device": "ha_get_entity names an entity's device.",
}


def registry_item(home: "VisibleHome", noun: str, reference: str, known: Mapping[str, _Named]) -> _Named:
    """Return the one item that an ID or a name means. Raises `NotFound` or `Ambiguous`."""
    if exact := known.get(reference.strip()):
        return exact
    matches = called(home, reference, known)
    if len(matches) == 1:
        return matches[0]
    if matches:
        candidates = [f"{item.id} ({item.name})" for item in matches[:MOST_CANDIDATES]]
        raise Ambiguous(f"{len(matches)} {noun}s are called {reference!r}.", candidates=candidates)
    names = sorted(item.name for item in known.values())
    close = process.extract(reference, names, scorer=fuzz.ratio, processor=fold, score_cutoff=60, limit=3)
    hint = " ".join([*what_it_is(home, reference), _HINTS[noun]])
    raise NotFound(f"No {noun} is called {reference!r}.", hint, candidates=[name for name, _, _ in close])


def called(home: "VisibleHome", reference: str, known: Mapping[str, _Named]) -> list[_Named]:
    """Return the items with this name, or else with what is left of it after `the` or `in the`."""
    wanted = fold(reference)
    exact = [item for item in known.values() if wanted in item.names]
    if exact or home.exact_names:
        return exact
    vocabulary: Vocabulary = vocabulary_of(home.whole.info)
    words: tuple[str, ...] = split(reference)
    while words:
        spellings = {words, *((*words[:-1], words[-1].removesuffix(ending)) for ending in vocabulary.endings)}
        if found := [item for item in known.values() if not spellings.isdisjoint(map(split, item.names))]:
            return found
        words = words[1:] if words[0] in vocabulary.articles | vocabulary.links else ()
    return []


def places_called(home: "VisibleHome", reference: str) -> list[Area | Floor]:
    """Return the areas and the floors with this name."""
    return [*called(home, reference, home.areas), *called(home, reference, home.floors)]


def what_it_is(home: "VisibleHome", reference: str) -> list[str]:
    """Return a sentence for each thing that has this name, which says where such a name belongs."""
    found = []
    for area in called(home, reference, home.areas):
        found.append(f"{area.name} is an area: pass it as area, with kind for one kind of device, or to ha_get_area.")
    for floor in called(home, reference, home.floors):
        found.append(
            f"{floor.name} is a floor: pass it as floor, with kind for one kind of device, or to ha_get_floor."
        )
    for label in called(home, reference, home.labels):
        found.append(f"{label.name} is a label: ha_search_entities with label lists its entities.")
    entities = home.having("name", fold(reference)) or home.among([reference.strip().lower()])
    for entity in entities[:1]:
        found.append(f"{home.describe(entity)} is an entity: pass it in targets or as entity_id.")
    devices = [device for device in called(home, reference, home.whole.devices) if home.ids("device", device.id)]
    for device in devices[: 0 if entities else 1]:
        found.append(f"{home.conceal(device.name)} is a device: ha_get_device lists its entities.")
    return found
