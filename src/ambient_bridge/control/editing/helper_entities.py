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
from ambient_bridge.home.subjects import NewEntity, Subject, as_entity
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.helper_items import stored_helpers
from ambient_bridge.hub.registry_rows import numbered, slug_of


class Helpers(Editable):
    key = "helper"

    async def free_id(self, context: PlanContext, domain: str, name: str) -> str:
        """Return the ID that the hub will give to a new helper of this name."""
        slug, stored = await slug_of(context.hub, name), await stored_helpers(context.hub, domain)
        free = (
            id for id in numbered(slug) if id not in stored and not _entity_with(context.home.whole, f"{domain}.{id}")
        )
        return f"{domain}.{next(free)}"

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        domain, _, item_id = id.partition(".")
        return (await stored_helpers(context.hub, domain)).get(item_id)

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        name = str((revision.after or revision.before or {})["name"])
        new = NewEntity.of(revision.id.partition(".")[0], Kind.HELPER, name)
        return _entity_with(context.home.whole, revision.id) or new

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        entity = self.subject(context, revision)
        if revision.after is None:
            return await deletion_of(context, as_entity(entity))

        def created() -> str | None:
            made = _entity_with(context.home.whole, revision.id)
            return made.id if made else None

        # A routine may already name the ID that it will get.
        asks = await reason_to_ask(context, as_entity(replace(entity, id=revision.id)))
        return Step(Effect(entity, Change(Action.CREATE), asks=asks), created=created)

    def edit(self, revision: Revision) -> Edit:
        domain, _, item_id = revision.id.partition(".")
        if revision.after is None:
            return edits.delete_helper(Entity(revision.id, unique_id=item_id))
        return edits.store_helper(domain, revision.after)

    def diff(self, revision: Revision) -> None:
        """The title says it all."""

    async def check_for(self, context: PlanContext, revision: Revision) -> Check:
        async def shows() -> bool:
            return (_entity_with(context.home.whole, revision.id) is None) == (revision.after is None)

        return partial(until, context.home.whole, revision.id.partition(".")[0], shows)

    async def remainder(self, context: PlanContext, revision: Revision, earlier: Sequence[Revision]) -> Remainder:
        """Home Assistant gives back its entity ID, room and labels only to a helper that gets its old ID again."""
        remainder = await super().remainder(context, revision, earlier)
        if revision.after is None or remainder.revision is None:
            return remainder
        if await self.free_id(context, revision.id.partition(".")[0], str(revision.after["name"])) != revision.id:
            return Remainder(None, "It had been renamed, so it would come back under another ID. Create it anew.")
        return remainder


HELPERS = Helpers()


def _entity_with(home: Home, id: str) -> Entity | None:
    domain, _, item_id = id.partition(".")
    entities = (*(home.entities[one] for one in home.ids("domain", domain)), *home.disabled.values())
    return next((one for one in entities if (one.platform, one.unique_id) == (domain, item_id)), None)
