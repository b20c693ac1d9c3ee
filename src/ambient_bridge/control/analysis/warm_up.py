"""Work out what follows what when a server starts, so that no client's first request waits for it."""

from contextlib import suppress

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.control.planning.making import make_plan
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.trust_items.everyday import everyday_requests
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.naming import groups_of
from ambient_bridge.planner.expand import leads_nowhere
from ambient_bridge.planner.graph import Graph


async def warm_up(context: PlanContext) -> None:
    """Plan the everyday requests that lead anywhere, and find the lights that lead nowhere. The graph remembers it."""
    graph = await context.definitions.graph()
    graph.prepare()
    worth_planning = [entity for entity in context.home if _may_lead_on(graph, entity)]
    for request in everyday_requests(context.home, worth_planning):
        with suppress(InvalidArgument, Unsupported):
            await make_plan(context, request)
        await give_way()
    judge = PolicyJudge(context)
    for light in context.home.having("kind", Kind.LIGHT):
        if graph is not await context.definitions.graph():
            break
        leads_nowhere(graph, judge, light)
        await give_way()


def _may_lead_on(graph: Graph, entity: Entity) -> bool:
    """Return whether an everyday request on the entity may have further effects."""
    if entity.kind in (Kind.HELPER, Kind.SCRIPT, Kind.SCENE, Kind.CLIMATE, Kind.MEDIA):
        return True
    if entity.kind not in (Kind.LIGHT, Kind.FAN, Kind.BLIND):
        return False
    if entity.is_group:
        return True
    for watched in (entity, *groups_of(graph.home, entity)):
        if graph.watchers_of(watched) or graph.template_listeners.of(watched):
            return True
    return False
