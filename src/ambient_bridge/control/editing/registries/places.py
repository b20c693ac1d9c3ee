"""Creating an area or a label, and deleting it again. Nothing else about one is ever edited.

An undo deletes a new one unless an entity, a device, an area, an automation, a script or a rule uses it. It does not
look in dashboards for that.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from ambient_bridge.control.editing.registries.entry_fields import holds, table_row_step
from ambient_bridge.control.editing.revising.editable import Editable, Remainder, Revision, UndoOrder
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Edit
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.registries import Area, Label
from ambient_bridge.home.registry_changes import (
    AreaCreation,
    AreaDeletion,
    LabelCreation,
    LabelDeletion,
    RegistryChange,
)
from ambient_bridge.home.routines.model import By, Name
from ambient_bridge.home.subjects import RegistryItem, Subject
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.registry_rows import Place, stored_place
from ambient_bridge.policy.rules import Rule

_IN_USE = "Something else uses it, so it is left."


class PlaceRegistry(Editable):
    """The areas or the labels. The policy sees each as something of the kind `other`."""

    key: ClassVar[Place]
    is_shown_in_table = True
    by: ClassVar[By]
    """How the target of an action names one."""
    field: ClassVar[str]
    """The field of an entity's or a device's entry that holds one."""

    @abstractmethod
    def seen_in(self, home: VisibleHome) -> Mapping[str, Area | Label]:
        """Return those that exist for a caller, by ID."""

    @abstractmethod
    def holders(self, home: Home, id: str) -> Iterator[str]:
        """Yield the ID of each entity, device or area whose own entry holds this one."""

    @abstractmethod
    def is_named_by(self, rule: Rule, id: str) -> bool:
        """Tell whether a bound rule names this one."""

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        """Return the stored entry of an area or a label, or None if there is none with this ID."""
        return await stored_place(context.hub, self.key, id)

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        """Return a `RegistryItem` with a name such as `the area “Kitchen”`."""
        # If the caller's own word could pass for an entity's ID, the answer would show whether that one is hidden.
        name = re.sub(r"\.(?=\w)", ". ", _name_in(revision))
        return RegistryItem.of(self.key, revision.id, f"the {self.key} “{name}”")

    def is_hidden(self, context: PlanContext, revision: Revision) -> bool:
        """Tell whether the caller is kept to some rooms, and cannot see this one."""
        return context.home.only_areas is not None and revision.id not in self.seen_in(context.home)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        """Return the step for a row of the table. A deletion is sent only if nothing has come to use it."""
        subject = self.subject(context, revision)
        if revision.after:
            return table_row_step(subject, Action.CREATE)

        async def require_unused() -> bool:
            if any(self.holders(await context.hub.barrier(), revision.id)):
                raise InvalidArgument(_IN_USE)
            return True

        return replace(table_row_step(subject, Action.DELETE), precondition=require_unused)

    def edit(self, revision: Revision) -> Edit:
        """Return the command that creates or deletes it."""
        if revision.after:
            return edits.create_place(self.key, _name_in(revision))
        return edits.delete_place(self.key, revision.id)

    def diff(self, revision: Revision) -> None:
        """Return no diff, since the table says it all."""

    def undo_order(self, revision: Revision) -> UndoOrder:
        """Return `FIRST` for a creation and `LAST` for a deletion."""
        return UndoOrder.FIRST if revision.after else UndoOrder.LAST

    async def remainder(self, context: PlanContext, revision: Revision, earlier: Sequence[Revision]) -> Remainder:
        """Return what can be undone. One that is still used after the `earlier` revisions is not deleted."""
        remainder = await super().remainder(context, revision, earlier)
        if revision.after or remainder.revision is None:
            return remainder
        leaving = {other.id for other in earlier if holds(other.before, self.field, revision.id)}
        leaving -= {other.id for other in earlier if holds(other.after, self.field, revision.id)}
        is_held = not leaving.issuperset(self.holders(context.home.whole, revision.id))
        is_in_a_rule = any(self.is_named_by(rule, revision.id) for rule in context.policy.rules)
        if is_held or is_in_a_rule or await self._may_be_in_a_routine(context, revision):
            return Remainder(None, _IN_USE)
        return remainder

    async def _may_be_in_a_routine(self, context: PlanContext, revision: Revision) -> bool:
        """Tell whether an automation or a script names it, or cannot be read."""
        names = (Name(self.by, revision.id), Name(By.TEXT, fold(revision.id)), Name(By.TEXT, fold(_name_in(revision))))
        entities = context.home.whole.entities
        for index in (await context.definitions.automations(), await context.definitions.scripts()):
            is_partly_unread = any(id in entities and entities[id].available for id in index.unread)
            if is_partly_unread or any(name in index.mentions for name in names):
                return True
        return False


class AreaRegistry(PlaceRegistry):
    """Home Assistant's area registry."""

    key = "area"
    by = By.AREA
    field = "area_id"

    def seen_in(self, home: VisibleHome) -> Mapping[str, Area]:
        """Return the areas that a caller can see."""
        return home.areas

    def holders(self, home: Home, id: str) -> Iterator[str]:
        """Yield the entities and the devices that are in an area by their own entry, and not by inheritance."""
        enabled = [home.entities[entity_id] for entity_id in home.ids("area", id)]
        for entity in (*enabled, *home.disabled.values()):
            if entity.own_area_id == id:
                yield entity.id
        for device in home.devices.values():
            if device.own_area_id == id:
                yield device.id

    def registry_change(self, revision: Revision) -> RegistryChange:
        """Return the creation or the deletion of an area."""
        if revision.after:
            return AreaCreation(revision.id, _name_in(revision))
        return AreaDeletion(revision.id, _name_in(revision))

    def is_named_by(self, rule: Rule, id: str) -> bool:
        """Tell whether a rule holds for an area, or excepts it."""
        return id in rule.reach.areas or id in rule.reach.excepted_areas


class LabelRegistry(PlaceRegistry):
    """Home Assistant's label registry."""

    key = "label"
    by = By.LABEL
    field = "labels"

    def seen_in(self, home: VisibleHome) -> Mapping[str, Label]:
        """Return the labels that a caller can see."""
        return home.labels

    def holders(self, home: Home, id: str) -> Iterator[str]:
        """Yield the entities, the devices and the areas that have a label themselves."""
        enabled = [home.entities[entity_id] for entity_id in home.ids("label", id)]
        for entity in (*enabled, *home.disabled.values()):
            if id in entity.own_labels:
                yield entity.id
        for device in home.devices.values():
            if id in device.labels:
                yield device.id
        for area in home.areas.values():
            if id in area.labels:
                yield f"area.{area.id}"

    def registry_change(self, revision: Revision) -> RegistryChange:
        """Return the creation or the deletion of a label."""
        if revision.after:
            return LabelCreation(revision.id, _name_in(revision))
        return LabelDeletion(revision.id, _name_in(revision))

    def is_named_by(self, rule: Rule, id: str) -> bool:
        """Tell whether a rule holds for a label."""
        return id in rule.reach.labels


AREAS = AreaRegistry()
LABELS = LabelRegistry()


def _name_in(revision: Revision) -> str:
    return str(revision.latest["name"])
