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
_SWITCHING = {"on": Action.TURN_ON, "off": Action.TURN_OFF}


def route_to(
    graph: Graph, effect: Effect, step: EffectReport, planned: Sequence[EffectReport], changes: Sequence[Entity]
) -> RememberedRoute:
    """Return the route from a step of an operation to an effect. `changes` are those seen to descend from the step.

    If the step ran a script or a scene, the route starts at the lamp, say, that set an automation off. It then holds
    however that lamp is turned on, and for the same request too, whose plan lists the lamp.
    """
    entry, via = step, effect.via
    foreseen = {id for each in planned for id in each.via}
    first = next((id for id in via if id.startswith("automation.") and id not in foreseen), None)
    if first and (cause := _cause_of(graph, first, planned, changes)):
        entry, via = cause, via[via.index(first) :]
    change, option = effect.change, entry.values.get("value")
    routines = (version_of(graph, id) for id in via if id.partition(".")[0] in DEFINED)
    return RememberedRoute(
        entry=entry.entity_id,
        entry_action=Action(entry.action or Action.RUN),
        option=str(option) if option and entry.entity_id.startswith(("select.", "input_select.")) else None,
        entity_id=effect.subject.id,
        action=change.action,
        routines=tuple(filter(None, routines)),
        via=via,
        values=dict(change.values),
        same_as=change.same_as,
        implies=change.implies,
        knock_on=effect.knock_on,
        step_service=effect.step_service,
        unseen=effect.unseen,
        trustable=effect.trustable,
        supplied=effect.supplied,
    )


def _cause_of(
    graph: Graph, automation_id: str, planned: Sequence[EffectReport], changes: Sequence[Entity]
) -> EffectReport | None:
    """Return the planned effect that came last before the automation's trigger changed, or else before it started.

    Return None if several changes came together, or the last was not in the plan.
    """
    routine = graph.configuration.routine(automation_id)
    watched = {id for trigger in (routine.triggers if routine else ()) for id in states_watched(graph.home, trigger)}
    ids = [entity.id for entity in changes]
    started = ids.index(automation_id) if automation_id in ids else len(ids)
    triggers = [position for position in range(started) if ids[position] in watched]
    if not triggers and automation_id not in ids:
        return None
    earlier = changes[: triggers[-1] + 1 if triggers else started]
    before = [entity for entity in earlier if entity.kind in _COMMANDED and not entity.is_group]
    if not before:
        return None
    last = before[-1]
    if any(other.id != last.id and last.updated_at - other.updated_at < _TOGETHER_SECONDS for other in before):
        return None
    return _shown_by(last, [each for each in planned if each.entity_id == last.id and each.action != Action.RUN_UNSEEN])


def _shown_by(entity: Entity, effects: Sequence[EffectReport]) -> EffectReport | None:
    """Return the one of an entity's planned effects that its state shows, unless that cannot be told."""
    if effects and entity.domain in ("select", "input_select"):
        return effects[0].model_copy(update={"values": {"value": entity.state}})
    if len({each.action for each in effects}) == 1:
        return effects[0]
    return next((each for each in effects if each.action == _SWITCHING.get(entity.state)), None)
