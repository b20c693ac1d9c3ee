"""Add the routes that requests were seen to take, and that no definition shows."""

from collections.abc import Iterator, Set
from dataclasses import replace

from ambient_bridge.home.devices.table import goal_of_command
from ambient_bridge.home.effects import Decision, RoutineVersion, UnseenCause
from ambient_bridge.home.remembered import RememberedRoute
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, RunStarted, Unseen
from ambient_bridge.planner.routines import definition_of
from ambient_bridge.planner.starts import every_start


def remembered_after(context: SearchContext, lead: EntityChange, enabled: Set[str]) -> Iterator[tuple[Lead, str]]:
    """Yield what this change has led to before, each with a note. `enabled` are the automations that it enables."""
    entities = context.graph.home.entities
    for route in context.judge.remembered.get(lead.subject.id, ()):
        if not route.starts_with(lead.change) or not is_unchanged(context.graph, route):
            continue
        automations = [entities[id] for id, _ in route.routines if id.startswith("automation.")]
        # One that a step runs need not be enabled.
        if not route.knock_on or all(context.is_enabled(automation, enabled) for automation in automations):
            note = f"{route.entry} has led to {route.entity_id} before, by a way that the bridge cannot read."
            yield _lead(context, lead.onward(), route), note
            yield from ((run, note) for run in _runs(context.graph, lead.onward(), route))


def has_stopped_actions(judge: Judge, entity: Subject) -> bool:
    """Tell whether one of an entity's own actions was seen to need the owner, as that of a template light on a plug
    does. Its other actions then ask first too, and do not fail once each."""
    return any(route.via == (entity.id,) and not route.knock_on for route in judge.remembered.get(entity.id, ()))


def is_unchanged(graph: Graph, route: RememberedRoute) -> bool:
    """Tell whether what a route reached is still there, and its routines are as they were."""
    now = [version_of(graph, routine.entity_id) for routine in route.routines]
    return route.entity_id in graph.home.entities and tuple(now) == route.routines


def version_of(graph: Graph, routine_id: str) -> RoutineVersion | None:
    """Return a routine as it is defined now, or None if it is gone. One that cannot be read has no fingerprint."""
    if (entity := graph.home.entities.get(routine_id)) is None:
        return None
    routine = definition_of(graph, entity)
    return RoutineVersion(routine_id, routine.fingerprint if routine else "")


def _runs(graph: Graph, cause: Chain, route: RememberedRoute) -> Iterator[RunStarted]:
    """Yield runs of the route's automations. Their other steps may never have been reached, and can be read."""
    for position, id in enumerate(route.via if route.knock_on else ()):
        if id.startswith("automation.") and (routine := graph.configuration.routine(id)):
            chain = cause.as_knock_on()._replace(via=tuple(dict.fromkeys((*cause.via, *route.via[:position]))))
            for arguments in every_start(routine, graph.interpreter):
                yield RunStarted(chain, graph.home.entities[id], arguments)


def _lead(context: SearchContext, cause: Chain, route: RememberedRoute) -> Lead:
    """It is never left to the guard, which would stop it again."""
    entities = context.graph.home.entities
    entity = entities[route.entity_id]
    starts = [number for number, (id, _) in enumerate(route.routines) if id.startswith("automation.")]
    chain = (cause.as_knock_on() if route.knock_on else cause.uncertain())._replace(
        owner=entities.get(route.via[-1], cause.owner) if route.via else cause.owner,
        via=tuple(dict.fromkeys((*cause.via, *route.via))),
        inside=route.routines[starts[-1] if starts else 0 :],
        step_service=route.step_service,
        supplied=route.supplied,
        keeps_context=False,
    )
    if route.unseen:
        doing = f"calls {route.step_service}" if route.unseen is UnseenCause.SERVICE else "has a step"
        why = f"{doing}, and the bridge cannot see what that does"
        return Unseen(chain._replace(owner=entity), route.unseen, why, route.trustable)
    change = replace(route.change, goal=goal_of_command(entity, route.change, context.graph.home.info))
    lead = EntityChange(chain, entity, change)
    if context.judge.decide(lead.effect()).decision is not Decision.DENY:
        return lead
    # A template may choose otherwise this time, so the request asks where a step that is written so would deny it.
    why = f"has tried to change {entity.id} in a way that the policy does not allow"
    return Unseen(chain._replace(step_service=None), UnseenCause.STEP, why, trustable=False)
