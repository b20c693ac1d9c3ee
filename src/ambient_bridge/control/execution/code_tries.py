"""Ask again, under the same approval, when a lock or an alarm refuses the code that the owner typed.

Only a refused call is ever sent again. Whatever else a try has sent stays sent, and keeps its outcome.
"""

from collections.abc import Mapping, Set
from dataclasses import replace

from ambient_bridge.approvals.operation import MOST_CODE_TRIES, Operation, Stage
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome, Status
from ambient_bridge.control.execution import caller_reports, reports, wording
from ambient_bridge.control.execution.verification import EffectResult
from ambient_bridge.control.planning.plan import Judged, Plan, PlannedStep
from ambient_bridge.hub.receipts import CODE_REFUSED

_SET_OUT = "It had set out, and was not seen to get there."


def still_to_send(plan: Plan, operation: Operation) -> Plan:
    """Return the plan without the steps that an earlier try has sent."""
    sent = _sent(operation)
    if not sent:
        return plan
    return replace(plan, steps=tuple(step for step in plan.steps if _entity_of(step) not in sent))


def resumed(plan: Plan, operation: Operation) -> Plan:
    """Return the plan in which the steps that an earlier try has sent are still listed, and have no calls."""
    sent, steps = _sent(operation), []
    for planned in plan.steps:
        if _entity_of(planned) in sent:
            # It has been sent, whatever would keep it from being sent now.
            effects = tuple(replace(judged, left_out=None) for judged in planned.effects)
            planned = PlannedStep(replace(planned.step, moves=()), effects)
        steps.append(planned)
    return replace(plan, steps=tuple(steps)) if sent else plan


def earlier_results(plan: Plan, pending: Operation) -> dict[int, EffectResult]:
    """Return what came of the steps that an earlier try has sent, by the `id()` of each judged effect."""
    told = {(each.entity_id, each.action, tuple(each.via)): each for each in pending.owner_report.effects}
    results = {}
    for planned in plan.active:
        for judged in planned.effects if _entity_of(planned) in _sent(pending) else ():
            effect = judged.effect
            results[id(judged)] = _result(plan, judged, told.get((effect.subject.id, effect.change.action, effect.via)))
    return results


def reopened(plan: Plan, done: Operation, refused: Set[str], positions: Mapping[int, int]) -> Operation | None:
    """Return the operation as it waits for another try, or None if it gets none.

    `refused` are the entities that refused their code. `positions` are those of the plan's effects in the report.
    """
    question = done.question
    if not question or question.refusals + 1 >= MOST_CODE_TRIES:
        return None
    codes = {entity_id: name for entity_id, name in question.codes.items() if entity_id in refused}
    if not codes:
        return None
    sent = [_entity_of(planned) for planned in plan.active if _entity_of(planned) not in codes]
    question = replace(question, codes=codes, refusals=question.refusals + 1, sent=sent)
    waiting = replace(done, stage=Stage.PENDING, question=question, sender=None, ended_at=None, watched=())
    if not sent:
        waiting = replace(waiting, approver=None, approver_name=None, sent_at=None, weight=0)
    rest = still_to_send(plan, waiting)
    for_owner = _as_waiting(plan, rest, done.owner_report, positions)
    return replace(
        waiting,
        question=replace(question, outline=rest.outline),
        digest=rest.digest,
        owner_report=for_owner,
        report=caller_reports.caller_report(plan, for_owner),
    )


def given_up(pending: Operation) -> Operation:
    """Return a request that gets no further try, though part of it was sent, as done: the refused steps have failed."""
    return replace(
        pending, stage=Stage.DONE, report=_as_failed(pending.report), owner_report=_as_failed(pending.owner_report)
    )


def _sent(operation: Operation) -> list[str]:
    return operation.question.sent if operation.question else []


def _entity_of(planned: PlannedStep) -> str:
    return planned.step.effect.subject.id


def _result(plan: Plan, judged: Judged, told: EffectReport | None) -> EffectResult:
    if told is None or told.outcome is None:
        return EffectResult(None)
    goal, now = judged.effect.change.goal, plan.context.home.whole.entities.get(judged.effect.subject.id)
    if told.reason == _SET_OUT and goal and now and goal.reached(now):
        return EffectResult(Outcome.VERIFIED)
    return EffectResult(told.outcome, told.reason)


def _as_waiting(plan: Plan, rest: Plan, done: OperationReport, positions: Mapping[int, int]) -> OperationReport:
    """The refused steps are listed as they were before the try. Nothing watches the others any longer."""
    effects = list(done.effects)
    for position, effect in enumerate(effects):
        if effect.outcome is Outcome.IN_PROGRESS:
            effects[position] = effect.model_copy(update={"outcome": Outcome.UNVERIFIED, "reason": _SET_OUT})
    unsent = reports.owner_report(plan, Status.PENDING, done.op_id, {}).effects
    for planned in rest.active:
        own, *following = (positions[id(judged)] for judged in planned.effects)
        effects[own] = unsent[own].model_copy(update={"reason": CODE_REFUSED})
        for position in following:
            effects[position] = unsent[position]
    summary = wording.summary(Status.PENDING, done.decision, effects)
    return done.model_copy(update={"status": Status.PENDING, "effects": effects, "summary": summary})


def _as_failed(report: OperationReport) -> OperationReport:
    effects = []
    for effect in report.effects:
        effects.append(
            effect.model_copy(update={"outcome": Outcome.FAILED}) if effect.reason == CODE_REFUSED else effect
        )
    summary = wording.summary(Status.DONE, report.decision, effects)
    return report.model_copy(update={"status": Status.DONE, "effects": effects, "summary": summary, "approval": None})
