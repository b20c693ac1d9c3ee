"""The Routes page's card for each door. They are drawn one at a time, as a large home has thousands of rows."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.console.name_search import is_found_by
from ambient_bridge.console.plain_words import plain_words
from ambient_bridge.console.rendering import render
from ambient_bridge.control.analysis.clients import ClientSubset, union_of
from ambient_bridge.control.analysis.door_routes import DoorRoutes, by_door
from ambient_bridge.control.analysis.route_groups import RouteGroup, grouped
from ambient_bridge.control.analysis.routes import UNSEEN, Route
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.visible import VisibleHome

_MOST_DEVICES = 200


async def route_cards(
    routes: Sequence[Route], home: VisibleHome, *, search: str = "", is_refusing: bool = False
) -> tuple[list[Markup], int]:
    """Return the HTML of each card that the search finds and that fits on the page, and the number that do not fit.

    With `is_refusing`, the policy refuses every change for now, whatever its rules say of a route.
    """
    doors = [door for door in by_door(routes, home) if _is_found(door, search, home)]
    doors.sort(key=lambda door: _is_only_denied(door.device, home))
    common = {"home": home.whole, "unseen": UNSEEN, "name": partial(name_in, home.whole), "is_refusing": is_refusing}
    common |= {"plain": partial(plain_words, home=home.whole), "is_open": bool(search) and len(doors) == 1}
    cards = []
    for door in doors[:_MOST_DEVICES]:
        await give_way()
        shown = {
            "door": door,
            "area": home.area_name(door.device),
            "groups": _groups(door),
            "unasked": _unasked(door.routes),
            "deferred": sum(route.deferred for route in door.routes),
        }
        await give_way()
        cards.append(Markup(render("route_card.html", shown | common)))
    return cards, len(doors) - len(cards)


def _is_found(door: DoorRoutes, search: str, home: VisibleHome) -> bool:
    return any(is_found_by(search, entity, home.whole) for entity in (door.device, *door.stand_ins))


def _groups(door: DoorRoutes) -> list[RouteGroup]:
    groups = []
    for device in (door.device, *door.stand_ins):
        groups += grouped([route for route in door.routes if route.device.id == device.id])
    return groups


def _is_only_denied(device: Subject, home: VisibleHome) -> bool:
    """A wide `deny` can cover thousands of lights, which must not push a lock off the page."""
    return device is not UNSEEN and home.kind_of(device) not in GUARDED


def _unasked(routes: Sequence[Route]) -> dict[ClientSubset | None, list[Action]]:
    """What is done to the device without asking, by who may do it, and first what every client may."""
    allowed: dict[Action, list[ClientSubset | None]] = {}
    for route in routes:
        if route.decision is Decision.ALLOW and not route.deferred:
            allowed.setdefault(route.does, []).append(route.clients)
    by_clients: dict[ClientSubset | None, list[Action]] = {}
    for action, clients in allowed.items():
        by_clients.setdefault(union_of(clients), []).append(action)
    return dict(sorted(by_clients.items(), key=lambda item: item[0] is not None))
