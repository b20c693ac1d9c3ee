"""Store each change to an operation that waits for a time or a state, in the transaction of whoever calls."""

import sqlite3
import time
from dataclasses import replace
from typing import NamedTuple

from ambient_bridge.access import callers
from ambient_bridge.approvals import operations
from ambient_bridge.approvals.operation import WAITING, Operation
from ambient_bridge.approvals.schedule import MOST_SCHEDULED
from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.execution import audit_entries, ledger
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.errors import Forbidden, InvalidArgument, RateLimited
from ambient_bridge.home.caller import Scope


class NoLongerWaiting(Exception):
    """The operation has been sent, ended or changed since it was read, or may no longer be sent."""


class UnsentEnd(NamedTuple):
    """How a waiting operation ends without being sent: the audit log's event, and the reason for its summary."""

    event: AuditEvent
    why: str


def require_room(connection: sqlite3.Connection, operation: Operation) -> None:
    """Raise if a new request with a timing is one too many, or would end after its client's access has ended."""
    if operation.schedule is None or operations.find(connection, operation.caller.id, operation.op_id):
        return
    record = callers.find(connection, operation.caller.id)
    timing = operation.schedule.timing
    last_at = timing.put_back_at(timing.due_at or time.time()) or timing.due_at
    if record and not record.active:
        raise Forbidden("This client has been revoked.")
    if record and last_at and record.certain_end is not None and record.certain_end <= last_at:
        raise InvalidArgument(
            "This client's access ends before then, so it could not be seen through.", "Ask for an earlier time."
        )
    where = f"client = ? AND schedule_id IS NOT NULL AND stage IN {operations.OPEN_STAGES}"
    query = f"SELECT count(DISTINCT schedule_id) FROM operations WHERE {where}"
    if connection.execute(query, (operation.caller.name,)).fetchone()[0] >= MOST_SCHEDULED:
        raise RateLimited(
            f"This client already has {MOST_SCHEDULED} requests that wait for their time.",
            "Cancel one with ha_cancel, or wait until one has been sent.",
        )


def enter_approved(connection: sqlite3.Connection, waiting: Operation, entry: Entry) -> Operation:
    """Record the owner's yes to a request that now waits for its time, and return that operation."""
    assert waiting.approval_id
    ledger.save_all(connection, ledger.open_approval(connection, waiting.approval_id), waiting)
    journal.append(connection, entry)
    return waiting


def begin(connection: sqlite3.Connection, sending: Operation, entry: Entry, plan: Plan, senders: Senders) -> None:
    """Record that a scheduled operation is being sent. Of all the processes that try, only one gets past this.

    Locking or closing a guarded device again is sent however late, and whatever has become of its client. Neither a
    put-back nor an approved request is held to the client's rate.
    """
    schedule = sending.schedule
    assert schedule
    sharing = _still_waiting(connection, sending)
    ledger.require_free(connection, plan, senders)
    if not schedule.secures:
        may_control = callers.as_now(connection, sending.caller).scope.covers(Scope.CONTROL)
        if schedule.is_overdue or not may_control or not callers.is_active(connection, sending.caller.id):
            raise NoLongerWaiting
        if not (sending.approver or schedule.follows):
            ledger.check_rate(
                connection, sending.caller.name, sending.weight, plan.context.policy.max_writes_per_minute
            )
    ledger.save_all(connection, sharing, sending)
    journal.append(connection, entry)
    _mark_unreported(connection, sending)


def amend(connection: sqlite3.Connection, waiting: Operation, amended: Operation) -> None:
    """Replace an operation that goes on waiting. Raises `NoLongerWaiting` if it has changed since it was read."""
    ledger.save_all(connection, _still_waiting(connection, waiting), amended)


def end(
    connection: sqlite3.Connection, waiting: Operation, event: AuditEvent, why: str, *, by: str | None = None
) -> Operation:
    """End an operation unsent, as expired, missed or cancelled. The owner is to be told of one that is missed.

    `by` is the owner who cancels it.
    """
    status = Status.CANCELLED if event is AuditEvent.CANCELLED else Status.EXPIRED
    sharing = _still_waiting(connection, waiting)
    ended = ledger.with_status(sharing[0], status, why)
    ledger.save_all(connection, sharing, ended)
    journal.append(connection, replace(audit_entries.of_operation(event, ended), approver=by, approver_name=None))
    if event is AuditEvent.MISSED:
        _mark_unreported(connection, waiting)
    return ended


def unreported(connection: sqlite3.Connection) -> list[Operation]:
    """Return the scheduled operations that the owner may have to be told about."""
    first = "SELECT min(id) FROM operations JOIN unreported_schedules USING (schedule_id) GROUP BY schedule_id"
    return operations.select(connection, f"id IN ({first}) ORDER BY id")


def mark_reported(connection: sqlite3.Connection, operation: Operation) -> None:
    """Record that the owner knows all there is to know, unless the operation has moved on meanwhile."""
    assert operation.schedule
    stored = operations.find(connection, operation.caller.id, operation.op_id)
    if stored is None or stored.stage is operation.stage:
        connection.execute("DELETE FROM unreported_schedules WHERE schedule_id = ?", (operation.schedule.id,))


def _mark_unreported(connection: sqlite3.Connection, operation: Operation) -> None:
    assert operation.schedule
    connection.execute("INSERT OR IGNORE INTO unreported_schedules VALUES (?)", (operation.schedule.id,))


def _still_waiting(connection: sqlite3.Connection, operation: Operation) -> list[Operation]:
    """Return the operations that share this one's schedule, or raise if that has ended or changed."""
    assert operation.schedule
    sharing = operations.sharing_schedule(connection, operation.schedule.id)
    if not sharing or sharing[0].stage not in WAITING or sharing[0].schedule != operation.schedule:
        raise NoLongerWaiting
    return sharing
