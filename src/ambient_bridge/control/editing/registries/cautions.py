"""What the owner should know before approving a change to the registries, and what of that the caller may be told."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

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
from ambient_bridge.references.model import EntityReference, ReferrerType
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


class _NewName(NamedTuple):
    """A folded name that an entity would come to answer to."""

    entity: Entity
    name: str


async def cautions_about(context: PlanContext, changes: Sequence[RegistryChange]) -> list[Cautions]:
    """Return the cautions about each of the changes of one request."""
    all_cautions = [Cautions() for _ in changes]
    with_own_area = set()
    renamed = {}
    for change, cautions in zip(changes, all_cautions, strict=True):
        if isinstance(change, EntityUpdate) and change.area_id is not KEEP:
            with_own_area.add(change.entity_id)
        if isinstance(change, EntityUpdate) and change.new_entity_id is not KEEP:
            renamed[change.entity_id] = (change.new_entity_id, cautions)

    home = context.home.whole
    for change, cautions in zip(changes, all_cautions, strict=True):
        if isinstance(change, AreaCreation | LabelCreation):
            _about_a_new_place(context.home, change, cautions)
        elif isinstance(change, DeviceUpdate):
            await _about_a_device(context, change, with_own_area, cautions)
        elif isinstance(change, EntityUpdate) and (entity := known(home, change.entity_id)):
            reason = await own_reason_to_ask(context, entity)
            if reason:
                cautions.for_owner.append(f"{capital(reason)}.")
            if change.new_entity_id is not KEEP:
                _about_a_new_id(context, entity, change.new_entity_id, cautions)
    _about_namesakes(context.home, changes, all_cautions)
    if renamed:
        await _about_references(context, renamed)
    return all_cautions


def _about_a_new_place(home: VisibleHome, change: AreaCreation | LabelCreation, cautions: Cautions) -> None:
    """Add cautions if a new area or label has nearly the name of another, or a new area that of a floor."""
    is_area = isinstance(change, AreaCreation)
    places = home.areas if is_area else home.labels
    names = {}
    for place in places.values():
        names.update(dict.fromkeys(place.names, place.name))
    match = process.extractOne(fold(change.name), sorted(names), scorer=fuzz.ratio, score_cutoff=_ALIKE)
    if match:
        existing = names[match[0]]
        noun = "area" if is_area else "label"
        cautions.for_owner.append(f"You already have “{existing}”. This would be another.")
        cautions.for_caller.append(f"A new {noun} has nearly the name of {existing!r}, which exists.")
    if is_area and any(fold(change.name) in floor.names for floor in home.floors.values()):
        cautions.for_owner.append("A floor has that name. This would be a room.")
        cautions.for_caller.append("A new area has the name of a floor. Only an area can hold an entity.")


async def _about_a_device(
    context: PlanContext, change: DeviceUpdate, with_own_area: Set[str], cautions: Cautions
) -> None:
    """Add cautions on the protected and the hidden entities that change with their device.

    `with_own_area` are the entities whose area the same request sets.
    """
    entities = entities_on(context.home.whole, change.device_id)
    if change.name is KEEP and change.labels is KEEP:
        entities = [entity for entity in entities if not entity.own_area_id and entity.id not in with_own_area]
    for entity in entities:
        reason = await own_reason_to_ask(context, entity)
        if reason:
            cautions.for_owner.append(f"This includes “{entity.name}”, and {reason}.")
    hidden = [entity for entity in entities if entity.id in context.home.hidden]
    if hidden:
        cautions.for_owner.append(f"This includes {_names(hidden)}, which the assistant cannot see.")
    if len(entities) > 1:
        cautions.extent = f"With {_names(entities)}."


def _about_a_new_id(context: PlanContext, entity: Entity, new_id: str, cautions: Cautions) -> None:
    """Add cautions if a hidden entity has the new ID, or if the policy names the old one."""
    other = known(context.home.whole, new_id)
    if other:
        cautions.for_owner.append(
            f"“{other.name}”, which the assistant cannot see, has that ID. Nothing in this row will be changed."
        )
    policy = context.policy
    rules = [rule.name for rule in policy.rules if entity.id in (*(rule.entities or ()), *(rule.routines or ()))]
    rules += [rule.name for rule in policy.rules if entity.id in rule.excepted]
    rules += [example.name for example in policy.examples if example.entity == entity.id]
    if rules:
        named = some_of([f"“{name}”" for name in dict.fromkeys(rules)], _MOST_NAMED)
        cautions.for_owner.append(f"Your policy names the old ID in {named}, which will no longer hold for it.")
        where = f" in {named}" if context.home.only_areas is None else ""
        cautions.for_caller.append(f"The policy names {entity.id}{where}. Only the owner can change it there.")


async def _about_references(context: PlanContext, renamed: Mapping[str, tuple[str, Cautions]]) -> None:
    """Add cautions on all that names an old or a new ID. `renamed` has the new IDs by the old ones.

    The hub moves an entity's history to its new ID, but rewrites no routine, group or dashboard.
    """
    both = [*renamed, *(new_id for new_id, _ in renamed.values())]
    in_all = await references_to(context.definitions, context.hub, VisibleHome(context.home.whole), both)
    seen = await references_to(context.definitions, context.hub, context.home, renamed)
    for old_id, (new_id, cautions) in renamed.items():
        uses = in_all.found[old_id]
        if uses:
            cautions.for_owner.append(f"The old ID stays in {referrers_in_words(uses)}, where it will stop working.")
            if context.policy.kind_of(known(context.home.whole, old_id) or Entity(old_id)) in GUARDED:
                cautions.for_owner.append("Where a step holds its code, only you can put that right.")
        uses = in_all.found[new_id]
        if uses:
            cautions.for_owner.append(f"The new ID is already in {referrers_in_words(uses)}.")
        ids = list(dict.fromkeys(map(_id_for_the_caller, seen.found[old_id])))
        if ids:
            cautions.for_caller.append(
                f"The old ID {old_id} stays in {some_of(ids, _MOST_REFERRERS)}. Update them once it has changed."
            )
    _, first = next(iter(renamed.values()))
    if not in_all.complete:
        first.for_owner.append("The bridge cannot read all of your set-up, so an old ID may be in more places.")
    if not seen.complete:
        first.for_caller.append(f"More may name an old ID. {' '.join(seen.unchecked)}")


def _id_for_the_caller(use: EntityReference) -> str:
    if use.referrer.sort is ReferrerType.DASHBOARD:
        return f"the dashboard {use.referrer.id}"
    return use.referrer.id


def _about_namesakes(home: VisibleHome, changes: Sequence[RegistryChange], all_cautions: Sequence[Cautions]) -> None:
    """Add cautions where an entity gains a name that another has, or gains in the same request."""
    by_change = [list(_names_gained(home.whole, change)) for change in changes]
    gainers: dict[str, set[str]] = defaultdict(set)
    for new_names in by_change:
        for entity, name in new_names:
            gainers[name].add(entity.id)
    for new_names, cautions in zip(by_change, all_cautions, strict=True):
        ids = set()
        for entity, name in new_names:
            ids |= {*home.whole.ids("name", name), *gainers[name]} - {entity.id}
        namesakes = []
        for id in sorted(ids):
            namesake = known(home.whole, id)
            if namesake:
                namesakes.append(_with_its_room(home.whole, namesake))
        if namesakes:
            cautions.for_owner.append(f"It would share a name with {some_of(namesakes, _MOST_NAMED)}.")
            _about_visible_namesakes(home, new_names, cautions)


def _about_visible_namesakes(home: VisibleHome, new_names: Sequence[_NewName], cautions: Cautions) -> None:
    """Tell the caller of the namesakes that it can see, of the first renamed entity that it can see."""
    visible = [entity.id for entity, _ in new_names if entity.id not in home.hidden]
    if not visible:
        return
    namesakes = set()
    for entity, name in new_names:
        if entity.id == visible[0]:
            namesakes |= home.ids("name", name)
    if namesakes:
        cautions.for_caller.append(f"{visible[0]} would share a name with {some_of(sorted(namesakes), _MOST_NAMED)}.")


def _names_gained(home: Home, change: RegistryChange) -> Iterator[_NewName]:
    """Yield each name that an entity would come to answer to. The hub puts its device's name before its own."""
    if isinstance(change, EntityUpdate) and (entity := known(home, change.entity_id)):
        names: list[str] = []
        if change.aliases is not KEEP:
            names += change.aliases
        if isinstance(change.name, str):
            names.append(change.name)
            device = home.devices.get(entity.device_id or "")
            if device:
                names.append(f"{device.name} {change.name}")
        for name in folded(*names):
            if name not in entity.names:
                yield _NewName(entity, name)
    elif isinstance(change, DeviceUpdate) and change.name is not KEEP and change.device_id in home.devices:
        device = home.devices[change.device_id]
        for entity in entities_on(home, device.id):
            name = fold((change.name or device.original_name or "") + entity.name.removeprefix(device.name))
            if entity.name.startswith(device.name) and name not in entity.names:
                yield _NewName(entity, name)


def _names(entities: Iterable[Entity]) -> str:
    return some_of([f"“{entity.name}”" for entity in entities], _MOST_NAMED)


def _with_its_room(home: Home, entity: Entity) -> str:
    area = home.areas.get(entity.area_id or "")
    return f"“{entity.name}” ({area.name})" if area else f"“{entity.name}”"
