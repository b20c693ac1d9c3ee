"""Tell a text that the client may have supplied from the owner's own, and from a number that the client chose."""

from collections.abc import Iterator

from ambient_bridge.planner.device_changes import FREE_TEXT_DOMAINS
from ambient_bridge.planner.graph import Graph, once_for_each_graph
from ambient_bridge.planner.leads import Chain
from ambient_bridge.planner.readers import made_from, routines_reading
from ambient_bridge.redaction import Json

_HOLDS_TEXT = (*sorted(FREE_TEXT_DOMAINS), "calendar", "todo")


def may_hold_client_text(graph: Graph, chain: Chain) -> bool:
    """Tell whether what the client supplied here may be text.

    An automation that only hears of a new brightness or temperature, and says so, speaks no words of the client's.
    """
    if not chain.knock_on or not chain.inside:
        return True
    for entity_id, _ in chain.inside:
        routine = graph.configuration.routine(entity_id)
        if routine is None or entity_id in _reading_text(graph) or any(each.events for each in routine.triggers):
            return True
    return False


@once_for_each_graph
def written_in(graph: Graph, routine_id: str) -> frozenset[str]:
    """Return every text that stands in a routine's definition."""
    routine = graph.configuration.routine(routine_id)
    return frozenset(text.strip() for text in texts_within(dict(routine.source))) if routine else frozenset()


def texts_within(value: Json) -> Iterator[str]:
    """Yield the texts among a value's values, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_within(item)


@once_for_each_graph
def _reading_text(graph: Graph) -> frozenset[str]:
    holders: set[str] = set()
    for domain in _HOLDS_TEXT:
        for entity_id in graph.home.ids("domain", domain):
            holders |= made_from(graph, graph.home.entities[entity_id])
    return frozenset(entity.id for entity, _ in routines_reading(graph, holders))
