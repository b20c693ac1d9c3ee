"""Name each effect of a plan by its place in that plan, so that a result can be stored under it.

An effect cannot be its own key, as it holds dictionaries and two effects may be equal. A key is good for one plan
only. It is not the effect's *position*, which is its index in the owner's report and is stored with the operation.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from ambient_bridge.control.execution.verification import EffectResult
from ambient_bridge.control.planning.plan import Judged, Plan, PlannedStep


class EffectKey(NamedTuple):
    """The place of one effect in its plan."""

    step: int
    """The index of its step in `Plan.steps`."""
    effect: int
    """Its index in that step's `effects`, where 0 is the step's own effect."""


Results: TypeAlias = Mapping[EffectKey, EffectResult]


def active_steps(plan: Plan) -> dict[int, PlannedStep]:
    """Return the steps that are not left out, each under its index in `Plan.steps`."""
    return {index: planned for index, planned in enumerate(plan.steps) if not planned.left_out}


def effects_of_step(plan: Plan, step_index: int) -> dict[EffectKey, Judged]:
    """Return the effects of one step by their keys, the step's own effect first."""
    effects = plan.steps[step_index].effects
    return {EffectKey(step_index, index): judged for index, judged in enumerate(effects)}


def effects_by_key(plan: Plan) -> dict[EffectKey, Judged]:
    """Return all the effects of a plan by their keys, in the order of `Plan.effects`."""
    effects: dict[EffectKey, Judged] = {}
    for step_index in range(len(plan.steps)):
        effects |= effects_of_step(plan, step_index)
    return effects


def result_for(results: Mapping[Any, EffectResult], key: EffectKey, judged: Judged) -> EffectResult | None:
    """Return the result of one effect. A program written for release 0.1.0 gives it under the `id()` of the effect."""
    return results.get(key) or results.get(id(judged))


def keyed_as_released(plan: Plan, results: Results) -> dict[int, EffectResult]:
    """Return the results under the `id()` of each effect, where a program written for release 0.1.0 looks for them."""
    return {id(plan.steps[key.step].effects[key.effect]): result for key, result in results.items()}
