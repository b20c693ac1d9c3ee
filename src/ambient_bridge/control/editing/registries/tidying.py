"""From the changes of `ha_organize` to one revision for each entity, device, new area and new label."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ambient_bridge.control.editing.registries.denials import NumberedStep, with_denial_notes
from ambient_bridge.control.editing.registries.device_entries import DEVICES
from ambient_bridge.control.editing.registries.entries import TIDIED_ENTRIES, entity_to_edit, registered, version_of
from ambient_bridge.control.editing.registries.entry_fields import holds, texts_in
from ambient_bridge.control.editing.registries.place_names import PlaceNames
from ambient_bridge.control.editing.registries.places import AREAS, LABELS
from ambient_bridge.control.editing.registries.registry_steps import steps_for
from ambient_bridge.control.editing.registries.tidy_changes import TidyChange, blaming, changes_in_words
from ambient_bridge.control.editing.revising.editable import Editable, Revision
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import ALREADY_SO, Step
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.naming.registry_items import registry_item
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition, RegistryEntry
from ambient_bridge.hub.errors import Refused
from ambient_bridge.redaction import Json

_ARGUMENTS = {"area_id": "area", "entity_id": "ID"}


@dataclass(slots=True)
class _Wish:
    """All that the changes want for one entity or one device."""

    number: int
    """Of the first change that is about it."""
    numbers: set[int] = field(default_factory=set)
    """Of all the changes that are about it."""
    fields: Definition = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    is_passed_on: bool = False
    """Its device takes the area in its place."""

    def want(self, key: str, value: Json) -> None:
        if self.fields.setdefault(key, value) != value:
            raise InvalidArgument(f"It contradicts change {self.number} about the {_ARGUMENTS.get(key, key)}.")


async def tidying_steps(context: PlanContext, changes: Sequence[TidyChange]) -> list[Step]:
    """Return the steps for these changes. The first that makes no sense raises an error with its number."""
    return await with_denial_notes(context, dict(enumerate(changes, 1)), _draft)


async def _draft(context: PlanContext, changes: Mapping[int, TidyChange]) -> list[NumberedStep]:
    tidying = _Tidying(context)
    for number, change in changes.items():
        with blaming(number):
            await tidying.take(number, change)
    return await tidying.steps()


class _Tidying:
    def __init__(self, context: PlanContext) -> None:
        self._context, self._home = context, context.home
        self._areas, self._labels = PlaceNames(context, AREAS), PlaceNames(context, LABELS)
        devices = self._home.whole.devices
        self._visible_devices = {id: device for id, device in devices.items() if self._home.ids("device", id)}
        self._entities: dict[str, _Wish] = {}
        self._devices: dict[str, _Wish] = {}
        self._new_ids: dict[str, str] = {}

    async def take(self, number: int, change: TidyChange) -> None:
        """Add one change to what is wanted. Several may be about one thing, if they agree."""
        change.require_sense()
        if change.device:
            device = registry_item(self._home.exactly(), "device", change.device, self._visible_devices)
            wish = self._devices.setdefault(device.id, _Wish(number))
        else:
            entity = entity_to_edit(self._home, change.entity_id or "")
            wish = self._entities.setdefault(entity.id, _Wish(number))
            if change.new_entity_id:
                wish.want("entity_id", self._new_id(entity, change.new_entity_id.lower()))
        wish.numbers.add(number)
        if change.name or "name" in change.clear:
            wish.want("name", change.name)
        if change.area or "area" in change.clear:
            wish.want("area_id", await self._areas.existing_or_new(change.area) if change.area else None)
        if change.aliases or "aliases" in change.clear:
            wish.want("aliases", [*{fold(alias): alias for alias in change.aliases}.values()])
        for label in change.add_labels:
            wish.added.add(await self._labels.existing_or_new(label))
        wish.removed.update(map(self._labels.existing, change.remove_labels))
        if wish.added & wish.removed:
            raise InvalidArgument("One label is both added and removed.")

    async def steps(self) -> list[NumberedStep]:
        """Return the steps for all that is wanted, with new areas and labels first."""
        entries = dict(zip(self._entities, await asyncio.gather(*map(self._entry, self._entities)), strict=True))
        for entity_id, wish in self._entities.items():
            with blaming(wish.number):
                self._leave_the_area_to_the_device(self._entity(entity_id), entries[entity_id], wish)
        devices = await asyncio.gather(*(DEVICES.read(self._context, id) for id in self._devices))
        drafts = []
        for (device_id, wish), stored in zip(self._devices.items(), devices, strict=True):
            with blaming(wish.number):
                drafts.append((wish, self._of_device(device_id, stored, wish)))
        for entity_id, wish in self._entities.items():
            with blaming(wish.number):
                drafts.append((wish, self._of_entity(self._entity(entity_id), entries[entity_id], wish)))
        drafts.sort(key=lambda draft: draft[0].number)

        changing = [(wish, revision) for wish, revision in drafts if revision.before != revision.after]
        creations = [*self._areas.creations, *self._labels.creations]
        steps = await steps_for(self._context, [*creations, *(revision for _, revision in changing)])
        numbered = []
        for step, creation in zip(steps, creations, strict=False):
            key = "area_id" if creation.editable is AREAS else "labels"
            users = (wish.numbers for wish, revision in changing if holds(revision.after, key, creation.id))
            numbered.append(NumberedStep(step, set[int]().union(*users)))
        passed_on = self._note_on_what_is_passed_on()
        for step, (wish, _) in zip(steps[len(creations) :], changing, strict=True):
            notes = (*passed_on, *(f"Change {wish.number}: {note}" for note in (*wish.notes, *step.notes)))
            numbered.append(NumberedStep(replace(step, notes=notes), wish.numbers))
            passed_on = []
        for wish, revision in drafts:
            if revision.before == revision.after and not wish.is_passed_on:
                effect = Effect(revision.editable.subject(self._context, revision), Change(Action.CHANGE))
                numbered.append(NumberedStep(Step(effect, skip=ALREADY_SO), wish.numbers))
        return numbered

    def _note_on_what_is_passed_on(self) -> list[str]:
        numbers = {id: wish.number for id, wish in self._entities.items() if wish.is_passed_on}
        if not numbers:
            return []
        subject = "each entity" if len(numbers) > 1 else next(iter(numbers))
        return [
            f"{changes_in_words(numbers.values())}: {subject} stands for its device, so the area goes to the device."
        ]

    def _entity(self, entity_id: str) -> Entity:
        if entity := registered(self._home, entity_id):
            return entity
        raise NotFound(f"{entity_id} has just been removed.")

    async def _entry(self, entity_id: str) -> RegistryEntry:
        with blaming(self._entities[entity_id].number):
            try:
                return await edits.entry_of(self._context.hub, entity_id)
            except Refused:
                raise NotFound(f"{entity_id} has just been removed.") from None

    def _new_id(self, entity: Entity, new_id: str) -> str:
        """An ID that a hidden entity has is taken to be free. `registry_steps.py` keeps it from being sent."""
        if new_id.partition(".")[0] != entity.domain:
            raise InvalidArgument(f"The new ID of {entity.id} must start with {entity.domain} and a dot.")
        if new_id != entity.id and registered(self._home, new_id):
            raise InvalidArgument(
                f"Another entity has the ID {new_id}.",
                "Choose another. To pass on or swap IDs, first free this one in a request of its own.",
            )
        if (other := self._new_ids.setdefault(new_id, entity.id)) != entity.id:
            raise InvalidArgument(f"Change {self._entities[other].number} gives the ID {new_id} to {other}.")
        return new_id

    def _leave_the_area_to_the_device(self, entity: Entity, entry: RegistryEntry, wish: _Wish) -> None:
        """The hub lets an entity that goes by its device's name be only where that device is."""
        if not entry.needs_a_name_for_an_area or not entity.device_id or wish.fields.get("name", entry.name):
            return
        if "area_id" not in wish.fields:
            if entry.area_id and entry.name and "name" in wish.fields:
                raise InvalidArgument(
                    f"With no name of its own, {entity.id} cannot keep an area of its own.", "Clear its area too."
                )
            return
        area_id, wish.fields["area_id"] = wish.fields["area_id"], None
        if area_id or not entry.area_id:
            for_device = self._devices.setdefault(entity.device_id, _Wish(wish.number))
            for_device.want("area_id", area_id)
            for_device.numbers |= wish.numbers
            wish.is_passed_on = True
            if not entry.area_id:
                del wish.fields["area_id"]

    def _of_device(self, device_id: str, stored: Definition | None, wish: _Wish) -> Revision:
        if stored is None:
            raise NotFound("The device has just been removed.")
        device, wanted = self._home.whole.devices[device_id], dict(wish.fields)
        if wanted.get("name") == device.name:
            del wanted["name"]
        self._require_own(
            wish, stored, self._inherited_area(device.parent_id), self._inherited_labels(device.parent_id)
        )
        if self._home.only_areas is None and wish.removed - set(texts_in(stored["labels"])):
            area = self._home.areas.get(str(wanted.get("area_id", device.area_id)))
            self._require_own(wish, stored, None, set(area.labels) if area else set())
        return _revision(DEVICES, device_id, stored, wanted, wish)

    def _of_entity(self, entity: Entity, entry: RegistryEntry, wish: _Wish) -> Revision:
        stored, wanted = version_of(entity.id, entry), dict(wish.fields)
        if not entry.name and wanted.get("name") == entity.name and not entry.needs_a_name_for_an_area:
            del wanted["name"]
        inherited_area = self._inherited_area(entity.device_id)
        area = self._home.whole.areas.get(str(wanted.get("area_id", entry.area_id) or inherited_area))
        inherited_labels = self._inherited_labels(entity.device_id) | (area.labels if area else set())
        self._require_own(wish, stored, inherited_area, inherited_labels)
        if not entry.area_id and wanted.get("area_id") == inherited_area:
            wanted.pop("area_id", None)  # so that it goes on following its device
        if "aliases" in wanted:
            computed: list[Json] = [None] if None in entry.aliases else []
            wanted["aliases"] = [*computed, *texts_in(wanted["aliases"])]
        revision = _revision(TIDIED_ENTRIES, entity.id, stored, wanted, wish)
        identity: Definition = {"registry_id": entry.registry_id}
        return replace(revision, before=identity | (revision.before or {}), after=identity | (revision.after or {}))

    def _require_own(self, wish: _Wish, stored: Definition, area_id: str | None, labels: set[str]) -> None:
        """Refuse to take away an area or a label that would be inherited all the same."""
        if area_id and wish.fields.get("area_id", area_id) is None and not stored["area_id"]:
            raise InvalidArgument("Its area is that of its device.", "Clear the device's area, or give it another.")
        for label_id in sorted(wish.removed & labels):
            inherited = f"It has the label {self._home.whole.labels[label_id].name!r} from its device or its area"
            if label_id not in texts_in(stored["labels"]):
                raise InvalidArgument(f"{inherited}, so it cannot be removed here.", "Remove it where it is set.")
            wish.notes.append(f"{inherited} too, and keeps it.")

    def _lineage(self, device_id: str | None) -> list[str]:
        device = self._home.whole.devices.get(device_id or "")
        return [id for id in (device.id, device.parent_id) if id and id in self._home.whole.devices] if device else []

    def _inherited_area(self, device_id: str | None) -> str | None:
        """Return the area that this device will pass on, once the request is carried out."""
        for id in self._lineage(device_id):
            fields = self._devices[id].fields if id in self._devices else {}
            if area_id := fields.get("area_id", self._home.whole.devices[id].own_area_id):
                return str(area_id)
        return None

    def _inherited_labels(self, device_id: str | None) -> set[str]:
        """Return the labels that this device will pass on, once the request is carried out."""
        labels: set[str] = set()
        for id in self._lineage(device_id):
            wish = self._devices.get(id, _Wish(0))
            labels |= (self._home.whole.devices[id].labels | wish.added) - wish.removed
        return labels


def _revision(editable: Editable, id: str, stored: Definition, wanted: Definition, wish: _Wish) -> Revision:
    """Return the revision that holds only what differs."""
    wanted = wanted | {"labels": [*sorted((set(texts_in(stored["labels"])) | wish.added) - wish.removed)]}
    after = {}
    for key, value in wanted.items():
        if editable.comparable({key: value}) != editable.comparable({key: stored[key]}):
            after[key] = value
    return Revision(editable, id, {key: stored[key] for key in after}, after)
