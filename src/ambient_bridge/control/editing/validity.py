"""Whether a definition is an automation that would load and work, found out before the owner is asked."""

from collections.abc import Sequence

from ambient_bridge.control.editing.home_zone import HOME_ZONE, require_presence_only
from ambient_bridge.control.editing.named_states import Comparison, comparisons
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.entity_states import states_of
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.model import By, Routine
from ambient_bridge.home.routines.naming import entity_id_of, script_with_key
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.routines.walk import mentions
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import edits
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_automation, parse_script

_SHARED_KEYS = {"id", "alias", "description", "note", "mode", "max", "max_exceeded"}
_SHARED_KEYS |= {"trace", "use_blueprint", "variables"}
_KEYS = {
    "automation": _SHARED_KEYS
    | {"initial_state", "trigger_variables", "triggers", "trigger", "conditions", "condition", "actions", "action"},
    "script": _SHARED_KEYS | {"icon", "fields", "sequence"},
}
_MODES = ("single", "restart", "queued", "parallel")
_MOST_STATES = 12
_HINT = "Correct the definition and try again. Nothing was saved."


def require_shape(definition: Definition, domain: str = "automation") -> None:
    """What the hub checks only once it is saving."""
    if unknown := sorted(definition.keys() - _KEYS[domain]):
        raise InvalidArgument(f"Home Assistant's {domain} has no key {unknown[0][:40]!r}.", _HINT)
    if definition.get("mode", "single") not in _MODES:
        raise InvalidArgument(f"The mode must be one of: {', '.join(_MODES)}.", _HINT)
    if domain == "script":
        if definition.get("sequence") is None and "use_blueprint" not in definition:
            raise InvalidArgument("The definition has no sequence.", _HINT)
        return
    for part in ("trigger", "condition", "action"):
        if part in definition and f"{part}s" in definition:
            raise InvalidArgument(f"The definition has both {part} and {part}s.", _HINT)
        given = definition.get(f"{part}s", definition.get(part))
        if given is None and part != "condition" and "use_blueprint" not in definition:
            raise InvalidArgument(f"The definition has no {part}s.", _HINT)


def require_known_entities(home: VisibleHome, submitted: Definition, versions: Sequence[Definition]) -> None:
    """Refuse an entity that is not there, and a state that an entity never has.

    A hidden entity is as unknown as an invented one. What the automation was already shown to name may stay, and every
    home has the home zone.
    """
    shown = [redact_definition(version, home) for version in versions]
    before = {m.name for version in shown if isinstance(version, dict) for m in mentions(_parsed(version))}
    for by, name in sorted({mention.name for mention in mentions(_parsed(submitted))} - before):
        if name == HOME_ZONE and not home.get(name):
            require_presence_only(submitted)
            continue
        if by is By.SCRIPT_KEY:
            script = script_with_key(home.whole, name)
            known, name = bool(script and home.get(script.id)), f"script.{name}"
        else:
            known = by not in (By.ID, By.TEMPLATE) or home.get(entity_id_of(home.whole, name)) is not None
        if not known:
            raise NotFound(f"The definition names {name}, and there is no such entity.")
    compared_before = set(comparisons(shown))
    sets_options = "input_select.set_options" in str(submitted)
    for comparison in comparisons(submitted):
        if comparison not in compared_before:
            _require_possible(home, comparison, sets_options)


def _parsed(definition: Definition) -> Routine:
    return parse_script(definition) if "sequence" in definition else parse_automation(definition)


def _require_possible(home: VisibleHome, comparison: Comparison, sets_options: bool) -> None:
    """Refuse states of which an entity can have none, and one that stands in for a real state which is not listed.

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
            if (fits_none or is_spare) and _stands_in(home, entity, state, comparison):
                raise _never_has(home, entity, state)
        if fits_none and not comparison.excludes:
            raise _never_has(home, entity, comparison.states[0])


def _stands_in(home: VisibleHome, entity: Entity, state: str | bool, comparison: Comparison) -> bool:
    """Tell whether the state plainly means a real one that the comparison lacks."""
    text = _as_text(state)
    meant = states_of(home, entity, text).resembling(text)
    return bool(meant) and set(meant).isdisjoint(comparison.states)


def _as_text(state: str | bool) -> str:
    return state if isinstance(state, str) else str(state).lower()


def _may_have(home: VisibleHome, entity: Entity, state: str | bool) -> bool:
    return isinstance(state, str) and states_of(home, entity, state).may_be(state)


def _never_has(home: VisibleHome, entity: Entity, state: str | bool) -> InvalidArgument:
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
    return InvalidArgument(f"In Home Assistant, {entity.id} never has the state {text[:60]!r}. {advice}", _HINT)


async def require_valid(hub: Hub, definition: Definition, submitted: Definition) -> None:
    fault = await edits.fault_in(hub, definition)
    if fault and definition != submitted:
        # The hub's words may quote what was put back, so they are fetched for the caller's own text.
        fault = await edits.fault_in(hub, submitted) or "a step with withheld values is no longer valid"
    if fault:
        raise InvalidArgument(f"Home Assistant does not accept the definition. {fault[:600]}", _HINT)
