"""Work out the route to remember for an effect that was not in the plan: where it starts, and what is on the way."""

from collections.abc import Sequence

from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, Kind
from ambient_bridge.home.remembered import RememberedRoute
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.remembered import version_of
from ambient_bridge.planner.starts import states_watched

_TOGETHER_SECONDS = 0.05
"""Within this time, the hub may announce several changes before it works out what follows from the first."""
_COMMANDED = EVERYDAY | GUARDED | {Kind.BUTTON}
"""The kinds at which a route may start."""
_SWITCHING = {"on": Action.TURN_ON, "off": Action.TURN_OFF}


def route_to(
    graph: Graph, effect: Effect, step: EffectReport, planned: Sequence[EffectReport], changes: Sequence[Entity]
) -> RememberedRoute:
    """Return the route from a step of an operation to an effect. `changes` are those seen to descend from the step.

    If the step ran a script or a scene, the route starts at the lamp, say, that set an automation off. It then holds
    however that lamp is turned on, and for the same request too, whose plan lists the lamp.
    """
    entry = step
    via = effect.via
    automation_id = _first_unplanned_automation(via, planned)
    if automation_id:
        cause = _cause_of(graph, automation_id, planned, changes)
        if cause:
            entry = cause
            via = via[via.index(automation_id) :]
    option = None
    if entry.entity_id.startswith(("select.", "input_select.")) and entry.values.get("value"):
        option = str(entry.values["value"])
    versions = [version_of(graph, entity_id) for entity_id in via if entity_id.partition(".")[0] in DEFINED]
    return RememberedRoute(
        entry=entry.entity_id,
        entry_action=Action(entry.action or Action.RUN),
        option=option,
        entity_id=effect.subject.id,
        action=effect.change.action,
        routines=tuple(version for version in versions if version),
        via=via,
        values=dict(effect.change.values),
        same_as=effect.change.same_as,
        implies=effect.change.implies,
        knock_on=effect.knock_on,
        step_service=effect.step_service,
        unseen=effect.unseen,
        trustable=effect.trustable,
        supplied=effect.supplied,
    )


def _first_unplanned_automation(via: Sequence[str], planned: Sequence[EffectReport]) -> str | None:
    """Return the first automation on a path through which no planned effect comes."""
    for entity_id in via:
        if entity_id.startswith("automation.") and not any(entity_id in effect.via for effect in planned):
            return entity_id
    return None


def _cause_of(
    graph: Graph, automation_id: str, planned: Sequence[EffectReport], changes: Sequence[Entity]
) -> EffectReport | None:
    """Return the planned effect that came last before the automation was set off.

    Return None if several changes came together, or the last was not in the plan.
    """
    earlier = _changes_up_to_trigger(graph, automation_id, changes)
    candidates = [entity for entity in earlier if entity.kind in _COMMANDED and not entity.is_group]
    if not candidates:
        return None
    last = candidates[-1]
    for other in candidates:
        if other.id != last.id and last.updated_at - other.updated_at < _TOGETHER_SECONDS:
            return None
    on_last = [effect for effect in planned if effect.entity_id == last.id and effect.action != Action.RUN_UNSEEN]
    return _shown_by(last, on_last)


def _changes_up_to_trigger(graph: Graph, automation_id: str, changes: Sequence[Entity]) -> Sequence[Entity]:
    """Return the changes up to the last that the automation's triggers watch, or else those before it started.

    Return none if neither such a change nor its start was seen.
    """
    watched: set[str] = set()
    routine = graph.configuration.routine(automation_id)
    if routine:
        for trigger in routine.triggers:
            watched.update(states_watched(graph.home, trigger))
    changed_ids = [entity.id for entity in changes]
    has_started = automation_id in changed_ids
    if has_started:
        changes = changes[: changed_ids.index(automation_id)]
    for index in reversed(range(len(changes))):
        if changes[index].id in watched:
            return changes[: index + 1]
    return changes if has_started else []


def _shown_by(entity: Entity, effects: Sequence[EffectReport]) -> EffectReport | None:
    """Return the one of an entity's planned effects that its state shows, unless that cannot be told."""
    if effects and entity.domain in ("select", "input_select"):
        return effects[0].model_copy(update={"values": {"value": entity.state}})
    if len({effect.action for effect in effects}) == 1:
        return effects[0]
    for effect in effects:
        if effect.action == _SWITCHING.get(entity.state):
            return effect
    return None
