"""Judge, write and verify an edit of an automation, a script or a scene. `slots.py` finds its place in the file."""

from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import ClassVar

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.editing.revising.editable import Check, Revision
from ambient_bridge.control.editing.revising.protection import deletion_of
from ambient_bridge.control.editing.revising.revisions import step_for
from ambient_bridge.control.editing.revising.waiting import until
from ambient_bridge.control.editing.routines import consequences
from ambient_bridge.control.editing.routines.blueprint_codes import without_codes
from ambient_bridge.control.editing.routines.slots import RoutineSlots, Slot
from ambient_bridge.control.editing.routines.templated_steps import denied_effects
from ambient_bridge.control.editing.withholding.parts import comparable
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import effects_of_unsaved
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Edit
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.blueprints import USE_BLUEPRINT, blueprint_use
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.subjects import NewEntity, Subject
from ambient_bridge.hub import edits
from ambient_bridge.hub.blueprints import expanded
from ambient_bridge.hub.definitions import Unreadable
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.states import text_or_none
from ambient_bridge.redaction import Json
from ambient_bridge.worker import in_worker

_DETACHES = "it detaches it from its blueprint"
_WILL_FAIL = "That will stop working."
_NO_CALLERS = "The bridge found no automation, script or card that runs it."


class RoutineFile(RoutineSlots):
    """`automations.yaml`, `scripts.yaml` or `scenes.yaml`, as something that the bridge edits."""

    why_saving_asks: ClassVar[str]
    why_deleting_asks: ClassVar[str | None] = None
    """With None, deleting asks only for a protected routine."""
    implied_actions: ClassVar[frozenset[Action]] = frozenset()
    """What changing or deleting one also amounts to. An automation's old version is, in effect, disabled."""

    @abstractmethod
    def parse(self, definition: Definition) -> Routine:
        """Return what the planner reads of a definition."""

    async def saving(self, context: PlanContext, slot: Slot, definition: Definition, shown: Json) -> Step:
        """Return the step that saves a definition. `shown` is the definition as the owner is to read it."""
        if self.holds_its_id:
            definition = {"id": slot.id, **definition}
        return await step_for(context, Revision(self, slot.id, slot.stored, definition, shown))

    async def deleting(self, context: PlanContext, slot: Slot) -> Step:
        """Return the step that deletes what a slot holds."""
        return await step_for(context, Revision(self, slot.id, slot.stored, None))

    async def loaded(self, context: PlanContext, id: str) -> Definition | None:
        """Return a definition as the hub runs it, or None if the hub does not run it or cannot give it out.

        That is not quite what the file holds: a blueprint is expanded, and old spellings are renewed.
        """
        entity = self.entity_with(context.home.whole, id)
        if entity is None or not entity.available:
            return None
        try:
            routine = await context.definitions.read(entity)
        except Unreadable:
            return None
        return dict(routine.source)

    async def is_at(self, context: PlanContext, id: str, version: Definition | None) -> bool:
        """Tell whether the file holds this version. An ID is not free while a routine from another file has it."""
        if version is None and self.entity_with(context.home.whole, id):
            return False
        return await super().is_at(context, id, version)

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        """Return the routine's entity, or a `NewEntity` while it has none."""
        name = text_or_none(revision.latest.get(self.name_key)) or revision.id
        return self.entity_with(context.home.whole, revision.id) or NewEntity.of(self.key, Kind(self.key), name)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        """Return a step that only the owner can approve. A save entails all that the routine would do when it runs."""
        subject = self.subject(context, revision)
        if revision.after is None:
            return await self._judge_deletion(context, subject)
        step = await self._judge_saving(context, subject, revision, revision.after)
        if revision.before is not None:
            return step

        def created() -> str | None:
            entity = self.entity_with(context.home.whole, revision.id)
            return entity.id if entity else None

        return replace(step, effect=replace(step.effect, change=Change(Action.CREATE)), created=created)

    def edit(self, revision: Revision) -> Edit:
        """Return the request to the editor's REST API that saves or deletes the routine."""
        if revision.after is None:
            return edits.delete_routine(revision.id, self.key)
        edit = edits.save_routine(revision.id, revision.after, self.key)
        if revision.before:
            return edit
        # The number at the end of a new one's ID would tell of a hidden namesake.
        return replace(edit, data={}, private={**edit.data, **edit.private})

    def comparable(self, version: Json) -> Json:
        """Return a version in one spelling and one order, also in the steps that are given to a blueprint."""
        if isinstance(version, dict) and (use := blueprint_use(version)):
            inputs = {key: comparable(use.inputs[key], root=False) for key in sorted(use.inputs)}
            version = version | {USE_BLUEPRINT: {"path": use.path, "input": inputs}}
        return comparable(version)

    def redacted(self, version: Definition | None) -> Json:
        """Return a definition with placeholders for its secrets and its free text."""
        return redact_definition(version)

    async def check_for(self, context: PlanContext, revision: Revision) -> Check:
        """Return a check that waits until the file holds the new version and the hub runs it.

        The hub answers first and reloads afterwards, so the file alone proves nothing.
        """
        running_before = await self.loaded(context, revision.id)
        judged = None
        if revision.after and blueprint_use(revision.after):
            judged = await expanded(context.hub, self.key, revision.after)

        async def is_in_force() -> bool:
            running = await self.loaded(context, revision.id)
            if judged:
                # The reload reads a blueprint's file again, which may no longer be the one that was judged.
                is_reloaded = self.comparable(running) == self.comparable(judged)
            else:
                is_reloaded = self._is_reloaded(revision, running_before, running)
            if revision.after is not None and not is_reloaded:
                return False
            return await self.is_at(context, revision.id, revision.after)

        return partial(until, context.home.whole, self.key, is_in_force)

    async def _judge_saving(
        self, context: PlanContext, subject: Subject, revision: Revision, definition: Definition
    ) -> Step:
        with_steps = await expanded(context.hub, self.key, definition)
        copy_home = context.home.whole.copier()
        routine = await in_worker(partial(self.parse, with_steps))
        would_do = (await effects_of_unsaved(context, subject, routine)).effects
        entails = (*would_do, *await denied_effects(context, subject, routine))

        facts = list(consequences.of_the_blueprint(definition))
        detaching = list(consequences.of_detaching(revision.before, definition))
        warnings = [*consequences.of_openings(context, subject, would_do), *detaching]
        if revision.before is None:
            warnings += await self._warnings_on_new_id(context, revision)
        elif self.key != "automation":
            facts += await consequences.of_its_callers(context, subject, is_new=False)
        hidden, client = context.home.hidden, context.caller.name
        warnings += await in_worker(lambda: list(consequences.of_its_reach(copy_home(), hidden, client, routine)))

        basis = ""
        if blueprint_use(definition) is not None:
            # No diff shows a blueprint's steps, so the approval is bound to them here.
            basis = routine.fingerprint
            entails = tuple(map(without_codes, entails))
        asks = _DETACHES if detaching else self.why_saving_asks
        # `legible` keeps a name with a line break in it from passing for a line of the diff.
        return Step(
            Effect(subject, Change(Action.CHANGE, implies=self.implied_actions), asks=asks, basis=basis),
            entails=entails,
            owner_only=True,
            detail="\n".join(map(legible, facts)) or None,
            warnings=tuple(map(legible, warnings)),
        )

    async def _judge_deletion(self, context: PlanContext, subject: Subject) -> Step:
        step = await deletion_of(context, subject, self.implied_actions, self.why_deleting_asks)
        step = replace(step, owner_only=True)
        if self.key == "automation":
            return step
        uses = await consequences.of_its_callers(context, subject, is_new=False)
        uses += await consequences.of_its_cards(context, subject)
        if not uses:
            return replace(step, detail=_NO_CALLERS)
        warnings = [legible(f"{sentence} {_WILL_FAIL}") for sentence in uses]
        return replace(step, warnings=(*step.warnings, *warnings))

    async def _warnings_on_new_id(self, context: PlanContext, revision: Revision) -> list[str]:
        """Return warnings on the rules and the routines that already name the entity ID which a new one will get."""
        own_id = await self.own_id(context, self.subject(context, revision).name, revision.id)
        # This is the entity as the hub will make it. A script can also be called by its key.
        entity = Entity(own_id.real, unique_id=revision.id)
        callers = await consequences.of_its_callers(context, entity, is_new=True)
        return [*consequences.of_the_policy(context.policy, {entity.id, f"{self.key}.{revision.id}"}), *callers]

    def _is_reloaded(self, revision: Revision, running_before: Json, running: Json) -> bool:
        """Tell whether the hub runs something other than it did, or had no need to."""
        if running is None:
            return False
        if running != running_before:
            return True
        return self.comparable(revision.after) in (self.comparable(running), self.comparable(revision.before))
