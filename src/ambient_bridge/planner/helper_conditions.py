"""Which steps of which automations a helper decides on, through their conditions, with nothing being set off.

Each automation that reads the helper is gone through twice, with the helper as it will be and as it was. A step is
favoured if the change may make it run, and hindered if the change may keep it from running.

This does not see a helper that reaches a condition through a template entity in YAML, through a name that is held in an
attribute, or by way of a second helper's condition. Nor does it look at a device, as opposed to a helper, that only
makes a condition true.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.index import Listener
from ambient_bridge.home.routines.model import Routine, Trigger
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.subjects import is_available, state_or_unknown
from ambient_bridge.home.templates.evaluate import state_of
from ambient_bridge.home.templates.inspection import is_true, options
from ambient_bridge.home.templates.values import UNKNOWN
from ambient_bridge.planner.budget import Budget
from ambient_bridge.planner.calls import ResolvedCall
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.graph import Graph, once_for_each_graph
from ambient_bridge.planner.interpreter import Interpreter
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, RunStarted
from ambient_bridge.planner.readers import made_from, routines_reading
from ambient_bridge.planner.routines import of_step
from ambient_bridge.planner.runs import RoutineRun, RunStep, from_any_caller
from ambient_bridge.planner.starts import by_this_trigger, period_of, states_watched
from ambient_bridge.planner.states import states_after
from ambient_bridge.planner.variables import NO_SOURCES, RunArguments, Sources, Variables

# In a call to any other domain, data says how brightly or how loudly, and not whether something opens.
_DATA_DECIDES = frozenset({"cover", "valve", "scene", "input_select", "input_number", "select"})


class HelperChange(NamedTuple):
    """The states that a helper may go from and to. Either is None where it may be any."""

    entity_id: str
    before: frozenset[str] | None
    after: frozenset[str] | None
    is_asked_for: bool
    """The request makes it, and not one of the owner's automations."""


@dataclass(slots=True)
class Influence:
    """The leads of the steps that a helper's change may make run, and of those that it may keep from running."""

    favoured: list[Lead] = field(default_factory=list)
    hindered: list[Lead] = field(default_factory=list)
    unresolved: dict[str, Entity] = field(default_factory=dict)
    """By ID, the routines with a condition that may read any helper without naming it."""


def change_of(graph: Graph, lead: EntityChange) -> HelperChange:
    """Return the states that a helper goes from and to. Its present state counts only if the change comes at once."""
    helper = lead.subject
    state = state_or_unknown(helper)
    after = states_after(lead) or None
    is_at_once = lead.chain.certain and not lead.chain.via and is_available(helper)
    before = set()
    if is_at_once and (helper.domain == "timer" or (after and state not in after)):
        before = {state}
    elif after and len(after) == 1:
        possible = options(state_of(helper.id, graph.interpreter.environment)) or ()
        before = {other for other in possible if isinstance(other, str)} - after - {"unknown", "unavailable"}
    return HelperChange(helper.id, frozenset(before) or None, after, is_asked_for=not lead.chain.knock_on)


def influence_of(context: SearchContext, change: HelperChange, enabled: Set[str]) -> Influence:
    """Return the steps that a change of a helper may favour or hinder, in enabled automations and running scripts."""
    graph = context.graph
    comparison = _Comparison(context, change)
    affected = comparison.affected
    for entity, routine in routines_reading(graph, affected):
        is_active = context.is_enabled(entity, enabled) if entity.domain == "automation" else context.is_running(entity)
        if not is_active:
            continue
        for start in _starts_of(graph, entity.id):
            # A run that the helper itself sets off is a knock-on, and is judged as one.
            is_its_own = start.watches and start.watches <= affected and not context.is_running(entity)
            if start.sources.name_any(affected) and not is_its_own:
                comparison.compare(Chain(entity).as_knock_on(), entity, routine, start.arguments, start.arguments)
            if change.is_asked_for and start.trigger and _may_put_off(graph, change, entity, start.trigger):
                comparison.influence.hindered.append(RunStarted(Chain(entity).as_knock_on(), entity, start.arguments))
            if start.is_unresolved:
                comparison.influence.unresolved[entity.id] = entity
    return comparison.influence


