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
from ambient_bridge.planner.runs import ResolvedEvent, RunStep
from ambient_bridge.planner.scenes import of_settings
from ambient_bridge.planner.services import of_call
from ambient_bridge.planner.variables import Sources

_START_EVENTS = {"script": "script_started", "automation": "automation_triggered"}
# Entities of every kind react to these, so a forged one may do anything.
_HUB_EVENTS = frozenset({"state_changed", "state_reported", "call_service"})


def definition_of(graph: Graph, entity: Subject) -> Routine | None:
    """Return a routine's definition, or None if the hub does not give it out."""
    routine = graph.configuration.routine(entity.id)
    if entity.domain != "scene":
        return routine
    if not isinstance(entity, Entity) or is_foreign_scene(entity):
        return None
    return loaded_scene(entity, routine)


def of_run(
    context: SearchContext,
    start: RunStarted,
    supplied: Mapping[str, frozenset[str] | None],
    followed: Followed,
    *,
    text_holders: Collection[str] = (),
    without_calls: bool = False,
) -> Iterator[Lead]:
    """Yield the leads of a run. `supplied` are the entities that hold data which the client chose, and `text_holders`
    those that hold its text.

    `without_calls` leaves out what it does by calling services, which is all that a scene does.
    """
    graph, entity = context.graph, start.subject
    routine = start.routine
    if routine is None:
        yield from _of_unread(graph, start.chain.through(entity), entity)
        return
    interpreter, has_variables = context.interpreter_for(start.arguments), bool(start.arguments.supplied)
    run = None if routine.settings else interpreter.run(entity.id, routine, start.arguments, context.budget)
    if run and not run.starts:
        return
    chain = start.chain.into(entity, routine).uncertain_if(is_running(entity))
    if run is None:
        yield from of_settings(graph.home, chain, () if without_calls else routine.settings)
        return
    if type := _START_EVENTS.get(entity.domain):
        yield from states.event(graph, chain.passing_text_on(False), type, {"entity_id": entity.id})
    if entity.domain == "automation":
        # Its count of runs changes again at the end, which may be too late for the context.
        yield StateChanged(chain.without_context().passing_text_on(False), entity, states.ATTRIBUTES_ONLY)
    if has_variables:
        yield from passed_variables.of_reads(context, chain, routine, start.arguments)
    steps = list(run.steps)
    for entity_id, numbers in list(supplied.items()):
        if numbers and run.sources.name_any([entity_id]):
            # The helper may change again, but the number that the client chose is one that the run is sure to see.
            exact = graph.assuming(entity_id, numbers).run(entity.id, routine, start.arguments, context.budget)
            steps += [step._replace(certain=False) for step in exact.steps if _calls_with(step, entity_id)]
    for step in steps:
        is_a_call = isinstance(step.does, ResolvedCall) and not step.does.is_device_action
        if not (without_calls and is_a_call):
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
    """Yield the leads of one step of the run that this chain leads into, which may have a client's variables."""

    def comes_from_the_client(sources: Sources) -> bool:
        return (run.supplied and sources.arguments) or sources.include_any(supplied)

    does = step.does
    if does is None:
        yield Unseen(run.at_step(step, None, False), UnseenCause.STEP, "has a step that the bridge cannot read")
        return
    sources = does.sources if isinstance(does, ResolvedCall) else does.data.sources
    is_supplied = comes_from_the_client(sources)
    if isinstance(does, ResolvedCall):
        chain = run.at_step(step, does.service, is_supplied)
        if keys := text_keys_of_call(does, run.text_keys, text_holders):
            does = replace(does, text_keys=keys)
            chain = chain._replace(text_keys=passed_on_as(does))
        if followed and not followed.is_new_call(does, chain):
            return
        if has_variables and is_supplied:
            yield from passed_variables.of_supplied_call(context, chain, does, comes_from_the_client)
        else:
            yield from of_call(context.graph, context.judge, chain, does)
    else:
        chain = run.at_step(step, None, is_supplied).passing_text_on(sources.quote_any(run.text_keys, text_holders))
        yield _of_event(chain, does, has_variables and is_supplied)


def _calls_with(step: RunStep, entity_id: str) -> bool:
    return isinstance(step.does, ResolvedCall) and step.does.sources.name_any([entity_id])


def _of_event(chain: Chain, event: ResolvedEvent, carries_variables: bool) -> Lead:
    if event.type in _HUB_EVENTS or event.type.startswith("homeassistant_"):
        return Unseen(chain, UnseenCause.STEP, "fires an event that only Home Assistant should")
    values = event.data.values
    devices = frozenset(Name(By.DEVICE, id) for id in texts(values.get("device_id", UNDEFINED)).exact)
    return EventFired(chain, event.type, record(values, complete=not event.data.open_ended), devices, carries_variables)


def _of_unread(graph: Graph, chain: Chain, entity: Subject) -> Iterator[Lead]:
    chain = chain._replace(inside=(), step_service=None)
    if isinstance(entity, Entity) and entity.domain == "scene" and entity.platform in LIGHTING_PLATFORMS:
        lights = [id for id in graph.home.ids("domain", "light") if graph.home.entities[id].platform == entity.platform]
        call = ResolvedCall("light.turn_on", ResolvedTarget(stems=frozenset(lights)), open_ended=True)
        yield UnknownTarget(chain, call, f"may set any light of {entity.platform}", UnseenCause.DEFINITION)
        return
    reason = graph.configuration.unread_reason(entity.id)
    why = f"cannot be read, as {reason}" if reason else "has no definition that Home Assistant gives out"
    yield Unseen(chain, UnseenCause.DEFINITION, why)
