"""The routines that may read an entity or run a routine, going by what their definitions name."""

from collections.abc import Iterable

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import ANY, Routine
from ambient_bridge.home.routines.naming import groups_of, names_of
from ambient_bridge.home.routines.walk import Mention, Role
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner.graph import Graph, once_for_each_graph


def made_from(graph: Graph, subject: Subject) -> set[str]:
    """Return the IDs of an entity, and of all that are known to be worked out from it, at any depth."""
    ids = {subject.id}
    waiting = [subject]
    while waiting:
        source = waiting.pop()
        for follower in groups_of(graph.home, source) + graph.followers_of(source):
            if follower.id not in ids:
                ids.add(follower.id)
                waiting.append(follower)
    return ids


def routines_reading(graph: Graph, entity_ids: Iterable[str], by_name: bool = False) -> list[tuple[Entity, Routine]]:
    """Return the scripts and automations that may read one of these entities, and those that run any of them.

    With `by_name`, a template that may read anything does not count.
    """
    routine_ids = set()
    for entity_id in entity_ids:
        for routine_id, _ in _mentions(graph, entity_id, by_name):
            routine_ids.add(routine_id)
    waiting = list(routine_ids)
    while waiting:
        callers = _callers_by_name(graph, waiting.pop()) - routine_ids
        routine_ids |= callers
        waiting += callers
    readers = []
    for routine_id in sorted(routine_ids):
        routine = graph.configuration.routine(routine_id)
        if routine:
            readers.append((graph.home.entities[routine_id], routine))
    return readers


def callers_of(graph: Graph, routine: Subject) -> list[Entity]:
    """Return the scripts and automations that may run this routine, by its name or through a template."""
    ids = set(_callers_by_name(graph, routine.id))
    for index in (graph.configuration.automations, graph.configuration.scripts):
        ids.update(id for id, domain in index.blind if domain in (ANY, routine.domain))
    return [graph.home.entities[id] for id in sorted(ids) if id in graph.home.entities]


@once_for_each_graph
def _callers_by_name(graph: Graph, routine_id: str) -> frozenset[str]:
    """Return the IDs of the scripts and automations that have a step which names this routine."""
    mentions = _mentions(graph, routine_id, by_name=True)
    return frozenset(id for id, mention in mentions if mention.role is Role.ACTION)


def _mentions(graph: Graph, entity_id: str, by_name: bool) -> list[tuple[str, Mention]]:
    """Return the enabled parts of scripts and automations that may mean an entity, each with its routine's ID."""
    mentions = []
    for name in names_of(graph.home, graph.home.entities[entity_id]):
        if by_name and name.value == ANY:
            continue
        for index in (graph.configuration.automations, graph.configuration.scripts):
            for routine_id, mention in index.mentions.get(name, ()):
                if mention.enabled and routine_id in graph.home.entities:
                    mentions.append((routine_id, mention))
    return mentions
