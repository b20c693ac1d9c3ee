"""Send vacuums to some rooms. In each room a vacuum is judged as if it stood there, so rules by place hold.

The rooms are the areas to which the owner has mapped the vacuum's segments, which Home Assistant 2025.12 cannot do. If
one is not mapped, nothing is sent. A `start` without rooms, and a routine's step, are judged only where the vacuum
stands.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import Ambiguous, InvalidArgument, Unsupported
from ambient_bridge.home.changes import Change, Move, ServiceCall
from ambient_bridge.home.devices.vacuum import CLEAN_AREA
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.phrases import listed
from ambient_bridge.home.registries import Area
from ambient_bridge.home.subjects import require_entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.vacuums import mapped_areas
from ambient_bridge.policy.hiding import would_hide

_ALL_OF_IT = "Without rooms, a vacuum cleans all that it can reach."


async def cleaning_rooms(context: PlanContext, starts: Sequence[Step], references: Sequence[str]) -> list[Step]:
    """Turn the steps that would start some vacuums into those that clean these rooms, each with one vacuum."""
    home = context.home
    rooms = {room.id: room for room in map(home.area, references)}
    steps = {step.effect.subject.id: step for step in starts if not step.skip}
    vacuums = [require_entity(step.effect.subject) for step in steps.values()]
    for entity in vacuums:
        if entity.domain != "vacuum":
            raise InvalidArgument(f"rooms is only for vacuums, and {entity.id} is not one.")
    if not any(vacuum.supports(CLEAN_AREA) for vacuum in vacuums):
        who_cannot = f"{vacuums[0].id} cannot" if len(vacuums) == 1 else "No vacuum there can"
        raise Unsupported(
            f"{who_cannot} clean single rooms.", f"Its integration or this Home Assistant lacks that. {_ALL_OF_IT}"
        )
    maps = {vacuum.id: await mapped_areas(context.hub, vacuum) for vacuum in vacuums}
    rooms_by_vacuum: dict[str, list[Area]] = {}
    for room in rooms.values():
        vacuum = _vacuum_for(home, room, vacuums, maps)
        rooms_by_vacuum.setdefault(vacuum.id, []).append(room)
    return [_cleaning(context, steps[vacuum_id], its_rooms) for vacuum_id, its_rooms in rooms_by_vacuum.items()]


def _vacuum_for(home: VisibleHome, room: Area, vacuums: Sequence[Entity], maps: Mapping[str, frozenset[str]]) -> Entity:
    """Return the vacuum with the room on its map. Of several, it is the one in the room, or else on its floor."""
    able = [vacuum for vacuum in vacuums if room.id in maps[vacuum.id]]
    if not able:
        mapped = frozenset[str]().union(*maps.values())
        known = sorted(area.name for area in home.areas.values() if area.id in mapped)
        raise Unsupported(
            f"{room.name} is not on the map of {listed([vacuum.id for vacuum in vacuums], 'or')}.",
            f"The owner can map a vacuum's segments to areas in its entity settings in Home Assistant. {_ALL_OF_IT}",
            candidates=known,
        )
    able = [vacuum for vacuum in able if vacuum.available] or able
    in_the_room = [vacuum for vacuum in able if vacuum.area_id == room.id]
    on_its_floor = [vacuum for vacuum in able if room.floor_id and vacuum.floor_id == room.floor_id]
    nearest = in_the_room or on_its_floor or able
    if len(nearest) > 1:
        candidates = [home.describe(vacuum) for vacuum in nearest]
        raise Ambiguous(f"{len(nearest)} vacuums can clean {room.name}.", "Name one in targets.", candidates=candidates)
    return nearest[0]


def _cleaning(context: PlanContext, start: Step, rooms: Sequence[Area]) -> Step:
    """Return the step that cleans these rooms in place of `start`.

    The first move of `start` starts the vacuum, and any other sets its suction. An unavailable vacuum may have none.
    """
    if not start.moves:
        return start
    vacuum = require_entity(start.effect.subject)
    change = start.effect.change
    values = {**change.values, "rooms": ", ".join(room.name for room in rooms)}
    # That it was cleaning already does not show that it has taken these rooms.
    whole = replace(change, values=values, goal=change.goal and replace(change.goal, partial=True))
    first, *others = start.moves
    call = ServiceCall("vacuum.clean_area", vacuum.id, {"cleaning_area_id": [room.id for room in rooms]})
    move = Move(call, first.goal and replace(first.goal, partial=True))
    visits = tuple(_visit(context, vacuum, change, room) for room in rooms if room.id != vacuum.area_id)
    return Step(replace(start.effect, change=whole), (move, *others), entails=visits)


def _visit(context: PlanContext, vacuum: Entity, change: Change, room: Area) -> Effect:
    """Return the effect of the vacuum's working in another room than its own."""
    there = replace(vacuum, area_id=room.id, floor_id=room.floor_id, labels=vacuum.labels | room.labels)
    asks = "it touches something hidden" if would_hide(context.policy, there, context.caller.name) else None
    return Effect(there, replace(change, values={**change.values, "room": room.name}, goal=None), asks=asks)
