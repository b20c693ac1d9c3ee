"""Build the audit log's entry for each event in the life of a request. `ledger.py` and the pipeline append them.

Each try of a code has its own `sending` and `done` entries.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.audit.journal import MOST_ITEMS, AuditEvent, Entry
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome
from ambient_bridge.control.execution import request_wording
from ambient_bridge.control.execution.effect_keys import EffectKey, Results, effects_by_key, result_for
from ambient_bridge.control.execution.refused_arguments import without_possible_codes, without_values
from ambient_bridge.control.execution.verification import EffectResult
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Judged, Plan
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.effects import Decision
from ambient_bridge.redaction import Json, redact

_EVENTS_WITH_CALLS = (AuditEvent.DRY_RUN, AuditEvent.SENDING, AuditEvent.DONE)


def of_plan(
    event: AuditEvent,
    origin: Origin,
    plan: Plan,
    report: OperationReport,
    results: Results | None = None,
) -> Entry:
    """Return the entry for an event, with the request, each effect of its plan and the verdict on it.

    `report` is the owner's. The calls are listed only for a dry run and for a request that is sent.
    """
    calls: list[dict[str, Json]] = []
    if event in _EVENTS_WITH_CALLS and not plan.refusal:
        for call in plan.calls:
            calls.append({"service": call.service, "entity_id": call.entity_id, "data": dict(call.data)})
    effects = []
    for key, judged in _in_order_of_record(plan):
        effects.append(_effect_row(plan, judged, result_for(results or {}, key, judged)))
    if plan.way_back and plan.timing and event not in (AuditEvent.SENDING, AuditEvent.DONE):
        for _, judged in _in_order_of_record(plan.way_back):
            delay = judged.effect.delay + (plan.timing.duration or 0)
            effects.append(_effect_row(plan.way_back, judged, None) | {"put_back": True, "delay": delay})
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
        effects=effects,
        calls=calls,
        policy_hash=plan.context.policy.digest,
        approval_id=report.approval.id if report.approval else None,
        trust_items=report.trust_items or (),
        schedule=_times(report),
    )


def of_sending(origin: Origin, plan: Plan, operation: Operation) -> Entry:
    """Return the `sending` entry, which goes on record before any call. Its summary omits what an earlier try sent."""
    report = operation.owner_report
    sent_earlier = operation.question.sent if operation.question else []
    unsent = [effect for effect in report.effects if effect.entity_id not in sent_earlier]
    request = request_wording.request_words(unsent) or "nothing"
    entry = approved(of_plan(AuditEvent.SENDING, origin, plan, report), operation)
    return replace(entry, summary=f"Sending: {request}.")


def of_sent(
    origin: Origin, plan: Plan, report: OperationReport, positions: Mapping[EffectKey, int], results: Results
) -> Entry:
    """Return the `done` entry, with the executor's `results` and what was seen to follow from the calls.

    The latter is in the owner's `report`: at the `positions` of the effects that were planned, and after them.
    """
    results = dict(results)
    for key, position in positions.items():
        effect = report.effects[position]
        if effect.outcome is Outcome.STOPPED or (effect.knock_on and effect.outcome):
            results[key] = EffectResult(effect.outcome, effect.reason)
    entry = of_plan(AuditEvent.DONE, origin, plan, report, results)
    unplanned = report.effects[len(positions) :]
    return replace(entry, effects=[*entry.effects, *effect_rows(unplanned)])


def of_operation(event: AuditEvent, operation: Operation) -> Entry:
    """Return the entry for an event that no plan is at hand for. An earlier entry has the request and the calls."""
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
        effects=effect_rows(report.effects),
        approval_id=operation.approval_id,
        approver=operation.approver,
        approver_name=operation.approver_name,
        schedule=_times(report),
    )


def of_refusal(origin: Origin, tool: str, request: Mapping[str, object], error: BridgeError) -> Entry:
    """Return the `refused` entry for a request that ended in an error, without anything that may be a code."""
    withheld: list[object] = []
    arguments = redact(without_possible_codes(request, withheld), depth=5, items=25, length=200)
    assert isinstance(arguments, dict)
    op_id = arguments.get("op_id")
    return Entry(
        event=AuditEvent.REFUSED,
        client=origin.caller.name,
        caller_id=origin.caller.id,
        scope=origin.caller.scope,
        tool=tool,
        request=arguments,
        summary=f"{error.code}: {without_values(error.message, withheld)}",
        op_id=op_id if isinstance(op_id, str) else None,
        trace_id=origin.trace_id,
    )


def approved(entry: Entry, operation: Operation, contexts: Sequence[str] = ()) -> Entry:
    """Return the entry with the operation's approval and approver, if it has them, and the contexts of its calls."""
    return replace(
        entry,
        approval_id=operation.approval_id,
        approver=operation.approver,
        approver_name=operation.approver_name,
        contexts=contexts,
    )


