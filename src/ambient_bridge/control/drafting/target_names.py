"""What a name in `targets` or `exclude` means. Unlike any other name, it may mean all of a kind in a place."""

from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass, replace

from ambient_bridge.errors import Ambiguous, NotFound
from ambient_bridge.home.actions import SECURING, Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, ROUTINES, Kind
from ambient_bridge.home.naming.lookup import Lookup
from ambient_bridge.home.naming.misses import no_entity
from ambient_bridge.home.naming.places import ids_in, is_in_plain_sight
from ambient_bridge.home.naming.registry_items import places_called
from ambient_bridge.home.naming.resolution import NameRule, Resolution
from ambient_bridge.home.visible import VisibleHome


@dataclass(frozen=True, slots=True)
class TargetNames:
    """For one action of a tool that reaches `kinds`. `fits` tells whether an entity could do what is asked."""

    home: VisibleHome
    kinds: Set[Kind]
    action: Action
    within: Set[str] | None
    kind: Kind | None
    fits: Callable[[Entity], bool]

    def choose(self, reference: str) -> Resolution:
        """Return what one target means. Raises `NotFound` or `Ambiguous`."""
        lookup = Lookup(self.home, self.within, fits=self.fits)
        try:
            resolution = lookup.one_or_several(reference) if self._may_sweep else lookup.one(reference)
        except (NotFound, Ambiguous):
            if place := self._whole_place(reference):
                return place
            raise
        if resolution.rule is NameRule.PLACE:
            return self._of_this_tool(resolution) or lookup.one(reference)
        if resolution.rule is NameRule.WORDS:
            return self._whole_place(reference) or self._unless_unrelated(resolution)
        return self._past_a_sensor(lookup, resolution)

    @property
    def _may_sweep(self) -> bool:
        return self.kinds.isdisjoint(GUARDED | ROUTINES) or self.action in SECURING

    def _of_this_tool(self, resolution: Resolution) -> Resolution | None:
        own = [entity for entity in resolution.entities if self._is_wanted(entity)]
        return replace(resolution, entities=tuple(own)) if own else None

    def _is_wanted(self, entity: Entity) -> bool:
        return self.home.kind_of(entity) in self.kinds and self.kind in (None, self.home.kind_of(entity))

    def _unless_unrelated(self, resolution: Resolution) -> Resolution:
        """A meter or a lamp that shares a word with the request is not the valve that was meant."""
        entity = resolution.entities[0]
        if self.fits(entity) or self.home.kind_of(entity) in {*self.kinds, *GUARDED, *ROUTINES}:
            return resolution
        raise no_entity(self.home, resolution.reference, self.within is not None, (), self.fits)

    def _whole_place(self, reference: str) -> Resolution | None:
        """A place's name reaches what is there if that is all of one kind. Otherwise the caller has to say which."""
        home, places = self.home, places_called(self.home, reference)
        if len(places) != 1 or not self._may_sweep or Lookup(home, self.within).is_a_name(reference):
            return None
        ids = ids_in(home, places[0])
        present = filter(is_in_plain_sight, home.among(ids if self.within is None else ids & self.within))
        able = [entity for entity in present if self._is_wanted(entity) and self.fits(entity)]
        if len({home.kind_of(entity) for entity in able}) > 1 or (able and self._fits_elsewhere(reference, ids)):
            raise no_entity(home, reference, self.within is not None, (), self.fits)
        return Resolution(reference, NameRule.PLACE, tuple(able)) if able else None

    def _fits_elsewhere(self, reference: str, place: Set[str]) -> bool:
        """A `Kitchen Light` that is in no area may be what `kitchen` means."""
        elsewhere = (self.home.whole.entities.keys() if self.within is None else self.within) - place
        try:
            Lookup(self.home, elsewhere, fits=self.fits).one(reference)
        except NotFound:
            return False
        except Ambiguous:
            return True
        return True

    def _past_a_sensor(self, lookup: Lookup, resolution: Resolution) -> Resolution:
        """A door's contact often has the door's own name. It gives way to a lock, or to the rest of its device."""
        sensor, home = resolution.entities[0], self.home
        if home.kind_of(sensor) is not Kind.SENSOR or resolution.reference.strip().lower() == sensor.id:
            return resolution
        beside = home.ids("device", sensor.device_id or "") if sensor.domain == "binary_sensor" else set()
        if self.action in (Action.LOCK, Action.UNLOCK):
            beside |= home.ids("domain", "lock")
        able = {
            one.id for one in home.among(beside) if self.fits(one) and (self.within is None or one.id in self.within)
        }
        with suppress(NotFound):
            return replace(lookup, within=able).one(resolution.reference)
        return resolution


def excluded_by(home: VisibleHome, reference: str, among: Set[str]) -> list[Entity]:
    """Return what a name in `exclude` means. Loose words must fit what the request reaches, or they spare nothing."""
    lookup = Lookup(home, fits=lambda entity: entity.id in among)
    places = places_called(home, reference)
    if places and not lookup.is_a_name(reference):
        resolution = Resolution(
            reference, NameRule.PLACE, tuple(one for place in places for one in home.among(ids_in(home, place)))
        )
    else:
        resolution = lookup.one_or_several(reference)
    if resolution.rule is NameRule.WORDS and resolution.entities[0].id not in among:
        raise no_entity(home, reference, False, (), lookup.fits)
    if spared := tuple(entity for entity in resolution.entities if entity.id in among or entity.is_group):
        home.record(replace(resolution, entities=spared))
    return list(resolution.entities)
