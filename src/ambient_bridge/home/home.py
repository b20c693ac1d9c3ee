"""The whole home as it stands, hidden things included. Only the mirror changes it, and only on the event loop."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import replace
from datetime import datetime
from typing import Literal, TypeAlias

from ambient_bridge.home.entity import DISABLED, Entity
from ambient_bridge.home.registries import Area, Device, Floor, HubInfo, Label

Facet: TypeAlias = Literal["domain", "kind", "class", "area", "floor", "device", "label", "name", "member", "wraps"]
Listener: TypeAlias = Callable[[Entity | None, Entity | None], None]
"""Told of each change as (before, after), with None for an entity that came or went. It must not block."""

_NOTHING: frozenset[str] = frozenset()


class Home:
    """All the entities and registries of one home, with indexes to look entities up by."""

    def __init__(self, entities: Iterable[Entity] = ()) -> None:
        self.info = HubInfo()
        self.entities: dict[str, Entity] = {}
        self.disabled: dict[str, Entity] = {}
        self.areas: dict[str, Area] = {}
        self.floors: dict[str, Floor] = {}
        self.labels: dict[str, Label] = {}
        self.devices: dict[str, Device] = {}
        self.shape = 0
        """Rises when anything but a state or a plain attribute changes: the key for whatever is derived from that."""
        self._renames = 0
        self.unavailable: set[str] = set()
        """Entities whose state is `unavailable` or `unknown`."""
        self._indexes: dict[Facet, dict[str, set[str]]] = defaultdict(dict)
        self._listeners: list[Listener] = []
        for entity in entities:
            self.put(entity)

    @property
    def layout(self) -> int:
        """Return a number that rises as `shape` does, but not for an entity's new name."""
        return self.shape - self._renames

    def ids(self, facet: Facet, value: str) -> Set[str]:
        """Return the IDs of the entities with this domain, area ID, folded name and so on.

        For `member` those are the groups and scenes that list this entity, and for `wraps` its wrappers. The set is
        live and unordered, so copy it before an `await`.
        """
        return self._indexes[facet].get(value, _NOTHING)

    def values(self, facet: Facet) -> Set[str]:
        """Return every value that some entity has for this facet, such as all the domains in the home."""
        return self._indexes[facet].keys()

    def in_domains(self, *domains: str) -> list[Entity]:
        """Return the entities of these domains, one domain after another, and each domain in the order of its IDs."""
        entities = []
        for domain in domains:
            for entity_id in sorted(self.ids("domain", domain)):
                entities.append(self.entities[entity_id])
        return entities

    def copier(self) -> Callable[[], "Home"]:
        """Return a function that builds a copy of the home as it is now. It may be called later, on any thread."""
        entities = list(self.entities.values())
        copy = Home()
        copy.info = self.info
        copy.disabled = dict(self.disabled)
        copy.areas = dict(self.areas)
        copy.floors = dict(self.floors)
        copy.labels = dict(self.labels)
        copy.devices = dict(self.devices)

        def build() -> Home:
            for entity in entities:
                copy.put(entity)
            return copy

        return build

    def now(self) -> datetime:
        """Return the present time in the home's zone."""
        return datetime.now(self.info.zone)

    def stamp(self, epoch: float) -> str:
        """Return a moment as every answer gives it: to the second, with the home's offset."""
        return datetime.fromtimestamp(epoch, self.info.zone).isoformat(timespec="seconds")

    def watch(self, listener: Listener) -> Callable[[], None]:
        """Call the listener at each change of an entity. Return a function that stops that."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def report(self, entity: Entity) -> None:
        """Take a change of state or plain attributes, which leaves the indexes as they are."""
        before = self.entities.get(entity.id)
        self.entities[entity.id] = entity
        if entity.state in ("unavailable", "unknown"):
            self.unavailable.add(entity.id)
        else:
            self.unavailable.discard(entity.id)
        self._tell(before, entity)

    def put(self, entity: Entity) -> None:
        """Add an entity, or take any change to one."""
        before = self.entities.get(entity.id)
        if entity == before:
            return
        self.shape += 1
        if before:
            self._renames += _is_only_renamed(before, entity)
            self._unindex(before)
        self.disabled.pop(entity.id, None)
        for facet, value in _facets(entity):
            self._indexes[facet].setdefault(value, set()).add(entity.id)
        self.report(entity)

    def put_disabled(self, entity: Entity) -> None:
        """Add a disabled entity, or take a change to one. It has no state and is in no index."""
        assert entity.state == DISABLED
        if entity != self.disabled.get(entity.id):
            self.remove(entity.id)
            self.disabled[entity.id] = entity

    def remove(self, entity_id: str) -> None:
        """Remove an entity, whether it is disabled or not."""
        self.shape += 1
        self.disabled.pop(entity_id, None)
        self.unavailable.discard(entity_id)
        if before := self.entities.pop(entity_id, None):
            self._unindex(before)
            self._tell(before, None)

    def _unindex(self, entity: Entity) -> None:
        for facet, value in set(_facets(entity)):
            index = self._indexes[facet]
            index[value].remove(entity.id)
            if not index[value]:
                del index[value]

    def _tell(self, before: Entity | None, after: Entity | None) -> None:
        for listener in tuple(self._listeners):
            listener(before, after)


def _is_only_renamed(before: Entity, after: Entity) -> bool:
    """Tell whether only the name differs. The hub reports a new name as an update, with its own time and context."""
    return after == replace(
        before, name=after.name, names=after.names, updated_at=after.updated_at, context=after.context
    )


def _facets(entity: Entity) -> Iterator[tuple[Facet, str]]:
    single: tuple[tuple[Facet, str | None], ...] = (
        ("domain", entity.domain),
        ("kind", entity.kind),
        ("class", entity.device_class),
        ("area", entity.area_id),
        ("floor", entity.floor_id),
        ("device", entity.device_id),
        ("wraps", entity.wraps),
    )
    for facet, value in single:
        if value:
            yield facet, value
    for label in entity.labels:
        yield "label", label
    for name in entity.names:
        yield "name", name
    for member in entity.members:
        yield "member", member
