"""What a plan that is made when a scheduled request is due must share with the plan that was judged at first.

The home moves on meanwhile, so the two need not be equal. The later one may reach other things in a room, set off other
automations or take other values, as long as all that is plainly allowed. It may not have other targets, run a routine
that has been edited, or do anything that asks and was not approved. Each such fact about a plan is a *term*, and is
stored as a digest.
"""

import hashlib
from collections.abc import Iterator, Set
from enum import Enum

import orjson

from ambient_bridge.control.planning.plan import Plan, PlannedStep
from ambient_bridge.home.effects import Decision


class _Breach(Enum):
    """What it means when a later plan has a term that the first had not. Of several, the first here is reported."""

    OTHER_TARGET = "a name in it now means something else"
    EDITED = "a routine that it runs has been edited"
    ASKS = "it would now do something that needs the owner's approval"


def terms_of(plan: Plan) -> tuple[str, ...]:
    """Return the digests that a later plan of this request is held to."""
    return tuple(sorted({term for term, _ in _terms(plan)}))


def terms_of_the_way_back(plan: Plan) -> tuple[str, ...]:
    """Return the digests that the putting back of this request is held to."""
    if not plan.way_back:
        return ()
    return tuple(sorted(set(_way_back_terms(plan.way_back))))


def broken_term(plan: Plan, terms: Set[str], *, puts_back: bool) -> str | None:
    """Return why the plan is no longer covered by these terms, or None if it is."""
    if puts_back:
        return None if terms >= set(_way_back_terms(plan)) else _Breach.ASKS.value
    breaches = {breach for term, breach in _terms(plan) if term not in terms}
    for breach in _Breach:
        if breach in breaches:
            return breach.value
    return None


def _terms(plan: Plan) -> Iterator[tuple[str, _Breach]]:
    """Yield each term, with what it means if a later plan has it and the first had not."""
    for planned in plan.steps:
        if not planned.step.swept:
            effect = planned.step.effect
            named = effect.via[0] if effect.via else effect.subject.id
            yield _digest("target", named), _Breach.OTHER_TARGET
    for planned in plan.active:
        for judged in planned.effects:
            if judged.effect.basis and not judged.effect.knock_on:
                yield _digest("definition", judged.effect.basis), _Breach.EDITED
        for term in _approval_terms(planned, with_values=True):
            yield term, _Breach.ASKS
    if plan.way_back:
        for term in _way_back_terms(plan.way_back):
            yield term, _Breach.ASKS


def _way_back_terms(plan: Plan) -> Iterator[str]:
    """Yield the terms of a way back. They have no values: the owner approved going back to whichever it had."""
    for planned in plan.active:
        yield from _approval_terms(planned, with_values=False)


def _approval_terms(planned: PlannedStep, *, with_values: bool) -> Iterator[str]:
    """Yield a term for each effect of the step that needs the owner's approval."""
    step = planned.step
    calls = [(move.call.service, dict(move.call.data), dict(move.call.private)) for move in step.moves]
    for judged in planned.effects:
        effect, verdict = judged.effect, judged.verdict
        if verdict.decision is Decision.CONFIRM:
            path = (step.effect.subject.id, effect.via, effect.knock_on, effect.basis, effect.step_service)
            values = (dict(effect.change.values), calls, step.detail) if with_values else None
            yield _digest("asks", effect.subject.id, effect.change.action, path, verdict.rules, values)


def _digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)).hexdigest()[:24]
