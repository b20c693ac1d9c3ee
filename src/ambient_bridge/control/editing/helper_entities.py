"""Creating and deleting a helper. Its ID here is its domain and its ID in the hub's storage, as `timer.tea`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ambient_bridge.control.editing.revising.editable import Check, Editable, Remainder, Revision
from ambient_bridge.control.editing.revising.protection import deletion_of, reason_to_ask
from ambient_bridge.control.editing.revising.waiting import until
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Edit
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.subjects import NewEntity, Subject
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.helper_items import stored_helpers
from ambient_bridge.hub.registry_rows import numbered, slug_of


class Helpers(Editable):
    """The helpers that Home Assistant keeps in storage, such as `input_boolean` and `timer`. None is ever changed."""

    key = "helper"

    async def free_id(self, context: PlanContext, domain: str, name: str) -> str:
        """Return the ID that the hub will give to a new helper of this name."""
        slug = await slug_of(context.hub, name)
        stored = await stored_helpers(context.hub, domain)
        for item_id in numbered(slug):
            if item_id not in stored and not _entity_with(context.home.whole, f"{domain}.{item_id}"):
                break
        return f"{domain}.{item_id}"

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        """Return a helper's settings. One that is defined in YAML is not in storage, and gives None."""
        domain, _, item_id = id.partition(".")
        return (await stored_helpers(context.hub, domain)).get(item_id)

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        """Return the helper's entity, or a `NewEntity` while it has none."""
        name = str(revision.latest["name"])
        return _entity_with(context.home.whole, revision.id) or NewEntity.of(_domain_of(revision), Kind.HELPER, name)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        """Return a step that asks, whatever the rules allow, if the helper is protected or would be."""
        subject = self.subject(context, revision)
        if revision.after is None:
            return await deletion_of(context, subject)

        def created() -> str | None:
            entity = _entity_with(context.home.whole, revision.id)
            return entity.id if entity else None

        # A routine may already name the ID that it will get.
        asks = await reason_to_ask(context, replace(subject, id=revision.id))
        return Step(Effect(subject, Change(Action.CREATE), asks=asks), created=created)

    def edit(self, revision: Revision) -> Edit:
        """Return the command that creates or deletes the helper."""
        domain, _, item_id = revision.id.partition(".")
        if revision.after is None:
            return edits.delete_helper(Entity(revision.id, unique_id=item_id))
        return edits.store_helper(domain, revision.after)

    def diff(self, revision: Revision) -> None:
        """Return no diff, since the title of the approval says it all."""

    async def check_for(self, context: PlanContext, revision: Revision) -> Check:
        """Return a check that waits until the helper's entity has appeared, or is gone."""

        async def shows() -> bool:
            is_gone = _entity_with(context.home.whole, revision.id) is None
            return is_gone == (revision.after is None)

        return partial(until, context.home.whole, _domain_of(revision), shows)

    async def remainder(self, context: PlanContext, revision: Revision, earlier: Sequence[Revision]) -> Remainder:
        """Return what can be undone. A deleted helper is brought back only if it would get its old ID again.

        To no other does Home Assistant give back the entity ID, the room and the labels.
        """
        remainder = await super().remainder(context, revision, earlier)
        if revision.after is None or remainder.revision is None:
            return remainder
        if await self.free_id(context, _domain_of(revision), str(revision.after["name"])) != revision.id:
            return Remainder(None, "It had been renamed, so it would come back under another ID. Create it anew.")
        return remainder


HELPERS = Helpers()


def _domain_of(revision: Revision) -> str:
    return revision.id.partition(".")[0]


def _entity_with(home: Home, id: str) -> Entity | None:
    """Return the entity, enabled or not, of the helper that has this ID in storage."""
    domain, _, item_id = id.partition(".")
    enabled = [home.entities[entity_id] for entity_id in home.ids("domain", domain)]
    for entity in (*enabled, *home.disabled.values()):
        if entity.platform == domain and entity.unique_id == item_id:
            return entity
    return None
