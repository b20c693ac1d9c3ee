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
from ambient_bridge.home.registry_changes import (
    KEEP,
    AreaCreation,
    AreaDeletion,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
    RegistryChange,
)
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.edits import Definition, with_places_withheld
from ambient_bridge.redaction import redact_text

_NONE = "(none)"
_ORIGINAL_NAME = "its original name"
_MOST_NAMED = 5


async def with_rows(
    context: PlanContext,
    revisions: Sequence[Revision],
    steps: Sequence[Step],
    shown: Mapping[int, Sequence[Caution]],
    reached_by: Mapping[int, Sequence[str]],
) -> list[Step]:
    """Return the steps of these revisions, with a row, values and notes for each that belongs in a table.

    `shown` has, by position, the cautions that the comparison of the policy wants the owner to read, and
    `reached_by` the names of the routines that would begin to control something.
    """
    changes: dict[int, RegistryChange] = {}
    for position, revision in enumerate(revisions):
        if revision.editable.is_shown_in_table and (change := revision.editable.registry_change(revision)):
            changes[position] = change
    worded, words = list(steps), _Words.of(context.home, list(changes.values()))
    cautions = await cautions_about(context, list(changes.values()))
    for (position, change), caution in zip(changes.items(), cautions, strict=True):
        step, before = steps[position], revisions[position].before or {}
        row = words.row(as_entity(step.effect.subject), change, before)
        compared = shown.get(position, ())
        for_owner = [*(f"{capital(each.for_owner)}." for each in compared), *caution.for_owner]
        extent = " ".join(filter(None, [caution.extent, _new_controllers(reached_by.get(position, ()))]))
        row = replace(row, cautions=list(map(redact_text, for_owner)), extent=redact_text(extent) or None)
        said = replace(step.effect.change, values=words.values(change, before))
        if context.home.only_areas is not None:
            # An undo may put back an area or a label that does not exist for the caller.
            step = replace(step, moves=tuple(Move(with_places_withheld(move.call)) for move in step.moves))
        worded[position] = replace(
            step,
            effect=replace(step.effect, change=said),
            row=row,
            detail=row_text(row),
            notes=(*(f"{capital(each.reason)}." for each in compared if each.reason), *caution.for_caller),
        )
    return worded


def _new_controllers(names: Sequence[str]) -> str | None:
    quoted = [f"“{name}”" for name in names]
    return f"It would now be controlled by {some_of(quoted, _MOST_NAMED)}." if names else None


@dataclass(frozen=True, slots=True)
class _Words:
    """The names of areas and labels, with those that the request creates."""

    home: VisibleHome
    new_areas: Mapping[str, str]
    new_labels: Mapping[str, str]
    moved_devices: Mapping[str, str | None]
    labels_for_the_caller: Mapping[str, str]

    @classmethod
    def of(cls, home: VisibleHome, changes: Sequence[RegistryChange]) -> "_Words":
        areas = {change.id: change.name for change in changes if isinstance(change, AreaCreation)}
        labels = {change.id: change.name for change in changes if isinstance(change, LabelCreation)}
        moved = {}
        for change in changes:
            if isinstance(change, DeviceUpdate) and change.area_id is not KEEP:
                moved[change.device_id] = change.area_id
        return cls(home, areas, labels, moved, {id: label.name for id, label in home.labels.items()} | labels)

    def row(self, subject: Entity, change: RegistryChange, before: Definition) -> Row:
        if not isinstance(change, EntityUpdate | DeviceUpdate):
            noun = Noun.ROOM if isinstance(change, AreaCreation | AreaDeletion) else Noun.LABEL
            name = [redact_text(change.name)]
            is_new = isinstance(change, AreaCreation | LabelCreation)
            cell = Cell(Aspect.NAME, [], name, name) if is_new else Cell(Aspect.NAME, name, [])
            return Row(noun, subject.id, name[0], [cell])
        cells = []
        if change.name is not KEEP:
            after = redact_text(change.name) if change.name else _ORIGINAL_NAME
            was = redact_text(str(before["name"] or self._own_name(subject)))
            cells.append(Cell(Aspect.NAME, [_ORIGINAL_NAME if was == after and not before["name"] else was], [after]))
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
        place = "".join(self._area(subject.area_id)) if change.area_id is KEEP else None
        noun = Noun.ENTITY if isinstance(change, EntityUpdate) else Noun.DEVICE
        return Row(noun, subject.id, subject.name, cells, place or None)

    def values(self, change: RegistryChange, before: Definition) -> Values:
        """An undo may put back an area or a label that does not exist for the caller, and that is not named."""
        values: dict[str, Value] = {}
        if not isinstance(change, EntityUpdate | DeviceUpdate):
            return values
        if change.name is not KEEP:
            values["name"] = change.name or "(its own)"
        if change.area_id is not KEEP:
            is_seen = change.area_id is None or change.area_id in self.new_areas or change.area_id in self.home.areas
            values["area"] = ("".join(self._area(change.area_id)) or _NONE) if is_seen else "(as it was)"
        if change.labels is not KEEP:
            had = set(texts_in(before["labels"]))
            for key, ids in (("add_labels", change.labels - had), ("remove_labels", had - change.labels)):
                if ids:
                    values[key] = ", ".join(sorted(self.labels_for_the_caller.get(id, "(as it was)") for id in ids))
        if isinstance(change, EntityUpdate) and change.aliases is not KEEP:
            values["aliases"] = ", ".join(change.aliases) or _NONE
        if isinstance(change, EntityUpdate) and change.new_entity_id is not KEEP:
            values["new_entity_id"] = change.new_entity_id
        return values

    def _own_name(self, subject: Entity) -> str:
        """Return a name without that of its device, which the hub puts before it."""
        device = self.home.whole.devices.get(subject.device_id or "")
        return subject.name.removeprefix(f"{device.name} ") if device else subject.name

    def _inherited_area(self, subject: Entity, change: EntityUpdate | DeviceUpdate) -> str | None:
        """Return the area that it will be in with none of its own."""
        devices = self.home.whole.devices
        device = devices.get(change.device_id if isinstance(change, DeviceUpdate) else subject.device_id or "")
        for owner in (device, devices.get(device.parent_id or "")) if device else ():
            if owner and (area_id := self.moved_devices.get(owner.id, owner.own_area_id)):
                return area_id
        return None

    def _area(self, id: str | None) -> list[str]:
        if id is None:
            return []
        area = self.home.whole.areas.get(id)
        return [area.name if area else self.new_areas.get(id, id)]

    def _labels(self, ids: Sequence[str]) -> list[str]:
        labels = self.home.whole.labels
        return sorted(labels[id].name if id in labels else self.new_labels.get(id, id) for id in ids)
