"""The homes that a request may leave behind, since any of its changes may fail.

There are too many subsets to try. But what holds for one entity rests on few changes: its own, its device's, its
groups'. So the changes are sorted into batches, with no two in a batch that bear on the same entity. Every combination
of whole batches is tried, and each entity then meets every combination of the changes that bear on it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, count

from ambient_bridge.control.editing.comparing.predicted_home import home_after, new_ids_of
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold, folded
from ambient_bridge.home.registry_changes import (
    KEEP,
    AreaCreation,
    AreaDeletion,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
    RegistryChange,
)
from ambient_bridge.policy.related import equivalent_ids, known, with_members
from ambient_bridge.policy.rules import Policy
from ambient_bridge.policy.run_together import parts_of

MOST_BATCHES = 5


class TooManyCombinations(Exception):
    """So many changes bear on one entity that their combinations cannot all be tried."""

    def __init__(self, position: int) -> None:
        self.position = position


@dataclass(frozen=True)
class Scenario:
    """The home after some of the changes."""

    positions: tuple[int, ...]
    """Of the changes that were made."""
    home: Home
    new_ids: dict[str, str]
    """By the old ID of each entity that has a new one."""

    @cached_property
    def old_ids(self) -> dict[str, str]:
        """By the new ID of each entity that has one."""
        return {new: old for old, new in self.new_ids.items()}

    def entity(self, old_id: str) -> Entity | None:
        """Return what has become of the entity that had this ID."""
        return known(self.home, self.new_ids.get(old_id, old_id))


class Scenarios:
    """All the scenarios of one request that need to be tried, those with the fewest batches first."""

    def __init__(self, home: Home, policy: Policy, changes: Sequence[RegistryChange]) -> None:
        """Raises `TooManyCombinations`."""
        self.home, self.changes = home, changes
        self._on_device: dict[str, set[str]] = defaultdict(set)
        for entity in (*home.entities.values(), *home.disabled.values()):
            device = home.devices.get(entity.device_id or "")
            for device_id in filter(None, (entity.device_id, device.parent_id if device else None)):
                self._on_device[device_id].add(entity.id)
        self._subjects = [self._subjects_of(change) for change in changes]
        self._reaches = [self._reach_of(*pair) for pair in zip(changes, self._subjects, strict=True)]
        self._changes_by_entity = (_positions_by_id(self._subjects), _positions_by_id(self._reaches))
        self._named = _places_named(policy, changes)
        always, batches = self._batches()
        self.all = []
        for size in range(1 if batches else 0, len(batches) + 1):
            for chosen in combinations(batches, size):
                positions = tuple(sorted([*always, *(position for batch in chosen for position in batch)]))
                made = [changes[position] for position in positions]
                self.all.append(Scenario(positions, home_after(home, made), new_ids_of(home, made)))

    @cached_property
    def touched(self) -> list[Entity]:
        """The entities whose entry, or whose device's, is changed."""
        return list(filter(None, (known(self.home, id) for id in sorted(set[str]().union(*self._subjects)))))

    def to_blame(self, entity_ids: Iterable[str], among: Collection[int] | None = None) -> int | None:
        """Return the position of the change that bears most directly on one of these entities, if any does."""
        ids = list(entity_ids)
        for positions_by_id in self._changes_by_entity:
            found = {position for id in ids for position in positions_by_id.get(id, ())}
            if found := found if among is None else found.intersection(among):
                return min(found, key=lambda position: (only_names(self.changes[position]), position))
        return next((position for position in self._named if among is None or position in among), None)

    def in_common(self, *, with_new_ids: bool = True) -> Scenario:
        """Return a home in which each entity has only the area, the labels and the ID that it has in every scenario.

        Whatever a routine reaches or hears there, it does whichever of the changes are made.
        """
        in_common, homes = Home(), [self.home, *(scenario.home for scenario in self.all)]
        in_common.info, in_common.floors = self.home.info, self.home.floors
        in_common.areas = {id: area for id, area in self.home.areas.items() if all(id in home.areas for home in homes)}
        in_common.labels = {
            id: each for id, each in self.home.labels.items() if all(id in home.labels for home in homes)
        }
        for id, device in self.home.devices.items():
            versions = [home.devices[id] for home in homes]
            in_common.devices[id] = replace(
                device,
                name=_agreed(each.name for each in versions) or id,
                area_id=_agreed(each.area_id for each in versions),
                labels=frozenset.intersection(*(each.labels for each in versions)),
            )
        # No definition names such an ID, or a start of it.
        new_ids = {old: old.replace(".", ".(renamed)") for scenario in self.all for old in scenario.new_ids}
        new_ids = new_ids if with_new_ids else {}
        touched = {entity.id for entity in self.touched}
        in_common.disabled = dict(self.home.disabled)
        for entity in self.home.entities.values():
            if entity.id in touched:
                entity = _common_to([entity, *filter(None, (scenario.entity(entity.id) for scenario in self.all))])
            if entity.id in new_ids or entity.wraps in new_ids:
                wraps = new_ids.get(entity.wraps or "", entity.wraps)
                entity = replace(entity, id=new_ids.get(entity.id, entity.id), wraps=wraps)
            in_common.put(entity)
        return Scenario(tuple(range(len(self.changes))), in_common, new_ids)

    def _batches(self) -> tuple[list[int], list[list[int]]]:
        """Return the changes that every scenario has, as their failure could loosen nothing, and then the batches."""
        always: list[int] = []
        batches: dict[int, list[int]] = defaultdict(list)
        taken: dict[str, set[int]] = defaultdict(set)
        for position, change in enumerate(self.changes):
            if position in self._named:
                continue
            if isinstance(change, AreaCreation | LabelCreation) or only_names(change):
                always.append(position)
                continue
            reach = self._reaches[position]
            in_use = set[int]().union(*(taken[id] for id in reach))
            batch = next(number for number in count() if number not in in_use)
            batches[batch].append(position)
            for id in reach:
                taken[id].add(batch)
        # What a rule's name stands for bears on every entity.
        found = [*batches.values(), *([position] for position in self._named)]
        if len(found) > MOST_BATCHES:
            raise TooManyCombinations(found[MOST_BATCHES][0])
        return always, found

    def _subjects_of(self, change: RegistryChange) -> Set[str]:
        """Return the IDs of the entities whose own fields it may change."""
        match change:
            case EntityUpdate():
                return {change.entity_id}
            case DeviceUpdate():
                return self._on_device[change.device_id]
            case AreaCreation() | LabelCreation():
                return set()
        is_an_area = isinstance(change, AreaDeletion)
        ids = set()
        for entity in (*self.home.entities.values(), *self.home.disabled.values()):
            device = self.home.devices.get(entity.device_id or "")
            parent = self.home.devices.get(device.parent_id or "") if device else None
            areas = [owner.area_id for owner in (entity, device, parent) if owner]
            if change.id in (areas if is_an_area else entity.labels):
                ids.add(entity.id)
        for other in self.changes:
            if not isinstance(other, EntityUpdate | DeviceUpdate):
                continue
            # An entity may also come by a label through the area that it is moved to.
            may_get_it = other.area_id == change.id if is_an_area else (other.labels, other.area_id) != (KEEP, KEEP)
            if may_get_it:
                ids |= self._subjects_of(other)
        return ids

    def _reach_of(self, change: RegistryChange, subjects: Set[str]) -> Set[str]:
        """Return the IDs of all on which it may bear: a group hands its name and its labels down to its members."""
        only_moves = isinstance(change, EntityUpdate | DeviceUpdate) and change.labels is KEEP
        new_ids = []
        if isinstance(change, EntityUpdate):
            only_moves = only_moves and change.new_entity_id is KEEP and change.disabled is KEEP
            new_ids = [] if change.new_entity_id is KEEP else [change.new_entity_id]
        if only_moves and not any(area.labels for area in self.home.areas.values()):
            return set[str]().union(*(equivalent_ids(self.home, id) for id in subjects))
        reach = with_members(self.home, [*subjects, *new_ids])
        # An entity that takes an ID which a group lists joins that group.
        joining = (each for each in self.changes if isinstance(each, EntityUpdate) and each.new_entity_id in reach)
        return reach | with_members(self.home, [each.entity_id for each in joining])


