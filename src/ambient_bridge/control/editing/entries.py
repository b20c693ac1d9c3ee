"""The step that renames, hides or disables an entity, for a request and for its undoing alike."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from ambient_bridge.control.editing.protection import own_reason_to_ask, reason_to_ask
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import edits
from ambient_bridge.redaction import Json


def registered(home: VisibleHome, entity_id: str) -> Entity | None:
    """Disabled ones too."""
    return None if entity_id in home.hidden else home.get(entity_id) or home.whole.disabled.get(entity_id)


async def updating(context: PlanContext, entity: Entity, wanted: Mapping[str, Json]) -> Step:
    """`wanted` holds fields of `edits.RegistryEntry`. A name of None gives back the integration's own."""
    present = asdict(await edits.entry_of(context.hub, entity.id))
    changes = {key: value for key, value in wanted.items() if value != present[key]}
    values = {
        key: value if isinstance(value, str | bool) else "(its own)" for key, value in (changes or wanted).items()
    }
    switching = {Action.DISABLE if changes["disabled"] else Action.ENABLE} if "disabled" in changes else set()
    effect = Effect(entity, Change(Action.CHANGE, values, implies=frozenset(switching)))
    if not changes:
        return Step(effect, skip="It is already so.")

    async def is_so() -> bool:
        return changes.items() <= asdict(await edits.entry_of(context.hub, entity.id)).items()

    # The hub leaves a hidden entity out of its area, so hiding can stop a routine from reaching it.
    asks = await (own_reason_to_ask if changes.keys() == {"name"} else reason_to_ask)(context, entity)
    if not asks and isinstance(name := changes.get("name"), str) and context.home.ids("name", fold(name)) - {entity.id}:
        asks = "another entity has that name"
    return Step(
        replace(effect, asks=asks),
        (Move(edits.update_entity(entity, changes)),),
        undo_data={"entity": entity.id, "before": {key: present[key] for key in changes}, "after": changes},
        check=is_so,
    )
