"""The routines that may read an entity, going by what their definitions name."""

from collections.abc import Iterable

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.naming import groups_of, names_of
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.planner.graph import Graph


def made_from(graph: Graph, entity: Entity) -> set[str]:
    """Return the IDs of the entity, and of all that are known to be worked out from it, at any depth."""
    found, waiting = {entity.id}, [entity]
    while waiting:
        source = waiting.pop()
        for follower in (*groups_of(graph.home, source), *graph.followers_of(source)):
            if follower.id not in found:
                found.add(follower.id)
                waiting.append(follower)
    return found


def routines_reading(graph: Graph, entity_ids: Iterable[str]) -> list[tuple[Entity, Routine]]:
    """Return the scripts and automations that may read one of these entities, and those that run any of them."""
    home, configuration = graph.home, graph.configuration
    found: set[str] = set()
    waiting = [(id, False) for id in entity_ids]
    while waiting:
        id, is_routine = waiting.pop()
        for name in names_of(home, home.entities[id]):
            for index in (configuration.automations, configuration.scripts):
                for routine_id, mention in index.mentions.get(name, ()):
                    counts = mention.enabled and (mention.role is Role.ACTION or not is_routine)
                    if counts and routine_id not in found and routine_id in home.entities:
                        found.add(routine_id)
                        waiting.append((routine_id, True))
    return [(home.entities[id], routine) for id in sorted(found) if (routine := configuration.routine(id))]
