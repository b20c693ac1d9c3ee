"""The home as one caller may see it. A hidden entity does not exist here, and names are resolved here."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Literal

from ambient_bridge.errors import Forbidden, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Facet, Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.naming.lookup import Lookup
from ambient_bridge.home.naming.namesakes import routine_instead
from ambient_bridge.home.naming.places import ids_in
from ambient_bridge.home.naming.registry_items import registry_item
from ambient_bridge.home.naming.resolution import Resolution
from ambient_bridge.home.registries import Area, Device, Floor, Label
from ambient_bridge.home.subjects import Subject

SOMETHING_HIDDEN = "something hidden"
ONLY_THE_PRESENT = "ha_get_entity and ha_get_home_summary say how things are now. Only the owner can allow more."
_ENTITY_ID = re.compile(r"(?=\b([a-z_]+\.[a-z0-9_]+))", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class VisibleHome:
    """One caller's view of the home. Everything that is shown to a caller, or named by one, goes through it."""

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
    exact_names: bool = False
    resolutions: list[Resolution] | None = field(default=None, compare=False)
    """While a request is drafted, what each of its names was taken to mean."""
    hides_dashboard: Callable[[str], bool] = field(default=lambda url_path: False, compare=False, kw_only=True)
    """Tells by its `url_path` whether a dashboard is hidden from the caller."""

    @property
    def areas(self) -> Mapping[str, Area]:
        """Return the areas that exist for the caller."""
        if self.only_areas is None:
            return self.whole.areas
        return {id: area for id, area in self.whole.areas.items() if id in self.only_areas}

    @property
    def floors(self) -> Mapping[str, Floor]:
        """Return the floors that exist for the caller."""
        if self.only_areas is None:
            return self.whole.floors
        own = {area.floor_id for area in self.areas.values()}
        return {id: floor for id, floor in self.whole.floors.items() if id in own}

    @property
    def labels(self) -> Mapping[str, Label]:
        """Return the labels that exist for the caller."""
        if self.only_areas is None:
            return self.whole.labels
        return {id: label for id, label in self.whole.labels.items() if self.ids("label", id)}

    def past(self) -> "VisibleHome":
        """Return the view for questions about the past, which also lacks the entities whose history is hidden."""
        if not self.hidden_past:
            return self
        return replace(self, hidden={*self.hidden, *self.hidden_past}, hidden_past=frozenset(), present=self)

    def exactly(self) -> "VisibleHome":
        """Return the view in which only an ID, a whole name or an alias means an entity, to the letter."""
        return replace(self, exact_names=True)

    def __iter__(self) -> Iterator[Entity]:
        return (entity for entity in self.whole.entities.values() if entity.id not in self.hidden)

    def get(self, entity_id: str) -> Entity | None:
        """Return the entity with this ID, or None if there is none or it is hidden."""
        return None if entity_id in self.hidden else self.whole.entities.get(entity_id)

    def kind_of(self, entity: Subject) -> Kind:
        """Return the kind that is in force for a subject, after the policy's `treat_as`."""
        return self.treat_as.get(entity.id, entity.kind)

    def ids(self, facet: Facet, value: str) -> set[str]:
        """Return the IDs of the visible entities, as `Home.ids` does. Kinds are those in force, after `treat_as`."""
        ids = set(self.whole.ids(facet, value))
        if facet == "kind":
            ids -= self.treat_as.keys()
            ids |= {id for id, kind in self.treat_as.items() if kind == value and id in self.whole.entities}
        return ids.difference(self.hidden)

    def having(self, facet: Facet, value: str) -> list[Entity]:
        """Return the visible entities with this domain, area ID and so on, in the order of their IDs."""
        return self.among(self.ids(facet, value))

    def among(self, ids: Iterable[str]) -> list[Entity]:
        """Return those of these entities that exist and are visible, in the order of their IDs."""
        return self._visible(sorted(ids))

    def members(self, group: Entity) -> list[Entity]:
        """Return the visible members of a group or a scene, in its own order."""
        return self._visible(group.members)

    def _visible(self, ids: Iterable[str]) -> list[Entity]:
        entities = []
        for id in ids:
            entity = self.get(id)
            if entity:
                entities.append(entity)
        return entities

    def place(self, area: str | None, floor: str | None) -> set[str] | None:
        """Return the IDs of what is in this area and on this floor, as a caller names them, or None for neither."""
        places = []
        if area:
            places.append(ids_in(self, self.area_or_floor(area, "area")))
        if floor:
            places.append(ids_in(self, self.area_or_floor(floor, "floor")))
        if not places:
            return None
        return set.intersection(*places)

    def area_or_floor(self, reference: str, given_as: Literal["area", "floor"]) -> Area | Floor:
        """Return the place with this name. A floor that is given as an area is still that floor, and the reverse."""
        own, other = (self.area, self.floor) if given_as == "area" else (self.floor, self.area)
        try:
            return own(reference)
        except NotFound as error:
            try:
                return other(reference)
            except NotFound:
                raise error from None

    def area_name(self, entity: Subject) -> str | None:
        """Return the name of an entity's area, if it has one that the caller may see."""
        area = self.areas.get(entity.area_id or "")
        return area.name if area else None

    def describe(self, entity: Entity) -> str:
        """Return an entity as a message names it: `light.desk (Desk Lamp [Study])`."""
        area = self.area_name(entity)
        name = self.conceal(entity.name)
        if area:
            name += f" [{area}]"
        return f"{entity.id} ({name})"

    def conceal(self, text: str) -> str:
        """Return a text from the hub without the ID of any hidden entity.

        Never pass it a caller's own words: which of them came back changed would tell what is hidden.
        """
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
        """Return the one entity that an ID or a name means, by the rules in `naming`. A near miss is only suggested.

        `within` (IDs) and `domains` narrow what a name can mean, and of several those that `fits` come first. An ID
        means its entity regardless.
        """
        if self.present:
            named = self.present.entity(reference, within=within, domains=domains, fits=fits)
            if named.id in self.hidden:
                raise Forbidden(f"The history of {named.id} is hidden from this client.", ONLY_THE_PRESENT)
            return named
        lookup = Lookup(self, within, domains, fits)
        resolution = routine_instead(lookup, reference) or lookup.one(reference)
        self.record(resolution)
        return resolution.entities[0]

    def record(self, resolution: Resolution) -> None:
        """Keep what a name was taken to mean, in a view that collects `resolutions`."""
        if self.resolutions is not None:
            self.resolutions.append(resolution)

    def area(self, reference: str) -> Area:
        """Return the area that an ID or a name means. Raises unless that is just one."""
        return registry_item(self, "area", reference, self.areas)

    def floor(self, reference: str) -> Floor:
        """Return the floor that an ID or a name means. Raises unless that is just one."""
        return registry_item(self, "floor", reference, self.floors)

    def label(self, reference: str) -> Label:
        """Return the label that an ID or a name means. Raises unless that is just one."""
        return registry_item(self, "label", reference, self.labels)

    def device(self, reference: str) -> Device:
        """Return the device that an ID or a name means. A device exists for a caller when one of its entities does."""
        seen = {id: device for id, device in self.whole.devices.items() if self.ids("device", id)}
        return registry_item(self, "device", reference, seen)
