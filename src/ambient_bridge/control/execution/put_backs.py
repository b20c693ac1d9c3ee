"""Schedule the operations that put devices back after a request with a `duration`.

They go on record in the transaction that lets the request be sent, so no crash can leave a door open with none.

A second `duration` from the same client moves the end. A request without one, or another client's, does not.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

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


class PutBack(NamedTuple):
    """A scheduled operation that puts devices back, with the audit entry that is to go on record with it."""

    operation: Operation
    entry: Entry


def put_backs_of(origin: Origin, plan: Plan, sending: Operation) -> list[PutBack]:
    """Return the put-backs of a request that is about to be sent, which are none unless it has a duration.

    Each guarded device that is to be locked or closed gets its own, so that it is tried by itself. The rest share one.
    """
    if plan.way_back is None or plan.timing is None or sending.sent_at is None:
        return []
    groups: list[tuple[WayBack, ...]] = []
    rest = []
    for way in plan.way_back.ways:
        if way.secures:
            groups.append((way,))
        else:
            rest.append(way)
    if rest:
        groups.append(tuple(rest))
    timing = Timing(plan.timing.put_back_at(sending.sent_at))
    return [_put_back(origin, plan, sending, timing, group) for group in groups]


def with_put_back_ids(sending: Operation, put_backs: Sequence[PutBack]) -> Operation:
    """Return the operation with reports that say when it is put back, and by which operations."""
    if not put_backs:
        return sending
    own_times = sending.owner_report.schedule
    put_back_times = put_backs[0].operation.owner_report.schedule
    assert own_times and put_back_times
    op_ids = [put_back.operation.op_id for put_back in put_backs]
    times = own_times.model_copy(update={"put_back_at": put_back_times.at, "put_back_op_ids": op_ids})
    return records.with_schedule_report(sending, times)


def enter(connection: sqlite3.Connection, put_backs: Sequence[PutBack]) -> None:
    """Record the put-backs, in the place of this caller's earlier ones for the same devices."""
    for operation, entry in put_backs:
        for earlier in operations.waiting(connection):
            if _may_replace(operation, earlier):
                _take_over_devices(connection, earlier, operation)
        ledger.enter(connection, operation, entry)


def _put_back(origin: Origin, plan: Plan, sending: Operation, timing: Timing, ways: tuple[WayBack, ...]) -> PutBack:
    """Return the put-back for some of a request's devices. It has the same approver as the request."""
    assert plan.way_back
    entity_ids = {way.entity_id for way in ways}
    steps = tuple(planned for planned in plan.way_back.steps if planned.step.effect.subject.id in entity_ids)
    op_id = records.new_op_id()
    # A put-back has no repeats, so its `op_id` serves as the ID of its schedule.
    its_plan = replace(plan.way_back, request=PutBackRequest(schedule_id=op_id), steps=steps, timing=timing)
    operation, entry = records.as_unsent(origin, its_plan, op_id, Stage.SCHEDULED)
    assert operation.schedule and operation.report.schedule
    times = ScheduleReport(at=operation.report.schedule.at, follows=sending.op_id)
    schedule = replace(
        operation.schedule, id=op_id, terms=terms_of_the_way_back(plan), ways_back=ways, follows=sending.op_id
    )
    operation = replace(operation, schedule=schedule, approver=sending.approver, approver_name=sending.approver_name)
    operation = records.with_schedule_report(operation, times)
    entry = audit_entries.approved(entry, operation)
    return PutBack(operation, audit_entries.with_schedule(entry, operation.owner_report))


def _may_replace(later: Operation, earlier: Operation) -> bool:
    """Tell whether a new put-back may take devices over from an operation that waits."""
    assert later.schedule and earlier.schedule
    if later.caller.id != earlier.caller.id:
        return False
    if earlier.schedule.secures and not later.schedule.secures:
        return False  # a locking gives way only to another
    if earlier.approver:
        return bool(later.approver)  # what the owner has approved for ten minutes is not drawn out unasked
    return True


def _take_over_devices(connection: sqlite3.Connection, earlier: Operation, later: Operation) -> None:
    """Take the devices that the later put-back extends out of the earlier one, and cancel that if none is left."""
    assert earlier.schedule and later.schedule
    taken = {way.entity_id for way in later.schedule.ways_back if way.extends}
    left = tuple(way for way in earlier.schedule.ways_back if way.entity_id not in taken)
    if left == earlier.schedule.ways_back:
        return
    if not left:
        schedule_ledger.end(connection, earlier, AuditEvent.CANCELLED, _TAKEN_OVER)
        return
    for_owner = reports.without(earlier.owner_report, taken)
    for_caller = reports.without(earlier.report, taken)
    schedule = replace(earlier.schedule, ways_back=left, title=request_wording.schedule_title(for_owner.effects))
    operations.save(connection, replace(earlier, schedule=schedule, owner_report=for_owner, report=for_caller))