def with_schedule(entry: Entry, report: OperationReport) -> Entry:
    """Return the entry with the times that this report gives."""
    return replace(entry, schedule=_times(report))


def effect_rows(effects: Sequence[EffectReport]) -> list[dict[str, Json]]:
    """Return the effects of a report as an entry lists them, for when no plan is at hand."""
    return [effect.model_dump(mode="json", exclude_defaults=True) for effect in effects]


def _times(report: OperationReport) -> dict[str, Json] | None:
    if report.schedule is None:
        return None
    return report.schedule.model_dump(mode="json", exclude_defaults=True)


def _in_order_of_record(plan: Plan) -> list[tuple[EffectKey, Judged]]:
    """Return the effects with their keys, those that are left out last.

    The log cuts a very long list, so in one of those the effects that ask or are denied come first.
    """
    effects = list(effects_by_key(plan).items())
    is_too_long = len(effects) > MOST_ITEMS

    def rank(keyed: tuple[EffectKey, Judged]) -> tuple[bool, bool]:
        _, judged = keyed
        return judged.left_out is not None, is_too_long and judged.verdict.decision is Decision.ALLOW

    return sorted(effects, key=rank)


def _effect_row(plan: Plan, judged: Judged, result: EffectResult | None) -> dict[str, Json]:
    """Return one effect of a plan as an entry lists it. A field that is empty or false is left out."""
    effect = judged.effect
    change = effect.change
    if result is None:
        result = EffectResult(None, judged.verdict.reason)
    # The text that the owner keeps in an entity may be a message or a code.
    may_be_secret = effect.subject.domain in ("text", "input_text") or change.may_hold_a_code
    fields: dict[str, Any] = {
        "entity_id": result.created or effect.subject.id,
        "name": effect.subject.name,
        "kind": plan.context.home.kind_of(effect.subject),
        "action": change.action,
        "values": change.values,
        "possible": None if may_be_secret else change.possible,
        "directions": change.directions,
        "same_as": sorted(change.same_as),
        "implies": sorted(change.implies),
        "via": effect.via,
        "within": [group.id for group in effect.within],
        "inside": effect.inside,
        "service": effect.service,
        "step_service": effect.step_service,
        "unseen": effect.unseen,
        "supplied": effect.supplied,
        "deferrable": effect.deferrable,
        "deferred": judged.verdict.deferred,
        "asks": effect.asks,
        "knock_on": effect.knock_on,
        "conditional": effect.conditional,
        "delay": effect.delay,
        "lateness": effect.lateness,
        "decision": judged.verdict.decision,
        "rules": judged.verdict.rules,
        "reason": result.reason,
        "left_out": judged.left_out,
        "outcome": judged.left_out_as if judged.left_out else result.outcome,
    }
    row = {name: value for name, value in fields.items() if value}
    if effect.asks or not effect.trustable:
        row["trustable"] = effect.trustable
    return row
