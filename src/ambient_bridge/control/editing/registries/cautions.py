"""What the owner should know before approving a change to the registries, and what of that the caller may be told."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz import fuzz, process

from ambient_bridge.control.editing.registries.device_entries import entities_on
from ambient_bridge.control.editing.revising.protection import own_reason_to_ask
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.names import fold, folded
from ambient_bridge.home.phrases import capital, some_of
from ambient_bridge.home.registry_changes import (
    KEEP,
    AreaCreation,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
    RegistryChange,
)
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.related import known
from ambient_bridge.references.model import Sort, Use
from ambient_bridge.references.search import references_to, referrers_in_words

_MOST_NAMED = 5
_MOST_REFERRERS = 20
_ALIKE = 80


@dataclass(slots=True)
class Cautions:
    """Whole sentences about one change."""

    for_owner: list[str] = field(default_factory=list)
    for_caller: list[str] = field(default_factory=list)
    """They quote nothing that the caller wrote, since concealing that would tell what is hidden."""
    extent: str | None = None
    """For the owner: the entities that a change to a device comes down to."""


async def cautions_about(context: PlanContext, changes: Sequence[RegistryChange]) -> list[Cautions]:
    """Return the cautions about each of the changes of one request."""
    home, found = context.home.whole, [Cautions() for _ in changes]
    with_own_area = {one.entity_id for one in changes if isinstance(one, EntityUpdate) and one.area_id is not KEEP}
    for change, cautions in zip(changes, found, strict=True):
        if isinstance(change, AreaCreation | LabelCreation):
            _about_a_new_place(context.home, change, cautions)
        elif isinstance(change, DeviceUpdate):
            await _about_a_device(context, change, with_own_area, cautions)
        elif isinstance(change, EntityUpdate) and (entity := known(home, change.entity_id)):
            if reason := await own_reason_to_ask(context, entity):
                cautions.for_owner.append(f"{capital(reason)}.")
            if change.new_entity_id is not KEEP:
                _about_a_new_id(context, entity, change.new_entity_id, cautions)
    _about_namesakes(context.home, changes, found)
    renamed = {}
    for change, cautions in zip(changes, found, strict=True):
        if isinstance(change, EntityUpdate) and change.new_entity_id is not KEEP:
            renamed[change.entity_id] = (change.new_entity_id, cautions)
    if renamed:
        await _about_references(context, renamed)
    return found


def _about_a_new_place(home: VisibleHome, change: AreaCreation | LabelCreation, cautions: Cautions) -> None:
    is_area = isinstance(change, AreaCreation)
    places = home.areas if is_area else home.labels
    names = {name: place.name for place in places.values() for name in place.names}
    if near := process.extractOne(fold(change.name), sorted(names), scorer=fuzz.ratio, score_cutoff=_ALIKE):
        cautions.for_owner.append(f"You already have “{names[near[0]]}”. This would be another.")
        noun = "area" if is_area else "label"
        cautions.for_caller.append(f"A new {noun} has nearly the name of {names[near[0]]!r}, which exists.")
    if is_area and any(fold(change.name) in floor.names for floor in home.floors.values()):
        cautions.for_owner.append("A floor has that name. This would be a room.")
        cautions.for_caller.append("A new area has the name of a floor. Only an area can hold an entity.")


async def _about_a_device(
    context: PlanContext, change: DeviceUpdate, with_own_area: set[str], cautions: Cautions
) -> None:
    entities = entities_on(context.home.whole, change.device_id)
    if change.name is KEEP and change.labels is KEEP:
        entities = [entity for entity in entities if not entity.own_area_id and entity.id not in with_own_area]
    for entity in entities:
        if reason := await own_reason_to_ask(context, entity):
            cautions.for_owner.append(f"This includes “{entity.name}”, and {reason}.")
    if hidden := [entity for entity in entities if entity.id in context.home.hidden]:
        cautions.for_owner.append(f"This includes {_names(hidden)}, which the assistant cannot see.")
    if entities[1:]:
        cautions.extent = f"With {_names(entities)}."


def _about_a_new_id(context: PlanContext, entity: Entity, new_id: str, cautions: Cautions) -> None:
    if other := known(context.home.whole, new_id):
        cautions.for_owner.append(
            f"“{other.name}”, which the assistant cannot see, has that ID. Nothing in this row will be changed."
        )
    policy = context.policy
    rules = [one.name for one in policy.rules if entity.id in (*(one.entities or ()), *(one.routines or ()))]
    rules += [rule.name for rule in policy.rules if entity.id in rule.excepted]
    rules += [example.name for example in policy.examples if example.entity == entity.id]
    if rules:
        named = some_of([f"“{name}”" for name in dict.fromkeys(rules)], _MOST_NAMED)
        cautions.for_owner.append(f"Your policy names the old ID in {named}, which will no longer hold for it.")
        where = f" in {named}" if context.home.only_areas is None else ""
        cautions.for_caller.append(f"The policy names {entity.id}{where}. Only the owner can change it there.")


async def _about_references(context: PlanContext, renamed: Mapping[str, tuple[str, Cautions]]) -> None:
    """The hub moves an entity's history to its new ID, but rewrites no routine, group or dashboard."""
    both = [*renamed, *(new_id for new_id, _ in renamed.values())]
    in_all = await references_to(context.definitions, context.hub, VisibleHome(context.home.whole), both)
    seen = await references_to(context.definitions, context.hub, context.home, renamed)
    for old_id, (new_id, cautions) in renamed.items():
        if uses := in_all.found[old_id]:
            cautions.for_owner.append(f"The old ID stays in {referrers_in_words(uses)}, where it will stop working.")
            if context.policy.kind_of(known(context.home.whole, old_id) or Entity(old_id)) in GUARDED:
                cautions.for_owner.append("Where a step holds its code, only you can put that right.")
        if uses := in_all.found[new_id]:
            cautions.for_owner.append(f"The new ID is already in {referrers_in_words(uses)}.")
        if ids := list(dict.fromkeys(_id_for_the_caller(use) for use in seen.found[old_id])):
            cautions.for_caller.append(
                f"The old ID {old_id} stays in {some_of(ids, _MOST_REFERRERS)}. Update them once it has changed."
            )
    _, first = next(iter(renamed.values()))
    if not in_all.complete:
        first.for_owner.append("The bridge cannot read all of your set-up, so an old ID may be in more places.")
    if not seen.complete:
        first.for_caller.append(f"More may name an old ID. {' '.join(seen.unchecked)}")


