"""Have the policy judge each effect of one step, and decide whether the request goes on without that step."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.planning.plan import Judged, PlannedStep
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.changes import Edit
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.subjects import is_available

_NEEDS_CODE = "it needs a code, which the owner types"
_DENIED = "The policy denies it."
_ASK_BY_NAME = "It needs the owner's approval: ask for it by name."


async def judge_step(context: PlanContext, step: Step, following: Sequence[Effect]) -> PlannedStep:
    """Return the step with a verdict on its own effect and on each that follows from it.

    A step that the request can do without comes back left out: one that a place or a kind swept up and that is not
    plainly allowed, or one that would do nothing. A denial of what the caller named always stands.
    """
    effects = []
    for judged in _judge_effects(context, step, following):
        effects.append(judged)
        await give_way()
    planned = PlannedStep(step, tuple(effects))

    if step.swept and planned.decision is not Decision.ALLOW:
        return _left_out_by_policy(planned)
    if context.is_ahead and not (step.swept and step.futile):
        return planned  # What is unavailable or busy now may not be so when the request is due.
    reason = why_futile(step)
    if reason and planned.decision is not Decision.DENY:
        return PlannedStep(step, (replace(effects[0], left_out=reason),))
    return planned


def why_futile(step: Step) -> str | None:
    """Return why sending the step would do nothing just now, or None if it would do something."""
    if not is_available(step.effect.subject) and _needs_the_device(step):
        return UNAVAILABLE
    return step.futile


def asking_if_code_is_missing(context: PlanContext, step: Step, own_effect: Effect) -> Effect:
    """Return a step's own effect, as one that asks whatever the rules say if the owner has to type a code."""
    if not context.lacks_code(step):
        return own_effect
    return replace(own_effect, asks=own_effect.asks or _NEEDS_CODE, trustable=False)


def _judge_effects(context: PlanContext, step: Step, following: Sequence[Effect]) -> Iterator[Judged]:
    """Yield the step's own effect, then what follows from it, then what it entails. Each comes once."""
    own_effect = step.effect
    if following and _is_amended_copy(following[0], own_effect):
        own_effect, *following = following
    own_effect = asking_if_code_is_missing(context, step, own_effect)

    seen = set()
    for entailed, effects in ((False, (own_effect, *following)), (True, step.entails)):
        for effect in effects:
            verdict = context.decide(effect)
            # Where the rules deny the change itself, that is the first thing to say of it.
            if effect is own_effect and step.denial and verdict.decision is not Decision.DENY:
                verdict = step.denial
            judged = Judged(effect, verdict, hidden=effect.subject.id in context.home.hidden, entailed=entailed)
            key = _duplicate_key(judged)
            if key not in seen:
                seen.add(key)
                yield judged


def _is_amended_copy(effect: Effect, original: Effect) -> bool:
    """Tell whether the planner has handed back the original effect, with more to say of it."""
    return replace(effect, asks=original.asks, basis=original.basis, trustable=original.trustable) == original


def _duplicate_key(judged: Judged) -> Hashable:
    """Return what two effects of a step have in common when listing both would say nothing new."""
    effect = judged.effect
    what = (effect.subject.id, effect.change.action, str(effect.change.values))
    path = (effect.via, effect.knock_on, effect.basis, effect.certain)
    # Unseen effects that different trust rules would cover stay apart.
    cause = (effect.step_service, effect.unseen, effect.trustable) if effect.unseen else None
    return what, path, cause, judged.verdict, judged.entailed


def _left_out_by_policy(planned: PlannedStep) -> PlannedStep:
    """Leave out a swept step, naming the rules that stop it unless they would give away something hidden."""
    decision = planned.decision
    deciding = next(judged for judged in planned.effects if judged.verdict.decision is decision)
    rules = () if deciding.hidden else deciding.verdict.rules
    reason = _DENIED if decision is Decision.DENY else _ASK_BY_NAME
    own_effect = replace(planned.effects[0], verdict=Verdict(decision, rules), left_out=reason)
    return PlannedStep(planned.step, (own_effect,))


def _needs_the_device(step: Step) -> bool:
    """Tell whether the step calls a service on its subject. An edit or a note is made in the hub, without a device."""
    service_calls = [move.call for move in step.moves if not isinstance(move.call, Edit)]
    return any(call.entity_id == step.effect.subject.id for call in service_calls)
