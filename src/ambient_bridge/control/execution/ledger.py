"""Store each change of an operation's stage, in one transaction with its audit entry.

The checks that must hold between processes are made here, inside that transaction: an `op_id` is used once, an
approval is answered once, a client keeps to its rate, and an entity is written by one sender at a time. A *sender* is
a process of the bridge, and `sharing` are the operations on one approval, the one that raised it first.
"""

import secrets
import sqlite3
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ambient_bridge.access import callers
from ambient_bridge.access.callers import is_active
from ambient_bridge.approvals import operations
from ambient_bridge.approvals.endings import requested
from ambient_bridge.approvals.operation import APPROVAL_SECONDS, Operation, Stage
from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.execution import audit_entries, code_tries, reports
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.errors import Forbidden, InvalidArgument, NotFound, RateLimited
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.caller import Caller

MOST_PENDING = 10
"""How many approvals one client may have open, and how many of its operations may share one."""
TIMED_OUT = f"the owner did not answer within {APPROVAL_SECONDS // 60} minutes"
PLAN_CHANGED = "the home or the policy changed, so it would no longer do what the owner was shown"
_REVOKED = "its client was revoked"


class AlreadyOnRecord(Exception):
    """The caller has already used this `op_id`. `operation` is what is stored under it."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation


class EntityBusy(Exception):
    """Another write to one of the entities is under way, or has ended since the plan was made."""


def enter(connection: sqlite3.Connection, operation: Operation, entry: Entry | None) -> None:
    """Store a new operation with its audit entry. Raises `AlreadyOnRecord` if its `op_id` has been used."""
    if existing := operations.find(connection, operation.caller.id, operation.op_id):
        raise AlreadyOnRecord(existing)
    operations.save(connection, operation)
    if entry:
        journal.append(connection, entry)


def ask(connection: sqlite3.Connection, operation: Operation, entry: Entry, *, own_op_id: bool) -> Operation:
    """Store a request that waits for the owner, and return its operation. Raises `RateLimited` if too many wait.

    A repeat of a pending request joins its approval, so the owner is asked once. The repeat is stored as an operation
    of its own only if the client gave it its `own_op_id`. Otherwise the first operation is returned.
    """
    now = time.time()
    approval_ids = set()
    same = []
    for other in operations.unfinished(connection):
        if other.stage is Stage.PENDING and other.caller.id == operation.caller.id and (other.expires_at or 0) > now:
            approval_ids.add(other.approval_id)
            # One that was partly sent has the digest of its rest, and is another request.
            if other.digest == operation.digest and not _is_partly_sent(other):
                same.append(other)
    if not same:
        _require_room_to_ask(len(approval_ids))
        operation = replace(operation, approval_id=secrets.token_hex(8), expires_at=now + APPROVAL_SECONDS)
    elif own_op_id:
        _require_room_to_ask(len(same))
        operation = _joining(operation, same[0])
    else:
        journal.append(connection, replace(entry, op_id=same[0].op_id, approval_id=same[0].approval_id))
        return same[0]
    enter(connection, operation, replace(entry, approval_id=operation.approval_id))
    return operation


def _require_room_to_ask(already: int) -> None:
    if already >= MOST_PENDING:
        raise RateLimited(
            f"This client already has {MOST_PENDING} requests waiting for the owner.",
            "Wait until the owner has answered them or they have expired.",
        )


def _joining(repeat: Operation, first: Operation) -> Operation:
    """Return a repeat of a pending request with the approval of the first, and with its times if it has any."""
    repeat = replace(repeat, approval_id=first.approval_id, expires_at=first.expires_at)
    if repeat.schedule:
        return replace(repeat, schedule=first.schedule, report=first.report, owner_report=first.owner_report)
    return repeat


def check_rate(connection: sqlite3.Connection, client: str, weight: int, most: int) -> None:
    """Raise `RateLimited` if changing `weight` more entities would take a client past `most` in the last minute."""
    if weight:
        require_within_rate(weight, most, operations.sent_since(connection, client, time.time() - 60))


def require_within_rate(weight: int, most: int, already: int = 0) -> None:
    """Raise `RateLimited` if `weight` more entities would pass `most`, after those `already` changed this minute."""
    if already + weight > most:
        raise RateLimited(
            f"This client may change {most} entities a minute (max_writes_per_minute), and this would pass that.",
            "Ask for fewer at once." if weight > most else None,
        )


def require_free(connection: sqlite3.Connection, plan: Plan, senders: Senders) -> None:
    """Raise `EntityBusy` if another write to one of the plan's entities, or another edit, has come in between."""
    since = operations.select(connection, "ended_at BETWEEN ? AND ?", plan.context.now.timestamp(), time.time())
    elsewhere = operations.select(connection, "stage IN ('pending', 'sending') AND sender != ?", senders.own)
    for other in since + elsewhere:
        if _overlaps(other, plan) and (other.ended_at or senders.is_alive(other.sender)):
            raise EntityBusy


