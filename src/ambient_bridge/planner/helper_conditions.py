"""Which steps of which automations a helper decides on, through their conditions, with nothing being set off.

Each automation that reads the helper is gone through twice, with the helper as it will be and as it was. A step is
favoured if the change may make it run, and hindered if the change may keep it from running.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.routines.model import By, Routine
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.templates.evaluate import state_of
from ambient_bridge.home.templates.inspection import options
from ambient_bridge.home.templates.values import Abstract, one_of
from ambient_bridge.planner.calls import ResolvedCall
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.interpreter import Interpreter
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, Unseen
from ambient_bridge.planner.readers import made_from, routines_reading
from ambient_bridge.planner.routines import of_step
from ambient_bridge.planner.runs import RunStep, arguments_of
from ambient_bridge.planner.starts import by_this_trigger, every_start
from ambient_bridge.planner.states import states_after
from ambient_bridge.planner.variables import RunArguments, Sources

# In a call to any other domain, data says how brightly or how loudly, and not whether something opens.
_DATA_DECIDES = frozenset({"cover", "valve", "scene", "input_select", "input_number", "select"})


class HelperChange(NamedTuple):
    """Either state is None where it may be any."""

    entity_id: str
    before: frozenset[str] | None
    after: frozenset[str] | None


@dataclass(slots=True)
class Influence:
    favoured: list[Lead] = field(default_factory=list)
    hindered: list[Lead] = field(default_factory=list)
    unresolved: list[Entity] = field(default_factory=list)
    """The automations with a template that may read anything."""


class _Side(NamedTuple):
    """A run under one of the two assumptions."""

    interpreter: Interpreter
    arguments: RunArguments


def change_of(graph: Graph, lead: EntityChange) -> HelperChange:
    """Return the states that a helper goes from and to. Its present state counts only if the change comes at once."""
    entity, after = lead.entity, states_after(lead)
    if not after or len(after) > 1:
        return HelperChange(entity.id, None, after or None)
    if lead.chain.certain and not lead.chain.via and entity.available and entity.state not in after:
        return HelperChange(entity.id, frozenset({entity.state}), after)
    every = options(state_of(entity.id, graph.interpreter.environment)) or ()
    others = {state for state in every if isinstance(state, str)} - after - {"unknown", "unavailable"}
    return HelperChange(entity.id, frozenset(others) or None, after)


def influence_of(context: SearchContext, change: HelperChange, enabled: Set[str]) -> Influence:
    """Return the steps of enabled automations that a change of a helper may favour or hinder."""
    graph, influence = context.graph, Influence()
    affected = made_from(graph, graph.home.entities[change.entity_id])
    before, after = (_assuming(graph, change.entity_id, states) for states in (change.before, change.after))
    for entity, routine in routines_reading(graph, affected):
        if entity.domain != "automation" or (entity.state != "on" and entity.id not in enabled):
            continue
        chain = Chain(entity).as_knock_on()
        for arguments in _other_starts(graph, entity, routine, affected):
            sources = _all_sources(context, chain, entity, routine, arguments)
            if sources.name_any(affected):
                was, will_be = _Side(before, arguments), _Side(after, arguments)
                influence.favoured += _gained(context, chain, entity, routine, (was, will_be), affected)
                influence.hindered += _gained(context, chain, entity, routine, (will_be, was), affected)
            elif sources.reads.everything and entity not in influence.unresolved:
                influence.unresolved.append(entity)
    return influence


def behind_unresolved_conditions(context: SearchContext, automation: Entity) -> Iterator[Lead]:
    """Yield the leads of the steps that stand behind a condition which may read anything."""
    graph = context.graph
    routine = graph.configuration.automations.routines[automation.id]
    for arguments in _other_starts(graph, automation, routine, set()):
        for chain, step in _steps(context, Chain(automation).as_knock_on(), automation, routine, arguments):
            if any(condition.sources.reads.everything for condition in step.conditions):
                yield from of_step(context, chain, step, frozenset())


def unseen_call_fed_by(context: SearchContext, text_id: str) -> str | None:
    """Return a routine that would later hand this text to a call that cannot be seen, without the owner being asked."""
    graph = context.graph
    affected = made_from(graph, graph.home.entities[text_id])
    for entity, routine in routines_reading(graph, affected):
        runs_by_itself = entity.domain == "automation" and entity.state == "on"
        for arguments in every_start(routine, graph.interpreter.environment):
            for chain, step in _steps(context, Chain(entity, certain=False), entity, routine, arguments):
                if not isinstance(step.does, ResolvedCall) or not step.does.sources.name_any(affected):
                    continue
                for lead in of_step(context, chain, step, frozenset()):
                    if isinstance(lead, Unseen) and (runs_by_itself or _runs_unasked(context, lead)):
                        return entity.id
    return None


def _runs_unasked(context: SearchContext, unseen: Unseen) -> bool:
    return context.judge.decide(unseen.effect()).decision is Decision.ALLOW


def _assuming(graph: Graph, entity_id: str, states: frozenset[str] | None) -> Interpreter:
    if states is None:
        return graph.interpreter
    assumed: dict[str, Abstract] = {entity_id: one_of(states)}
    return Interpreter(graph.assuming(assumed), graph.configuration)


def _other_starts(graph: Graph, entity: Entity, routine: Routine, affected: Set[str]) -> list[RunArguments]:
    """A run that the helper itself sets off is a knock-on, and is judged as one."""
    starts = []
    for trigger in routine.triggers:
        watched = {entity_id_of(graph.home, name.value) for name in trigger.watches if name.by is By.ID}
        is_its_own = trigger.platform in ("state", "numeric_state") and bool(watched) and watched <= affected
        if trigger.enabled and (is_running(entity) or not is_its_own):
            starts.append(by_this_trigger(routine, trigger, graph.interpreter.environment))
    return starts


def _steps(
    context: SearchContext, outer: Chain, entity: Entity, routine: Routine, arguments: RunArguments
) -> Iterator[tuple[Chain, RunStep]]:
    """Those of a run, and of the routines that it calls."""
    interpreter, chain = context.graph.interpreter, outer.into(entity, routine)
    for step in interpreter.run(entity.id, routine, arguments, context.budget).steps:
        context.budget.spend()
        yield chain, step
        for callee, definition, passed in _callees(interpreter, chain, step):
            yield from _steps(context, chain, callee, definition, passed)


def _callees(interpreter: Interpreter, chain: Chain, step: RunStep) -> Iterator[tuple[Entity, Routine, RunArguments]]:
    if isinstance(step.does, ResolvedCall):
        for entity, routine in interpreter.called_by(step.does):
            if entity.id not in chain.via:
                yield entity, routine, arguments_of(step.does)


def _all_sources(
    context: SearchContext, outer: Chain, entity: Entity, routine: Routine, arguments: RunArguments
) -> Sources:
    """All that a run, or a routine that it calls, may read."""
    interpreter, chain = context.graph.interpreter, outer.through(entity)
    context.budget.spend()
    run = interpreter.run(entity.id, routine, arguments, context.budget)
    sources = run.sources
    for step in run.steps:
        for callee, definition, passed in _callees(interpreter, chain, step):
            sources = sources.union(_all_sources(context, chain, callee, definition, passed))
    return sources


def _gained(
    context: SearchContext, outer: Chain, entity: Entity, routine: Routine, sides: Sequence[_Side], affected: Set[str]
) -> Iterator[Lead]:
    """Yield the leads of the steps that may run on the second side and not on the first."""
    chain = outer.into(entity, routine)
    first, second = (side.interpreter.run(entity.id, routine, side.arguments, context.budget) for side in sides)
    for step in second.steps:
        context.budget.spend()
        twin = next((other for other in first.steps if _is_as_likely(other, step, affected)), None)
        if twin is None:
            yield from of_step(context, chain, step, frozenset())
        elif isinstance(twin.does, ResolvedCall):
            for callee, definition, passed in _callees(sides[1].interpreter, chain, step):
                inner = [sides[0]._replace(arguments=arguments_of(twin.does)), sides[1]._replace(arguments=passed)]
                yield from _gained(context, chain, callee, definition, inner, affected)


def _is_as_likely(first: RunStep, second: RunStep, affected: Set[str]) -> bool:
    """Tell whether the two are one step, which is sure to run on the first side whenever it does on the second."""
    if first.path != second.path or not _do_the_same(first, second):
        return False
    still_open = {condition.place for condition in second.conditions if not condition.sources.name_any(affected)}
    return all(condition.place in still_open for condition in first.conditions)


def _do_the_same(first: RunStep, second: RunStep) -> bool:
    one, other = first.does, second.does
    if not isinstance(one, ResolvedCall) or not isinstance(other, ResolvedCall):
        return True
    if (one.service, one.target) != (other.service, other.target):
        return False
    return one.domain not in _DATA_DECIDES or one.data == other.data
