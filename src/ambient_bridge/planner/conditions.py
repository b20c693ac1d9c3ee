"""Whether a condition holds. The answer is True or False only where that is sure, and None otherwise.

A state may change before the step runs, so no present state decides anything. Only a state that the `Environment`
assumes does.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ambient_bridge.home.devices.dials import as_number
from ambient_bridge.home.routines.model import SWEEPING, By, ConditionType, Name, RoutineCondition, Target
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.targets import select
from ambient_bridge.home.templates.evaluate import Environment
from ambient_bridge.home.templates.inspection import fields, holds, may_fail, options
from ambient_bridge.planner.evaluator import Evaluator
from ambient_bridge.planner.variables import NO_SOURCES, Binding, Sources, Variables, from_entities, may_be_undefined
from ambient_bridge.redaction import Json


class Truth(NamedTuple):
    """Whether a condition holds, with None where that is not sure, and the states that this may depend on."""

    holds: bool | None
    sources: Sources = NO_SOURCES
    may_raise: bool = False
    """A condition that raises an error does not hold, and neither does a `not` around it."""


def truth_of(condition: RoutineCondition, variables: Variables, evaluator: Evaluator) -> Truth:
    """Return whether the condition holds, and the states that this may depend on."""
    match condition.type:
        case ConditionType.AND | ConditionType.OR | ConditionType.NOT:
            return _of_compound(condition, [truth_of(part, variables, evaluator) for part in condition.parts])
        case ConditionType.TEMPLATE:
            result = evaluator.evaluate(condition.source, variables)
            return Truth(holds(result.value), result.sources, may_fail(result.value))
        case ConditionType.TRIGGER:
            return Truth(_was_triggered_by(condition, variables))
        case ConditionType.STATE | ConditionType.NUMERIC_STATE:
            return _of_states(condition, evaluator.environment)
    named = from_entities(_entities_named(condition.names, evaluator.environment))
    return Truth(None, named.union(evaluator.evaluate(condition.source, variables).sources))


def truth_of_enabled(result: Binding) -> Truth:
    """Return whether a step's `enabled` template lets it run. Home Assistant takes any text, even `off`, for true."""
    results = options(result.value)
    if not results or may_be_undefined(result.value) or may_fail(result.value):
        return Truth(None, result.sources)
    return Truth(_unanimous(map(bool, results)), result.sources)


def all_hold(answers: Iterable[bool | None]) -> bool | None:
    """Return the `and` of answers, any of which may be unknown."""
    given = set(answers)
    if False in given:
        return False
    return None if None in given else True


def is_in_range(number: float, above: float | None, below: float | None) -> bool:
    """Tell whether a number meets the limits of a `numeric_state` condition or trigger."""
    return (above is None or number > above) and (below is None or number < below)


def _any_holds(answers: Iterable[bool | None]) -> bool | None:
    """Return the `or` of answers, any of which may be unknown."""
    given = set(answers)
    if True in given:
        return True
    return None if None in given else False


def _unanimous(answers: Iterable[bool]) -> bool | None:
    """Return the answer if they are all the same, and otherwise None."""
    given = set(answers)
    return given.pop() if len(given) == 1 else None


def _of_compound(condition: RoutineCondition, parts: Sequence[Truth]) -> Truth:
    sources = NO_SOURCES
    for part in parts:
        sources = sources.union(part.sources)
    answers = [part.holds for part in parts]
    may_raise = any(part.may_raise or part.holds is None for part in parts)
    if condition.type is ConditionType.AND:
        return Truth(all_hold(answers), sources, may_raise)
    some = _any_holds(answers)
    if condition.type is ConditionType.OR:
        return Truth(some, sources, may_raise)
    if some is None or (some is False and may_raise):
        return Truth(None, sources, may_raise)
    return Truth(not some, sources, may_raise)


def _was_triggered_by(condition: RoutineCondition, variables: Variables) -> bool | None:
    trigger, complete = fields(variables.get("trigger").value)
    if "id" not in trigger:
        return False if complete else None
    ids = options(trigger["id"])
    return _unanimous(str(id) in condition.values for id in ids or ())


def _of_states(condition: RoutineCondition, environment: Environment) -> Truth:
    entity_ids = [entity_id_of(environment.home, name.value) for name in condition.names]
    answers: list[bool | None] = []
    for entity_id in entity_ids:
        assumed = environment.assumed.get(entity_id)
        if assumed is None:
            answers.append(None)
        else:
            answers.append(_unanimous(_matches(condition, state) for state in options(assumed) or ()))
    answer = _any_holds(answers) if condition.any_entity else all_hold(answers)
    # Nothing says for how long an assumed state has held, so a `for` is never sure to be met.
    if not answers or (answer and condition.lasting):
        answer = None
    return Truth(answer, from_entities(entity_ids))


def _matches(condition: RoutineCondition, state: Json) -> bool:
    if condition.type is ConditionType.STATE:
        return state in condition.values
    number = as_number(state)
    return number is not None and is_in_range(number, condition.above, condition.below)


def _entities_named(names: Sequence[Name], environment: Environment) -> set[str]:
    home = environment.home
    ids = {entity_id_of(home, name.value) for name in names if name.by in (By.ID, By.TEXT)}
    places = Target(tuple(name for name in names if name.by in SWEEPING))
    return (ids & home.entities.keys()) | {found.entity.id for found in select(home, places)}