def _overlaps(other: Operation, plan: Plan) -> bool:
    """Tell whether an operation has an outcome on one of the plan's entities, or both edit the configuration."""
    for effect in requested(other.owner_report.effects):
        if not effect.outcome:
            continue
        if effect.entity_id in plan.held or (plan.is_an_edit and effect.action in MANAGING):
            return True
    return False


def begin(connection: sqlite3.Connection, operation: Operation, entry: Entry, plan: Plan, senders: Senders) -> None:
    """Store that an operation is being sent. Once this has committed, and not before, its calls may leave.

    It raises if an entity is busy or the approval is no longer open. A request that needed no approval is also held to
    its client's rate, and refused if that client has been revoked.
    """
    require_free(connection, plan, senders)
    if operation.approval_id:
        sharing = open_approval(connection, operation.approval_id)
        if sharing[0].question != operation.question:  # another answer has had its try meanwhile
            raise _already_answered()
        save_all(connection, sharing, operation)
        journal.append(connection, entry)
        return
    if not is_active(connection, operation.caller.id):
        raise Forbidden("This client has been revoked.")
    if not operations.find(connection, operation.caller.id, operation.op_id):
        check_rate(connection, operation.caller.name, operation.weight, plan.context.policy.max_writes_per_minute)
    enter(connection, operation, entry)


def finish(
    connection: sqlite3.Connection, operation: Operation, entry: Entry | None, roots: Mapping[str, int] | None = None
) -> None:
    """Record the outcomes of an operation that was sent. There is no entry where only the watching has changed.

    `roots` gives the step of each of its calls by the call's context, so that another process can follow them.
    """
    if operation.approval_id:
        save_all(connection, _sharing(connection, operation.approval_id), operation)
    operations.save(connection, operation, entry.contexts if entry else ())
    operations.save_roots(connection, operation, roots or {})
    if entry:
        journal.append(connection, entry)


def unwatched(connection: sqlite3.Connection, senders: Senders) -> list[Operation]:
    """Return the operations whose outcomes may still change, and whose process has ended."""
    elsewhere = operations.select(connection, "watched IS NOT NULL AND sender != ?", senders.own)
    return [operation for operation in elsewhere if not senders.is_alive(operation.sender)]


def take_over(connection: sqlite3.Connection, senders: Senders) -> list[Operation]:
    """Make this process the one that watches the `unwatched` operations, and return them."""
    taken = [replace(operation, sender=senders.own) for operation in unwatched(connection, senders)]
    for operation in taken:
        operations.save(connection, operation)
    return taken


def open_approval(connection: sqlite3.Connection, approval_id: str) -> list[Operation]:
    """Return the operations that wait on an approval, the one that raised it first. Raises unless it is open."""
    sharing = _sharing(connection, approval_id)
    if not sharing:
        raise NotFound("There is no such approval.", "`ambient-bridge approvals list` shows those that are open.")
    first = sharing[0]
    if first.stage is Stage.EXPIRED or (first.stage is Stage.PENDING and _why_lapsed(connection, first)):
        raise InvalidArgument("That request has expired, so this answer sent nothing.", "The client can ask again.")
    if first.stage is Stage.CANCELLED:
        raise InvalidArgument(
            "That request has been cancelled, so this answer sent nothing.", "The client can ask again."
        )
    if first.stage is not Stage.PENDING:
        raise _already_answered()
    return sharing


