"""The routines that may read an entity or run a routine, going by what their definitions name."""

from collections.abc import Iterable

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import ANY, Routine
from ambient_bridge.home.routines.naming import groups_of, names_of
from ambient_bridge.home.routines.walk import Mention, Role
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner.graph import Graph, once_for_each_graph


def made_from(graph: Graph, entity: Subject) -> set[str]:
    """Return the IDs of the entity, and of all that are known to be worked out from it, at any depth."""
    found, waiting = {entity.id}, [entity]
    while waiting:
        source = waiting.pop()
        for follower in (*groups_of(graph.home, source), *graph.followers_of(source)):
            if follower.id not in found:
                found.add(follower.id)
                waiting.append(follower)
    return found


def routines_reading(graph: Graph, entity_ids: Iterable[str], by_name: bool = False) -> list[tuple[Entity, Routine]]:
    """Return the scripts and automations that may read one of these entities, and those that run any of them.

    With `by_name`, a template that may read anything does not count.
    """
    found = {routine_id for id in entity_ids for routine_id, _ in _mentions(graph, id, by_name)}
    waiting = list(found)
    while waiting:
        new = _running(graph, waiting.pop()) - found
        found |= new
        waiting += new
    routines = ((graph.home.entities[id], graph.configuration.routine(id)) for id in sorted(found))
    return [(entity, routine) for entity, routine in routines if routine]


def callers_of(graph: Graph, routine: Subject) -> list[Entity]:
    """Return the scripts and automations that may run this routine, by its name or through a template."""
    ids = set(_running(graph, routine.id))
    for index in (graph.configuration.automations, graph.configuration.scripts):
        ids.update(id for id, domain in index.blind if domain in (ANY, routine.domain))
    return [graph.home.entities[id] for id in sorted(ids) if id in graph.home.entities]


@once_for_each_graph
def _running(graph: Graph, routine_id: str) -> frozenset[str]:
    mentions = _mentions(graph, routine_id, by_name=True)
    return frozenset(id for id, mention in mentions if mention.role is Role.ACTION)


def _mentions(graph: Graph, entity_id: str, by_name: bool) -> list[tuple[str, Mention]]:
    found: list[tuple[str, Mention]] = []
    for name in names_of(graph.home, graph.home.entities[entity_id]):
        if by_name and name.value == ANY:
            continue
        for index in (graph.configuration.automations, graph.configuration.scripts):
            found += index.mentions.get(name, ())
    return [(id, mention) for id, mention in found if mention.enabled and id in graph.home.entities]
