"""Edits of an entity's entry in the registry. A revision holds only the fields that change."""

from collections.abc import Mapping
from dataclasses import asdict

from ambient_bridge.control.editing.editable import Editable, Revision
from ambient_bridge.control.editing.protection import own_reason_to_ask, reason_to_ask
from ambient_bridge.control.editing.revisions import steps_for
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Change, Edit
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.socket import Refused
from ambient_bridge.policy.related import known
from ambient_bridge.redaction import Json


def registered(home: VisibleHome, entity_id: str) -> Entity | None:
    """Disabled ones too."""
    return None if entity_id in home.hidden else home.get(entity_id) or home.whole.disabled.get(entity_id)


class EntityEntries(Editable):
    key = "entity"

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        try:
            return asdict(await edits.entry_of(context.hub, id))
        except Refused:
            return None

    async def is_at(self, context: PlanContext, id: str, version: Definition | None) -> bool:
        present = await self.read(context, id)
        return present is not None and (version or {}).items() <= present.items()

    def subject(self, context: PlanContext, revision: Revision) -> Entity:
        return known(context.home.whole, revision.id) or Entity(revision.id, name=revision.id)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        entity, changes = self.subject(context, revision), revision.after or {}
        # The hub leaves a hidden entity out of its area, so hiding can stop a routine from reaching it.
        asks = await (own_reason_to_ask if changes.keys() == {"name"} else reason_to_ask)(context, entity)
        name = changes.get("name")
        if not asks and isinstance(name, str) and context.home.ids("name", fold(name)) - {entity.id}:
            asks = "another entity has that name"
        switching = {Action.DISABLE if changes["disabled"] else Action.ENABLE} if "disabled" in changes else set()
        return Step(Effect(entity, Change(Action.CHANGE, _values(changes), implies=frozenset(switching)), asks=asks))

    def edit(self, revision: Revision) -> Edit:
        return edits.update_entity(Entity(revision.id), revision.after or {})

    def diff(self, revision: Revision) -> None:
        """The effect's values say it all."""


ENTRIES = EntityEntries()


async def updating(context: PlanContext, entity: Entity, wanted: Mapping[str, Json]) -> Step:
    """`wanted` holds fields of `edits.RegistryEntry`. A name of None gives back the integration's own."""
    present = await ENTRIES.read(context, entity.id) or {}
    changes = {key: value for key, value in wanted.items() if value != present.get(key)}
    if not changes:
        return Step(Effect(entity, Change(Action.CHANGE, _values(wanted))), skip="It is already so.")
    revision = Revision(ENTRIES, entity.id, {key: present.get(key) for key in changes}, changes)
    return (await steps_for(context, [revision]))[0]


def _values(fields: Mapping[str, Json]) -> Values:
    return {key: value if isinstance(value, str | bool) else "(its own)" for key, value in fields.items()}
