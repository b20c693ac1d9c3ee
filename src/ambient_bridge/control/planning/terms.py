"""What a plan that is made when a scheduled request is due must share with the plan that was judged at first.

The home moves on meanwhile, so the two need not be equal. The later one may reach other things in a room, set off other
automations or take other values, as long as all that is plainly allowed. It may not have other targets, run a routine
that has been edited, or do anything that asks and was not approved.
"""

import hashlib
from collections.abc import Iterator, Set

import orjson

from ambient_bridge.control.planning.plan import Plan, PlannedStep
from ambient_bridge.home.effects import Decision

_OTHER_TARGET = "a name in it now means something else"
_EDITED = "a routine that it runs has been edited"
_ASKS = "it would now do something that needs the owner's approval"


def terms_of(plan: Plan) -> tuple[str, ...]:
    """Return the digests that a later plan of this request is held to."""
    return tuple(sorted({term for term, _ in _terms(plan)}))


def terms_of_the_way_back(plan: Plan) -> tuple[str, ...]:
    """Return the digests that the putting back of this request is held to."""
    return tuple(sorted(set(_asking_on_the_way_back(plan.way_back)))) if plan.way_back else ()


def broken_term(plan: Plan, terms: Set[str], *, puts_back: bool) -> str | None:
    """Return why the plan is no longer covered by these terms, or None if it is."""
    if puts_back:
        return None if terms >= set(_asking_on_the_way_back(plan)) else _ASKS
    broken = {why for term, why in _terms(plan) if term not in terms}
    return next((why for why in (_OTHER_TARGET, _EDITED, _ASKS) if why in broken), None)


def _terms(plan: Plan) -> Iterator[tuple[str, str]]:
    """Yield each term, with what it means if a later plan has it and the first had not."""
    for planned in plan.steps:
        own = planned.step.effect
        if not planned.step.swept:
            yield _digest("target", own.via[0] if own.via else own.subject.id), _OTHER_TARGET
    for planned in plan.active:
        for effect in (judged.effect for judged in planned.effects):
            if effect.basis and not effect.knock_on:
                yield _digest("definition", effect.basis), _EDITED
        for term in _asking(planned, with_values=True):
            yield term, _ASKS
    if plan.way_back:
        for term in _asking_on_the_way_back(plan.way_back):
            yield term, _ASKS


def _asking_on_the_way_back(plan: Plan) -> Iterator[str]:
    """The owner approved putting it back, to whichever value it turns out to have had."""
    for planned in plan.active:
        yield from _asking(planned, with_values=False)


def _asking(planned: PlannedStep, *, with_values: bool) -> Iterator[str]:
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
