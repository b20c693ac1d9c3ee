"""Operations as they are first written down, and as their callers are shown them."""

import hashlib
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

import orjson

from ambient_bridge.approvals.effect_words import with_rooms
from ambient_bridge.approvals.operation import Memento, Operation, Stage
from ambient_bridge.approvals.remembering import TrustOffer
from ambient_bridge.approvals.schedule import Schedule
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.contract.operations import (
    ApprovalReport,
    EffectReport,
    OperationReport,
    Outcome,
    ScheduleReport,
    Status,
)
from ambient_bridge.control.execution import audit_entries, caller_reports, questions, reports, request_wording
from ambient_bridge.control.execution.shortening import shortened
from ambient_bridge.control.execution.verification import EffectResult
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.terms import terms_of
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.redaction import Json

NOT_WATCHED = EffectResult(Outcome.UNKNOWN, "The bridge stopped watching before it saw the end. Check the state.")
_HIDDEN_SINCE = "It concerns something that is now hidden. The owner can see how it ended in the audit log."
_CUT_SHORT = EffectResult(Outcome.UNKNOWN, "The bridge did not see the end of it. Check the state before asking again.")


def new_op_id() -> str:
    return f"op-{secrets.token_hex(6)}"


def arguments_hash(tool: str, arguments: Mapping[str, Json]) -> str:
    return hashlib.sha256(orjson.dumps([tool, arguments], option=orjson.OPT_SORT_KEYS)).hexdigest()


def require_same(operation: Operation, tool: str, arguments: Mapping[str, Json]) -> None:
    if operation.arguments_hash != arguments_hash(tool, arguments):
        raise InvalidArgument(
            f"The op_id {operation.op_id!r} was already used for a different request.",
            "Use a new op_id, or leave it out.",
        )


def new_operation(origin: Origin, plan: Plan, op_id: str, stage: Stage) -> Operation:
    """While it is sending, its reports are those that must stand if the bridge dies."""
    status = Status.DONE if stage is Stage.SENDING else Status(stage)
    unknown = {id(judged): _CUT_SHORT for judged in plan.effects if judged.happens_now and stage is Stage.SENDING}
    for_owner = reports.owner_report(plan, status, op_id, unknown)
    if stage is Stage.PENDING:
        for_owner = reports.with_trust_items(plan, for_owner)
    for_caller = caller_reports.caller_report(plan, for_owner)
    arguments = plan.request.arguments()
    return Operation(
        caller=origin.caller,
        op_id=op_id,
        tool=plan.request.tool,
        arguments=next((one.step.settled_arguments for one in plan.steps if one.step.settled_arguments), arguments),
        arguments_hash=arguments_hash(plan.request.tool, arguments),
        stage=stage,
        digest=plan.digest,
        report=for_caller,
        owner_report=for_owner,
        created_at=time.time(),
        question=questions.question(plan, for_owner, for_caller) if stage is Stage.PENDING else None,
        sent_at=time.time() if stage is Stage.SENDING else None,
        trace_id=origin.trace_id,
        weight=plan.weight if stage is Stage.SENDING else 0,
        schedule=_schedule_of(plan, for_owner),
    )


def _schedule_of(plan: Plan, for_owner: OperationReport) -> Schedule | None:
    if plan.timing is None:
        return None
    title = request_wording.schedule_title(with_rooms(for_owner.effects, VisibleHome(plan.context.home.whole)))
    return Schedule(plan.timing, title, terms_of(plan), questions.detail_of(plan))


def waiting_stage(plan: Plan) -> Stage:
    """Return the stage at which a plan for later waits, once it is allowed or approved."""
    return Stage.WATCHING if plan.timing and plan.timing.watch else Stage.SCHEDULED


def with_schedule_report(operation: Operation, schedule: ScheduleReport | None) -> Operation:
    """Return an operation whose reports give these times."""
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
    report = reports.with_trust_items(plan, reports.owner_report(plan, Status.DRY_RUN, plan.request.op_id, {}))
    entry = audit_entries.of_plan(AuditEvent.DRY_RUN, origin, plan, report)
    return shortened(caller_reports.caller_report(plan, report), plan.context.home), entry


def as_unsent(origin: Origin, plan: Plan, op_id: str, stage: Stage) -> tuple[Operation, Entry]:
    """Return a request that is denied, pending or for later as an operation, and its audit entry."""
    operation = new_operation(origin, plan, op_id, stage)
    return operation, audit_entries.of_plan(AuditEvent(stage), origin, plan, operation.owner_report)


def with_offer(pending: Operation, offer: TrustOffer | None) -> Operation:
    """Return a request that waits, with what an approval for an hour or for always would trust."""
    assert pending.question
    return replace(pending, question=replace(pending.question, offer=offer))


def approved(
    sending: Operation, pending: Operation, approver: str | None, approver_name: str | None = None
) -> Operation:
    """Return an operation that was drawn up anew, with what it keeps from the time that it waited."""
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


def memento_of(change: Change, before: Entity, after: Entity, undo_data: Json = None) -> Memento:
    """Return what `ha_undo` needs to know of one change."""
    states = (before.state, dict(before.attributes), after.state, dict(after.attributes))
    return Memento(before.id, change.action, dict(change.values), *states, undo_data)


def with_edits_to_undo(sending: Operation, plan: Plan) -> Operation:
    """Return the operation as it must stand if the bridge dies: any of its edits may have been made.

    An undo reads each edited thing first, and leaves it alone unless the edit is there.
    """
    edits = (planned.step for planned in plan.active if planned.step.precondition and planned.step.undo_data)
    mementos = [
        memento_of(one.effect.change, as_entity(one.effect.subject), as_entity(one.effect.subject), one.undo_data)
        for one in edits
    ]
    return replace(sending, mementos=(*sending.mementos, *mementos))


def current_report(operation: Operation, home: VisibleHome, console_url: str | None) -> OperationReport:
    approval = None
    if operation.stage is Stage.PENDING and operation.approval_id and operation.expires_at:
        url = f"{console_url}/approvals/{operation.approval_id}" if console_url else None
        approval = ApprovalReport(id=operation.approval_id, url=url, expires_at=home.whole.stamp(operation.expires_at))
    report = operation.report
    open_ends = [at for at, effect in enumerate(report.effects) if effect.outcome is Outcome.IN_PROGRESS]
    if open_ends and not operation.is_underway:
        report = reports.with_results(report, dict.fromkeys(open_ends, NOT_WATCHED), home.whole)
    report = _still_visible(report, home)
    return shortened(report.model_copy(update={"op_id": operation.op_id, "approval": approval}), home)


def _still_visible(report: OperationReport, home: VisibleHome) -> OperationReport:
    """A report was written for what was hidden then. Its sentence and its command may name what is hidden now."""
    effects = [effect for effect in report.effects if home.hidden.isdisjoint((effect.entity_id, *effect.via))]
    if len(effects) == len(report.effects):
        return report
    if all(effect.entity_id != SOMETHING_HIDDEN for effect in effects):
        effects.append(EffectReport(entity_id=SOMETHING_HIDDEN))
    withheld: dict[str, object] = {"summary": _HIDDEN_SINCE, "notes": [], "trust_items": None, "cli": None}
    return report.model_copy(update={"effects": effects, **withheld})
