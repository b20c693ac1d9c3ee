"""Build the `Operation` that puts a request on record, and read it back as its caller's report. Nothing here writes."""

import hashlib
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

import orjson

from ambient_bridge.approvals.effect_words import with_rooms
from ambient_bridge.approvals.operation import Memento, Operation, Stage
from ambient_bridge.approvals.remembering import TrustOffer
from ambient_bridge.approvals.schedule import StoredSchedule
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.contract.operations import (
    ApprovalReport,
    OperationReport,
    Outcome,
    ScheduleReport,
    Status,
)
from ambient_bridge.control.execution import audit_entries, caller_reports, questions, reports, request_wording
from ambient_bridge.control.execution.effect_keys import effects_by_key
from ambient_bridge.control.execution.shortening import shortened
from ambient_bridge.control.execution.verification import EffectResult, state_and_attributes
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.terms import terms_of
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import Json

NOT_WATCHED = EffectResult(Outcome.UNKNOWN, "The bridge stopped watching before it saw the end. Check the state.")
_CUT_SHORT = EffectResult(Outcome.UNKNOWN, "The bridge did not see the end of it. Check the state before asking again.")


def new_op_id() -> str:
    """Return a random `op_id`, for a request that came without one."""
    return f"op-{secrets.token_hex(6)}"


def arguments_hash(tool: str, arguments: Mapping[str, Json]) -> str:
    """Return the hash by which a repeat of a request is told from another request under the same `op_id`."""
    return hashlib.sha256(orjson.dumps([tool, arguments], option=orjson.OPT_SORT_KEYS)).hexdigest()


def require_same(operation: Operation, tool: str, arguments: Mapping[str, Json]) -> None:
    """Raise `InvalidArgument` unless a request that reuses the operation's `op_id` is a repeat of it."""
    if operation.arguments_hash != arguments_hash(tool, arguments):
        raise InvalidArgument(
            f"The op_id {operation.op_id!r} was already used for a different request.",
            "Use a new op_id, or leave it out.",
        )


def new_operation(origin: Origin, plan: Plan, op_id: str, stage: Stage) -> Operation:
    """Return the record of a plan at this stage, with its reports for the owner and for the caller."""
    for_owner = _first_report(plan, op_id, stage)
    for_caller = caller_reports.caller_report(plan, for_owner)
    arguments = plan.request.arguments()
    operation = Operation(
        caller=origin.caller,
        op_id=op_id,
        tool=plan.request.tool,
        arguments=_settled_arguments(plan) or arguments,
        arguments_hash=arguments_hash(plan.request.tool, arguments),
        stage=stage,
        digest=plan.digest,
        report=for_caller,
        owner_report=for_owner,
        created_at=time.time(),
        trace_id=origin.trace_id,
        schedule=_schedule_of(plan, for_owner),
    )
    if stage is Stage.PENDING:
        return replace(operation, question=questions.question(plan, for_owner, for_caller))
    if stage is Stage.SENDING:
        return replace(operation, sent_at=time.time(), weight=plan.weight)
    return operation


def _first_report(plan: Plan, op_id: str, stage: Stage) -> OperationReport:
    """Return the owner's report at this stage. While sending, it is the one that must stand if the bridge dies."""
    if stage is Stage.SENDING:
        unknown = {key: _CUT_SHORT for key, judged in effects_by_key(plan).items() if judged.happens_now}
        return reports.owner_report(plan, Status.DONE, op_id, unknown)
    report = reports.owner_report(plan, Status(stage), op_id, {})
    if stage is Stage.PENDING:
        return reports.with_trust_items(plan, report)
    return report


def _settled_arguments(plan: Plan) -> Mapping[str, Json] | None:
    """Return the arguments by which a step wants the request planned again, in place of the request's own."""
    for planned in plan.steps:
        if planned.step.settled_arguments:
            return planned.step.settled_arguments
    return None


def _schedule_of(plan: Plan, for_owner: OperationReport) -> StoredSchedule | None:
    if plan.timing is None:
        return None
    title = request_wording.schedule_title(with_rooms(for_owner.effects, VisibleHome(plan.context.home.whole)))
    return StoredSchedule(plan.timing, title, terms_of(plan), questions.detail_of(plan))


def waiting_stage(plan: Plan) -> Stage:
    """Return the stage at which a plan for later waits, once it is allowed or approved."""
    if plan.timing and plan.timing.watch:
        return Stage.WATCHING
    return Stage.SCHEDULED


def with_schedule_report(operation: Operation, schedule: ScheduleReport | None) -> Operation:
    """Return the operation with these times in both its reports."""
    for_owner = reports.with_schedule(operation.owner_report, schedule)
    return replace(operation, owner_report=for_owner, report=reports.with_schedule(operation.report, schedule))


