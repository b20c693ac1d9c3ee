"""The leads of one run of a scene, a script or an automation."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from ambient_bridge.home.effects import UnseenCause
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.routines.model import By, Name, Routine
from ambient_bridge.home.routines.naming import is_foreign_scene, loaded_scene
from ambient_bridge.home.services.table import LIGHTING_PLATFORMS
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.templates.inspection import texts
from ambient_bridge.home.templates.values import UNDEFINED, record
from ambient_bridge.planner import passed_variables, states
from ambient_bridge.planner.calls import ResolvedCall, ResolvedTarget
from ambient_bridge.planner.client_text import passed_on_as, text_keys_of_call
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.followed import Followed
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.leads import (
    Chain,
    EventFired,
    Lead,
    RunStarted,
    StateChanged,
    UnknownTarget,
    Unseen,
)
from ambient_bridge.planner.runs import ResolvedEvent, RoutineRun, RunStep
from ambient_bridge.planner.scenes import of_settings
from ambient_bridge.planner.services import of_call
from ambient_bridge.planner.variables import Sources

_START_EVENTS = {"script": "script_started", "automation": "automation_triggered"}
# Entities of every kind react to these, so a forged one may do anything.
_HUB_EVENTS = frozenset({"state_changed", "state_reported", "call_service"})


def definition_of(graph: Graph, subject: Subject) -> Routine | None:
    """Return the saved definition of a script, an automation or a scene, or None if the hub does not give it out."""
    routine = graph.configuration.routine(subject.id)
    if subject.domain != "scene":
        return routine
    if not isinstance(subject, Entity) or is_foreign_scene(subject):
        return None
    return loaded_scene(subject, routine)


def of_run(
    context: SearchContext,
    start: RunStarted,
    supplied: Mapping[str, frozenset[str] | None],
    followed: Followed,
    *,
    text_holders: Collection[str] = (),
    without_calls: bool = False,
) -> Iterator[Lead]:
    """Yield the leads of one run of a routine.

    `supplied` are the entities that hold data which the client chose, and `text_holders` those that hold its text.
    `without_calls` leaves out what the run does by calling services, which is all that a scene does.
    """
    graph, subject, routine = context.graph, start.subject, start.routine
    if routine is None:
        yield from _of_unread(graph, start.chain.through(subject), subject)
        return
    run = None
    if not routine.settings:
        run = context.interpreter_for(start.arguments).run(subject.id, routine, start.arguments, context.budget)
        if not run.starts:
            return
    chain = start.chain.into(subject, routine).uncertain_if(is_running(subject))
    if run is None:
        if not without_calls:
            yield from of_settings(graph.home, chain, routine.settings)
        return
    yield from _of_starting(graph, chain.passing_text_on(False), subject)
    has_variables = bool(start.arguments.supplied)
    if has_variables:
        yield from passed_variables.of_reads(context, chain, routine, start.arguments)
    for step in (*run.steps, *_steps_with_supplied_numbers(context, start, run, supplied)):
        is_a_service_call = isinstance(step.does, ResolvedCall) and not step.does.is_device_action
        if without_calls and is_a_service_call:
            continue
        yield from of_step(
            context, chain, step, supplied, followed, text_holders=text_holders, has_variables=has_variables
        )


def of_step(
    context: SearchContext,
    run: Chain,
    step: RunStep,
    supplied: Collection[str] = (),
    followed: Followed | None = None,
    *,
    text_holders: Collection[str] = (),
    has_variables: bool = False,
) -> Iterator[Lead]:
    """Yield the leads of one step. `run` leads into its run, which `has_variables` if a client passed it some."""

    def comes_from_the_client(sources: Sources) -> bool:
        return (run.supplied and sources.arguments) or sources.include_any(supplied)

    if step.does is None:
        yield Unseen(run.at_step(step, None, False), UnseenCause.STEP, "has a step that the bridge cannot read")
        return
    if isinstance(step.does, ResolvedEvent):
        sources = step.does.data.sources
        is_supplied = comes_from_the_client(sources)
        chain = run.at_step(step, None, is_supplied).passing_text_on(sources.quote_any(run.text_keys, text_holders))
        yield _of_event(chain, step.does, has_variables and is_supplied)
        return
    call = step.does
    is_supplied = comes_from_the_client(call.sources)
    chain = run.at_step(step, call.service, is_supplied)
    text_keys = text_keys_of_call(call, run.text_keys, text_holders)
    if text_keys:
        call = replace(call, text_keys=text_keys)
        chain = chain._replace(text_keys=passed_on_as(call))
    if followed and not followed.is_new_call(call, chain):
        return
    if has_variables and is_supplied:
        yield from passed_variables.of_supplied_call(context, chain, call, comes_from_the_client)
    else:
        yield from of_call(context.graph, context.judge, chain, call)


def _of_starting(graph: Graph, chain: Chain, routine: Subject) -> Iterator[Lead]:
    """Yield what the hub reports when a script or an automation starts."""
    if routine.domain in _START_EVENTS:
        yield from states.event(graph, chain, _START_EVENTS[routine.domain], {"entity_id": routine.id})
    if routine.domain == "automation":
        # Its count of runs changes again at the end, which may be too late for the context.
        yield StateChanged(chain.without_context(), routine, states.ATTRIBUTES_ONLY)


def _steps_with_supplied_numbers(
    context: SearchContext, start: RunStarted, run: RoutineRun, supplied: Mapping[str, frozenset[str] | None]
) -> list[RunStep]:
    """Return the calls that use a number helper which the client has set, as they are with that very number.

    The helper may change again, but the number that the client chose is one that the run is sure to see.
    """
    assert start.routine
    steps = []
    for helper_id, numbers in supplied.items():
        if not numbers or not run.sources.name_any([helper_id]):
            continue
        interpreter = context.graph.assuming(helper_id, numbers)
        for step in interpreter.run(start.subject.id, start.routine, start.arguments, context.budget).steps:
            if isinstance(step.does, ResolvedCall) and step.does.sources.name_any([helper_id]):
                steps.append(step._replace(certain=False))
    return steps


def _of_event(chain: Chain, event: ResolvedEvent, carries_variables: bool) -> Lead:
    if event.type in _HUB_EVENTS or event.type.startswith("homeassistant_"):
        return Unseen(chain, UnseenCause.STEP, "fires an event that only Home Assistant should")
    values = event.data.values
    devices = frozenset(Name(By.DEVICE, id) for id in texts(values.get("device_id", UNDEFINED)).exact)
    return EventFired(chain, event.type, record(values, complete=not event.data.open_ended), devices, carries_variables)


def _of_unread(graph: Graph, chain: Chain, routine: Subject) -> Iterator[Lead]:
    """Yield the lead of a run whose definition cannot be read. A lighting system's scene sets only its own lights."""
    chain = chain._replace(inside=(), step_service=None)
    if isinstance(routine, Entity) and routine.domain == "scene" and routine.platform in LIGHTING_PLATFORMS:
        light_ids = [light.id for light in graph.home.in_domains("light") if light.platform == routine.platform]
        call = ResolvedCall("light.turn_on", ResolvedTarget(stems=frozenset(light_ids)), open_ended=True)
        yield UnknownTarget(chain, call, f"may set any light of {routine.platform}", UnseenCause.DEFINITION)
        return
    reason = graph.configuration.unread_reason(routine.id)
    if reason:
        yield Unseen(chain, UnseenCause.DEFINITION, f"cannot be read, as {reason}")
    else:
        yield Unseen(chain, UnseenCause.DEFINITION, "has no definition that Home Assistant gives out")