def only_names(change: RegistryChange) -> bool:
    """Tell whether it changes nothing but an entity's name and aliases."""
    return isinstance(change, EntityUpdate) and change == EntityUpdate(
        change.entity_id, name=change.name, aliases=change.aliases
    )


def _places_named(policy: Policy, changes: Sequence[RegistryChange]) -> list[int]:
    """Return the positions of the changes that create or delete an area or a label which a rule may mean."""
    written = (
        name for rule in policy.rules for name in (*(rule.areas or ()), *(rule.labels or ()), *rule.excepted_areas)
    )
    names = {fold(part) for name in written for part in (name, *parts_of(name))}
    return [
        position
        for position, change in enumerate(changes)
        if not isinstance(change, EntityUpdate | DeviceUpdate) and not names.isdisjoint(folded(change.id, change.name))
    ]


def _positions_by_id(ids_of_each_change: Sequence[Set[str]]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for position, ids in enumerate(ids_of_each_change):
        for id in ids:
            found[id].append(position)
    return found


def _agreed(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _common_to(versions: Sequence[Entity]) -> Entity:
    return replace(
        versions[0],
        area_id=_agreed(each.area_id for each in versions),
        floor_id=_agreed(each.floor_id for each in versions),
        labels=frozenset.intersection(*(each.labels for each in versions)),
        own_labels=frozenset.intersection(*(each.own_labels for each in versions)),
        hidden_in_hub=any(each.hidden_in_hub for each in versions),
    )
