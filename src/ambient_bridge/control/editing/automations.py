"""The steps that save and delete an automation, for a request and for its undoing alike."""

from dataclasses import dataclass
from difflib import unified_diff
from functools import partial

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.editing.parts import comparable
from ambient_bridge.control.editing.protection import reason_to_ask
from ambient_bridge.control.editing.waiting import until
from ambient_bridge.control.editing.yaml_text import as_text
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import effects_of_unsaved
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.hub import edits
from ambient_bridge.hub.definitions import Unreadable
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.states import text_or_none
from ambient_bridge.hub.syntax.routines import parse_automation
from ambient_bridge.redaction import Json
from ambient_bridge.worker import in_worker

# No real entity has such an ID, so no rule that names one speaks of it, and nothing hidden is mistaken for it.
NEW_AUTOMATION = "automation.(new)"
_ENDS_THE_OLD = frozenset({Action.DISABLE})


@dataclass(frozen=True, slots=True)
class Slot:
    """An ID in `automations.yaml`, and what it holds."""

    id: str
    entity: Entity | None = None
    stored: Definition | None = None


def automation_with(home: Home, id: str) -> Entity | None:
    loaded = (home.entities[entity_id] for entity_id in home.ids("domain", "automation"))
    disabled = (entity for entity in home.disabled.values() if entity.domain == "automation")
    return next((entity for entity in (*loaded, *disabled) if id in (entity.unique_id, entity.text("id"))), None)


async def slot_of(context: PlanContext, reference: str) -> Slot:
    by_id = automation_with(context.home.whole, reference)
    home = context.home.exactly()
    entity = (by_id and home.get(by_id.id)) or home.entity(reference, domains=("automation",))
    if entity.domain != "automation":
        raise InvalidArgument(f"{entity.id} is not an automation.", "ha_list_automations lists them.")
    id = entity.unique_id or entity.text("id")
    stored = await edits.stored_automation(context.hub, id) if id else None
    if not id or stored is None:
        raise Unsupported(
            f"{entity.id} has no ID in automations.yaml, so Home Assistant's editor cannot change it.",
            "The owner can edit the file that holds it.",
        )
    return Slot(id, entity, stored)


async def saving(context: PlanContext, slot: Slot, definition: Definition, shown: Json) -> Step:
    """`shown` is the definition as the owner is to read it."""
    definition = {"id": slot.id, **definition}
    name = text_or_none(definition.get("alias")) or slot.id
    entity = slot.entity or Entity(NEW_AUTOMATION, name=name, kind=Kind.AUTOMATION)
    change = Change(Action.CHANGE, implies=_ENDS_THE_OLD) if slot.entity else Change(Action.CREATE)
    basis, detail = await in_worker(lambda: _basis_and_diff(slot, shown))
    would_do = await effects_of_unsaved(context, entity, await in_worker(lambda: parse_automation(definition)))
    running = await loaded(context, slot.id)

    async def is_loaded() -> bool:
        now, wanted = await loaded(context, slot.id), comparable(definition)
        reloaded = now is not None and (now != running or wanted in (comparable(now), comparable(slot.stored)))
        return reloaded and comparable(await edits.stored_automation(context.hub, slot.id)) == wanted

    def created() -> str | None:
        made = automation_with(context.home.whole, slot.id)
        return made.id if made else None

    return Step(
        Effect(entity, change, asks="an automation acts with Home Assistant's own authority", basis=basis),
        (Move(edits.save_automation(slot.id, definition)),),
        entails=would_do.effects,
        owner_only=True,
        detail=detail,
        undo_data={"automation": slot.id, "before": slot.stored, "after": definition},
        check=partial(until, context.home.whole, "automation", is_loaded),
        created=None if slot.entity else created,
    )


async def deleting(context: PlanContext, slot: Slot) -> Step:
    entity, home = slot.entity, context.home.whole
    assert entity

    async def is_gone() -> bool:
        return automation_with(home, slot.id) is None

    basis, detail = await in_worker(lambda: _basis_and_diff(slot, None))
    change = Change(Action.DELETE, implies=_ENDS_THE_OLD)
    return Step(
        Effect(entity, change, asks=await reason_to_ask(context, entity), basis=basis),
        (Move(edits.delete_automation(slot.id)),),
        owner_only=True,
        detail=detail,
        undo_data={"automation": slot.id, "before": slot.stored, "after": None},
        check=partial(until, home, "automation", is_gone),
    )


def _basis_and_diff(slot: Slot, shown: Json) -> tuple[str, str]:
    basis = parse_automation(slot.stored).fingerprint if slot.stored else ""
    return basis, _diff(redact_definition(slot.stored), shown)


async def loaded(context: PlanContext, id: str) -> Definition | None:
    """As the hub runs it, which is not quite the file: a blueprint is expanded, and old spellings are renewed."""
    entity = automation_with(context.home.whole, id)
    try:
        return dict((await context.definitions.read(entity)).source) if entity and entity.available else None
    except Unreadable:
        return None


def _diff(old: Json, new: Json) -> str:
    before, after = (_lines(comparable(definition)) for definition in (old, new))
    changes = unified_diff(before, after, "saved", "proposed", n=len(before), lineterm="")
    return "\n".join(legible(line) for line in changes if not line.startswith("@@")) or "Nothing that shows differs."


def _lines(definition: Json) -> list[str]:
    if not isinstance(definition, dict):
        return []
    return as_text({key: value for key, value in definition.items() if key != "id"}).rstrip("\n").split("\n")
