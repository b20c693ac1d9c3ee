"""The members of a scene that is taken from the present state, of entities or of a whole place."""

from collections.abc import Iterator, Sequence, Set

from ambient_bridge.control.editing.routines.scene_members import require_settable
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import effects_of_each_unsaved
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import UNKNOWN, Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.naming.places import ids_in
from ambient_bridge.home.naming.registry_items import places_called
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.scene_attributes import SCENE_ATTRIBUTES
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.home.subjects import NewEntity
from ambient_bridge.home.templates.states import is_withheld
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.snapshots import scene_entry
from ambient_bridge.hub.syntax.routines import parse_scene

# Heating and media are rarely meant by "save this room", and would surprise whoever turns the scene on in summer.
_OF_A_PLACE = frozenset({Kind.LIGHT, Kind.SWITCH, Kind.FAN, Kind.BLIND})
_MOST_NAMED = 15


async def snapshot_of(context: PlanContext, names: Sequence[str]) -> Definition:
    """Return the present state of each entity that is named, and of the everyday devices of each place that is."""
    members: Definition = {}
    for name in names:
        in_place = _in_place(context.home, name)
        if in_place is None:
            entity = context.home.entity(name, fits=lambda entity: entity.domain in SCENE_ATTRIBUTES)
            for part in _parts_of(context.home, entity):
                members[part.id] = await scene_entry(context.hub, part)
            continue
        everyday = [entity for entity in in_place if _is_everyday(context.home, entity)]
        allowed = await _allowed_states(context, everyday)
        if not allowed:
            raise InvalidArgument(
                f"{name} has no light, switch, fan or blind that this client may set.", "Name the entities."
            )
        members = allowed | members
    return dict(sorted(members.items()))


def notes_on_the_rest(home: VisibleHome, names: Sequence[str], members: Set[str]) -> Iterator[str]:
    """Yield notes on the devices of the places among `names` that a scene with these members leaves out."""
    in_places = {}
    for name in names:
        for entity in _in_place(home, name) or ():
            in_places[entity.id] = entity
    by_reason: dict[str, list[str]] = {}
    for id in sorted(in_places.keys() - members):
        by_reason.setdefault(_why_left_out(home, in_places[id]), []).append(id)
    for reason, ids in by_reason.items():
        yield f"Left out of the scene: {some_of(ids, _MOST_NAMED)}. {reason}"


def _why_left_out(home: VisibleHome, entity: Entity) -> str:
    if not _has_a_state(entity):
        return "There is no state to save just now. To include one, give its state in definition."
    if not _is_everyday(home, entity):
        return "A place stands only for its lights, switches, fans and blinds. To include another, name it in snapshot."
    return "The policy does not plainly allow setting these. To ask for one, name it in snapshot."


def _is_everyday(home: VisibleHome, entity: Entity) -> bool:
    return home.kind_of(entity) in _OF_A_PLACE


def _parts_of(home: VisibleHome, entity: Entity) -> list[Entity]:
    """Return the entities to save for one that is named: itself, or the members of a group.

    A group shows only an average, and a scene would give that to every member.
    """
    require_settable(entity)
    inside = [found.entity for found in members_of(home.whole, Selected(entity), home.hidden)]
    parts = [part for part in inside or [entity] if part.domain in SCENE_ATTRIBUTES and _has_a_state(part)]
    if not parts:
        raise InvalidArgument(f"{entity.id} shows no state that a scene could hold just now.", "Leave it out.")
    return parts


def _in_place(home: VisibleHome, name: str) -> list[Entity] | None:
    """Return what a scene could set in a place, or None if this is not the name of a place."""
    if not (name in home.areas or name in home.floors or places_called(home, name)):
        return None
    found = []
    for entity in home.among(ids_in(home, home.area_or_floor(name, "area"))):
        is_primary = not (entity.category or entity.hidden_in_hub or entity.is_group)
        if is_primary and entity.domain in SCENE_ATTRIBUTES:
            found.append(entity)
    return found


def _has_a_state(entity: Entity) -> bool:
    return entity.available and entity.state != UNKNOWN and not is_withheld(entity.state)


async def _allowed_states(context: PlanContext, entities: Sequence[Entity]) -> Definition:
    """Return the present states of those entities that the policy plainly allows a scene to set.

    As with any request for a place, the rest is left out, and can be asked for by name.
    """
    entries = {entity.id: await scene_entry(context.hub, entity) for entity in filter(_has_a_state, entities)}
    scenes = [parse_scene({"entities": {id: entry}}) for id, entry in entries.items()]
    would_do = await effects_of_each_unsaved(context, NewEntity.of("scene", Kind.SCENE), scenes)
    members: Definition = {}
    for (id, entry), effects in zip(entries.items(), would_do, strict=True):
        if all(context.decide(effect).decision is Decision.ALLOW for effect in effects):
            members[id] = entry
    return members
