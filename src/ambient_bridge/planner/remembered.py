"""Add the routes that requests were seen to take, and that no definition shows.

A route holds while its automations are enabled, and they and its scripts are unchanged. Without an administrator's
token the bridge cannot tell that an automation has been edited.
"""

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
            for run in _runs(context.graph, lead.onward(), route):
                yield run, note


def has_stopped_actions(judge: Judge, subject: Subject) -> bool:
    """Tell whether one of an entity's own actions was seen to need the owner, as a template light's on a plug does.

    Its other actions then ask first too, and do not fail once each.
    """
    return any(route.via == (subject.id,) and not route.knock_on for route in judge.remembered.get(subject.id, ()))


def is_unchanged(graph: Graph, route: RememberedRoute) -> bool:
    """Tell whether what a route reached is still there, and its routines are as they were."""
    now = [version_of(graph, routine.entity_id) for routine in route.routines]
    return route.entity_id in graph.home.entities and tuple(now) == route.routines


def version_of(graph: Graph, routine_id: str) -> RoutineVersion | None:
    """Return a routine as it is defined now, or None if it is gone. One that cannot be read has no fingerprint."""
    entity = graph.home.entities.get(routine_id)
    if entity is None:
        return None
    routine = definition_of(graph, entity)
    return RoutineVersion(routine_id, routine.fingerprint if routine else "")


def _runs(graph: Graph, cause: Chain, route: RememberedRoute) -> Iterator[RunStarted]:
    """Yield runs of the route's automations. Their other steps may never have been reached, and can be read."""
    if not route.knock_on:
        return
    for position, id in enumerate(route.via):
        routine = graph.configuration.routine(id)
        if routine and id.startswith("automation."):
            chain = cause.as_knock_on()._replace(via=tuple(dict.fromkeys((*cause.via, *route.via[:position]))))
            for arguments in every_start(routine, graph.interpreter):
                yield RunStarted(chain, graph.home.entities[id], arguments)


def _chain_along(graph: Graph, cause: Chain, route: RememberedRoute) -> Chain:
    """Return the chain at the end of a route. It is never left to the guard, which would stop it again."""
    owner = cause.owner
    if route.via:
        owner = graph.home.entities.get(route.via[-1], owner)
    inside = route.routines
    for position, routine in enumerate(route.routines):
        if routine.entity_id.startswith("automation."):
            inside = route.routines[position:]  # it starts afresh at each automation
    chain = cause.as_knock_on() if route.knock_on else cause.uncertain()
    return chain._replace(
        owner=owner,
        via=tuple(dict.fromkeys((*cause.via, *route.via))),
        inside=inside,
        step_service=route.step_service,
        supplied=route.supplied,
        keeps_context=False,
    )


def _lead(context: SearchContext, cause: Chain, route: RememberedRoute) -> Lead:
    """Return the lead for what a route ended in."""
    entity = context.graph.home.entities[route.entity_id]
    chain = _chain_along(context.graph, cause, route)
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
