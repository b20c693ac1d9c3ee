"""What the audit log is told."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.audit.journal import Entry, Event
from ambient_bridge.contract.operations import OperationReport, Outcome
from ambient_bridge.control.origin import Origin
from ambient_bridge.control.plan import Judged, Plan
from ambient_bridge.control.verification import Result
from ambient_bridge.errors import BridgeError
from ambient_bridge.redaction import Json, redact


def of_plan(
    event: Event, origin: Origin, plan: Plan, report: OperationReport, results: Mapping[int, Result] | None = None
) -> Entry:
    calls = plan.calls if event in (Event.DRY_RUN, Event.SENDING, Event.DONE) and not plan.refusal else []
    effects = sorted(plan.effects, key=lambda judged: judged.left_out is not None)
    return Entry(
        event=event,
        client=origin.caller.name,
        caller_id=origin.caller.id,
        scope=origin.caller.scope,
        tool=plan.request.tool,
        request=plan.request.recorded(),
        summary=report.summary,
        op_id=report.op_id,
        trace_id=origin.trace_id,
        decision=plan.decision,
        effects=[_effect(plan, judged, (results or {}).get(id(judged))) for judged in effects],
        calls=[{"service": call.service, "entity_id": call.entity_id, "data": dict(call.data)} for call in calls],
        policy_hash=plan.survey.policy.digest,
        approval_id=report.approval.id if report.approval else None,
    )


def approved(entry: Entry, operation: Operation, contexts: Sequence[str] = ()) -> Entry:
    return replace(entry, approval_id=operation.approval_id, approver=operation.approver, contexts=contexts)


def of_operation(event: Event, operation: Operation) -> Entry:
    """For an ending that no plan is at hand for. The operation's earlier entry has the request and the calls."""
    report = operation.owner_report
    return Entry(
        event=event,
        client=operation.caller.name,
        caller_id=operation.caller.id,
        scope=operation.caller.scope,
        tool=operation.tool,
        request={},
        summary=report.summary,
        op_id=operation.op_id,
        trace_id=operation.trace_id,
        decision=report.decision,
        effects=[effect.model_dump(mode="json", exclude_defaults=True) for effect in report.effects],
        approval_id=operation.approval_id,
        approver=operation.approver,
    )


def of_refusal(origin: Origin, tool: str, request: Mapping[str, object], error: BridgeError) -> Entry:
    # A definition that never parsed cannot be redacted by its structure.
    kept = redact(
        {name: value for name, value in request.items() if name != "definition"}, depth=5, items=25, length=200
    )
    assert isinstance(kept, dict)
    op_id = kept.get("op_id")
    return Entry(
        event=Event.REFUSED,
        client=origin.caller.name,
        caller_id=origin.caller.id,
        scope=origin.caller.scope,
        tool=tool,
        request=kept,
        summary=f"{error.code}: {error.message}",
        op_id=op_id if isinstance(op_id, str) else None,
        trace_id=origin.trace_id,
    )


def _effect(plan: Plan, judged: Judged, result: Result | None) -> dict[str, Json]:
    effect, change = judged.effect, judged.effect.change
    fields: dict[str, Json] = {
        "entity_id": effect.entity.id,
        "name": effect.entity.name,
        "kind": plan.survey.home.kind_of(effect.entity),
        "action": change.action,
        "values": dict(change.values),
        "same_as": [*sorted(change.same_as)],
        "implies": [*sorted(change.implies)],
        "via": list(effect.via),
        "within": [group.id for group in effect.within],
        "service": effect.service,
        "asks": effect.asks,
        "knock_on": effect.knock_on,
        "decision": judged.verdict.decision,
        "rules": list(judged.verdict.rules),
        "reason": result.reason if result else judged.verdict.reason,
        "left_out": judged.left_out,
        "outcome": Outcome.SKIPPED if judged.left_out else result.outcome if result else None,
    }
    return {name: value for name, value in fields.items() if value}
