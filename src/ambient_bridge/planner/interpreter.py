"""Go through a routine as Home Assistant would, with abstract values, taking every branch that is not ruled out.

A change that an earlier step of the same run makes to a group's members is not seen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.model import Form, Instruction, Loop, Routine, RoutineCondition, WrittenCall
from ambient_bridge.home.routines.targets import members_of, select
from ambient_bridge.home.templates.evaluate import Environment, Reads
from ambient_bridge.home.templates.inspection import is_true
from ambient_bridge.planner import loops
from ambient_bridge.planner.budget import Budget
from ambient_bridge.planner.calls import ResolvedCall, merge_data, resolve_call
from ambient_bridge.planner.conditions import Truth, all_hold, truth_of, truth_of_enabled
from ambient_bridge.planner.evaluator import Evaluator
from ambient_bridge.planner.positions import RunPosition, assigned_in, may_stop, meet
from ambient_bridge.planner.relevance import AllRelevant, Relevance, SplitCall
from ambient_bridge.planner.runs import ResolvedEvent, RoutineRun, RunStep, first_variables
from ambient_bridge.planner.timing import ANY_TIME, AT_ONCE, Delay, duration_of, up_to
from ambient_bridge.planner.variables import NO_SOURCES, Binding, RunArguments, Sources, Variables
from ambient_bridge.redaction import Json

_MOST_RUNS_CACHED = 20_000
_MOST_CALLS_CACHED = 20_000
_MOST_CALLS_DEEP = 8


class Interpreter:
    """Works out what one run of a routine may do.

    It caches each run, so it is good only for as long as its home and configuration stay as they are.
    """

    def __init__(
        self, environment: Environment, configuration: Configuration, base: "Interpreter | None" = None
    ) -> None:
        """With a `base`, the environment assumes some states, and a run that reads none of them is the base's."""
        self.environment = environment
        self.configuration = configuration
        self._base = base
        self.evaluator: Evaluator = Evaluator(environment, base.evaluator if base else None)
        self.relevance: Relevance = base.relevance if base else Relevance(self.evaluator, configuration)
        self._runs: dict[object, RoutineRun] = {}
        self._calls: dict[object, list[ResolvedCall]] = {}
        self._calling: list[str] = []

    def unabridged(self) -> "Interpreter":
        """Return a new interpreter that works out every template, even a message's, and notes the details it reads."""
        interpreter = Interpreter(replace(self.environment, notes_details=True), self.configuration)
        interpreter.relevance = AllRelevant(interpreter.evaluator, self.configuration)
        return interpreter

    def run(self, entity_id: str, routine: Routine, arguments: RunArguments, budget: Budget) -> RoutineRun:
        """Return what a run of the routine with these arguments may do."""
        if self._base:
            run = self._base.run(entity_id, routine, arguments, budget)
            if not run.sources.name_any(self.evaluator.assumed):
                return run
        arguments = self.reduced(routine, arguments)
        key = (entity_id, routine.fingerprint, arguments)
        known = self._runs.get(key)
        if known is None:
            if len(self._runs) >= _MOST_RUNS_CACHED:
                self._runs.clear()
            self._calling.append(entity_id)
            try:
                known = self._runs[key] = _Pass(self, routine, budget).through(entity_id, arguments)
            finally:
                self._calling.pop()
        return known

    def failed_condition(self, entity_id: str, routine: Routine, arguments: RunArguments) -> Truth | None:
        """Return a condition that is sure to turn this run away, with only the variables that it needs worked out."""
        if not arguments.checks_conditions:
            return None
        checks = self.relevance.checks_of(routine)
        for number, (condition, defaults) in enumerate(checks):
            variables = first_variables(entity_id, defaults, arguments, self.evaluator, None)
            truth = truth_of(condition, variables, self.evaluator)
            if truth.holds is False:
                # It is the likeliest to turn the next run away too.
                checks.insert(0, checks.pop(number))
                return truth
        return None

    def reduced(self, routine: Routine, arguments: RunArguments) -> RunArguments:
        """Return only the arguments that matter to the routine, so that calls which differ in wording are one."""
        needed = self.relevance.variables_of(routine)
        if needed is None:
            return arguments
        given = [(name, value) for name, value in arguments.given if name in needed or name == "trigger"]
        if len(given) == len(arguments.given):
            return arguments
        return arguments._replace(given=tuple(given))

    def resolve(self, written: WrittenCall, arguments: SplitCall, variables: Variables) -> list[ResolvedCall]:
        """Return the calls that a step may make. All runs in which its variables are the same share them."""
        used = [(variables.values.get(name), variables.sources_of(name)) for name in arguments.names]
        key = (arguments, variables.others, *used)
        calls = self._calls.get(key)
        if calls is None:
            if len(self._calls) >= _MOST_CALLS_CACHED:
                self._calls.clear()
            calls = resolve_call(written, arguments, variables, self.evaluator, self.configuration)
            self._calls[key] = calls
        return calls

    def called_by(self, call: ResolvedCall) -> Iterator[tuple[Entity, Routine]]:
        """Yield the scripts or automations that a call is known to run, with their definitions."""
        if call.service not in ("script.turn_on", "automation.trigger"):
            return
        home = self.environment.home
        for selected in select(home, call.target.known):
            for entity, _ in members_of(home, selected):
                routine = self.configuration.routine(entity.id)
                if routine and entity.domain == call.domain:
                    yield entity, routine

    def time_taken_by(self, call: ResolvedCall, budget: Budget) -> Delay:
        """Return how long a call that blocks may hold up the step after it."""
        taken = ANY_TIME if call.target.stems else None
        for entity, routine in self.called_by(call):
            if entity.id in self._calling or len(self._calling) > _MOST_CALLS_DEEP:
                return ANY_TIME
            duration = self.run(entity.id, routine, call.arguments, budget).duration
            taken = duration if taken is None else taken.either(duration)
        return taken or AT_ONCE

    def sources_of_response(self, call: ResolvedCall, budget: Budget) -> Sources:
        """Return where a call's response may come from: its data, its targets, and what a script among them reads."""
        targets = frozenset(found.entity.id for found in select(self.environment.home, call.target.known))
        domains = frozenset({call.domain} if call.target.stems else ())
        reads = Reads(targets, domains)
        sources = call.sources.union(Sources(reads, quoted=reads))
        for entity, routine in self.called_by(call):
            if entity.id not in self._calling and len(self._calling) <= _MOST_CALLS_DEEP:
                sources = sources.union(self.run(entity.id, routine, call.arguments, budget).sources)
        return sources


