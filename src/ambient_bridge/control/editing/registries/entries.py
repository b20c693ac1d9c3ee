"""Edits of an entity's entry in the registry. A revision holds only the fields that change."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ambient_bridge.control.editing.registries.entry_fields import Entries, fields_of, table_row_step
from ambient_bridge.control.editing.registries.registry_steps import steps_for
from ambient_bridge.control.editing.revising.editable import Remainder, Revision
from ambient_bridge.control.editing.revising.protection import own_reason_to_ask, reason_to_ask
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import NotFound, Unsupported
from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Change, Edit
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.registry_changes import EntityUpdate
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition, RegistryEntry
from ambient_bridge.hub.errors import Refused
from ambient_bridge.policy.related import known
from ambient_bridge.redaction import Json


def registered(home: VisibleHome, entity_id: str) -> Entity | None:
    """Return the visible entity with this ID, even if it is disabled."""
    if entity_id in home.hidden:
        return None
    return home.get(entity_id) or home.whole.disabled.get(entity_id)


def entity_to_edit(home: VisibleHome, reference: str) -> Entity:
    """Return the entity, enabled or not, that has this ID or this very name. It must have an entry to edit."""
    try:
        entity = registered(home, reference.lower()) or home.exactly().entity(reference)
    except NotFound:
        disabled = home.whole.disabled.values()
        named = [entity for entity in disabled if entity.id not in home.hidden and fold(reference) in entity.names]
        if len(named) != 1:
            raise
        entity = named[0]
    if not entity.registry_id:
        raise Unsupported(
            f"{entity.id} has no unique ID, so Home Assistant cannot edit it.", "The owner can change it in YAML."
        )
    return entity


def version_of(entity_id: str, entry: RegistryEntry) -> Definition:
    """Return an entry with all the fields that a revision may hold."""
    return {
        "registry_id": entry.registry_id,
        "entity_id": entity_id,
        "name": entry.name,
        "area_id": entry.area_id,
        "labels": list(entry.labels),
        "aliases": list(entry.aliases),
        "hidden": entry.hidden,
        "disabled": entry.disabled,
    }


class EntityEntries(Entries):
    """Renaming, hiding and disabling one entity, which asks only if it is protected."""

    key = "entity"

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        """Return an entity's entry in the registry, or None if it has none."""
        try:
            return version_of(id, await edits.entry_of(context.hub, id))
        except Refused:
            return None

    def subject(self, context: PlanContext, revision: Revision) -> Entity:
        """Return the entity, enabled or not. Of one that has been removed, only the ID is known."""
        return known(context.home.whole, revision.id) or Entity(revision.id, name=revision.id)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        """Return a step that asks if the entity is protected, or if it would get the name of another."""
        entity = self.subject(context, revision)
        changes = revision.after or {}
        if changes.keys() == {"name"}:
            asks = await own_reason_to_ask(context, entity)
        else:
            # The hub leaves a hidden entity out of its area, so hiding can stop a routine from reaching it.
            asks = await reason_to_ask(context, entity)
        name = changes.get("name")
        if not asks and isinstance(name, str) and context.home.ids("name", fold(name)) - {entity.id}:
            asks = "another entity has that name"
        implied = set()
        if "disabled" in changes:
            implied.add(Action.DISABLE if changes["disabled"] else Action.ENABLE)
        return Step(Effect(entity, Change(Action.CHANGE, _values(changes), implies=frozenset(implied)), asks=asks))

    def edit(self, revision: Revision) -> Edit:
        """Return the command that updates the fields which change."""
        return edits.update_entity(Entity(revision.id), _changes(revision))

    def registry_change(self, revision: Revision) -> EntityUpdate:
        """Return the update, for the comparison of the policy before and after it."""
        return EntityUpdate(revision.id, **fields_of(_changes(revision)))


class TidiedEntries(EntityEntries):
    """The entries that `ha_organize` edits. Both versions hold `registry_id`, which outlasts a change of ID."""

    key = "tidied_entity"
    is_shown_in_table = True

    async def is_at(self, context: PlanContext, id: str, version: Definition | None) -> bool:
        """Tell whether the entry has these fields, looking it up under the entity ID that the version gives it."""
        return await super().is_at(context, str((version or {}).get("entity_id", id)), version)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        """Return the step for a row of the table, which the owner always approves."""
        return table_row_step(self.subject(context, revision), Action.CHANGE)

    def inverse(self, context: PlanContext, revision: Revision) -> Revision:
        """Return the revision that would undo one, for the entity under the ID that it has now."""
        present_id = entity_id_of(context.home.whole, str((revision.after or {})["registry_id"]))
        inverse = super().inverse(context, revision)
        if "." not in present_id:
            return inverse  # No entity has that registry ID any more.
        return replace(inverse, id=present_id)

    async def remainder(self, context: PlanContext, revision: Revision, earlier: Sequence[Revision]) -> Remainder:
        """Return what can be put back, which is nothing if the entity is gone or another has its ID."""
        entity = known(context.home.whole, revision.id)
        if entity is None or entity.registry_id != (revision.after or {})["registry_id"]:
            return Remainder(None, "It is gone.")
        return await super().remainder(context, revision, earlier)


ENTRIES = EntityEntries()
TIDIED_ENTRIES = TidiedEntries()


async def updating(context: PlanContext, entity: Entity, wanted: Mapping[str, Json]) -> Step:
    """Return the step that sets `name`, `hidden` or `disabled`. A name of None gives back the integration's own."""
    present = await ENTRIES.read(context, entity.id) or {}
    changes = {key: value for key, value in wanted.items() if value != present.get(key)}
    if not changes:
        return Step(Effect(entity, Change(Action.CHANGE, _values(wanted))), skip="It is already so.")
    revision = Revision(ENTRIES, entity.id, {key: present.get(key) for key in changes}, changes)
    return (await steps_for(context, [revision]))[0]


def _changes(revision: Revision) -> Definition:
    """Return the fields that change, under the names that the hub's command has for them."""
    changes = {key: value for key, value in (revision.after or {}).items() if key != "registry_id"}
    if "entity_id" in changes:
        changes["new_entity_id"] = changes.pop("entity_id")
    return changes


def _values(fields: Mapping[str, Json]) -> Values:
    return {key: value if isinstance(value, str | bool) else "(its own)" for key, value in fields.items()}
