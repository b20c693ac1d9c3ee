"""From the changes of `ha_organize` to one revision for each entity, device, new area and new label.

These edits operate no device, so `max_entities` and `max_writes_per_minute` do not count them. An entity ID can be
passed on only once it is free, so swapping two takes three requests. An entity that gets a new ID reports its state
anew, which can set an automation off. The approval lists that.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ambient_bridge.control.editing.registries.denials import NumberedStep, with_denial_notes
from ambient_bridge.control.editing.registries.device_entries import DEVICES
from ambient_bridge.control.editing.registries.entries import TIDIED_ENTRIES, entity_to_edit, registered, version_of
from ambient_bridge.control.editing.registries.entry_fields import Entries, holds, texts_in
from ambient_bridge.control.editing.registries.place_names import PlaceNames
from ambient_bridge.control.editing.registries.places import AREAS, LABELS
from ambient_bridge.control.editing.registries.registry_steps import steps_for
from ambient_bridge.control.editing.registries.tidy_changes import TidyChange, blaming, changes_in_words
from ambient_bridge.control.editing.revising.editable import Revision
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
class _Update:
    """All that the changes of one request ask for one entity or one device."""

    number: int
    """The number of the first change that is about it."""
    numbers: set[int] = field(default_factory=set)
    """The numbers of all the changes that are about it."""
    fields: Definition = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    """The IDs of the labels to add."""
    removed: set[str] = field(default_factory=set)
    """The IDs of the labels to take off."""
    notes: list[str] = field(default_factory=list)
    area_goes_to_device: bool = False
    """Its device takes the area in its place."""

    def set_field(self, key: str, value: Json) -> None:
        """Ask for a field to have this value, unless another change has asked for a different one."""
        if self.fields.setdefault(key, value) != value:
            raise InvalidArgument(f"It contradicts change {self.number} about the {_ARGUMENTS.get(key, key)}.")


async def tidying_steps(context: PlanContext, changes: Sequence[TidyChange]) -> list[Step]:
    """Return the steps for these changes. The first that makes no sense raises an error with its number."""
    return await with_denial_notes(context, dict(enumerate(changes, 1)), _draft)


async def _draft(context: PlanContext, changes: Mapping[int, TidyChange]) -> list[NumberedStep]:
    drafter = _Drafter(context)
    for number, change in changes.items():
        with blaming(number):
            await drafter.take(number, change)
    return await drafter.steps()


class _Drafter:
    """Collects the changes of one request with `take`, and then makes their `steps`."""

    def __init__(self, context: PlanContext) -> None:
        self._context = context
        self._home = context.home
        self._areas = PlaceNames(context, AREAS)
        self._labels = PlaceNames(context, LABELS)
        devices = self._home.whole.devices
        self._visible_devices = {id: device for id, device in devices.items() if self._home.ids("device", id)}
        self._entities: dict[str, _Update] = {}
        self._devices: dict[str, _Update] = {}
        self._new_ids: dict[str, str] = {}

    async def take(self, number: int, change: TidyChange) -> None:
        """Add one change to what is wanted. Several may be about one thing, if they agree."""
        change.require_sense()
        if change.device:
            device = registry_item(self._home.exactly(), "device", change.device, self._visible_devices)
            update = self._devices.setdefault(device.id, _Update(number))
        else:
            entity = entity_to_edit(self._home, change.entity_id or "")
            update = self._entities.setdefault(entity.id, _Update(number))
            if change.new_entity_id:
                update.set_field("entity_id", self._new_id(entity, change.new_entity_id.lower()))
        update.numbers.add(number)
        if change.name or "name" in change.clear:
            update.set_field("name", change.name)
        if change.area:
            update.set_field("area_id", await self._areas.existing_or_new(change.area))
        elif "area" in change.clear:
            update.set_field("area_id", None)
        if change.aliases or "aliases" in change.clear:
            distinct = {fold(alias): alias for alias in change.aliases}
            update.set_field("aliases", [*distinct.values()])
        for label in change.add_labels:
            update.added.add(await self._labels.existing_or_new(label))
        update.removed.update(map(self._labels.existing, change.remove_labels))
        if update.added & update.removed:
            raise InvalidArgument("One label is both added and removed.")

    async def steps(self) -> list[NumberedStep]:
        """Return the steps for all that is wanted: new areas and labels, then updates, then what is already so."""
        drafts = await self._revisions()
        changing = [(update, revision) for update, revision in drafts if revision.before != revision.after]
        creations = [*self._areas.creations, *self._labels.creations]
        steps = await steps_for(self._context, creations + [revision for _, revision in changing])

        numbered = []
        for step, creation in zip(steps, creations, strict=False):
            key = "area_id" if creation.editable is AREAS else "labels"
            numbers: set[int] = set()
            for update, revision in changing:
                if holds(revision.after, key, creation.id):
                    numbers |= update.numbers
            numbered.append(NumberedStep(step, numbers))
        notes = self._notes_on_areas_for_devices()  # Only the first update carries these.
        for step, (update, _) in zip(steps[len(creations) :], changing, strict=True):
            for note in (*update.notes, *step.notes):
                notes.append(f"Change {update.number}: {note}")
            numbered.append(NumberedStep(replace(step, notes=tuple(notes)), update.numbers))
            notes = []
        for update, revision in drafts:
            if revision.before == revision.after and not update.area_goes_to_device:
                effect = Effect(revision.editable.subject(self._context, revision), Change(Action.CHANGE))
                numbered.append(NumberedStep(Step(effect, skip=ALREADY_SO), update.numbers))
        return numbered

    async def _revisions(self) -> list[tuple[_Update, Revision]]:
        """Read the stored entries, and return each update with its revision, in the order of the changes."""
        stored_entries = await asyncio.gather(*map(self._entry, self._entities))
        entries = dict(zip(self._entities, stored_entries, strict=True))
        for entity_id, update in self._entities.items():
            with blaming(update.number):
                self._leave_the_area_to_the_device(self._entity(entity_id), entries[entity_id], update)
        devices = await asyncio.gather(*(DEVICES.read(self._context, id) for id in self._devices))
        drafts = []
        for (device_id, update), stored in zip(self._devices.items(), devices, strict=True):
            with blaming(update.number):
                drafts.append((update, self._device_revision(device_id, stored, update)))
        for entity_id, update in self._entities.items():
            with blaming(update.number):
                drafts.append((update, self._entity_revision(self._entity(entity_id), entries[entity_id], update)))
        return sorted(drafts, key=lambda draft: draft[0].number)

    def _notes_on_areas_for_devices(self) -> list[str]:
        numbers = {id: update.number for id, update in self._entities.items() if update.area_goes_to_device}
        if not numbers:
            return []
        which = "each entity" if len(numbers) > 1 else next(iter(numbers))
        return [f"{changes_in_words(numbers.values())}: {which} stands for its device, so the area goes to the device."]

    def _entity(self, entity_id: str) -> Entity:
        entity = registered(self._home, entity_id)
        if entity is None:
            raise NotFound(f"{entity_id} has just been removed.")
        return entity

    async def _entry(self, entity_id: str) -> RegistryEntry:
        with blaming(self._entities[entity_id].number):
            try:
                return await edits.entry_of(self._context.hub, entity_id)
            except Refused:
                raise NotFound(f"{entity_id} has just been removed.") from None

    def _new_id(self, entity: Entity, new_id: str) -> str:
        """Reserve a new ID for an entity and return it, or refuse it.

        An ID that a hidden entity has is taken to be free. `registry_steps.py` keeps it from being sent.
        """
        if new_id.partition(".")[0] != entity.domain:
            raise InvalidArgument(f"The new ID of {entity.id} must start with {entity.domain} and a dot.")
        if new_id != entity.id and registered(self._home, new_id):
            raise InvalidArgument(
                f"Another entity has the ID {new_id}.",
                "Choose another. To pass on or swap IDs, first free this one in a request of its own.",
            )
        other = self._new_ids.setdefault(new_id, entity.id)
        if other != entity.id:
            raise InvalidArgument(f"Change {self._entities[other].number} gives the ID {new_id} to {other}.")
        return new_id

    def _leave_the_area_to_the_device(self, entity: Entity, entry: RegistryEntry, update: _Update) -> None:
        """Move a change of area to the device, for an entity that goes by its device's name.

        The hub lets such an entity be only where its device is.
        """
        if not entry.needs_a_name_for_an_area or not entity.device_id or update.fields.get("name", entry.name):
            return
        if "area_id" not in update.fields:
            if entry.area_id and entry.name and "name" in update.fields:
                raise InvalidArgument(
                    f"With no name of its own, {entity.id} cannot keep an area of its own.", "Clear its area too."
                )
            return
        area_id = update.fields["area_id"]
        update.fields["area_id"] = None
        if area_id or not entry.area_id:
            for_device = self._devices.setdefault(entity.device_id, _Update(update.number))
            for_device.set_field("area_id", area_id)
            for_device.numbers |= update.numbers
            update.area_goes_to_device = True
            if not entry.area_id:
                del update.fields["area_id"]

    def _device_revision(self, device_id: str, stored: Definition | None, update: _Update) -> Revision:
        if stored is None:
            raise NotFound("The device has just been removed.")
        device = self._home.whole.devices[device_id]
        wanted = dict(update.fields)
        if wanted.get("name") == device.name:
            del wanted["name"]
        self._require_not_inherited(
            update, stored, self._inherited_area(device.parent_id), self._inherited_labels(device.parent_id)
        )
        if self._home.only_areas is None and update.removed - set(texts_in(stored["labels"])):
            area = self._home.areas.get(str(wanted.get("area_id", device.area_id)))
            self._require_not_inherited(update, stored, None, set(area.labels) if area else set())
        return _revision(DEVICES, device_id, stored, wanted, update)

    def _entity_revision(self, entity: Entity, entry: RegistryEntry, update: _Update) -> Revision:
        stored = version_of(entity.id, entry)
        wanted = dict(update.fields)
        if not entry.name and wanted.get("name") == entity.name and not entry.needs_a_name_for_an_area:
            del wanted["name"]
        inherited_area = self._inherited_area(entity.device_id)
        area = self._home.whole.areas.get(str(wanted.get("area_id", entry.area_id) or inherited_area))
        inherited_labels = self._inherited_labels(entity.device_id)
        if area:
            inherited_labels |= area.labels
        self._require_not_inherited(update, stored, inherited_area, inherited_labels)
        if not entry.area_id and wanted.get("area_id") == inherited_area:
            wanted.pop("area_id", None)  # so that it goes on following its device
        if "aliases" in wanted:
            # Among the hub's aliases, null stands for the computed name, which stays.
            computed: list[Json] = [None] if None in entry.aliases else []
            wanted["aliases"] = [*computed, *texts_in(wanted["aliases"])]
        revision = _revision(TIDIED_ENTRIES, entity.id, stored, wanted, update)
        identity: Definition = {"registry_id": entry.registry_id}
        return replace(revision, before=identity | (revision.before or {}), after=identity | (revision.after or {}))

    def _require_not_inherited(
        self, update: _Update, stored: Definition, area_id: str | None, labels: set[str]
    ) -> None:
        """Refuse to take away an area or a label that would be inherited all the same."""
        if area_id and update.fields.get("area_id", area_id) is None and not stored["area_id"]:
            raise InvalidArgument("Its area is that of its device.", "Clear the device's area, or give it another.")
        for label_id in sorted(update.removed & labels):
            inherited = f"It has the label {self._home.whole.labels[label_id].name!r} from its device or its area"
            if label_id not in texts_in(stored["labels"]):
                raise InvalidArgument(f"{inherited}, so it cannot be removed here.", "Remove it where it is set.")
            update.notes.append(f"{inherited} too, and keeps it.")

    def _lineage(self, device_id: str | None) -> list[str]:
        """Return the IDs of a device and of its parent, as far as they exist."""
        devices = self._home.whole.devices
        device = devices.get(device_id or "")
        if device is None:
            return []
        if device.parent_id and device.parent_id in devices:
            return [device.id, device.parent_id]
        return [device.id]

    def _inherited_area(self, device_id: str | None) -> str | None:
        """Return the area that this device will pass on, once the request is carried out."""
        for id in self._lineage(device_id):
            fields = self._devices[id].fields if id in self._devices else {}
            area_id = fields.get("area_id", self._home.whole.devices[id].own_area_id)
            if area_id:
                return str(area_id)
        return None

    def _inherited_labels(self, device_id: str | None) -> set[str]:
        """Return the labels that this device will pass on, once the request is carried out."""
        labels: set[str] = set()
        for id in self._lineage(device_id):
            update = self._devices.get(id, _Update(0))
            labels |= (self._home.whole.devices[id].labels | update.added) - update.removed
        return labels


def _revision(editable: Entries, id: str, stored: Definition, wanted: Definition, update: _Update) -> Revision:
    """Return the revision that holds only what differs."""
    labels = (set(texts_in(stored["labels"])) | update.added) - update.removed
    wanted = wanted | {"labels": [*sorted(labels)]}
    after = {}
    for key, value in wanted.items():
        if not editable.is_same(key, value, stored[key]):
            after[key] = value
    return Revision(editable, id, {key: stored[key] for key in after}, after)
