"""What one run of a routine may do, one level deep, and the arguments that it gives to the routines that it calls."""

from dataclasses import dataclass
from typing import NamedTuple

from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.templates.evaluate import Environment
from ambient_bridge.home.templates.inspection import fields, options
from ambient_bridge.home.templates.values import UNDEFINED, UNKNOWN, constant, join, state_object
from ambient_bridge.planner.calls import MergedData, ResolvedCall
from ambient_bridge.planner.timing import Delay
from ambient_bridge.planner.variables import (
    NOT_DEFINED,
    NOT_KNOWN,
    Binding,
    RunArguments,
    Sources,
    Variables,
    may_be_undefined,
)


class OpenCondition(NamedTuple):
    """A condition on the way to a step, which may or may not hold."""

    place: str
    sources: Sources


class ResolvedEvent(NamedTuple):
    type: str
    data: MergedData


class RunStep(NamedTuple):
    path: str
    does: ResolvedCall | ResolvedEvent | None
    """None for a step that cannot be read."""
    delay: Delay
    """From the start of the run."""
    certain: bool
    conditions: frozenset[OpenCondition]


@dataclass(frozen=True, slots=True)
class RoutineRun:
    steps: tuple[RunStep, ...]
    """Without those that are sure not to run. A step in a short loop is here once for each time round."""
    duration: Delay
    sources: Sources
    """All the states that the run may read."""
    starts: bool = True
    """False where an automation's conditions are sure to fail."""


def arguments_of(call: ResolvedCall) -> RunArguments:
    """Return the arguments that a call gives to the script or the automation that it runs."""
    passed = call.data.get("variables", UNKNOWN if call.open_ended else UNDEFINED)
    values, complete = fields(passed)
    given = {name: Binding(value, call.sources) for name, value in values.items()}
    checks_conditions = False
    if call.service == "automation.trigger":
        given["trigger"] = Binding(constant({"platform": None}))
        checks_conditions = options(call.data.get("skip_condition", UNKNOWN)) == (False,)
    others = NOT_DEFINED if complete else Binding(UNKNOWN, call.sources)
    return RunArguments(tuple(given.items()), others, not complete, checks_conditions)


def from_any_caller(script: Routine) -> RunArguments:
    """Return arguments that stand for whatever a caller may give to a script."""
    return RunArguments(tuple((name, NOT_KNOWN) for name in sorted(script.fields)), NOT_KNOWN)


def first_variables(entity_id: str, routine: Routine, arguments: RunArguments, environment: Environment) -> Variables:
    """Return the variables that a run starts with: those that it is given, and then the routine's own, in order."""
    given = {"this": Binding(state_object(entity_id)), "context": NOT_KNOWN, **dict(arguments.given)}
    values = {name: binding.value for name, binding in given.items()}
    sources = {name: binding.sources for name, binding in given.items()}
    variables = Variables(values, sources, arguments.others)
    for name, config in routine.defaults.items():
        passed = given.get(name)
        if passed is not None and not may_be_undefined(passed.value):
            continue
        if passed is None and arguments.overrides_any:
            passed = arguments.others
        own = variables.evaluate(config, environment)
        values[name] = own.value if passed is None else join(own.value, passed.value)
        sources[name] = own.sources if passed is None else own.sources.union(passed.sources)
    return variables
