"""Find where an automation, a script or a scene stands in the file of the hub's editor, or where a new one goes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from anyascii import anyascii

from ambient_bridge.control.editing.revising.editable import Editable
from ambient_bridge.control.editing.revising.revisions import require_as_read
from ambient_bridge.control.editing.routines.own_id import OwnId
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.subjects import NEW_SUFFIX
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.registry_rows import numbered, slug_of
from ambient_bridge.policy.related import known
from ambient_bridge.redaction import Json

_LONGEST_SLUG = 40


@dataclass(frozen=True, slots=True)
class Slot:
    """An ID in the editor's file, and what it holds."""

    id: str
    entity: Entity | None = None
    stored: Definition | None = None
    own_id: OwnId | None = None
    """The entity ID that a new routine will get. It is None for one that exists."""


class RoutineSlots(Editable):
    """Reads `automations.yaml`, `scripts.yaml` or `scenes.yaml`, and finds slots in it. Its `key` is the domain."""

    noun: ClassVar[str]
    """Such as `an automation`."""
    name_key: ClassVar[str] = "alias"
    """The key of a definition that holds its name."""
    id_prefix: ClassVar[str] = "ambient_bridge_"
    """How the IDs that the bridge makes up begin."""
    holds_its_id: ClassVar[bool] = True
    """The ID stands in the definition. A script's is the key above its definition."""

    @property
    def new_id(self) -> str:
        """Return the ID by which a routine is judged before it is saved, such as `automation.(new)`.

        No real entity has such an ID, so no rule speaks of it, and nothing hidden is mistaken for it.
        """
        return self.key + NEW_SUFFIX

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        """Return the definition that the file holds under this ID, which the hub may not have loaded yet."""
        return await edits.stored_routine(context.hub, id, self.key)

    def entity_with(self, home: Home, id: str) -> Entity | None:
        """Return the entity, enabled or not, that has this ID in the file."""
        enabled = [home.entities[entity_id] for entity_id in home.ids("domain", self.key)]
        for entity in (*enabled, *home.disabled.values()):
            if entity.domain == self.key and self.id_of(entity) == id:
                return entity
        return None

    def id_of(self, entity: Entity) -> str | None:
        """Return the ID under which the file would hold this entity."""
        return entity.unique_id or entity.text("id")

    async def slot_of(self, context: PlanContext, reference: str) -> Slot:
        """Return the slot of the routine that a caller names, by its entity, its name or its ID in the file."""
        entity = self.entity_with(context.home.whole, reference)
        home = context.home.exactly()
        if entity:
            entity = home.get(entity.id)  # It may be hidden or disabled.
        if entity is None:
            entity = home.entity(reference, domains=(self.key,))
        if entity.domain != self.key:
            raise InvalidArgument(f"{entity.id} is not {self.noun}.", f"ha_search_entities lists the {self.key}s.")
        id = self.id_of(entity)
        stored = await self.read(context, id) if id else None
        if not id or stored is None:
            raise Unsupported(
                f"{entity.id} has no ID in {self.key}s.yaml, so Home Assistant's editor cannot change it.",
                "The owner can edit it where it is defined.",
            )
        return Slot(id, entity, stored)

    async def slot_for(self, context: PlanContext, replaced: str | None, given: Definition) -> Slot:
        """Return the slot in which to save a definition: that of the routine which `replaced` names, or a new one."""
        given_id = None if given.get("id") is None else str(given["id"])
        if replaced:
            slot = await self.slot_of(context, replaced)
            may_overwrite_another = given_id not in (None, slot.id)
        elif self.holds_its_id:
            slot = await self.free_slot(context, given.get(self.name_key))
            may_overwrite_another = given_id is not None
        else:
            slot = await self.free_slot(context, given.get(self.name_key), given_id)
            holder = self.entity_with(context.home.whole, given_id) if given_id else None
            may_overwrite_another = holder is not None and holder.id not in context.home.hidden
        if may_overwrite_another:
            raise InvalidArgument(
                f"The definition's id is not this {self.key}'s, and saving it could overwrite another.",
                f"Leave id out. To replace {self.noun}, name it in `{self.key}`.",
            )
        if slot.entity:
            require_as_read(context, self, slot.id, slot.stored, slot.entity.id)
        return slot

    async def free_slot(self, context: PlanContext, name: Json, key: str | None = None) -> Slot:
        """Return a slot for a new routine.

        Its ID follows from `key` or else from the name, so that the plan is the same when it is made again on approval.
        """
        if not isinstance(name, str) or not name.strip():
            needed = "an alias, which is its name" if self.name_key == "alias" else "a name"
            raise InvalidArgument(f"A new {self.key} needs {needed}.")
        namesakes = context.home.ids("name", fold(name)) & context.home.ids("domain", self.key)
        if namesakes:
            raise InvalidArgument(
                f"{min(namesakes)} already has that name.",
                f"To replace it, name it in `{self.key}`. Or choose another {self.name_key}.",
            )
        taken = []
        for id in numbered(self.id_prefix + (_slug(key or name) or self.key)):
            if not await self.is_taken(context, id):
                break
            taken.append(id)
        return Slot(id, own_id=await self.own_id(context, name, id, taken))

    async def own_id(self, context: PlanContext, name: str, id: str, passed_over: Sequence[str] = ()) -> OwnId:
        """Return the entity ID of a new routine, which has `id` in the file since those `passed_over` were taken."""
        home = context.home
        stem = f"{self.key}.{await slug_of(context.hub, name)}"
        expected = next(choice for choice in numbered(stem) if choice in home.hidden or not known(home.whole, choice))
        real = next(choice for choice in numbered(stem) if not known(home.whole, choice))
        return OwnId(expected, real)

    async def is_taken(self, context: PlanContext, id: str) -> bool:
        """Tell whether an entity or an entry of the file already has this ID."""
        if self.entity_with(context.home.whole, id):
            return True
        return await self.read(context, id) is not None


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", anyascii(name).lower()).strip("_")[:_LONGEST_SLUG].rstrip("_")
