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
    """Finds what the names in `targets` mean, for one action of one tool."""

    home: VisibleHome
    kinds: Set[Kind]
    """The kinds that the tool acts on."""
    action: Action
    within: Set[str] | None
    """The IDs of what is in the request's area or floor, if it gives one."""
    kind: Kind | None
    """The kind that the request narrows itself to, if any."""
    fits: Callable[[Entity], bool]
    """Tells whether an entity could do what is asked."""

    def choose(self, reference: str) -> Resolution:
        """Return what one target means. Raises `NotFound` or `Ambiguous`."""
        lookup = Lookup(self.home, self.within, fits=self.fits)
        instead = self._instead_of_a_namesake(lookup, reference)
        if instead:
            return instead
        try:
            resolution = lookup.one_or_several(reference) if self._may_sweep else lookup.one(reference)
        except (NotFound, Ambiguous):
            place = self._whole_place(lookup, reference)
            if place:
                return place
            raise
        if resolution.rule is NameRule.PLACE:
            return self._of_this_tool(resolution) or lookup.one(reference)
        if resolution.rule is NameRule.WORDS:
            self._require_no_other_door(resolution)
            return self._whole_place(lookup, reference) or self._unless_unrelated(resolution)
        return self._instead_of_a_sensor(lookup, resolution)

    @property
    def _may_sweep(self) -> bool:
        """Tell whether one name may mean several devices. For guarded ones, it may only to lock or close them."""
        return self.kinds.isdisjoint(GUARDED | ROUTINES) or self.action in SECURED_KINDS

    def _instead_of_a_namesake(self, lookup: Lookup, reference: str) -> Resolution | None:
        """Return what is meant where only something that cannot obey has the exact name.

        A light called `Garage` cannot close, so it gives way to the garage, or to a door with that word.
        """
        namesakes = unfit_namesakes(lookup, reference)
        kinds = {self.home.kind_of(entity) for entity in namesakes}
        if not namesakes or (self.action in POWER and kinds & _TURNED_ON):
            return None
        with suppress(NotFound):
            without_them = replace(lookup, without={namesake.id for namesake in namesakes})
            place = self._whole_place(without_them, reference)
            if place:
                return place
        # Whoever closes a skylight that is only a sensor does not mean its blind.
        unrelated = {Kind.LOCK, Kind.SENSOR} if self.action in POWER else EVERYDAY - {Kind.BLIND}
        if not kinds <= unrelated:
            return None
        device = device_instead(lookup, reference, namesakes)
        if device is None or self._is_the_valve_of_a_place(device):
            return None
        return device

    def _of_this_tool(self, resolution: Resolution) -> Resolution | None:
        """Narrow a place to what this tool and the request's kind reach, or return None if that is nothing."""
        wanted = tuple(filter(self._is_wanted, resolution.entities))
        if not wanted:
            return None
        return replace(resolution, entities=wanted)

    def _is_wanted(self, entity: Entity) -> bool:
        return self.home.kind_of(entity) in self.kinds and self.kind in (None, self.home.kind_of(entity))

    def _require_no_other_door(self, resolution: Resolution) -> None:
        """Raise `Ambiguous` if a bare word such as `door` has led to a gate, and may mean a lock just as well.

        That only the garage's door can be closed does not make it `the door` of a home that has locks.
        """
        home = self.home
        gate = resolution.entities[0]
        phrase = Phrase(home, resolution.reference)
        if home.kind_of(gate) is not Kind.GATE or self.within is not None or not phrase.is_a_bare_kind:
            return
        doors = [gate]
        for lock in home.having("domain", "lock"):
            if is_in_plain_sight(lock) and all(kind.word.may_mean(home, lock) for kind in phrase.last_kinds):
                doors.append(lock)
        if len(doors) > 1:
            raise Ambiguous(
                f"{resolution.reference!r} may mean any of {len(doors)} doors.",
                "Repeat the request with the ID of the one that is meant. A lock takes the action lock.",
                candidates=[home.describe(door) for door in doors[:MOST_CANDIDATES]],
            )

    def _unless_unrelated(self, resolution: Resolution) -> Resolution:
        """Return a loose match, or raise `NotFound` if it has nothing to do with the request.

        A meter or a lamp that shares a word with the request is not the valve that was meant.
        """
        entity = resolution.entities[0]
        is_related = self.fits(entity) or self.home.kind_of(entity) in {*self.kinds, *GUARDED, *ROUTINES}
        if is_related and not self._is_the_valve_of_a_place(resolution):
            return resolution
        raise no_entity(self.home, resolution.reference, self.within is not None, (), self.fits)

    def _is_the_valve_of_a_place(self, resolution: Resolution) -> bool:
        """Tell whether closing a place has led to a valve. To close the cellar is not to shut off the water."""
        is_valve = self.home.kind_of(resolution.entities[0]) is Kind.VALVE and self.kind is not Kind.VALVE
        return is_valve and self.action is Action.CLOSE and bool(places_called(self.home, resolution.reference))

    def _whole_place(self, lookup: Lookup, reference: str) -> Resolution | None:
        """Return what can obey in the place of this name, or None if there is no such place or no such device.

        Raises `NotFound` where the caller has to say more: the devices are of several kinds, or the name fits one
        elsewhere too.
        """
        home = self.home
        places = places_called(home, reference)
        if len(places) != 1 or not self._may_sweep or lookup.namesakes(reference):
            return None
        ids = ids_in(home, places[0])
        able = self._able(home.among(ids if self.within is None else ids & self.within))
        if not able:
            return None
        kinds = {home.kind_of(entity) for entity in able}
        if len(kinds) > 1 or self._fits_elsewhere(lookup, reference, ids):
            raise no_entity(home, reference, self.within is not None, (), self.fits)
        return Resolution(reference, NameRule.PLACE, tuple(able))

    def _able(self, present: list[Entity]) -> list[Entity]:
        """Return those of a place's entities that the request would act on."""
        if self.kinds.isdisjoint(GUARDED):
            in_sight = filter(is_in_plain_sight, present)
            return [entity for entity in in_sight if self._is_wanted(entity) and self.fits(entity)]
        home = self.home
        kind = self.kind or SECURED_KINDS[self.action]
        return [entity for entity in present if home.kind_of(entity) is kind and is_one_to_secure(home, entity)]

    def _fits_elsewhere(self, lookup: Lookup, reference: str, place: Set[str]) -> bool:
        """Tell whether the name fits a device outside the place, as `kitchen` fits a `Kitchen Light` in no area."""
        elsewhere = (self.home.whole.entities.keys() if self.within is None else self.within) - place
        try:
            replace(lookup, within=elsewhere).one(reference)
        except NotFound:
            return False
        except Ambiguous:
            return True
        return True

    def _instead_of_a_sensor(self, lookup: Lookup, resolution: Resolution) -> Resolution:
        """Return the device that is meant where a name has led to a sensor, and otherwise the resolution as it is.

        A door's contact often has the door's own name. It gives way to a lock, or to the rest of its device.
        """
        home = self.home
        sensor = resolution.entities[0]
        if home.kind_of(sensor) is not Kind.SENSOR or resolution.reference.strip().lower() == sensor.id:
            return resolution
        beside = home.ids("device", sensor.device_id or "") if sensor.domain == "binary_sensor" else set()
        if self.action in (Action.LOCK, Action.UNLOCK):
            beside |= home.ids("domain", "lock")
        able = set()
        for entity in home.among(beside):
            if self.fits(entity) and (self.within is None or entity.id in self.within):
                able.add(entity.id)
        with suppress(NotFound):
            return replace(lookup, within=able).one(resolution.reference)
        return resolution
