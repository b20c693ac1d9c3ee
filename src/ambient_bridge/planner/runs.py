"""What one run of a routine may do, one level deep, and the variables that it starts with."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from ambient_bridge.home.routines.model import ANY, Routine
from ambient_bridge.home.templates.values import UNKNOWN, join, state_object
from ambient_bridge.planner.calls import MergedData, ResolvedCall
from ambient_bridge.planner.evaluator import Evaluator
from ambient_bridge.planner.timing import Delay
from ambient_bridge.planner.variables import (
    NO_SOURCES,
    RunArguments,
    Sources,
    Variables,
    from_argument,
    may_be_undefined,
)
from ambient_bridge.redaction import Json


class OpenCondition(NamedTuple):
    """A condition on the way to a step, which may or may not hold."""

    place: str
    sources: Sources


class ResolvedEvent(NamedTuple):
    """An event that a step fires, with its data evaluated."""

    type: str
    data: MergedData


class RunStep(NamedTuple):
    """One call or event that a run may make, with when it comes and the conditions that it stands behind."""

    path: str
    does: ResolvedCall | ResolvedEvent | None
    """None for a step that cannot be read."""
    delay: Delay
    """From the start of the run."""
    certain: bool
    conditions: frozenset[OpenCondition]


@dataclass(frozen=True, slots=True)
class RoutineRun:
    """What one run of a routine may do. The routines that it calls are not gone into."""

    steps: tuple[RunStep, ...]
    """Without those that are sure not to run. A step in a short loop is here once for each time round."""
    duration: Delay
    sources: Sources
    """All the states that the run may read."""
    starts: bool = True
    """False where an automation's conditions are sure to fail."""


def from_any_caller(script: Routine) -> RunArguments:
    """Return arguments that stand for whatever a caller may give to a script."""
    return RunArguments(tuple((name, UNKNOWN) for name in sorted(script.fields)), UNKNOWN)


def first_variables(
    entity_id: str,
    defaults: Mapping[str, Json],
    arguments: RunArguments,
    evaluator: Evaluator,
    needed: Set[str] | None,
    fields: Set[str] = frozenset(),
) -> Variables:
    """Return the variables that a run starts with: those that it is given, and then the routine's own, in order.

    Only those that are `needed` are worked out. None stands for all. `fields` are those that a script asks for.
    """
    given = {"this": state_object(entity_id), "context": UNKNOWN, **dict(arguments.given)}
    values = dict(given)
    sources = {"this": NO_SOURCES, "context": NO_SOURCES}
    if arguments.supplied and ANY not in arguments.supplied:
        # What the client did not pass is the owner's, or is not there.
        sources |= dict.fromkeys({*given, *fields} - arguments.supplied, NO_SOURCES)
    # It shares the two mappings that the loop fills, so that each variable sees those before it.
    variables = Variables(values, sources, arguments.others)
    for name, config in defaults.items():
        passed = given.get(name, UNKNOWN if arguments.overrides_any else None)
        if name in given and not may_be_undefined(given[name]):
            continue
        is_needed = needed is None or name in needed
        if is_needed:
            value, its_sources = evaluator.evaluate(config, variables)
        else:
            value, its_sources = evaluator.pass_over(config, variables)
        if passed is not None:
            value = join(value, passed)
        # An argument that is not needed has been dropped, so a script may have been given this one.
        if passed is not None or (not is_needed and entity_id.startswith("script.")):
            its_sources = its_sources.union(from_argument(name))
        values[name] = value
        sources[name] = its_sources
    return variables
