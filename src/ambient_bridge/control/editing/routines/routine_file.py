"""What the edits of automations, scripts and scenes have in common: each is an entry in a file of the hub's editor."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from anyascii import anyascii

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.editing.revising.editable import Check, Editable, Revision
from ambient_bridge.control.editing.revising.protection import deletion_of
from ambient_bridge.control.editing.revising.revisions import require_as_read, step_for
from ambient_bridge.control.editing.revising.waiting import until
from ambient_bridge.control.editing.routines.blueprint_codes import without_codes
from ambient_bridge.control.editing.routines.consequences import (
    of_detaching,
    of_its_callers,
    of_its_cards,
    of_its_reach,
    of_openings,
    of_the_blueprint,
    of_the_policy,
)
from ambient_bridge.control.editing.routines.own_id import OwnId
from ambient_bridge.control.editing.routines.templated_steps import denied_effects
from ambient_bridge.control.editing.withholding.parts import comparable
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import effects_of_unsaved
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Edit
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.blueprints import USE_BLUEPRINT, blueprint_use
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.subjects import NEW_SUFFIX, NewEntity, Subject, as_entity
from ambient_bridge.hub import edits
from ambient_bridge.hub.blueprints import expanded
from ambient_bridge.hub.definitions import Unreadable
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.registry_rows import numbered, slug_of
from ambient_bridge.hub.states import text_or_none
from ambient_bridge.policy.related import known
from ambient_bridge.redaction import Json
from ambient_bridge.worker import in_worker

_LONGEST_SLUG = 40
_DETACHES = "it detaches it from its blueprint"
_WILL_FAIL = "That will stop working."
_NO_CALLERS = "The bridge found no automation, script or card that runs it."


@dataclass(frozen=True, slots=True)
class Slot:
    """An ID in the editor's file, and what it holds."""

    id: str
    entity: Entity | None = None
    stored: Definition | None = None
    own_id: OwnId | None = None
    """Of a new one."""


