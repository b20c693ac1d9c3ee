"""Whether an entity can ever have the states that a definition compares it with, or sets it to.

For a person or a tracker, a place that is no visible zone passes if some zone is hidden, or if some tracker can name
places of its own.
"""

from collections.abc import Iterator

from ambient_bridge.control.editing.validation.faults import Fault, FaultType
from ambient_bridge.control.editing.validation.home_zone import HOME_ZONE
from ambient_bridge.control.editing.validation.named_states import StateComparison
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.entity_states import states_of
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.visible import VisibleHome

_MOST_STATES = 12


def comparison_faults(home: VisibleHome, comparison: StateComparison, *, sets_options: bool) -> Iterator[Fault]:
    """Yield a fault where an entity can have none of the states, or one is a real state that is misspelt.

    Any other spare state does no harm, and neither does excluding what never occurs.
    """
    entities = home.among(entity_id_of(home.whole, id) for id in comparison.entity_ids)
    if HOME_ZONE in comparison.entity_ids and not home.get(HOME_ZONE):
        entities.append(Entity(HOME_ZONE))
    if sets_options and any(entity.domain == "input_select" for entity in entities):
        return
    for entity in entities:
        fits_none = not any(_may_have(home, entity, state) for state in comparison.states)
        for state in comparison.states:
            is_spare = not any(_may_have(home, other, state) for other in entities)
            if (fits_none or is_spare) and _is_misspelt(home, entity, state, comparison):
                yield _never_has(home, entity, state)
                return
        if fits_none and not comparison.excludes:
            yield _never_has(home, entity, comparison.states[0])
            return


def state_faults(home: VisibleHome, entity: Entity, state: str) -> Iterator[Fault]:
    """Yield a fault if an entity never has the state to which it would be set."""
    if not _may_have(home, entity, state):
        yield _never_has(home, entity, state)


def _is_misspelt(home: VisibleHome, entity: Entity, state: str | bool, comparison: StateComparison) -> bool:
    """Tell whether the state plainly means a real one that the comparison lacks."""
    text = _as_text(state)
    meant = states_of(home, entity, text).resembling(text)
    return bool(meant) and set(meant).isdisjoint(comparison.states)


def _as_text(state: str | bool) -> str:
    return state if isinstance(state, str) else str(state).lower()


def _may_have(home: VisibleHome, entity: Entity, state: str | bool) -> bool:
    return isinstance(state, str) and states_of(home, entity, state).may_be(state)


def _never_has(home: VisibleHome, entity: Entity, state: str | bool) -> Fault:
    text = _as_text(state)
    known = states_of(home, entity, text)
    if meant := known.meant_by(text):
        advice = f'Write "{home.conceal(meant)}", in quotes.'
    elif known.is_numeric:
        advice = "Its state is a number or a time. Use numeric_state, an attribute, or no state at all."
    elif known.words:
        advice = f"Its states are: {home.conceal(some_of(known.words, _MOST_STATES))}."
    else:
        advice = "A state is text: put it in quotes."
    return Fault(FaultType.VALUE, text, f"In Home Assistant, {entity.id} never has the state {text[:60]!r}. {advice}")
