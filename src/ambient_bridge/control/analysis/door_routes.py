"""Gather routes by the door that they lead to. A relay, a button or another stand-in belongs with what it works."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ambient_bridge.control.analysis.routes import Route
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.matching import is_stand_in


@dataclass(frozen=True, slots=True)
class DoorRoutes:
    """The routes to a door, or to any other guarded or denied device, and to its stand-ins."""

    device: Entity
    routes: list[Route]
    stand_ins: list[Entity] = field(default_factory=list)


def by_door(routes: Sequence[Route], home: VisibleHome) -> list[DoorRoutes]:
    """Return the routes of each door, in their order. A stand-in that may work several doors is with each."""
    by_device: dict[str, list[Route]] = {}
    for route in routes:
        by_device.setdefault(route.device.id, []).append(route)
    devices = [ways[0].device for ways in by_device.values()]
    stand_ins = {device.id: device for device in devices if is_stand_in(device, home.kind_of(device))}
    doors = {}
    for device in devices:
        if device.id not in stand_ins:
            doors[device.id] = DoorRoutes(as_entity(device), list(by_device[device.id]))
    guarded = [door for door in doors.values() if home.kind_of(door.device) in GUARDED]
    for stand_in in stand_ins.values():
        worked = [door for door in guarded if _works(as_entity(stand_in), door.device, by_device, home)]
        for door in worked:
            _join(door, as_entity(stand_in), by_device[stand_in.id])
        if not worked:
            # Another stand-in on its device, or one that shows it as another type, then joins it.
            doors[stand_in.id] = DoorRoutes(as_entity(stand_in), list(by_device[stand_in.id]))
            guarded.append(doors[stand_in.id])
    return [doors[id] for id in by_device if id in doors]


def _works(stand_in: Entity, door: Entity, by_device: Mapping[str, Sequence[Route]], home: VisibleHome) -> bool:
    if stand_in.id == door.wraps or door.id == stand_in.wraps:
        return True
    if stand_in.device_id and stand_in.device_id == door.device_id and home.kind_of(stand_in) is home.kind_of(door):
        return True
    ways = [route for route in by_device[door.id] if route.entry == stand_in.id]
    ways += [route for route in by_device[stand_in.id] if route.entry == door.id]
    # That an automation moves one when the other moves does not make them one door.
    return any(not any(step.startswith("automation.") for step in route.via) for route in ways)


def _join(door: DoorRoutes, stand_in: Entity, routes: Sequence[Route]) -> None:
    """A request that is known to reach the door is not listed again for reaching its stand-in."""
    known = set(map(_request_and_answer, door.routes))
    door.stand_ins.append(stand_in)
    door.routes.extend(route for route in routes if _request_and_answer(route) not in known)


def _request_and_answer(route: Route) -> object:
    return route.entry, route.action, route.service, route.decision, route.skipped
