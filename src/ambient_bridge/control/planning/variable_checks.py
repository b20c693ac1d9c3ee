"""Refuse a script's variables for what they come to in the run: a code, or a name of something that is not there.

A template may build a name, as `light.{{ room }}` does. Asking about a hidden entity there, where a missing one
passes, would let a client try out its guesses. So both get one and the same error.

Where the variables make a template read something that the client is not shown, the owner is asked, since the script
may write that where the client sees it.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.model import By, Name
from ambient_bridge.home.routines.naming import entity_id_of, script_with_key
from ambient_bridge.home.templates.reads import STATE, Detail
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import permitted_state
from ambient_bridge.hub.states import allowed_attributes, shown_state
from ambient_bridge.planner.expand import Expansion
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.leads import VariablesUsed
from ambient_bridge.worker import in_worker

_READS_MORE = "its variables have it read a state or an attribute that the assistant is not shown"
_ANY_PLACE = "some place that is no zone"
_SHOWN_AS_FIELDS = ("friendly_name", "device_class")


async def check_variables(
    home: VisibleHome, graph: Graph, expansion: Expansion, expand_on: Callable[[Graph], Expansion]
) -> None:
    """Raise if the variables may not be used so. `expand_on` makes the same expansion on another graph."""
    if any(used.as_code for used in expansion.variables_used):
        raise InvalidArgument("The script would use one of these variables as a code, and codes are never arguments.")
    if not _names_something_missing(home, graph, expansion):
        return
    # A room's hidden lamp is named only because it is there. A name that is spelled out stays when it is gone.
    copy = graph.home.copier()
    as_seen = await in_worker(lambda: expand_on(Graph(_without_hidden(copy(), home), graph.configuration)))
    if _names_something_missing(home, graph, as_seen):
        raise NotFound(
            "With these variables, the script would use an entity, a device or a place that does not exist.",
            "ha_get_routine shows its fields, and ha_search_entities finds IDs.",
        )


def asking_for_withheld_reads(home: VisibleHome, own: Effect, expansion: Expansion) -> Expansion:
    """Return the expansion, with the step's own effect asking if its variables choose a read that is withheld."""
    reads = chain.from_iterable(used.details for used in expansion.variables_used)
    if all(_is_shown(home, detail) for detail in reads):
        return expansion
    effects = list(expansion.effects)
    # The planner's own copy of the effect comes first, if it has added anything to it.
    if effects and effects[0].subject is own.subject and effects[0].change == own.change and effects[0].via == own.via:
        own = effects.pop(0)
    asking = replace(own, asks=own.asks or _READS_MORE, trustable=False)
    return replace(expansion, effects=(asking, *effects))


def _is_shown(home: VisibleHome, detail: Detail) -> bool:
    """Tell whether the client may read this state or attribute, whatever its value.

    An answer that rested on the present value would give that away.
    """
    entity = home.get(detail.entity_id)
    if entity is None:
        return False
    if detail.part == STATE:
        return permitted_state(home, entity, shown_state(entity, _ANY_PLACE), _ANY_PLACE) == _ANY_PLACE
    if detail.part == "entity_id":
        return entity.is_group and home.hidden.isdisjoint(entity.members)
    return detail.part in _SHOWN_AS_FIELDS or detail.part in allowed_attributes(entity.domain)


def _names_something_missing(home: VisibleHome, graph: Graph, expansion: Expansion) -> bool:
    """Tell whether, at some place in the run, all the names that the variables may choose are missing or hidden."""
    for used in expansion.variables_used:
        if all(_exists(home, name) for name in used.names):
            continue
        chosen = [name for name in used.names if not _is_the_owners(graph, used, name)]
        if chosen and not any(_exists(home, name) for name in chosen):
            return True
    return False


def _exists(home: VisibleHome, name: Name) -> bool:
    if name.by is By.ALL or name.value == "none":
        return True
    match name.by:
        case By.SCRIPT_KEY:
            script = script_with_key(home.whole, name.value)
            return script is not None and script.id not in home.hidden
        case By.DEVICE:
            return bool(home.ids("device", name.value))
        case By.AREA:
            return name.value in home.areas
        case By.FLOOR:
            return name.value in home.floors
        case By.LABEL:
            return name.value in home.labels
    return home.get(entity_id_of(home.whole, name.value)) is not None


def _is_the_owners(graph: Graph, used: VariablesUsed, name: Name) -> bool:
    """Tell whether a routine on the way spells the name out in its steps or its own variables."""
    written = f"script.{name.value}" if name.by is By.SCRIPT_KEY else name.value
    spelled = re.compile(rf"(?<!\w){re.escape(written)}(?!\w)")
    for routine_id in used.chain.via:
        routine = graph.configuration.routine(routine_id)
        if not routine:
            continue
        parts = [part for key, part in routine.source.items() if key not in ("alias", "description", "fields")]
        if spelled.search(str(parts)):
            return True
    return False


def _without_hidden(copy: Home, home: VisibleHome) -> Home:
    for entity_id in home.hidden:
        copy.remove(entity_id)
    return copy
