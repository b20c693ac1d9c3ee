"""The home as one caller may see it. A hidden entity does not exist here, and names are resolved here."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import TypeVar

from rapidfuzz import fuzz, process

from ambient_bridge.errors import Ambiguous, Forbidden, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Facet, Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.registries import Area, Device, Floor, Label

SOMETHING_HIDDEN = "something hidden"
ONLY_THE_PRESENT = "ha_get_entity and ha_get_home_summary say how things are now. Only the owner can allow more."
_MOST_CANDIDATES = 10
_ENTITY_ID = re.compile(r"(?=\b([a-z_]+\.[a-z0-9_]+))", re.IGNORECASE)
_IN_AREA = re.compile(r"(.+)\[([^\[\]]+)]")

_Named = TypeVar("_Named", Area, Floor, Label, Device)


@dataclass(frozen=True, slots=True)
class VisibleHome:
    whole: Home
    """For time and units, and for judging. Nothing read from its entities or places may be shown."""
    hidden: Set[str] = frozenset()
    treat_as: Mapping[str, Kind] = field(default_factory=dict)
    only_areas: Set[str] | None = None
    """The IDs of the only areas that exist for the caller, if it is kept to some."""
    hidden_past: Set[str] = frozenset()
    """The entities whose past the caller may not see."""
    present: "VisibleHome | None" = None
    """In a view of the past, the view from which it was made."""

    @property
    def areas(self) -> Mapping[str, Area]:
        """The areas that exist for the caller."""
        if self.only_areas is None:
            return self.whole.areas
        return {id: area for id, area in self.whole.areas.items() if id in self.only_areas}

    @property
    def floors(self) -> Mapping[str, Floor]:
        """The floors that exist for the caller."""
        if self.only_areas is None:
            return self.whole.floors
        own = {area.floor_id for area in self.areas.values()}
        return {id: floor for id, floor in self.whole.floors.items() if id in own}

    @property
    def labels(self) -> Mapping[str, Label]:
        """The labels that exist for the caller."""
        if self.only_areas is None:
            return self.whole.labels
        return {id: label for id, label in self.whole.labels.items() if self.ids("label", id)}

    def past(self) -> "VisibleHome":
        """Return the view for questions about the past, which also lacks the entities whose history is hidden."""
        if not self.hidden_past:
            return self
        return replace(self, hidden={*self.hidden, *self.hidden_past}, hidden_past=frozenset(), present=self)

    def __iter__(self) -> Iterator[Entity]:
        return (entity for entity in self.whole.entities.values() if entity.id not in self.hidden)

    def get(self, entity_id: str) -> Entity | None:
        return None if entity_id in self.hidden else self.whole.entities.get(entity_id)

    def kind_of(self, entity: Entity) -> Kind:
        return self.treat_as.get(entity.id, entity.kind)

    def ids(self, facet: Facet, value: str) -> set[str]:
        """See `Home.ids`. Kinds are those in force, after `treat_as`."""
        ids = set(self.whole.ids(facet, value))
        if facet == "kind":
            ids -= self.treat_as.keys()
            ids |= {id for id, kind in self.treat_as.items() if kind == value and id in self.whole.entities}
        return ids.difference(self.hidden)

    def having(self, facet: Facet, value: str) -> list[Entity]:
        return self.among(self.ids(facet, value))

    def among(self, ids: Iterable[str]) -> list[Entity]:
        """Those that exist and are visible, in the order of their IDs."""
        return [entity for id in sorted(ids) if (entity := self.get(id))]

    def members(self, group: Entity) -> list[Entity]:
        return [entity for id in group.members if (entity := self.get(id))]

    def place(self, area: str | None, floor: str | None) -> set[str] | None:
        """The IDs of what is in this area and on this floor, as a caller names them; None when neither is given."""
        found = [self.ids("area", self.area(area).id)] if area else []
        found += [self.ids("floor", self.floor(floor).id)] if floor else []
        return set.intersection(*found) if found else None

    def area_name(self, entity: Entity) -> str | None:
        area = self.areas.get(entity.area_id or "")
        return area.name if area else None

    def describe(self, entity: Entity) -> str:
        area = self.area_name(entity)
        return f"{entity.id} ({self.conceal(entity.name)}{f' [{area}]' if area else ''})"

    def conceal(self, text: str) -> str:
        """Text from the hub, without the ID of any hidden entity. Never pass it a caller's own words: which of them
        came back changed would tell what is hidden."""
        if "." not in text:
            return text
        for id in sorted(set(_ENTITY_ID.findall(text)), key=len, reverse=True):
            if id.lower() in self.hidden:
                text = re.sub(rf"\b{re.escape(id)}\b", SOMETHING_HIDDEN, text)
        return text

    def entity(
        self,
        reference: str,
        *,
        within: Collection[str] | None = None,
        domains: Collection[str] = (),
        fits: Callable[[Entity], bool] | None = None,
    ) -> Entity:
        """The one entity with this ID, name, alias or `Name [Area]`. A near miss is suggested and never taken.

        `within` (IDs) and `domains` narrow what a name can mean, and among namesakes those that `fits` come first.
        An ID means its entity regardless.
        """
        if self.present:
            named = self.present.entity(reference, within=within, domains=domains, fits=fits)
            if named.id in self.hidden:
                raise Forbidden(f"The history of {named.id} is hidden from this client.", ONLY_THE_PRESENT)
            return named
        if exact := self.get(reference.strip().lower()):
            return exact
        matches = [
            entity
            for entity in self._named(reference.strip())
            if (within is None or entity.id in within) and (not domains or entity.domain in domains)
        ]
        if fits and len(matches) > 1:
            matches = [entity for entity in matches if fits(entity)] or matches
        if len(matches) == 1:
            return matches[0]
        if matches:
            candidates = [self.describe(entity) for entity in matches[:_MOST_CANDIDATES]]
            raise Ambiguous(f"{len(matches)} entities are called {reference!r}.", candidates=candidates)
        where = "" if within is None else " there"
        raise NotFound(f"No entity{where} is called {reference!r}.", candidates=self._near(reference, domains))

    def _named(self, reference: str) -> list[Entity]:
        ids = self.ids("name", fold(reference))
        if not ids and (parts := _IN_AREA.fullmatch(reference)):
            areas = {area.id for area in self.areas.values() if fold(parts[2]) in area.names}
            return [entity for entity in self.having("name", fold(parts[1])) if entity.area_id in areas]
        return self.among(ids)

    def _near(self, reference: str, domains: Collection[str]) -> list[str]:
        by_id = "." in reference and " " not in reference
        wanted, known = (
            (reference.lower(), self.whole.entities) if by_id else (fold(reference), self.whole.values("name"))
        )
        close = process.extract(wanted, list(known), scorer=fuzz.ratio, score_cutoff=75, limit=None)
        near: dict[str, Entity] = {}
        for text, _, _ in sorted(close, key=lambda match: (-match[1], match[0])):
            found = self.among([text]) if by_id else self.having("name", text)
            near |= {entity.id: entity for entity in found if not domains or entity.domain in domains}
            if len(near) >= 3:
                break
        return [self.describe(entity) for entity in list(near.values())[:3]]

    def area(self, reference: str) -> Area:
        return _one("area", reference, self.areas, "ha_list_areas lists them.")

    def floor(self, reference: str) -> Floor:
        return _one("floor", reference, self.floors, "ha_list_floors lists them.")

    def label(self, reference: str) -> Label:
        return _one("label", reference, self.labels, "ha_get_entity shows an entity's labels.")

    def device(self, reference: str) -> Device:
        """A device exists for a caller when one of its entities does."""
        seen = {id: device for id, device in self.whole.devices.items() if self.ids("device", id)}
        return _one("device", reference, seen, "ha_get_entity names an entity's device.")


def _one(noun: str, reference: str, known: Mapping[str, _Named], hint: str) -> _Named:
    if exact := known.get(reference.strip()):
        return exact
    wanted = fold(reference)
    matches = [item for item in known.values() if wanted in item.names]
    if len(matches) == 1:
        return matches[0]
    if matches:
        candidates = [f"{item.id} ({item.name})" for item in matches[:_MOST_CANDIDATES]]
        raise Ambiguous(f"{len(matches)} {noun}s are called {reference!r}.", candidates=candidates)
    names = sorted(item.name for item in known.values())
    close = process.extract(reference, names, scorer=fuzz.ratio, processor=fold, score_cutoff=60, limit=3)
    raise NotFound(f"No {noun} is called {reference!r}.", hint, candidates=[name for name, _, _ in close])
