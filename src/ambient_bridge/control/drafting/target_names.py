"""What a name in `targets` means. Unlike any other name, it may mean all of a kind in a place."""

from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass, replace

from ambient_bridge.control.drafting.securing import is_one_to_secure
from ambient_bridge.errors import MOST_CANDIDATES, Ambiguous, NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.powered import POWER
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, ROUTINES, Kind
from ambient_bridge.home.naming.lookup import Lookup
from ambient_bridge.home.naming.misses import no_entity
from ambient_bridge.home.naming.namesakes import device_instead, unfit_namesakes
from ambient_bridge.home.naming.phrase import Phrase
from ambient_bridge.home.naming.places import ids_in, is_in_plain_sight
from ambient_bridge.home.naming.registry_items import places_called
from ambient_bridge.home.naming.resolution import NameRule, Resolution
from ambient_bridge.home.visible import VisibleHome

SECURED_KINDS = {Action.LOCK: Kind.LOCK, Action.CLOSE: Kind.GATE}
"""What may be asked of all the guarded devices in a place, and of which. A valve has to be asked for."""

# People say `turn on` of these, though they take another action for it.
_TURNED_ON = {Kind.BLIND, Kind.VACUUM, Kind.LAWN_MOWER, Kind.VALVE, Kind.ALARM, *ROUTINES}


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
        if instead := self._past_a_namesake(lookup, reference):
            return instead
        try:
            resolution = lookup.one_or_several(reference) if self._may_sweep else lookup.one(reference)
        except (NotFound, Ambiguous):
            if place := self._whole_place(lookup, reference):
                return place
            raise
        if resolution.rule is NameRule.PLACE:
            return self._of_this_tool(resolution) or lookup.one(reference)
        if resolution.rule is NameRule.WORDS:
            self._require_no_other_door(resolution)
            return self._whole_place(lookup, reference) or self._unless_unrelated(resolution)
        return self._past_a_sensor(lookup, resolution)

    @property
    def _may_sweep(self) -> bool:
        return self.kinds.isdisjoint(GUARDED | ROUTINES) or self.action in SECURED_KINDS

    def _past_a_namesake(self, lookup: Lookup, reference: str) -> Resolution | None:
        """A light called `Garage` cannot close, so it gives way to the garage, or to a door with that word."""
        namesakes = unfit_namesakes(lookup, reference)
        kinds = {self.home.kind_of(entity) for entity in namesakes}
        if not namesakes or (self.action in POWER and kinds & _TURNED_ON):
            return None
        with suppress(NotFound):
            if place := self._whole_place(replace(lookup, without={one.id for one in namesakes}), reference):
                return place
        # Whoever closes a skylight that is only a sensor does not mean its blind.
        unrelated = {Kind.LOCK, Kind.SENSOR} if self.action in POWER else EVERYDAY - {Kind.BLIND}
        device = device_instead(lookup, reference, namesakes) if kinds <= unrelated else None
        return None if device is None or self._is_the_valve_of_a_place(device) else device

    def _of_this_tool(self, resolution: Resolution) -> Resolution | None:
        own = [entity for entity in resolution.entities if self._is_wanted(entity)]
        return replace(resolution, entities=tuple(own)) if own else None

    def _is_wanted(self, entity: Entity) -> bool:
        return self.home.kind_of(entity) in self.kinds and self.kind in (None, self.home.kind_of(entity))

    def _require_no_other_door(self, resolution: Resolution) -> None:
        """That only the garage's door can be closed does not make it `the door` of a home that has locks."""
        home, gate = self.home, resolution.entities[0]
        phrase = Phrase(home, resolution.reference)
        if home.kind_of(gate) is not Kind.GATE or self.within is not None or not phrase.is_a_bare_kind:
            return
        locks = [lock for lock in home.having("domain", "lock") if is_in_plain_sight(lock)]
        if others := [lock for lock in locks if all(kind.word.may_mean(home, lock) for kind in phrase.last_kinds)]:
            raise Ambiguous(
                f"{resolution.reference!r} may mean any of {1 + len(others)} doors.",
                "Repeat the request with the ID of the one that is meant. A lock takes the action lock.",
                candidates=[home.describe(door) for door in [gate, *others][:MOST_CANDIDATES]],
            )

    def _unless_unrelated(self, resolution: Resolution) -> Resolution:
        """A meter or a lamp that shares a word with the request is not the valve that was meant."""
        entity = resolution.entities[0]
        is_related = self.fits(entity) or self.home.kind_of(entity) in {*self.kinds, *GUARDED, *ROUTINES}
        if is_related and not self._is_the_valve_of_a_place(resolution):
            return resolution
        raise no_entity(self.home, resolution.reference, self.within is not None, (), self.fits)

    def _is_the_valve_of_a_place(self, resolution: Resolution) -> bool:
        """To close the cellar is not to shut off the water."""
        is_valve = self.home.kind_of(resolution.entities[0]) is Kind.VALVE and self.kind is not Kind.VALVE
        return is_valve and self.action is Action.CLOSE and bool(places_called(self.home, resolution.reference))

    def _whole_place(self, lookup: Lookup, reference: str) -> Resolution | None:
        """A place's name reaches what is there if that is all of one kind. Otherwise the caller has to say which."""
        home, places = self.home, places_called(self.home, reference)
        if len(places) != 1 or not self._may_sweep or lookup.namesakes(reference):
            return None
        ids = ids_in(home, places[0])
        able = self._able(home.among(ids if self.within is None else ids & self.within))
        if len({home.kind_of(entity) for entity in able}) > 1 or (
            able and self._fits_elsewhere(lookup, reference, ids)
        ):
            raise no_entity(home, reference, self.within is not None, (), self.fits)
        return Resolution(reference, NameRule.PLACE, tuple(able)) if able else None

    def _able(self, present: list[Entity]) -> list[Entity]:
        if self.kinds.isdisjoint(GUARDED):
            return [one for one in present if is_in_plain_sight(one) and self._is_wanted(one) and self.fits(one)]
        kind = self.kind or SECURED_KINDS[self.action]
        return [one for one in present if self.home.kind_of(one) is kind and is_one_to_secure(self.home, one)]

    def _fits_elsewhere(self, lookup: Lookup, reference: str, place: Set[str]) -> bool:
        """A `Kitchen Light` that is in no area may be what `kitchen` means."""
        elsewhere = (self.home.whole.entities.keys() if self.within is None else self.within) - place
        try:
            replace(lookup, within=elsewhere).one(reference)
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
