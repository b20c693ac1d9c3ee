"""Gather routes by the door that they lead to. A relay, a button or another stand-in belongs with what it works."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from ambient_bridge.control.analysis.routes import Route
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.subjects import Subject, require_entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.matching import is_stand_in


@dataclass(frozen=True, slots=True)
class DoorRoutes:
    """The routes to a door, or to any other guarded or denied device, and to its stand-ins."""

    device: Subject
    """An entity, or `UNSEEN`."""
    routes: list[Route]
    stand_ins: list[Entity] = field(default_factory=list)


def by_door(routes: Sequence[Route], home: VisibleHome) -> list[DoorRoutes]:
    """Return the routes of each door, in their order. A stand-in that may work several doors is with each."""
    by_device: dict[str, list[Route]] = {}
    for route in routes:
        by_device.setdefault(route.device.id, []).append(route)

    doors: dict[str, DoorRoutes] = {}
    stand_ins: list[Entity] = []
    for its_routes in by_device.values():
        device = its_routes[0].device
        if isinstance(device, Entity) and is_stand_in(device, home.kind_of(device)):
            stand_ins.append(device)
        else:
            doors[device.id] = DoorRoutes(device, list(its_routes))

    # `UNSEEN` is of no guarded kind, so these are all entities.
    guarded = [door for door in doors.values() if home.kind_of(door.device) in GUARDED]
    for stand_in in stand_ins:
        worked = [door for door in guarded if _works(stand_in, require_entity(door.device), by_device, home)]
        for door in worked:
            _join(door, stand_in, by_device[stand_in.id])
        if not worked:
            # Another stand-in on its device, or one that shows it as another type, then joins it.
            doors[stand_in.id] = DoorRoutes(stand_in, list(by_device[stand_in.id]))
            guarded.append(doors[stand_in.id])
    return [doors[id] for id in by_device if id in doors]


def _works(stand_in: Entity, door: Entity, by_device: Mapping[str, Sequence[Route]], home: VisibleHome) -> bool:
    """Return whether the stand-in works this door: they are one device, or a request to one moves the other."""
    if stand_in.id == door.wraps or door.id == stand_in.wraps:
        return True
    if stand_in.device_id and stand_in.device_id == door.device_id and home.kind_of(stand_in) is home.kind_of(door):
        return True
    ways = [route for route in by_device[door.id] if route.entry == stand_in.id]
    ways += [route for route in by_device[stand_in.id] if route.entry == door.id]
    # That an automation moves one when the other moves does not make them one door.
    return not all(map(_goes_through_an_automation, ways))


def _goes_through_an_automation(route: Route) -> bool:
    return any(step.startswith("automation.") for step in route.via)


def _join(door: DoorRoutes, stand_in: Entity, routes: Sequence[Route]) -> None:
    """Add a stand-in and its routes to a door, apart from the requests that are known to reach the door itself."""
    known = set(map(_request_and_answer_key, door.routes))
    door.stand_ins.append(stand_in)
    for route in routes:
        if _request_and_answer_key(route) not in known:
            door.routes.append(route)


def _request_and_answer_key(route: Route) -> Hashable:
    return route.entry, route.action, route.service, route.decision, route.skipped
