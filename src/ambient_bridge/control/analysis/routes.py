"""The ways in which a client can move a guarded or denied device, as the planner that writes go through sees them.

It is for the owner: hidden devices are named. Nothing is sent and nothing is recorded. Floors and whole kinds are not
listed, because a request to one behaves as a request to an area does.
"""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ambient_bridge.control.analysis.clients import ClientClass, client_subset, looseness
from ambient_bridge.control.analysis.route_search import UNSEEN as UNSEEN
from ambient_bridge.control.analysis.route_search import Route as Route
from ambient_bridge.control.analysis.route_search import RouteSearch
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.rules import RuleType


@dataclass(frozen=True, slots=True)
class Routes:
    """All the routes that were found, with the planner's notes on them."""

    routes: tuple[Route, ...]
    """They are sorted by device, and each device's direct ones come first."""
    notes: tuple[str, ...]


async def routes(context: PlanContext) -> Routes:
    """Return the routes of the context's client."""
    return await loosest_routes([ClientClass((context.caller.name,), context)])


async def loosest_routes(classes: Sequence[ClientClass]) -> Routes:
    """Return each route that any of these clients has, with the loosest answer and whose that is."""
    watched = set[str]()
    checked: set[str] = set()
    # Every routine is going to be run, and reading them all afresh now is far quicker than checking each in turn.
    definitions = classes[0].context.definitions
    for read in (definitions.automations, definitions.scripts):
        checked.update((await read(refresh=True)).routines)
    for client_class in classes:
        watched |= watched_devices(client_class.context, by_presets=False)
        await give_way()

    notes: dict[str, None] = {}
    dead_ends: set[str] = set()
    by_device: dict[str, dict[Hashable, list[tuple[Route, ClientClass]]]] = {}
    for client_class in classes:
        # A limit on size would cut a plan short, and hide the rest of the way.
        policy = replace(client_class.context.policy, max_entities=sys.maxsize)
        search = RouteSearch(replace(client_class.context, policy=policy, checked_routines=checked), watched, dead_ends)
        for route in await search.routes():
            by_request = by_device.setdefault(route.device.id, {})
            by_request.setdefault(_request_key(route), []).append((route, client_class))
            await give_way()
        notes |= search.notes

    all_routes: list[Route] = []
    for device_id in sorted(by_device, key=lambda id: (id == UNSEEN.id, id)):
        ways = [_loosest(answers, classes) for answers in by_device[device_id].values()]
        all_routes += sorted(ways, key=lambda route: (not route.direct, route.entry))
        await give_way()
    return Routes(tuple(all_routes), tuple(notes))


def _loosest(answers: Sequence[tuple[Route, ClientClass]], classes: Sequence[ClientClass]) -> Route:
    """Return the loosest of one request's routes to a device, and who gets it unless every client does."""
    loosest = max((route for route, _ in answers), key=_looseness)
    if loosest.decision is Decision.DENY:
        return loosest
    getting = []
    for route, client_class in answers:
        if route.decision is loosest.decision and route.deferred == loosest.deferred:
            getting.append(client_class)
    return replace(loosest, clients=client_subset(getting, classes))


def _request_key(route: Route) -> Hashable:
    """Return what two routes to a device share if they differ only in their answer or their path."""
    return route.entry, route.action, route.service, route.does


def _looseness(route: Route) -> tuple[int, bool, bool]:
    return looseness(route.decision), route.skipped, not route.deferred


def watched_devices(context: PlanContext, *, by_presets: bool = True) -> set[str]:
    """Return what is guarded, and what a `deny` for this client is about at any hour and for any action.

    A guest's preset denies nearly the whole home, so a list for the owner leaves out what only presets deny.
    """
    policy = context.policy
    home = context.home.whole
    watched = {entity.id for entity in home.entities.values() if policy.kind_of(entity) in GUARDED}
    for rule in policy.of_type(RuleType.DENY):
        if rule.services or not rule.applies_to(context.caller.name):
            continue
        if by_presets or not rule.is_preset:
            watched |= covered_by(rule, policy, home)
    return watched
