"""Changes to the registries in words: a row of the table for the owner, and values and notes for the caller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ambient_bridge.approvals.change_table import Aspect, Cell, Noun, Row, row_text
from ambient_bridge.control.editing.comparing.findings import Caution
from ambient_bridge.control.editing.registries.cautions import cautions_about
from ambient_bridge.control.editing.registries.entry_fields import texts_in
from ambient_bridge.control.editing.revising.editable import Revision
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Value, Values
from ambient_bridge.home.changes import Move
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.phrases import capital, some_of
from ambient_bridge.home.registries import Device
from ambient_bridge.home.registry_changes import (
    KEEP,
    AreaCreation,
    AreaDeletion,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
    RegistryChange,
)
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.edits import Definition, with_places_withheld
from ambient_bridge.redaction import redact_text

_NONE = "(none)"
_UNNAMED = "(as it was)"
_ORIGINAL_NAME = "its original name"
_MOST_NAMED = 5


async def with_rows(
    context: PlanContext,
    revisions: Sequence[Revision],
    steps: Sequence[Step],
    from_comparison: Mapping[int, Sequence[Caution]],
    reached_by: Mapping[int, Sequence[str]],
) -> list[Step]:
    """Return the steps of these revisions, with a row, values and notes for each that belongs in a table.

    `from_comparison` has, by position, the cautions that the comparison of the policy wants the owner to read, and
    `reached_by` the names of the routines that would begin to control something.
    """
    changes: dict[int, RegistryChange] = {}
    for position, revision in enumerate(revisions):
        change = revision.editable.registry_change(revision)
        if change and revision.editable.is_shown_in_table:
            changes[position] = change
    worded = list(steps)
    words = _Words.of(context.home, list(changes.values()))
    all_cautions = await cautions_about(context, list(changes.values()))
    for (position, change), cautions in zip(changes.items(), all_cautions, strict=True):
        step = steps[position]
        before = revisions[position].before or {}
        for_owner, for_caller = [], []
        for caution in from_comparison.get(position, ()):
            for_owner.append(f"{capital(caution.for_owner)}.")
            if caution.reason:
                for_caller.append(f"{capital(caution.reason)}.")
        extent = " ".join(filter(None, [cautions.extent, _new_controllers(reached_by.get(position, ()))]))
        row = replace(
            words.row(step.effect.subject, change, before),
            cautions=list(map(redact_text, for_owner + cautions.for_owner)),
            extent=redact_text(extent) or None,
        )
        if context.home.only_areas is not None:
            # An undo may put back an area or a label that does not exist for the caller.
            step = replace(step, moves=tuple(Move(with_places_withheld(move.call)) for move in step.moves))
        with_values = replace(step.effect.change, values=words.values(change, before))
        worded[position] = replace(
            step,
            effect=replace(step.effect, change=with_values),
            row=row,
            detail=row_text(row),
            notes=(*for_caller, *cautions.for_caller),
        )
    return worded


def _new_controllers(names: Sequence[str]) -> str | None:
    if not names:
        return None
    quoted = [f"“{name}”" for name in names]
    return f"It would now be controlled by {some_of(quoted, _MOST_NAMED)}."


@dataclass(frozen=True, slots=True)
class _Words:
    """Puts the changes of one request into words. It knows the areas and labels that the request creates."""

    home: VisibleHome
    new_areas: Mapping[str, str]
    """Their names, by ID. So are `new_labels` and `labels_for_the_caller`."""
    new_labels: Mapping[str, str]
    moved_devices: Mapping[str, str | None]
    """The ID of the new area, by that of the device."""
    labels_for_the_caller: Mapping[str, str]

    @classmethod
    def of(cls, home: VisibleHome, changes: Sequence[RegistryChange]) -> "_Words":
        new_areas, new_labels, moved_devices = {}, {}, {}
        for change in changes:
            if isinstance(change, AreaCreation):
                new_areas[change.id] = change.name
            elif isinstance(change, LabelCreation):
                new_labels[change.id] = change.name
            elif isinstance(change, DeviceUpdate) and change.area_id is not KEEP:
                moved_devices[change.device_id] = change.area_id
        visible_labels = {id: label.name for id, label in home.labels.items()}
        return cls(home, new_areas, new_labels, moved_devices, visible_labels | new_labels)

    def row(self, subject: Subject, change: RegistryChange, before: Definition) -> Row:
        """Return the owner's row for a change, with a cell for each field that changes."""
        if not isinstance(change, EntityUpdate | DeviceUpdate):
            noun = Noun.ROOM if isinstance(change, AreaCreation | AreaDeletion) else Noun.LABEL
            name = redact_text(change.name)
            if isinstance(change, AreaCreation | LabelCreation):
                return Row(noun, subject.id, name, [Cell(Aspect.NAME, [], [name], [name])])
            return Row(noun, subject.id, name, [Cell(Aspect.NAME, [name], [])])
        place = None
        if change.area_id is KEEP:
            place = "".join(self._area(subject.area_id)) or None
        noun = Noun.ENTITY if isinstance(change, EntityUpdate) else Noun.DEVICE
        return Row(noun, subject.id, subject.name, self._cells(subject, change, before), place)

    def values(self, change: RegistryChange, before: Definition) -> Values:
        """Return the values of a change's effect, which the caller reads.

        An undo may put back an area or a label that does not exist for the caller, and that one is not named.
        """
        values: dict[str, Value] = {}
        if not isinstance(change, EntityUpdate | DeviceUpdate):
            return values
        if change.name is not KEEP:
            values["name"] = change.name or "(its own)"
        if change.area_id is not KEEP:
            values["area"] = self._area_for_the_caller(change.area_id)
        if change.labels is not KEEP:
            had = set(texts_in(before["labels"]))
            for key, ids in (("add_labels", change.labels - had), ("remove_labels", had - change.labels)):
                if ids:
                    values[key] = ", ".join(sorted(self.labels_for_the_caller.get(id, _UNNAMED) for id in ids))
        if isinstance(change, EntityUpdate) and change.aliases is not KEEP:
            values["aliases"] = ", ".join(change.aliases) or _NONE
        if isinstance(change, EntityUpdate) and change.new_entity_id is not KEEP:
            values["new_entity_id"] = change.new_entity_id
        return values

    def _cells(self, subject: Subject, change: EntityUpdate | DeviceUpdate, before: Definition) -> list[Cell]:
        cells = []
        if change.name is not KEEP:
            after = redact_text(change.name) if change.name else _ORIGINAL_NAME
            was = redact_text(str(before["name"] or self._own_name(subject)))
            if was == after and not before["name"]:
                was = _ORIGINAL_NAME
            cells.append(Cell(Aspect.NAME, [was], [after]))
        if change.area_id is not KEEP:
            area_id = change.area_id or self._inherited_area(subject, change)
            new = self._area(area_id) if area_id in self.new_areas else []
            cells.append(Cell(Aspect.ROOM, self._area(subject.area_id), self._area(area_id), new))
        if change.labels is not KEEP:
            new = self._labels([id for id in change.labels if id in self.new_labels])
            had = self._labels(texts_in(before["labels"]))
            cells.append(Cell(Aspect.LABELS, had, self._labels(list(change.labels)), new))
        if isinstance(change, EntityUpdate) and change.aliases is not KEEP:
            had = sorted(map(redact_text, texts_in(before["aliases"])))
            cells.append(Cell(Aspect.ALIASES, had, sorted(map(redact_text, change.aliases))))
        if isinstance(change, EntityUpdate) and change.new_entity_id is not KEEP:
            cells.append(Cell(Aspect.ID, [change.entity_id], [change.new_entity_id]))
        return cells

    def _device_of(self, subject: Subject) -> Device | None:
        """Return the device that an entity belongs to. No other subject has one."""
        if not isinstance(subject, Entity):
            return None
        return self.home.whole.devices.get(subject.device_id or "")

    def _own_name(self, subject: Subject) -> str:
        """Return a name without that of its device, which the hub puts before it."""
        device = self._device_of(subject)
        if device is None:
            return subject.name
        return subject.name.removeprefix(f"{device.name} ")

    def _inherited_area(self, subject: Subject, change: EntityUpdate | DeviceUpdate) -> str | None:
        """Return the area that it will be in with none of its own."""
        devices = self.home.whole.devices
        device = devices.get(change.device_id) if isinstance(change, DeviceUpdate) else self._device_of(subject)
        if device is None:
            return None
        for owner in (device, devices.get(device.parent_id or "")):
            if owner and (area_id := self.moved_devices.get(owner.id, owner.own_area_id)):
                return area_id
        return None

    def _area_for_the_caller(self, id: str | None) -> str:
        if id is None or id in self.new_areas or id in self.home.areas:
            return "".join(self._area(id)) or _NONE
        return _UNNAMED

    def _area(self, id: str | None) -> list[str]:
        """Return an area's name as a cell holds it: in a list, which is empty for no area."""
        if id is None:
            return []
        area = self.home.whole.areas.get(id)
        if area:
            return [area.name]
        return [self.new_areas.get(id, id)]

    def _labels(self, ids: Sequence[str]) -> list[str]:
        labels = self.home.whole.labels
        return sorted(labels[id].name if id in labels else self.new_labels.get(id, id) for id in ids)