class _Pass:
    """One pass through one routine.

    Each method takes the position before a step, and returns the one after it, or None where the run is sure to have
    stopped.
    """

    def __init__(self, interpreter: Interpreter, routine: Routine, budget: Budget) -> None:
        self._interpreter = interpreter
        self._routine = routine
        self._budget = budget
        self._evaluator = interpreter.evaluator
        self._needed = interpreter.relevance.variables_of(routine)
        self._steps: list[RunStep] = []
        self._sources = NO_SOURCES
        self._ends: list[Delay] = []
        """When the run may end."""

    def through(self, entity_id: str, arguments: RunArguments) -> RoutineRun:
        """Go through the whole routine, and return its run."""
        routine = self._routine
        if routine.defaults:
            # This spares working out all the variables of a run that does not start.
            failed = self._interpreter.failed_condition(entity_id, routine, arguments)
            if failed:
                return RoutineRun((), AT_ONCE, failed.sources, starts=False)
        variables = first_variables(
            entity_id, routine.defaults, arguments, self._evaluator, self._needed, routine.fields
        )
        conditions = routine.conditions if arguments.checks_conditions else ()
        start, refused = self._split(conditions, RunPosition(variables), "condition")
        end = self._sequence(routine.instructions, start) if start else None
        self._ends += [position.delay for position in (end, refused) if position]
        duration = reduce(Delay.either, self._ends)
        return RoutineRun(tuple(self._steps), duration, self._sources, starts=start is not None)

    def _sequence(self, instructions: Sequence[Instruction], at: RunPosition) -> RunPosition | None:
        """Go through a list of steps. A condition that fails ends the list that it stands in, and no more than that."""
        ended_early: list[RunPosition | None] = []
        now: RunPosition | None = at
        for instruction in instructions:
            if now is None:
                break
            self._budget.spend()
            enabled, skipped = self._enabled(instruction, now)
            if enabled and instruction.form is Form.CONDITION:
                enabled, failed = self._split(instruction.conditions[0], enabled, instruction.path)
                ended_early.append(failed)
            elif enabled:
                enabled = self._step(instruction, enabled)
            now = meet([enabled, skipped])
        return meet([now, *ended_early])

    def _enabled(self, instruction: Instruction, at: RunPosition) -> tuple[RunPosition | None, RunPosition | None]:
        """Return the position if a step is enabled and the one if it is skipped, or None for what cannot be."""
        if instruction.enabled_by is None:
            return (at, None) if instruction.enabled else (None, at)
        truth = truth_of_enabled(self._evaluate(instruction.enabled_by, at))
        return at.split([truth], f"{instruction.path}/enabled")

    def _step(self, instruction: Instruction, at: RunPosition) -> RunPosition | None:
        match instruction.form:
            case Form.CALL:
                return self._call(instruction, at)
            case Form.EVENT if instruction.event:
                parts = instruction.event.data if self._interpreter.relevance.is_heard(instruction.event) else ()
                data = merge_data(parts, at.variables, self._evaluator)
                self._add(instruction, ResolvedEvent(instruction.event.type, data), at, data.sources)
            case Form.VARIABLES:
                for name, config in instruction.variables.items():
                    at = at.assign(name, self._value_of_variable(name, config, at))
            case Form.DELAY:
                return at.after(duration_of(self._evaluate(instruction.duration, at).value))
            case Form.WAIT:
                return self._wait(instruction, at)
            case Form.STOP:
                # Any variable may be its response.
                self._sources = self._sources.union(at.variables.all_sources())
                self._ends.append(at.delay)
                return None
            case Form.BRANCH | Form.BLOCK:
                return self._nested(instruction, at)
            case Form.UNKNOWN:
                self._add(instruction, None, at)
                return at.after(ANY_TIME)
        return at

    def _value_of_variable(self, name: str, config: Json, at: RunPosition) -> Binding:
        if self._needed is None or name in self._needed:
            return self._evaluate(config, at)
        return self._evaluator.pass_over(config, at.variables)

    def _call(self, instruction: Instruction, at: RunPosition) -> RunPosition:
        if instruction.call is None or instruction.call.written is None:
            self._add(instruction, ResolvedCall(None, is_device_action=True), at)
            return at
        interpreter = self._interpreter
        arguments = interpreter.relevance.split(instruction.call)
        calls = interpreter.resolve(instruction.call.written, arguments, at.variables)
        ends = []
        response = NO_SOURCES
        for call in calls:
            if instruction.responses:
                response = response.union(interpreter.sources_of_response(call, self._budget))
            self._add(instruction, call, at if len(calls) == 1 else at.in_doubt(), call.sources)
            if call.blocks:
                ends.append(at.after(interpreter.time_taken_by(call, self._budget)))
            else:
                ends.append(at)
        self._sources = self._sources.union(response)
        return (meet(ends) or at).forget(instruction.responses, response)

    def _wait(self, instruction: Instruction, at: RunPosition) -> RunPosition | None:
        timeout = duration_of(self._evaluate(instruction.duration, at).value)
        after = at.after(up_to(timeout)).forget(instruction.responses)
        awaits_a_template = len(instruction.awaits) == 1 and instruction.awaits[0].platform == "template"
        if awaits_a_template and instruction.duration is None:
            awaited = self._evaluate(instruction.awaits[0].source.get("value_template"), after)
            if is_true(awaited.value) is False:
                return self._never_goes_on()
        return after

    def _never_goes_on(self) -> RunPosition | None:
        self._ends.append(ANY_TIME)
        return None

    def _nested(self, instruction: Instruction, at: RunPosition) -> RunPosition | None:
        if instruction.loop:
            after = self._repeat(instruction, instruction.loop, at)
        elif instruction.form is Form.BRANCH:
            after = self._choose(instruction, at)
        else:
            after = self._parallel(instruction.branches, at)
        if instruction.continues_on_error:
            # An error ends the steps inside at any point, and the run goes on.
            broken_off = at.forget(assigned_in([instruction])).in_doubt()
            after = after.join(broken_off) if after else broken_off.after(ANY_TIME)
        if after is None or may_stop(instruction):
            return after
        # Whichever way it went, the next step comes.
        return after._replace(conditions=at.conditions, certain=at.certain and not after.held_up)

    def _choose(self, instruction: Instruction, at: RunPosition) -> RunPosition | None:
        ends: list[RunPosition | None] = []
        rest: RunPosition | None = at
        for number, (conditions, branch) in enumerate(zip(instruction.conditions, instruction.branches, strict=True)):
            if rest is None:
                break
            taken, rest = self._split(conditions, rest, f"{instruction.path}/{number}")
            if taken:
                ends.append(self._sequence(branch, taken))
        return meet(ends)

    def _parallel(self, branches: Sequence[Sequence[Instruction]], at: RunPosition) -> RunPosition | None:
        """Go through branches that run side by side, until the last ends. A `sequence` step is the case of one."""
        assigned = [assigned_in(branch) for branch in branches]
        after = at
        for number, branch in enumerate(branches):
            by_others = frozenset[str]().union(*assigned[:number], *assigned[number + 1 :])
            variables = replace(at.variables.forget(by_others), volatile=at.variables.volatile | by_others)
            end = self._sequence(branch, at._replace(variables=variables))
            if end is None and len(branches) == 1:
                return None
            after = after.beside(end or at.in_doubt().forget(assigned[number]), assigned[number])
        return after

    def _repeat(self, instruction: Instruction, loop: Loop, at: RunPosition) -> RunPosition | None:
        """Go through a loop round by round if it is short, and otherwise once for any round."""
        rounds = loops.rounds_of(loop, partial(self._evaluate, at=at), at.copies)
        if rounds.each is None:
            end = self._any_round(instruction, loop, rounds, at.in_doubt())
        else:
            end = self._each_round(instruction, rounds.each, at.in_doubt())
        if end is None:
            return None
        return end.assign("repeat", at.variables.get("repeat"))._replace(copies=at.copies)

    def _each_round(self, instruction: Instruction, repeats: Sequence[Binding], at: RunPosition) -> RunPosition | None:
        """Go through the body once for each value of the variable `repeat`."""
        now = at._replace(copies=at.copies * max(len(repeats), 1))
        for repeat in repeats:
            end = self._sequence(instruction.branches[0], now.assign("repeat", repeat))
            if end is None:
                return None
            now = end if may_stop(instruction) else end._replace(conditions=at.conditions)
        return now

    def _any_round(
        self, instruction: Instruction, loop: Loop, rounds: loops.Rounds, at: RunPosition
    ) -> RunPosition | None:
        """Go through the body once, as if any number of rounds had gone before."""
        body = instruction.branches[0]
        first_step, first_end = len(self._steps), len(self._ends)
        start = at.forget(assigned_in(body)).assign("repeat", rounds.any)
        inside: RunPosition | None = start.split([Truth(None, rounds.any.sources)], f"{instruction.path}/rounds")[0]
        if inside and loop.while_ is not None:
            inside, _ = self._split(loop.while_, inside, f"{instruction.path}/while")
        end = self._sequence(body, inside._replace(delay=AT_ONCE)) if inside else None
        # The body was timed from nought. All that it recorded comes after the start, and after any earlier rounds.
        offset = at.delay.then(up_to(end.delay if end else AT_ONCE, rounds.most - 1))
        self._steps[first_step:] = [step._replace(delay=offset.then(step.delay)) for step in self._steps[first_step:]]
        self._ends[first_end:] = map(offset.then, self._ends[first_end:])
        after = start.join(end._replace(delay=offset.then(end.delay))) if end else start
        return after if self._may_end(loop, after) else self._never_goes_on()

    def _may_end(self, loop: Loop, at: RunPosition) -> bool:
        """Tell whether a `while` or `until` loop may ever end. A condition that raises an error ends either."""
        conditions = loop.while_ or loop.until or ()
        truths = [truth_of(condition, at.variables, self._evaluator) for condition in conditions]
        for truth in truths:
            self._sources = self._sources.union(truth.sources)
        if not truths or any(truth.may_raise for truth in truths):
            return True
        goes_on_while = bool(loop.while_)
        return all_hold(truth.holds for truth in truths) is not goes_on_while

    def _split(
        self, conditions: Sequence[RoutineCondition], at: RunPosition, place: str
    ) -> tuple[RunPosition | None, RunPosition | None]:
        """Return the position if all these conditions hold and the one if they do not, or None for what cannot be."""
        truths = []
        for condition in conditions:
            truths.append(truth_of(condition, at.variables, self._evaluator))
            self._sources = self._sources.union(truths[-1].sources)
            if truths[-1].holds is False:
                break
        return at.split(truths, place)

    def _evaluate(self, config: Json, at: RunPosition) -> Binding:
        result = self._evaluator.evaluate(config, at.variables)
        self._sources = self._sources.union(result.sources)
        return result

    def _add(
        self,
        instruction: Instruction,
        does: ResolvedCall | ResolvedEvent | None,
        at: RunPosition,
        sources: Sources = NO_SOURCES,
    ) -> None:
        self._sources = self._sources.union(sources)
        self._steps.append(RunStep(instruction.path, does, at.delay, at.certain, at.conditions))
