"""Tell what became of a routine as a whole. Its state says only that it ran, however the run ended."""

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
from ambient_bridge.home.subjects import Subject
from ambient_bridge.hub.trace_steps import TracedStep
from ambient_bridge.hub.traces import RUNNING, Trace

StepResults: TypeAlias = Sequence[tuple[Effect, EffectResult]]
"""Every effect of one step of the request, with its result."""

_SEEN = (Outcome.VERIFIED, Outcome.UNCHANGED, Outcome.IN_PROGRESS, Outcome.SKIPPED)
_MOVED = (Outcome.VERIFIED, Outcome.IN_PROGRESS, Outcome.UNVERIFIED)
_RUNNING = EffectResult(Outcome.IN_PROGRESS, provisional=True)
_NO_TRACE = "It has ended, and Home Assistant gives the bridge no trace to show whether it got through."
_GONE = "does not exist, or is disabled"


def of_run(
    home: Home, routine: Subject, by_state: EffectResult, traces: Sequence[Trace], step_results: StepResults
) -> EffectResult:
    """Return the result of a script or an automation. `by_state` is what its own state shows.

    A run is `verified` when its trace shows that it reached its end or a false condition.
    """
    if not traces:
        return _of_untraced_run(routine, by_state, step_results)
    if any(trace.run.outcome == RUNNING for trace in traces):
        return _RUNNING
    inner = _inside(routine, step_results)
    for trace in traces:
        if trace.gave_up:
            return _short_of_done(why_it_gave_up(trace), did_some=any(result.outcome in _MOVED for _, result in inner))
    planned_services = {effect.step_service for effect, _ in inner}
    for trace in traces:
        deleted = _deleted_scenes(trace)
        for step in trace.steps:
            if _acts_on_something_missing(home, step, deleted, has_effects=step.service in planned_services):
                return _short_of_done(f"Something that {place_of(step)} acts on {_GONE}.", did_some=bool(inner))
    return EffectResult(Outcome.VERIFIED)


def _of_untraced_run(routine: Subject, by_state: EffectResult, step_results: StepResults) -> EffectResult:
    """Return the result of a run that has no trace.

    There is none without an administrator's token, with `stored_traces: 0`, or for an automation with no `id`. Such a
    run is `verified` only if its steps can be read and all their effects were seen, so an error after its last effect
    goes unnoticed.
    """
    if by_state.outcome is not Outcome.VERIFIED:
        return by_state
    if isinstance(routine, Entity) and routine.domain == "automation" and is_running(routine):
        return _RUNNING
    unverified = EffectResult(Outcome.UNVERIFIED, by_state.reason or _NO_TRACE)
    for effect, _ in step_results:
        if effect.subject.id == routine.id and effect.change.action is Action.RUN_UNSEEN:
            return unverified
    inner = _inside(routine, step_results)
    if inner and not by_state.reason and all(result.outcome in _SEEN for _, result in inner):
        return by_state
    return unverified


def of_scene(home: Home, scene: Subject, by_state: EffectResult, step_results: StepResults) -> EffectResult:
    """Return the result of a scene. `by_state` is what its own state shows, with a reason if the hub gave an error.

    A scene is `verified` once it is activated without an error, unless a member is gone, or the bridge cannot read
    what it does to a guarded device that did not move.
    """
    if by_state.outcome is not Outcome.VERIFIED:
        return by_state
    if by_state.reason:
        return _short_of_done(by_state.reason, did_some=True)
    members = {effect.subject.id: effect.subject for effect, _ in _inside(scene, step_results)}
    if isinstance(scene, Entity) and _has_lost_a_member(home, scene):
        return _short_of_done(f"One of its members {_GONE}.", did_some=bool(members))
    with_an_outcome = {effect.subject.id for effect, result in step_results if result.outcome}
    for member in members.values():
        if member.id in with_an_outcome or member.kind not in GUARDED:
            continue
        if not differs(member, home.entities.get(member.id)):
            return EffectResult(Outcome.UNVERIFIED, f"The bridge cannot read what it does to {member.id}.")
    return by_state


def _inside(routine: Subject, step_results: StepResults) -> StepResults:
    """Return the effects that come through this routine, with their results."""
    return [(effect, result) for effect, result in step_results if routine.id in effect.via]


def _short_of_done(why: str, *, did_some: bool) -> EffectResult:
    """Return the result of a routine that did not do everything: it has run in part, or has failed outright."""
    if did_some:
        return EffectResult(Outcome.UNVERIFIED, f"{RAN_IN_PART} {why}")
    return EffectResult(Outcome.FAILED, why)


def _deleted_scenes(trace: Trace) -> set[str]:
    deleted: set[str] = set()
    for step in trace.steps:
        if step.service == "scene.delete":
            deleted.update(step.entity_ids)
    return deleted


def _acts_on_something_missing(home: Home, step: TracedStep, deleted: Set[str], *, has_effects: bool) -> bool:
    """Tell whether a step acts on something that is not there. The hub only logs that, and the run goes on.

    `deleted` are the scenes that the run itself has removed. `has_effects` says that the plan lists effects of the
    step's service.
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
        domain = entity_id.partition(".")[0]
        if not step.service.startswith(("homeassistant.turn_", "scene.apply", f"{domain}.")):
            continue  # the step only mentions it
        entity = home.entities.get(entity_id)
        if entity is None or (entity.is_group and _has_lost_a_member(home, entity)):
            return True
    return False


def _has_lost_a_member(home: Home, entity: Entity) -> bool:
    return any(member_id not in home.entities for member_id in entity.members)
