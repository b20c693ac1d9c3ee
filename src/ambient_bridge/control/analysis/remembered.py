"""The remembered routes as the owner is shown them: each in words, and with whether it holds now."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ambient_bridge.approvals.effect_words import verb
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.route_memory import RouteRecord
from ambient_bridge.home.effects import UnseenCause
from ambient_bridge.home.remembered import RememberedRoute
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.remembered import version_of


@dataclass(frozen=True, slots=True)
class CheckedRoute:
    """A remembered route, compared with the home as it is now."""

    record: RouteRecord
    holds: bool | None
    """Whether plans count on it. It is None while the hub cannot be asked."""
    why_not: str | None = None

    @property
    def path(self) -> list[str]:
        """Return the IDs of what lies between the request and what it reached."""
        route = self.record.route
        return [id for id in route.via if id not in (route.entry, route.entity_id)]

    def describe_request(self, name: Callable[[str], str] = str) -> str:
        """Say what the client asked for, such as `turn on light.porch`. `name` gives the word for an entity's ID."""
        route = self.record.route
        request = f"{verb(route.entry_action).lower()} {name(route.entry)}"
        return f"{request} to “{route.option}”" if route.option else request

    def describe_end(self, name: Callable[[str], str] = str) -> str:
        """Say what the request led to, such as `unlock lock.front_door`."""
        route = self.record.route
        if route.unseen is UnseenCause.SERVICE:
            return f"call {route.step_service} in {name(route.entity_id)}"
        return f"{verb(route.action).lower()} {name(route.entity_id)}"


async def check_routes(records: Sequence[RouteRecord], context: PlanContext | None) -> list[CheckedRoute]:
    """Work out for each route whether it holds. With no context, as when the hub is down, that is left open."""
    if context is None or not records:
        return [CheckedRoute(record, None) for record in records]
    graph = await context.definitions.graph()
    checked = []
    for record in records:
        why_not = _why_not(graph, record.route)
        checked.append(CheckedRoute(record, why_not is None, why_not))
    return checked


def _why_not(graph: Graph, route: RememberedRoute) -> str | None:
    """Return why the planner passes over a route, or None if it does not."""
    entities = graph.home.entities
    for id in (route.entry, route.entity_id):
        if id not in entities:
            return f"{id} is gone"
    for routine in route.routines:
        present = version_of(graph, routine.entity_id)
        if present is None:
            return f"{routine.entity_id} is gone"
        if present == routine:
            continue
        if present.fingerprint:
            return f"{routine.entity_id} was edited"
        return f"{routine.entity_id} cannot be read now"
    if not route.knock_on:
        # An automation that a step runs need not be enabled.
        return None
    for id, _ in route.routines:
        if id.startswith("automation.") and entities[id].state != "on":
            return f"{id} is disabled"
    return None