def with_present_scope(connection: sqlite3.Connection, caller: Caller) -> Caller:
    """Return the caller of a request that has waited, with the scope that the owner gives it now."""
    record = callers.find(connection, caller.id)
    return replace(caller, scope=record.scope) if record else caller


def close(
    connection: sqlite3.Connection,
    sharing: Sequence[Operation],
    status: Status,
    approver: str | None,
    why: str | None,
    *,
    approver_name: str | None = None,
) -> Operation:
    """End a pending request as declined, expired or cancelled, and return it.

    One that was partly sent before a code was refused ends as done, with the refused steps failed.
    """
    first = sharing[0]
    if _is_partly_sent(first):
        closed = code_tries.given_up(first)
    else:
        closed = replace(with_status(first, status, why), approver=approver, approver_name=approver_name)
    save_all(connection, sharing, closed)
    entry = audit_entries.of_operation(AuditEvent(status), closed)
    journal.append(connection, replace(entry, approver=approver, approver_name=approver_name))
    return closed


def with_status(unsent: Operation, status: Status, why: str | None = None) -> Operation:
    """Return an unsent operation with a new status, such as `expired`, in its stage and in both its reports."""
    return replace(
        unsent,
        stage=Stage(status),
        report=reports.ended(unsent.report, status, why),
        owner_report=reports.ended(unsent.owner_report, status, why),
    )


def overdue(connection: sqlite3.Connection, senders: Senders) -> list[Operation]:
    """Return the pending requests that have lapsed, and the operations whose process died while sending them."""
    to_settle = []
    for operation in operations.unfinished(connection):
        if operation.stage is Stage.PENDING:
            if _why_lapsed(connection, operation):
                to_settle.append(operation)
        elif not senders.is_alive(operation.sender):
            to_settle.append(operation)
    return to_settle


def settle_overdue(connection: sqlite3.Connection, senders: Senders) -> None:
    """End the `overdue` operations: a pending one expires, and a sending one is done with its outcomes unknown."""
    groups: dict[object, list[Operation]] = {}
    for operation in overdue(connection, senders):
        groups.setdefault(operation.sending_key, []).append(operation)
    for sharing in groups.values():
        if sharing[0].stage is Stage.PENDING:
            close(connection, sharing, Status.EXPIRED, None, _why_lapsed(connection, sharing[0]))
        else:
            abandoned = replace(sharing[0], stage=Stage.DONE)
            finish(connection, abandoned, audit_entries.of_operation(AuditEvent.DONE, abandoned))


def _already_answered() -> InvalidArgument:
    return InvalidArgument("That request has already been answered.", "Only the first answer counts.")


def _is_partly_sent(pending: Operation) -> bool:
    """Tell whether some steps of a pending request were sent, in a try in which another step's code was refused."""
    return bool(pending.question and pending.question.sent)


def _why_lapsed(connection: sqlite3.Connection, operation: Operation) -> str | None:
    """Return why a pending request can no longer be approved, or None if it can."""
    if (operation.expires_at or 0) <= time.time():
        return TIMED_OUT
    if not is_active(connection, operation.caller.id):
        return _REVOKED
    return None


def _sharing(connection: sqlite3.Connection, approval_id: str) -> list[Operation]:
    return operations.select(connection, "approval_id = ? ORDER BY id", approval_id)


def save_all(connection: sqlite3.Connection, sharing: Sequence[Operation], updated: Operation) -> None:
    """Save a copy of the updated operation under the `op_id` of each that shares its approval.

    Only one of them is sent, so the others are not watched and do not count towards the rate.
    """
    for other in sharing:
        copy = replace(updated, op_id=other.op_id, arguments_hash=other.arguments_hash, tool=other.tool)
        if other.op_id != updated.op_id:
            copy = replace(
                copy, weight=0, sent_at=None, watched=(), created_at=other.created_at, trace_id=other.trace_id
            )
        operations.save(connection, copy)