class RoutineFile(Editable):
    """`automations.yaml`, `scripts.yaml` or `scenes.yaml`. Its `key` is the domain."""

    noun: ClassVar[str]
    """Such as `an automation`."""
    name_key: ClassVar[str] = "alias"
    id_prefix: ClassVar[str] = "ambient_bridge_"
    holds_its_id: ClassVar[bool] = True
    """The ID stands in the definition, and not above it."""
    why_saving_asks: ClassVar[str]
    why_deleting_asks: ClassVar[str | None] = None
    """With none, deleting asks only for a protected routine."""
    ends_the_old: ClassVar[frozenset[Action]] = frozenset()
    """The actions that changing or deleting one amounts to besides."""

    @abstractmethod
    def parse(self, definition: Definition) -> Routine:
        """Return what the planner reads of a definition."""

    @property
    def new_id(self) -> str:
        """No real entity has such an ID, so no rule speaks of it, and nothing hidden is mistaken for it."""
        return self.key + NEW_SUFFIX

    def entity_with(self, home: Home, id: str) -> Entity | None:
        """Return the entity, enabled or not, that has this ID in the file."""
        loaded = (home.entities[entity_id] for entity_id in home.ids("domain", self.key))
        disabled = (entity for entity in home.disabled.values() if entity.domain == self.key)
        return next((entity for entity in (*loaded, *disabled) if id == self.id_of(entity)), None)

    def id_of(self, entity: Entity) -> str | None:
        """Return the ID under which the file would hold this entity."""
        return entity.unique_id or entity.text("id")

    async def slot_of(self, context: PlanContext, reference: str) -> Slot:
        """Return the slot of the routine that a caller names, by its entity, its name or its ID in the file."""
        by_id = self.entity_with(context.home.whole, reference)
        home = context.home.exactly()
        entity = (by_id and home.get(by_id.id)) or home.entity(reference, domains=(self.key,))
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
        id = None if given.get("id") is None else str(given["id"])
        if replaced:
            slot = await self.slot_of(context, replaced)
            is_another = id not in (None, slot.id)
        else:
            key = None if self.holds_its_id else id
            slot = await self.free_slot(context, given.get(self.name_key), key)
            holder = self.entity_with(context.home.whole, key) if key else None
            is_another = id != key or (holder is not None and holder.id not in context.home.hidden)
        if is_another:
            raise InvalidArgument(
                f"The definition's id is not this {self.key}'s, and saving it could overwrite another.",
                f"Leave id out. To replace {self.noun}, name it in `{self.key}`.",
            )
        if slot.entity:
            require_as_read(context, self, slot.id, slot.stored, slot.entity.id)
        return slot

    async def free_slot(self, context: PlanContext, name: Json, key: str | None = None) -> Slot:
        """Return a slot for a new one. Its ID follows from `key` or the name, so the plan is the same on approval."""
        if not isinstance(name, str) or not name.strip():
            needed = "an alias, which is its name" if self.name_key == "alias" else "a name"
            raise InvalidArgument(f"A new {self.key} needs {needed}.")
        if namesakes := context.home.ids("name", fold(name)) & context.home.ids("domain", self.key):
            raise InvalidArgument(
                f"{min(namesakes)} already has that name.",
                f"To replace it, name it in `{self.key}`. Or choose another {self.name_key}.",
            )
        ids = numbered(self.id_prefix + (_slug(key or name) or self.key))
        taken = []
        while await self.is_taken(context, id := next(ids)):
            taken.append(id)
        return Slot(id, own_id=await self.own_id(context, name, id, taken))

    async def own_id(self, context: PlanContext, name: str, id: str, passed_over: Sequence[str] = ()) -> OwnId:
        """Return the entity ID of a new one, which has this ID in the file since those `passed_over` were taken."""
        home, stem = context.home, f"{self.key}.{await slug_of(context.hub, name)}"
        expected = next(one for one in numbered(stem) if one in home.hidden or not known(home.whole, one))
        return OwnId(expected, next(one for one in numbered(stem) if not known(home.whole, one)))

    async def is_taken(self, context: PlanContext, id: str) -> bool:
        """Tell whether a new one may not have this ID."""
        return bool(self.entity_with(context.home.whole, id) or await self.read(context, id) is not None)

    async def saving(self, context: PlanContext, slot: Slot, definition: Definition, shown: Json) -> Step:
        """Return the step that saves a definition. `shown` is the definition as the owner is to read it."""
        definition = {"id": slot.id, **definition} if self.holds_its_id else definition
        return await step_for(context, Revision(self, slot.id, slot.stored, definition, shown))

    async def deleting(self, context: PlanContext, slot: Slot) -> Step:
        """Return the step that deletes what a slot holds."""
        return await step_for(context, Revision(self, slot.id, slot.stored, None))

    async def loaded(self, context: PlanContext, id: str) -> Definition | None:
        """Return it as the hub runs it, which is not quite the file: a blueprint is expanded, and spellings renewed."""
        entity = self.entity_with(context.home.whole, id)
        try:
            return dict((await context.definitions.read(entity)).source) if entity and entity.available else None
        except Unreadable:
            return None

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        return await edits.stored_routine(context.hub, id, self.key)

    async def is_at(self, context: PlanContext, id: str, version: Definition | None) -> bool:
        """An ID that the file lacks is not free while a routine from another file has it."""
        is_elsewhere = version is None and self.entity_with(context.home.whole, id) is not None
        return not is_elsewhere and await super().is_at(context, id, version)

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        name = text_or_none((revision.after or revision.before or {}).get(self.name_key)) or revision.id
        return self.entity_with(context.home.whole, revision.id) or NewEntity.of(self.key, Kind(self.key), name)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        entity, definition = self.subject(context, revision), revision.after
        if definition is None:
            return await self._judge_deletion(context, as_entity(entity))

        runs, copy = await expanded(context.hub, self.key, definition), context.home.whole.copier()
        routine = await in_worker(lambda: self.parse(runs))
        would_do = (await effects_of_unsaved(context, as_entity(entity), routine)).effects
        entails = (*would_do, *await denied_effects(context, as_entity(entity), routine))
        is_instance = blueprint_use(definition) is not None
        facts, detaching = list(of_the_blueprint(definition)), list(of_detaching(revision.before, definition))
        asks = _DETACHES if detaching else self.why_saving_asks
        warnings = [*of_openings(context, as_entity(entity), would_do), *detaching]
        if revision.before is None:
            warnings += await self._of_its_coming_id(context, revision)
        elif self.key != "automation":
            facts += await of_its_callers(context, as_entity(entity), is_new=False)
        hidden, client = context.home.hidden, context.caller.name
        warnings += await in_worker(lambda: list(of_its_reach(copy(), hidden, client, routine)))
        # No diff shows a blueprint's steps, so the approval is bound to them here.
        basis = routine.fingerprint if is_instance else ""
        # A name with a line break in it must not pass for a line of the diff.
        step = Step(
            Effect(entity, Change(Action.CHANGE, implies=self.ends_the_old), asks=asks, basis=basis),
            entails=tuple(map(without_codes, entails)) if is_instance else entails,
            owner_only=True,
            detail="\n".join(map(legible, facts)) or None,
            warnings=tuple(map(legible, warnings)),
        )
        if revision.before is not None:
            return step

        def created() -> str | None:
            made = self.entity_with(context.home.whole, revision.id)
            return made.id if made else None

        return replace(step, effect=replace(step.effect, change=Change(Action.CREATE)), created=created)

    def edit(self, revision: Revision) -> Edit:
        if revision.after is None:
            return edits.delete_routine(revision.id, self.key)
        edit = edits.save_routine(revision.id, revision.after, self.key)
        # The number at the end of a new one's ID would tell of a hidden namesake.
        return edit if revision.before else replace(edit, data={}, private={**edit.data, **edit.private})

    def comparable(self, version: Json) -> Json:
        """The hub also renews the spellings of the steps that are given to a blueprint."""
        if isinstance(version, dict) and (use := blueprint_use(version)):
            inputs = {key: comparable(use.inputs[key], root=False) for key in sorted(use.inputs)}
            version = version | {USE_BLUEPRINT: {"path": use.path, "input": inputs}}
        return comparable(version)

    def redacted(self, version: Definition | None) -> Json:
        return redact_definition(version)

    async def check_for(self, context: PlanContext, revision: Revision) -> Check:
        """The hub answers first and reloads afterwards, so the file alone proves nothing."""
        running = await self.loaded(context, revision.id)
        judged = await expanded(context.hub, self.key, revision.after or {}) if blueprint_use(revision.after) else None

        async def is_in_force() -> bool:
            now = await self.loaded(context, revision.id)
            # The reload reads a blueprint's file again, which may no longer be the one that was judged.
            is_as_judged = self.comparable(now) == self.comparable(judged)
            is_reloaded = is_as_judged if judged else self._is_reloaded(revision, running, now)
            return (revision.after is None or is_reloaded) and await self.is_at(context, revision.id, revision.after)

        return partial(until, context.home.whole, self.key, is_in_force)

    async def _judge_deletion(self, context: PlanContext, entity: Entity) -> Step:
        step = replace(await deletion_of(context, entity, self.ends_the_old, self.why_deleting_asks), owner_only=True)
        if self.key == "automation":
            return step
        users = [*await of_its_callers(context, entity, is_new=False), *await of_its_cards(context, entity)]
        warnings = (*step.warnings, *(legible(f"{told} {_WILL_FAIL}") for told in users))
        return replace(step, warnings=warnings, detail=None if users else _NO_CALLERS)

    async def _of_its_coming_id(self, context: PlanContext, revision: Revision) -> list[str]:
        """Tell of the rules and the routines that already name the entity ID which a new one will get."""
        id = (await self.own_id(context, self.subject(context, revision).name, revision.id)).real
        callers = await of_its_callers(context, Entity(id, unique_id=revision.id), is_new=True)
        return [*of_the_policy(context.policy, {id, f"{self.key}.{revision.id}"}), *callers]

    def _is_reloaded(self, revision: Revision, running_before: Json, running: Json) -> bool:
        unchanged: Sequence[Json] = (self.comparable(running), self.comparable(revision.before))
        return running is not None and (running != running_before or self.comparable(revision.after) in unchanged)


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", anyascii(name).lower()).strip("_")[:_LONGEST_SLUG].rstrip("_")