def _id_for_the_caller(use: Use) -> str:
    return f"the dashboard {use.referrer.id}" if use.referrer.sort is Sort.DASHBOARD else use.referrer.id


def _about_namesakes(home: VisibleHome, changes: Sequence[RegistryChange], found: Sequence[Cautions]) -> None:
    gained = [list(_names_gained(home.whole, change)) for change in changes]
    gainers: dict[str, set[str]] = defaultdict(set)
    for entity, name in (pair for pairs in gained for pair in pairs):
        gainers[name].add(entity.id)
    for pairs, cautions in zip(gained, found, strict=True):
        ids = {id for entity, name in pairs for id in {*home.whole.ids("name", name), *gainers[name]} - {entity.id}}
        namesakes = [other for id in sorted(ids) if (other := known(home.whole, id))]
        if not namesakes:
            continue
        described = [_with_its_room(home.whole, entity) for entity in namesakes]
        cautions.for_owner.append(f"It would share a name with {some_of(described, _MOST_NAMED)}.")
        own = next((entity.id for entity, _ in pairs if entity.id not in home.hidden), None)
        seen = {id for one, name in pairs if one.id == own for id in home.ids("name", name)}
        if seen:
            cautions.for_caller.append(f"{own} would share a name with {some_of(sorted(seen), _MOST_NAMED)}.")


def _names_gained(home: Home, change: RegistryChange) -> Iterator[tuple[Entity, str]]:
    """Yield each folded name that an entity would come to answer to. The hub puts its device's name before its own."""
    if isinstance(change, EntityUpdate) and (entity := known(home, change.entity_id)):
        names = [] if change.aliases is KEEP else list(change.aliases)
        if isinstance(change.name, str):
            device = home.devices.get(entity.device_id or "")
            names += [change.name, f"{device.name} {change.name}"] if device else [change.name]
        yield from ((entity, name) for name in folded(*names) if name not in entity.names)
    elif isinstance(change, DeviceUpdate) and change.name is not KEEP and change.device_id in home.devices:
        device = home.devices[change.device_id]
        for entity in entities_on(home, device.id):
            name = fold((change.name or device.original_name or "") + entity.name.removeprefix(device.name))
            if entity.name.startswith(device.name) and name not in entity.names:
                yield entity, name


def _names(entities: Iterable[Entity]) -> str:
    return some_of([f"“{entity.name}”" for entity in entities], _MOST_NAMED)


def _with_its_room(home: Home, entity: Entity) -> str:
    area = home.areas.get(entity.area_id or "")
    return f"“{entity.name}” ({area.name})" if area else f"“{entity.name}”"
