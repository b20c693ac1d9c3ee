"""What the audit log is told."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.audit.journal import MOST_ITEMS, AuditEvent, Entry
from ambient_bridge.contract.arguments import MOST_LIST_ITEMS
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome
from ambient_bridge.control.editing.registries.tidy_changes import TidyChange
from ambient_bridge.control.execution.verification import EffectResult
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Judged, Plan
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.effects import Decision
from ambient_bridge.redaction import REDACTED, Json, redact

# A request is often refused because it holds a code or a password, and these are where a model would put one.
_FREE_FORM = frozenset({"value", "data", "definition", "patch", "variables"})
_NESTED = ("operations", "arguments")
"""Of a batch. They may come as JSON in a string."""
_SHORTEST_CODE = 4


def of_plan(
    event: AuditEvent,
    origin: Origin,
    plan: Plan,
    report: OperationReport,
    results: Mapping[int, EffectResult] | None = None,
) -> Entry:
    calls = (
        plan.calls if event in (AuditEvent.DRY_RUN, AuditEvent.SENDING, AuditEvent.DONE) and not plan.refusal else []
    )
    results = results or {}
    effects = [_effect(plan, judged, results.get(id(judged))) for judged in _in_order_of_record(plan)]
    if plan.way_back and plan.timing and event not in (AuditEvent.SENDING, AuditEvent.DONE):
        for judged in _in_order_of_record(plan.way_back):
            delay = judged.effect.delay + (plan.timing.duration or 0)
            effects.append(_effect(plan.way_back, judged, None) | {"put_back": True, "delay": delay})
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
        calls=[{"service": call.service, "entity_id": call.entity_id, "data": dict(call.data)} for call in calls],
        policy_hash=plan.context.policy.digest,
        approval_id=report.approval.id if report.approval else None,
        trust_items=report.trust_items or (),
        schedule=_times(report),
    )


def with_schedule(entry: Entry, report: OperationReport) -> Entry:
    """Return an entry with the times that this report gives."""
    return replace(entry, schedule=_times(report))


def _times(report: OperationReport) -> dict[str, Json] | None:
    return report.schedule.model_dump(mode="json", exclude_defaults=True) if report.schedule else None


def of_sent(
    origin: Origin,
    plan: Plan,
    report: OperationReport,
    positions: Mapping[int, int],
    results: Mapping[int, EffectResult],
) -> Entry:
    """Return the `done` entry. The report also has what was seen to follow, at the `positions` of the planned effects
    and after them."""
    results = dict(results)
    for key, position in positions.items():
        effect = report.effects[position]
        if effect.outcome is Outcome.STOPPED or (effect.knock_on and effect.outcome):
            results[key] = EffectResult(effect.outcome, effect.reason)
    entry = of_plan(AuditEvent.DONE, origin, plan, report, results)
    return replace(entry, effects=[*entry.effects, *as_recorded(report.effects[len(positions) :])])


def approved(entry: Entry, operation: Operation, contexts: Sequence[str] = ()) -> Entry:
    return replace(
        entry,
        approval_id=operation.approval_id,
        approver=operation.approver,
        approver_name=operation.approver_name,
        contexts=contexts,
    )


def of_operation(event: AuditEvent, operation: Operation) -> Entry:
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
        effects=as_recorded(report.effects),
        approval_id=operation.approval_id,
        approver=operation.approver,
        approver_name=operation.approver_name,
        schedule=_times(report),
    )


def as_recorded(effects: Sequence[EffectReport]) -> list[dict[str, Json]]:
    """Return effects that no plan is at hand for, as an entry lists them."""
    return [effect.model_dump(mode="json", exclude_defaults=True) for effect in effects]


def of_refusal(origin: Origin, tool: str, request: Mapping[str, object], error: BridgeError) -> Entry:
    withheld: list[object] = []
    kept = redact(_named_only(request, withheld), depth=5, items=25, length=200)
    assert isinstance(kept, dict)
    op_id = kept.get("op_id")
    return Entry(
        event=AuditEvent.REFUSED,
        client=origin.caller.name,
        caller_id=origin.caller.id,
        scope=origin.caller.scope,
        tool=tool,
        request=kept,
        summary=f"{error.code}: {_without(error.message, withheld)}",
        op_id=op_id if isinstance(op_id, str) else None,
        trace_id=origin.trace_id,
    )


def _named_only(given: object, withheld: list[object], depth: int = 5) -> object:
    """The arguments that say what was to be done to what. The values of the others are moved to `withheld`."""
    if not isinstance(given, Mapping | list):
        return given
    if not depth:
        return REDACTED
    if isinstance(given, list):
        return [_named_only(item, withheld, depth - 1) for item in given[: MOST_LIST_ITEMS + 1]]
    kept = {}
    for name, value in given.items():
        word = str(name).strip().lower()
        if word in _telling_arguments() and not (word in _NESTED and "{" in _text_in(value)):
            kept[name] = _named_only(value, withheld, depth - 1)
        else:
            kept[name] = REDACTED
            withheld.append(value)
    return kept


def _text_in(value: object) -> str:
    return "".join(item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))


@cache
def _telling_arguments() -> frozenset[str]:
    declared = {name for request in request_types().values() for name in request.model_fields}
    return frozenset({"tool", *_NESTED, *declared, *TidyChange.model_fields}) - _FREE_FORM


def _without(message: str, values: Sequence[object]) -> str:
    """An error may quote the value that it refuses. A shorter one is no code, and may be any word of the message."""
    for value in values[:MOST_LIST_ITEMS]:
        if isinstance(value, str | int) and len(text := str(value).strip()) >= _SHORTEST_CODE:
            message = message.replace(text, REDACTED)
    return message


def _in_order_of_record(plan: Plan) -> list[Judged]:
    """The log cuts a very long list, and what decided the request must come before the cut."""
    effects = list(plan.effects)
    if len(effects) > MOST_ITEMS:
        effects.sort(key=lambda judged: judged.verdict.decision is Decision.ALLOW)
    effects.sort(key=lambda judged: judged.left_out is not None)
    return effects


def _effect(plan: Plan, judged: Judged, result: EffectResult | None) -> dict[str, Json]:
    effect, change = judged.effect, judged.effect.change
    fields: dict[str, Any] = {
        "entity_id": (result and result.created) or effect.subject.id,
        "name": effect.subject.name,
        "kind": plan.context.home.kind_of(effect.subject),
        "action": change.action,
        "values": change.values,
        # The owner's text may be a message or a code.
        "possible": effect.subject.domain not in ("text", "input_text")
        and not change.may_hold_a_code
        and change.possible,
        "directions": change.directions,
        "same_as": change.same_as and sorted(change.same_as),
        "implies": change.implies and sorted(change.implies),
        "via": effect.via,
        "within": effect.within and [group.id for group in effect.within],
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
        "reason": result.reason if result else judged.verdict.reason,
        "left_out": judged.left_out,
        "outcome": judged.left_out_as if judged.left_out else result and result.outcome,
    }
    recorded = {name: value for name, value in fields.items() if value}
    if effect.asks or not effect.trustable:
        recorded["trustable"] = effect.trustable
    return recorded
