"""The homes that a request may leave behind, since any of its changes may fail.

There are too many subsets to try. But what holds for one entity rests on few changes: its own, its device's, its
groups'. So the changes are sorted into batches, with no two in a batch that bear on the same entity. Every combination
of whole batches is tried, and each entity then meets every combination of the changes that bear on it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations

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
    """The positions in the request of the changes that were made."""
    home: Home
    new_ids: dict[str, str]
    """The new ID of each entity that has one, by its old ID."""

    @cached_property
    def old_ids(self) -> dict[str, str]:
        """The old ID of each entity that has a new one, by its new ID."""
        return {new: old for old, new in self.new_ids.items()}

    def new_id(self, old_id: str) -> str:
        """Return the ID that an entity has here, which is mostly the one that it has today."""
        return self.new_ids.get(old_id, old_id)

    def entity(self, old_id: str) -> Entity | None:
        """Return what has become of the entity that had this ID."""
        return known(self.home, self.new_id(old_id))


class Scenarios:
    """All the scenarios of one request that need to be tried, those with the fewest batches first."""

    def __init__(self, home: Home, policy: Policy, changes: Sequence[RegistryChange]) -> None:
        """Predict the home of each scenario. Raises `TooManyCombinations`."""
        self.home = home
        self.changes = changes
        self._on_device = _entities_by_device(home)
        self._edited = [self._edited_by(change) for change in changes]
        """For each change, the IDs of the entities whose own fields it may change."""
        self._affected = [self._affected_by(change, ids) for change, ids in zip(changes, self._edited, strict=True)]
        """For each change, the IDs of all the entities on which it may bear."""
        self._changes_by_entity = (_positions_by_id(self._edited), _positions_by_id(self._affected))
        self._named = _places_named(policy, changes)
        always, batches = self._batches()
        self.all = []
        fewest = 1 if batches else 0
        for size in range(fewest, len(batches) + 1):
            for chosen in combinations(batches, size):
                positions = tuple(sorted(chain(always, *chosen)))
                made = [changes[position] for position in positions]
                self.all.append(Scenario(positions, home_after(home, made), new_ids_of(home, made)))

    @cached_property
    def touched(self) -> list[Entity]:
        """The entities whose entry, or whose device's, is changed."""
        entities = []
        for id in sorted(set(chain.from_iterable(self._edited))):
            entity = known(self.home, id)
            if entity:
                entities.append(entity)
        return entities

    def to_blame(self, entity_ids: Iterable[str], among: Collection[int] | None = None) -> int | None:
        """Return the position of the change that bears most directly on one of these entities, if any does.

        One that edits the entity comes before one that only affects it, and last comes one to a place in a rule.
        """
        ids = list(entity_ids)
        for positions_by_id in self._changes_by_entity:
            positions: set[int] = set()
            for id in ids:
                positions.update(positions_by_id.get(id, ()))
            if among is not None:
                positions.intersection_update(among)
            if positions:
                return min(positions, key=lambda position: (only_names(self.changes[position]), position))
        for position in self._named:
            if among is None or position in among:
                return position
        return None

    def in_common(self, *, with_new_ids: bool = True) -> Scenario:
        """Return a home in which each entity has only the area, the labels and the ID that it has in every scenario.

        Whatever a routine reaches or hears there, it does whichever of the changes are made.
        """
        in_common = _registries_in_common([self.home, *(scenario.home for scenario in self.all)])
        new_ids = {}
        if with_new_ids:
            for scenario in self.all:
                for old_id in scenario.new_ids:
                    # No definition names such an ID, or a start of it.
                    new_ids[old_id] = old_id.replace(".", ".(renamed)")
        touched = {entity.id for entity in self.touched}
        in_common.disabled = dict(self.home.disabled)
        for entity in self.home.entities.values():
            if entity.id in touched:
                versions = [scenario.entity(entity.id) for scenario in self.all]
                entity = _common_to([entity, *filter(None, versions)])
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
            # It joins the first batch in which no change bears on any of the same entities.
            affected = self._affected[position]
            batch = 0
            while any(batch in taken[id] for id in affected):
                batch += 1
            batches[batch].append(position)
            for id in affected:
                taken[id].add(batch)
        all_batches = list(batches.values())
        # What a rule's name stands for bears on every entity.
        for position in self._named:
            all_batches.append([position])
        if len(all_batches) > MOST_BATCHES:
            raise TooManyCombinations(all_batches[MOST_BATCHES][0])
        return always, all_batches

    def _edited_by(self, change: RegistryChange) -> Set[str]:
        """Return the IDs of the entities whose own fields a change may change."""
        match change:
            case EntityUpdate():
                return {change.entity_id}
            case DeviceUpdate():
                return self._on_device[change.device_id]
            case AreaCreation() | LabelCreation():
                return set()
        # What is left is the deletion of an area or a label.
        ids = set()
        for entity in (*self.home.entities.values(), *self.home.disabled.values()):
            places = _areas_of(self.home, entity) if isinstance(change, AreaDeletion) else entity.labels
            if change.id in places:
                ids.add(entity.id)
        for other in self.changes:
            if not isinstance(other, EntityUpdate | DeviceUpdate):
                continue
            if isinstance(change, AreaDeletion):
                may_get_it = other.area_id == change.id
            else:
                # An entity may also come by a label through the area that it is moved to.
                may_get_it = other.labels is not KEEP or other.area_id is not KEEP
            if may_get_it:
                ids |= self._edited_by(other)
        return ids

    def _affected_by(self, change: RegistryChange, edited: Set[str]) -> Set[str]:
        """Return the IDs of all on which a change may bear. A group hands its name and labels down to its members."""
        if _only_moves(change) and not any(area.labels for area in self.home.areas.values()):
            equivalents: set[str] = set()
            for id in edited:
                equivalents.update(equivalent_ids(self.home, id))
            return equivalents
        ids = list(edited)
        if isinstance(change, EntityUpdate) and change.new_entity_id is not KEEP:
            ids.append(change.new_entity_id)
        affected = with_members(self.home, ids)
        # An entity that takes an ID which a group lists joins that group.
        joining = []
        for other in self.changes:
            if isinstance(other, EntityUpdate) and other.new_entity_id in affected:
                joining.append(other.entity_id)
        return affected | with_members(self.home, joining)