def parent_operation(
    caller: Caller, op_id: str, tool: str, arguments: Mapping[str, Json], summary: str, parts: Iterable[str]
) -> Operation:
    """Return the record of a call that sends nothing itself and stands for other operations, as a batch does."""
    report = OperationReport(decision=Decision.ALLOW, status=Status.DONE, summary=summary)
    return Operation(
        caller=caller,
        op_id=op_id,
        tool=tool,
        arguments=None,
        arguments_hash=arguments_hash(tool, arguments),
        stage=Stage.DONE,
        digest="",
        report=report,
        owner_report=report,
        created_at=time.time(),
        parts=tuple(parts),
    )


def as_dry_run(origin: Origin, plan: Plan) -> tuple[OperationReport, Entry]:
    """Return the caller's answer to a dry run, and its audit entry."""
    for_owner = reports.owner_report(plan, Status.DRY_RUN, plan.request.op_id, {})
    for_owner = reports.with_trust_items(plan, for_owner)
    entry = audit_entries.of_plan(AuditEvent.DRY_RUN, origin, plan, for_owner)
    return shortened(caller_reports.caller_report(plan, for_owner), plan.context.home), entry


def as_unsent(origin: Origin, plan: Plan, op_id: str, stage: Stage) -> tuple[Operation, Entry]:
    """Return the record of a request that is denied, pending or for later, and its audit entry."""
    operation = new_operation(origin, plan, op_id, stage)
    return operation, audit_entries.of_plan(AuditEvent(stage), origin, plan, operation.owner_report)


def with_offer(pending: Operation, offer: TrustOffer | None) -> Operation:
    """Return the pending operation with what an approval for an hour or for always would trust."""
    assert pending.question
    return replace(pending, question=replace(pending.question, offer=offer))


def approved(
    sending: Operation, pending: Operation, approver: str | None, approver_name: str | None = None
) -> Operation:
    """Return an operation that was built from a new plan, with its approver and what it keeps from when it waited."""
    return replace(
        with_schedule_report(sending, pending.owner_report.schedule),
        arguments_hash=pending.arguments_hash,
        schedule=pending.schedule,
        created_at=pending.created_at,
        approval_id=pending.approval_id,
        question=pending.question,
        expires_at=pending.expires_at,
        approver=approver,
        approver_name=approver_name,
        mementos=pending.mementos,
    )


def memento_of(change: Change, before: Subject, after: Subject, undo_data: Json = None) -> Memento:
    """Return what `ha_undo` needs to know of one change.

    A subject that is no entity, such as an area, is stored with the state `unknown` and no attributes.
    """
    state_before, attributes_before = state_and_attributes(before)
    state_after, attributes_after = state_and_attributes(after)
    return Memento(
        entity_id=before.id,
        action=change.action,
        values=dict(change.values),
        state_before=state_before,
        attributes_before=dict(attributes_before),
        state_after=state_after,
        attributes_after=dict(attributes_after),
        kept=undo_data,
    )


def with_edits_to_undo(sending: Operation, plan: Plan) -> Operation:
    """Return the operation with an undo record for each edit, since any of them may be made before the bridge dies.

    An undo reads each edited thing first, and leaves it alone unless the edit is there.
    """
    mementos = list(sending.mementos)
    for planned in plan.active:
        step = planned.step
        if step.precondition and step.undo_data:
            subject = step.effect.subject
            mementos.append(memento_of(step.effect.change, subject, subject, step.undo_data))
    return replace(sending, mementos=tuple(mementos))


def current_report(operation: Operation, home: VisibleHome, console_url: str | None) -> OperationReport:
    """Return the answer that the operation's caller gets now.

    That is the stored report with the link to an open approval, without what has been hidden since, and shortened to
    fit. An effect that was on its way and that nobody watches any longer is `unknown`.
    """
    approval = None
    if operation.stage is Stage.PENDING and operation.approval_id and operation.expires_at:
        url = f"{console_url}/approvals/{operation.approval_id}" if console_url else None
        approval = ApprovalReport(id=operation.approval_id, url=url, expires_at=home.whole.stamp(operation.expires_at))
    report = operation.report
    in_progress = []
    for position, effect in enumerate(report.effects):
        if effect.outcome is Outcome.IN_PROGRESS:
            in_progress.append(position)
    if in_progress and not operation.is_underway:
        report = reports.with_results(report, dict.fromkeys(in_progress, NOT_WATCHED), home.whole)
    report = caller_reports.without_newly_hidden(report, home)
    return shortened(report.model_copy(update={"op_id": operation.op_id, "approval": approval}), home)