def behind_unresolved_conditions(context: SearchContext, entity: Entity) -> Iterator[Lead]:
    """Yield the leads of a routine's steps that stand behind a condition which may read any helper."""
    for start in _starts_of(context.graph, entity.id):
        for chain, run in _runs(context.graph, entity, start.arguments, context.budget):
            for step in filter(_is_behind_an_unresolved_condition, run.steps):
                yield from of_step(context, chain, step)


class _Comparison:
    """Goes through routines with a helper as it was and as it will be, and gathers the steps that differ."""

    def __init__(self, context: SearchContext, change: HelperChange) -> None:
        graph = context.graph
        self._context = context
        self._is_asked_for = change.is_asked_for
        self._before = _assuming(graph, change.entity_id, change.before)
        self._after = _assuming(graph, change.entity_id, change.after)
        self._compared: set[object] = set()
        self.affected = made_from(graph, graph.home.entities[change.entity_id])
        self.influence = Influence()

    def compare(
        self, outer: Chain, entity: Entity, routine: Routine, before: RunArguments, after: RunArguments
    ) -> None:
        """Compare the two runs of a routine, and then those of the routines that it calls either way."""
        budget = self._context.budget
        key = (entity.id, self._after.reduced(routine, before), self._after.reduced(routine, after))
        if key in self._compared or entity.id in outer.via:
            return
        self._compared.add(key)
        budget.spend()
        chain = outer.into(entity, routine)
        old_run = self._before.run(entity.id, routine, before, budget)
        new_run = self._after.run(entity.id, routine, after, budget)
        may_differ = old_run is not new_run or old_run.sources.name_any(self.affected)
        for step in new_run.steps:
            old_step = self._same_step_in(old_run, step) if may_differ else step
            if old_step is None:
                self.influence.favoured += of_step(self._context, chain, step)
            elif isinstance(step.does, ResolvedCall) and isinstance(old_step.does, ResolvedCall):
                for callee, definition in self._after.called_by(step.does):
                    self.compare(chain, callee, definition, old_step.does.arguments, step.does.arguments)
        if not may_differ:
            return
        for step in old_run.steps:
            new_step = self._same_step_in(new_run, step)
            if new_step is None or (self._is_asked_for and new_step.delay.latest > step.delay.latest):
                self.influence.hindered += of_step(self._context, chain, step)

    def _same_step_in(self, other_run: RoutineRun, step: RunStep) -> RunStep | None:
        """Return the same step in the other run, or its like in another branch, if sure to run whenever it does."""
        unaffected = set()
        for condition in step.conditions:
            if not condition.sources.name_any(self.affected):
                unaffected.add(condition.place)
        for other in other_run.steps:
            if _do_the_same(other, step) and all(condition.place in unaffected for condition in other.conditions):
                return other
        return None


class _Start(NamedTuple):
    """One way in which a routine starts. The last two fields cover the routines that it calls as well."""

    arguments: RunArguments
    trigger: Trigger | None
    watches: frozenset[str]
    """The entities of the state trigger that starts it."""
    sources: Sources
    is_unresolved: bool


@once_for_each_graph
def _starts_of(graph: Graph, routine_id: str) -> list[_Start]:
    """Return one start for each enabled trigger of an automation, or the one start of a script."""
    entity = graph.home.entities[routine_id]
    routine = graph.configuration.routine(routine_id)
    assert routine
    if entity.domain != "automation":
        return [_start(graph, entity, from_any_caller(routine), None)]
    starts = []
    for trigger in routine.triggers:
        if trigger.enabled:
            starts.append(_start(graph, entity, by_this_trigger(routine, trigger, graph.interpreter), trigger))
    return starts