def only_names(change: RegistryChange) -> bool:
    """Tell whether a change sets nothing but an entity's name and aliases."""
    if not isinstance(change, EntityUpdate):
        return False
    return change == EntityUpdate(change.entity_id, name=change.name, aliases=change.aliases)


def _only_moves(change: RegistryChange) -> bool:
    """Tell whether a change leaves alone all that a group hands down: labels, IDs, and whether it is disabled."""
    if isinstance(change, EntityUpdate):
        return change.labels is KEEP and change.new_entity_id is KEEP and change.disabled is KEEP
    return isinstance(change, DeviceUpdate) and change.labels is KEEP


def _entities_by_device(home: Home) -> dict[str, set[str]]:
    """Return the IDs of the entities of each device, with those of its child devices."""
    by_device: dict[str, set[str]] = defaultdict(set)
    for entity in (*home.entities.values(), *home.disabled.values()):
        if entity.device_id:
            by_device[entity.device_id].add(entity.id)
            device = home.devices.get(entity.device_id)
            if device and device.parent_id:
                by_device[device.parent_id].add(entity.id)
    return by_device


def _areas_of(home: Home, entity: Entity) -> list[str | None]:
    """Return the area of an entity, of its device and of that device's parent."""
    areas = [entity.area_id]
    device = home.devices.get(entity.device_id or "")
    if device:
        areas.append(device.area_id)
        parent = home.devices.get(device.parent_id or "")
        if parent:
            areas.append(parent.area_id)
    return areas


def _places_named(policy: Policy, changes: Sequence[RegistryChange]) -> list[int]:
    """Return the positions of the changes that create or delete an area or a label which a rule may mean."""
    names = set()
    for rule in policy.rules:
        for name in chain(rule.areas or (), rule.labels or (), rule.excepted_areas):
            names.add(fold(name))
            names.update(map(fold, parts_of(name)))
    positions = []
    for position, change in enumerate(changes):
        if isinstance(change, EntityUpdate | DeviceUpdate):
            continue
        if names.intersection(folded(change.id, change.name)):
            positions.append(position)
    return positions


def _positions_by_id(ids_of_each_change: Sequence[Set[str]]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, ids in enumerate(ids_of_each_change):
        for id in ids:
            positions[id].append(position)
    return positions


def _registries_in_common(homes: Sequence[Home]) -> Home:
    """Return a home without entities, with only the areas, the labels and the devices' fields that all these share."""
    today = homes[0]
    in_common = Home()
    in_common.info = today.info
    in_common.floors = today.floors
    for id, area in today.areas.items():
        if all(id in home.areas for home in homes):
            in_common.areas[id] = area
    for id, label in today.labels.items():
        if all(id in home.labels for home in homes):
            in_common.labels[id] = label
    for id, device in today.devices.items():
        versions = [home.devices[id] for home in homes]
        in_common.devices[id] = replace(
            device,
            name=_agreed(version.name for version in versions) or id,
            area_id=_agreed(version.area_id for version in versions),
            labels=frozenset.intersection(*(version.labels for version in versions)),
        )
    return in_common


def _agreed(values: Iterable[str | None]) -> str | None:
    """Return the value if all are the same, and otherwise None."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _common_to(versions: Sequence[Entity]) -> Entity:
    """Return an entity with only the place and the labels that all its versions have, and hidden if any is."""
    return replace(
        versions[0],
        area_id=_agreed(version.area_id for version in versions),
        floor_id=_agreed(version.floor_id for version in versions),
        labels=frozenset.intersection(*(version.labels for version in versions)),
        own_labels=frozenset.intersection(*(version.own_labels for version in versions)),
        hidden_in_hub=any(version.hidden_in_hub for version in versions),
    )
