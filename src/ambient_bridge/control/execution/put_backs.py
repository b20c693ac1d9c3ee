"""The operations that put back a request with a `duration`.

They go on record in the transaction that lets the request be sent, so no crash can leave a door open with none.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.approvals import operations
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.schedule import Timing, WayBack
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.contract.operations import ScheduleReport
from ambient_bridge.control.execution import (
    audit_entries,
    ledger,
    records,
    reports,
    request_wording,
    schedule_ledger,
)
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.terms import terms_of_the_way_back
from ambient_bridge.control.requests.put_back import PutBackRequest

_TAKEN_OVER = "as a later request puts it back"


def put_backs_of(origin: Origin, plan: Plan, sending: Operation) -> list[tuple[Operation, Entry]]:
    """Return each with its audit entry: one for each guarded device, which is tried by itself, and one for the rest."""
    if plan.way_back is None or plan.timing is None or sending.sent_at is None:
        return []
    ways = plan.way_back.ways
    groups: list[tuple[WayBack, ...]] = [(way,) for way in ways if way.secures]
    if rest := tuple(way for way in ways if not way.secures):
        groups.append(rest)
    timing = Timing(plan.timing.put_back_at(sending.sent_at))
    return [_put_back(origin, plan, sending, timing, group) for group in groups]


def naming(sending: Operation, put_backs: Sequence[Operation]) -> Operation:
    """Return an operation whose reports say when it is put back, and by which operations."""
    if not put_backs:
        return sending
    asked, back = sending.owner_report.schedule, put_backs[0].owner_report.schedule
    assert asked and back
    told = asked.model_copy(update={"put_back_at": back.at, "put_back_op_ids": [each.op_id for each in put_backs]})
    return records.with_schedule_report(sending, told)


def enter(connection: sqlite3.Connection, put_backs: Sequence[tuple[Operation, Entry]]) -> None:
    """Record them, in the place of this caller's earlier ones for the same devices."""
    for operation, entry in put_backs:
        for earlier in operations.waiting(connection):
            if _may_replace(operation, earlier):
                _give_way(connection, earlier, operation)
        ledger.enter(connection, operation, entry)


def _put_back(
    origin: Origin, plan: Plan, sending: Operation, timing: Timing, ways: tuple[WayBack, ...]
) -> tuple[Operation, Entry]:
    assert plan.way_back
    entity_ids = {way.entity_id for way in ways}
    steps = tuple(planned for planned in plan.way_back.steps if planned.step.effect.subject.id in entity_ids)
    op_id = records.new_op_id()
    # A put-back has no repeats, so its `op_id` serves as the ID of its schedule.
    own = replace(plan.way_back, request=PutBackRequest(schedule_id=op_id), steps=steps, timing=timing)
    operation, entry = records.as_unsent(origin, own, op_id, Stage.SCHEDULED)
    assert operation.schedule and operation.report.schedule
    times = ScheduleReport(at=operation.report.schedule.at, follows=sending.op_id)
    schedule = replace(
        operation.schedule, id=op_id, terms=terms_of_the_way_back(plan), ways_back=ways, follows=sending.op_id
    )
    operation = replace(operation, schedule=schedule, approver=sending.approver, approver_name=sending.approver_name)
    operation = records.with_schedule_report(operation, times)
    return operation, audit_entries.with_schedule(audit_entries.approved(entry, operation), operation.owner_report)


def _may_replace(later: Operation, earlier: Operation) -> bool:
    """What the owner has approved for ten minutes is not drawn out unasked, and a locking gives way only to another."""
    assert later.schedule and earlier.schedule
    if later.caller.id != earlier.caller.id or (earlier.schedule.secures and not later.schedule.secures):
        return False
    return bool(later.approver or not earlier.approver)


def _give_way(connection: sqlite3.Connection, earlier: Operation, later: Operation) -> None:
    assert earlier.schedule and later.schedule
    taken = {way.entity_id for way in later.schedule.ways_back if way.extends}
    left = tuple(way for way in earlier.schedule.ways_back if way.entity_id not in taken)
    if left == earlier.schedule.ways_back:
        return
    if not left:
        schedule_ledger.end(connection, earlier, AuditEvent.CANCELLED, _TAKEN_OVER)
        return
    for_owner, for_caller = (reports.without(report, taken) for report in (earlier.owner_report, earlier.report))
    schedule = replace(earlier.schedule, ways_back=left, title=request_wording.schedule_title(for_owner.effects))
    operations.save(connection, replace(earlier, schedule=schedule, owner_report=for_owner, report=for_caller))