def _start(graph: Graph, routine: Entity, arguments: RunArguments, trigger: Trigger | None) -> _Start:
    watches = states_watched(graph.home, trigger) if trigger else []
    sources = NO_SOURCES
    is_unresolved = False
    for _, run in _runs(graph, routine, arguments, Budget()):
        sources = sources.union(run.sources)
        is_unresolved = is_unresolved or any(map(_is_behind_an_unresolved_condition, run.steps))
    return _Start(arguments, trigger, frozenset(watches), sources, is_unresolved)


def _runs(graph: Graph, first: Entity, arguments: RunArguments, budget: Budget) -> Iterator[tuple[Chain, RoutineRun]]:
    """Yield a routine's run, and each run that it starts, once."""
    interpreter = graph.interpreter
    seen = set()
    waiting = [RunStarted(Chain(first).as_knock_on(), first, arguments, graph.configuration.routine(first.id))]
    while waiting:
        outer, subject, passed, routine = waiting.pop()
        assert routine
        key = (subject.id, interpreter.reduced(routine, passed))
        if key in seen or subject.id in outer.via:
            continue
        seen.add(key)
        budget.spend()
        chain = outer.into(subject, routine)
        run = interpreter.run(subject.id, routine, passed, budget)
        yield chain, run
        for step in run.steps:
            if isinstance(step.does, ResolvedCall):
                for callee, definition in interpreter.called_by(step.does):
                    waiting.append(RunStarted(chain, callee, step.does.arguments, definition))


def _may_put_off(graph: Graph, change: HelperChange, automation: Entity, trigger: Trigger) -> bool:
    """Tell whether the helper says when, or whether, a trigger fires, and may now keep it from firing."""
    id = change.entity_id
    is_named = any(entity_id_of(graph.home, name.value) == id for name in trigger.watches)
    if id.startswith("timer."):
        return is_named and change.before != frozenset({"idle"}) and _awaits_a_timers_end(trigger)
    if trigger.platform == "template":
        variables = graph.trigger_variables(Listener(automation.id, trigger))
        template = trigger.source.get("value_template")
        before = _assuming(graph, id, change.before).evaluator.evaluate(template, variables)
        after = _assuming(graph, id, change.after).evaluator.evaluate(template, variables)
        if before.sources.name_any([id]) and is_true(before.value) is not False and not is_true(after.value):
            return True
    period = graph.interpreter.evaluator.evaluate(period_of(trigger), Variables(others=UNKNOWN))
    return period.sources.name_any([id]) or (is_named and trigger.platform == "time")


def _awaits_a_timers_end(trigger: Trigger) -> bool:
    if trigger.platform == "state":
        return trigger.to is not None and "idle" in trigger.to
    return trigger.platform == "timer.finished" or any(event.type == "timer.finished" for event in trigger.events)


def _assuming(graph: Graph, entity_id: str, states: frozenset[str] | None) -> Interpreter:
    return graph.assuming(entity_id, states) if states else graph.interpreter


def _is_behind_an_unresolved_condition(step: RunStep) -> bool:
    return any(condition.sources.unnamed for condition in step.conditions)


def _are_alternatives(one_path: str, other_path: str) -> bool:
    """Tell whether two steps stand in different branches of one `if` or `choose`."""
    previous = ""
    for one, other in zip(one_path.split("/"), other_path.split("/"), strict=False):
        if one != other:
            return previous == "choose" or not one.isdigit()
        previous = one
    return False


def _do_the_same(first: RunStep, second: RunStep) -> bool:
    """Tell whether two steps, each from one run of the same routine, have the same effect on anything guarded."""
    one, other = first.does, second.does
    if not isinstance(one, ResolvedCall) or not isinstance(other, ResolvedCall):
        return first.path == second.path
    if first.path != second.path:
        is_alike = one.identity == other.identity and not one.open_ended and first.delay == second.delay
        return is_alike and _are_alternatives(first.path, second.path)
    if (one.service, one.target) != (other.service, other.target):
        return False
    return one.domain not in _DATA_DECIDES or one.data == other.data
