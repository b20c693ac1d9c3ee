"""Ask again, under the same approval, when a lock or an alarm refuses the code that the owner typed.

Only a refused call is ever sent again. Whatever else a try has sent stays sent, and keeps its outcome. A device that
ignores a wrong code without an error, as MQTT alarm panels do, gets no second try, because the first call may still
take effect.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from ambient_bridge.approvals.operation import MOST_CODE_TRIES, Operation, Stage
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome, Status
from ambient_bridge.control.execution import caller_reports, reports, wording
from ambient_bridge.control.execution.effect_keys import EffectKey, active_steps, effects_of_step
from ambient_bridge.control.execution.verification import EffectResult
from ambient_bridge.control.planning.plan import Plan, PlannedStep
from ambient_bridge.home.effects import Effect
from ambient_bridge.hub.receipts import CODE_REFUSED

_SET_OUT = "It had set out, and was not seen to get there."


def still_to_send(plan: Plan, operation: Operation) -> Plan:
    """Return the plan without the steps that an earlier try has sent."""
    sent = _sent_earlier(operation)
    if not sent:
        return plan
    return replace(plan, steps=tuple(planned for planned in plan.steps if _subject_id(planned) not in sent))


def resumed(plan: Plan, operation: Operation) -> Plan:
    """Return the plan in which the steps that an earlier try has sent are still listed, and have no calls."""
    sent = _sent_earlier(operation)
    if not sent:
        return plan
    steps = []
    for planned in plan.steps:
        if _subject_id(planned) in sent:
            # It has been sent, whatever would keep it from being sent now.
            effects = tuple(replace(judged, left_out=None) for judged in planned.effects)
            planned = PlannedStep(replace(planned.step, moves=()), effects)
        steps.append(planned)
    return replace(plan, steps=tuple(steps))


def earlier_results(plan: Plan, pending: Operation) -> dict[EffectKey, EffectResult]:
    """Return what came of the steps of this plan that an earlier try has sent, as the pending operation reports it."""
    results = {}
    for index, planned in active_steps(plan).items():
        if _subject_id(planned) in _sent_earlier(pending):
            for key, judged in effects_of_step(plan, index).items():
                results[key] = _earlier_result(plan, judged.effect, pending.owner_report)
    return results


def reopened(plan: Plan, done: Operation, refused: Set[str], positions: Mapping[EffectKey, int]) -> Operation | None:
    """Return the operation as it waits for another try, or None if it gets none.

    `refused` are the entities that refused their code. `positions` are those of the plan's effects in the report.
    """
    question = done.question
    if not question or question.refusals + 1 >= MOST_CODE_TRIES:
        return None
    codes = {entity_id: name for entity_id, name in question.codes.items() if entity_id in refused}
    if not codes:
        return None
    sent = [_subject_id(planned) for planned in plan.active if _subject_id(planned) not in codes]
    question = replace(question, codes=codes, refusals=question.refusals + 1, sent=sent)
    pending = replace(done, stage=Stage.PENDING, question=question, sender=None, ended_at=None, watched=())
    if not sent:
        pending = replace(pending, approver=None, approver_name=None, sent_at=None, weight=0)
    rest = still_to_send(plan, pending)
    for_owner = _pending_report(plan, sent, done.owner_report, positions)
    return replace(
        pending,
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


def _sent_earlier(operation: Operation) -> list[str]:
    """Return the IDs of the entities whose steps an earlier try has sent."""
    return operation.question.sent if operation.question else []


def _subject_id(planned: PlannedStep) -> str:
    return planned.step.effect.subject.id


def _earlier_result(plan: Plan, effect: Effect, report: OperationReport) -> EffectResult:
    """Return an effect's result as the report has it. A device that was on its way may have arrived since."""
    reported = _find_in(report, effect)
    if reported is None or reported.outcome is None:
        return EffectResult(None)
    goal = effect.change.goal
    entity = plan.context.home.whole.entities.get(effect.subject.id)
    if reported.reason == _SET_OUT and goal and entity and goal.reached(entity):
        return EffectResult(Outcome.VERIFIED)
    return EffectResult(reported.outcome, reported.reason)


def _find_in(report: OperationReport, effect: Effect) -> EffectReport | None:
    """Return the last entry of a report that has the effect's entity, action and path."""
    for reported in reversed(report.effects):
        is_same_change = reported.entity_id == effect.subject.id and reported.action == effect.change.action
        if is_same_change and tuple(reported.via) == effect.via:
            return reported
    return None


def _pending_report(
    plan: Plan, sent: Sequence[str], done: OperationReport, positions: Mapping[EffectKey, int]
) -> OperationReport:
    """Return the owner's report between two tries, in which the refused steps are listed as unsent again.

    Nothing watches the steps that were `sent` any longer, so one that is on its way becomes `unverified`.
    """
    effects = list(done.effects)
    for position, effect in enumerate(effects):
        if effect.outcome is Outcome.IN_PROGRESS:
            effects[position] = effect.model_copy(update={"outcome": Outcome.UNVERIFIED, "reason": _SET_OUT})
    unsent = reports.owner_report(plan, Status.PENDING, done.op_id, {}).effects
    for index, planned in active_steps(plan).items():
        if _subject_id(planned) in sent:
            continue
        own, *following = (positions[key] for key in effects_of_step(plan, index))
        effects[own] = unsent[own].model_copy(update={"reason": CODE_REFUSED})
        for position in following:
            effects[position] = unsent[position]
    summary = wording.summary(Status.PENDING, done.decision, effects)
    return done.model_copy(update={"status": Status.PENDING, "effects": effects, "summary": summary})


def _as_failed(report: OperationReport) -> OperationReport:
    effects = []
    for effect in report.effects:
        if effect.reason == CODE_REFUSED:
            effect = effect.model_copy(update={"outcome": Outcome.FAILED})
        effects.append(effect)
    summary = wording.summary(Status.DONE, report.decision, effects)
    return report.model_copy(update={"status": Status.DONE, "effects": effects, "summary": summary, "approval": None})
