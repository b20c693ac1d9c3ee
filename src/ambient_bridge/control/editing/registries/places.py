"""Creating an area or a label, and deleting it again. Nothing else about one is ever edited."""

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
from ambient_bridge.home.subjects import RegistryItem, Subject, as_entity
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
    field: ClassVar[str]
    """Where an entry holds one."""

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
        return await stored_place(context.hub, self.key, id)

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        # If the caller's own word could pass for an entity's ID, the answer would show whether that one is hidden.
        name = re.sub(r"\.(?=\w)", ". ", _name_in(revision))
        return RegistryItem.of(self.key, revision.id, f"the {self.key} “{name}”")

    def is_hidden(self, context: PlanContext, revision: Revision) -> bool:
        return context.home.only_areas is not None and revision.id not in self.seen_in(context.home)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        step = table_row_step(
            as_entity(self.subject(context, revision)), Action.CREATE if revision.after else Action.DELETE
        )
        if revision.after:
            return step

        async def require_unused() -> bool:
            if any(self.holders(await context.hub.barrier(), revision.id)):
                raise InvalidArgument(_IN_USE)
            return True

        return replace(step, precondition=require_unused)

    def edit(self, revision: Revision) -> Edit:
        if revision.after:
            return edits.create_place(self.key, _name_in(revision))
        return edits.delete_place(self.key, revision.id)

    def diff(self, revision: Revision) -> None:
        """The table says it all."""

    def undo_order(self, revision: Revision) -> UndoOrder:
        return UndoOrder.FIRST if revision.after else UndoOrder.LAST

    async def remainder(self, context: PlanContext, revision: Revision, earlier: Sequence[Revision]) -> Remainder:
        remainder = await super().remainder(context, revision, earlier)
        if revision.after or remainder.revision is None:
            return remainder
        leaving = {one.id for one in earlier if holds(one.before, self.field, revision.id)}
        leaving -= {one.id for one in earlier if holds(one.after, self.field, revision.id)}
        is_held = not leaving.issuperset(self.holders(context.home.whole, revision.id))
        is_ruled = any(self.is_named_by(rule, revision.id) for rule in context.policy.rules)
        if is_held or is_ruled or await self._may_be_in_a_routine(context, revision):
            return Remainder(None, _IN_USE)
        return remainder

    async def _may_be_in_a_routine(self, context: PlanContext, revision: Revision) -> bool:
        names = (Name(self.by, revision.id), Name(By.TEXT, fold(revision.id)), Name(By.TEXT, fold(_name_in(revision))))
        entities = context.home.whole.entities
        for index in (await context.definitions.automations(), await context.definitions.scripts()):
            is_partly_unread = any(id in entities and entities[id].available for id in index.unread)
            if is_partly_unread or any(name in index.mentions for name in names):
                return True
        return False


class AreaRegistry(PlaceRegistry):
    """The areas."""

    key = "area"
    by = By.AREA
    field = "area_id"

    def seen_in(self, home: VisibleHome) -> Mapping[str, Area]:
        return home.areas

    def holders(self, home: Home, id: str) -> Iterator[str]:
        entities = (*(home.entities[inside] for inside in home.ids("area", id)), *home.disabled.values())
        yield from (entity.id for entity in entities if entity.own_area_id == id)
        yield from (device.id for device in home.devices.values() if device.own_area_id == id)

    def is_named_by(self, rule: Rule, id: str) -> bool:
        return id in rule.reach.areas or id in rule.reach.excepted_areas

    def registry_change(self, revision: Revision) -> RegistryChange:
        return (AreaCreation if revision.after else AreaDeletion)(revision.id, _name_in(revision))


class LabelRegistry(PlaceRegistry):
    """The labels."""

    key = "label"
    by = By.LABEL
    field = "labels"

    def seen_in(self, home: VisibleHome) -> Mapping[str, Label]:
        return home.labels

    def holders(self, home: Home, id: str) -> Iterator[str]:
        entities = (*(home.entities[labelled] for labelled in home.ids("label", id)), *home.disabled.values())
        yield from (entity.id for entity in entities if id in entity.own_labels)
        yield from (device.id for device in home.devices.values() if id in device.labels)
        yield from (f"area.{area.id}" for area in home.areas.values() if id in area.labels)

    def is_named_by(self, rule: Rule, id: str) -> bool:
        return id in rule.reach.labels

    def registry_change(self, revision: Revision) -> RegistryChange:
        return (LabelCreation if revision.after else LabelDeletion)(revision.id, _name_in(revision))


AREAS = AreaRegistry()
LABELS = LabelRegistry()


def _name_in(revision: Revision) -> str:
    return str((revision.after or revision.before or {})["name"])
