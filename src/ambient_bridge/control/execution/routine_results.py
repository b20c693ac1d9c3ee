"""What became of a routine as a whole. Its state says only that it ran, however the run ended."""

from collections.abc import Container, Sequence, Set
from typing import TypeAlias

from ambient_bridge.contract.operations import RAN_IN_PART, Outcome
from ambient_bridge.control.execution.runs import place_of, why_it_gave_up
from ambient_bridge.control.execution.verification import EffectResult, differs
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.hub.trace_steps import TracedStep
from ambient_bridge.hub.traces import RUNNING, Trace

Results: TypeAlias = Sequence[tuple[Effect, EffectResult]]

_SEEN = (Outcome.VERIFIED, Outcome.UNCHANGED, Outcome.IN_PROGRESS, Outcome.SKIPPED)
_MOVED = (Outcome.VERIFIED, Outcome.IN_PROGRESS, Outcome.UNVERIFIED)
_RUNNING = EffectResult(Outcome.IN_PROGRESS, provisional=True)
_NO_TRACE = "It has ended, and Home Assistant gives the bridge no trace to show whether it got through."
_GONE = "does not exist, or is disabled"


def of_run(home: Home, routine: Entity, by_state: EffectResult, traces: Sequence[Trace], all_: Results) -> EffectResult:
    """Return the result of a script or an automation. `all_` are those of every effect of the request's step."""
    inner = [result for effect, result in all_ if routine.id in effect.via]
    if any(trace.run.outcome == RUNNING for trace in traces):
        return _RUNNING
    if broken := next((trace for trace in traces if trace.gave_up), None):
        return _short_of_done(why_it_gave_up(broken), any(result.outcome in _MOVED for result in inner))
    planned = {effect.step_service for effect, _ in all_ if routine.id in effect.via}
    for trace in traces:
        deleted = {entity_id for step in trace.steps if step.service == "scene.delete" for entity_id in step.entity_ids}
        for step in trace.steps:
            if _is_in_vain(home, step, deleted, step.service in planned):
                return _short_of_done(f"Something that {place_of(step)} acts on {_GONE}.", bool(inner))
    if traces:
        return EffectResult(Outcome.VERIFIED)
    if by_state.outcome is not Outcome.VERIFIED:
        return by_state
    if routine.domain == "automation" and is_running(routine):
        return _RUNNING
    is_read = all(
        effect.change.action is not Action.RUN_UNSEEN for effect, _ in all_ if effect.subject.id == routine.id
    )
    if inner and is_read and not by_state.reason and all(result.outcome in _SEEN for result in inner):
        return by_state
    return EffectResult(Outcome.UNVERIFIED, by_state.reason or _NO_TRACE)


def of_scene(home: Home, scene: Entity, by_state: EffectResult, all_: Results) -> EffectResult:
    """Return the result of a scene. A `verified` one has a reason if the hub's reply was an error."""
    if by_state.outcome is not Outcome.VERIFIED:
        return by_state
    if by_state.reason:
        return _short_of_done(by_state.reason, did_some=True)
    members = {effect.subject.id: effect.subject for effect, _ in all_ if scene.id in effect.via}
    if _has_lost_a_member(home, scene):
        return _short_of_done(f"One of its members {_GONE}.", bool(members))
    judged = {effect.subject.id for effect, result in all_ if result.outcome}
    for member in members.values():
        if (
            member.id not in judged
            and member.kind in GUARDED
            and not differs(as_entity(member), home.entities.get(member.id))
        ):
            return EffectResult(Outcome.UNVERIFIED, f"The bridge cannot read what it does to {member.id}.")
    return by_state


def _short_of_done(why: str, did_some: bool) -> EffectResult:
    return EffectResult(Outcome.UNVERIFIED, f"{RAN_IN_PART} {why}") if did_some else EffectResult(Outcome.FAILED, why)


def _is_in_vain(home: Home, step: TracedStep, deleted: Set[str], has_effects: bool) -> bool:
    """Tell whether a step acts on something that is not there. The hub only logs that, and the run goes on.

    `deleted` are the scenes that the run itself has removed.
    """
    if step.service is None or step.error:
        return False
    registries: dict[str, Container[str]]
    registries = {"area": home.areas, "floor": home.floors, "label": home.labels, "device": home.devices}
    for facet, place_id in step.places:
        # The ID of a device that has been split still reaches its parts.
        may_be_split = facet == "device" and has_effects
        if place_id not in registries[facet] and place_id != "none" and not may_be_split:
            return True
    for entity_id in set(step.entity_ids) - deleted:
        entity = home.entities.get(entity_id)
        is_target = step.service.startswith(("homeassistant.turn_", "scene.apply", f"{entity_id.partition('.')[0]}."))
        if is_target and (entity is None or (entity.is_group and _has_lost_a_member(home, entity))):
            return True
    return False


def _has_lost_a_member(home: Home, entity: Entity) -> bool:
    return any(member_id not in home.entities for member_id in entity.members)
