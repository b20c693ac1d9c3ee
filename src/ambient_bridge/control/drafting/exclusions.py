"""What a name in `exclude` spares. Where it could mean two things, sparing both is the lesser mistake."""

from collections.abc import Set
from dataclasses import replace

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.naming.lookup import Lookup
from ambient_bridge.home.naming.misses import no_entity
from ambient_bridge.home.naming.namesakes import device_instead, unfit_namesakes
from ambient_bridge.home.naming.places import ids_in
from ambient_bridge.home.naming.registry_items import places_called
from ambient_bridge.home.naming.resolution import NameRule, Resolution
from ambient_bridge.home.visible import VisibleHome


def excluded_by(home: VisibleHome, reference: str, among: Set[str]) -> list[Entity]:
    """Return the entities that a name in `exclude` means. `among` are the IDs that the request reaches.

    A name that matches only loosely must match one of those, or it raises `NotFound`.
    """
    lookup = Lookup(home, fits=lambda entity: entity.id in among)
    places = places_called(home, reference)
    if places:
        ids: set[str] = set()
        for place in places:
            ids.update(ids_in(home, place))
        present = home.among(ids)
        _record(home, Resolution(reference, NameRule.PLACE, tuple(present)), among)
        return [*present, *lookup.namesakes(reference)]
    resolution = _instead_of_a_namesake(lookup, reference) or lookup.one_or_several(reference)
    if resolution.rule is NameRule.WORDS and resolution.entities[0].id not in among:
        raise no_entity(home, reference, False, (), lookup.fits)
    _record(home, resolution, among)
    return [*resolution.entities, *unfit_namesakes(lookup, reference)]


def _instead_of_a_namesake(lookup: Lookup, reference: str) -> Resolution | None:
    """Return the device that is meant where only something out of reach has the exact name.

    A sensor called `Desk` does not keep the word from sparing the `Desk Lamp`.
    """
    namesakes = unfit_namesakes(lookup, reference)
    if not namesakes or any(entity.is_group for entity in namesakes):
        return None
    return device_instead(lookup, reference, namesakes)


def _record(home: VisibleHome, resolution: Resolution, among: Set[str]) -> None:
    """Record what the name spared, for the answer's notes."""
    spared = tuple(entity for entity in resolution.entities if entity.id in among or entity.is_group)
    if spared:
        home.record(replace(resolution, entities=spared))
