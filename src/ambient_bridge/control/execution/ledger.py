"""Every change in an operation's standing, each made in one transaction with its audit entry.

The checks that must hold between processes are made here, inside that transaction: an `op_id` is used once, an
approval is answered once, a client keeps to its rate, and an entity is written by one sender at a time.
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
TIMED_OUT = f"the owner did not answer within {APPROVAL_SECONDS // 60} minutes"
PLAN_CHANGED = "the home or the policy changed, so it would no longer do what the owner was shown"
_REVOKED = "its client was revoked"


class AlreadyOnRecord(Exception):
    def __init__(self, operation: Operation) -> None:
        self.operation = operation


class EntityBusy(Exception):
    """Another write to one of the entities is under way, or has ended since the plan was made."""


def enter(connection: sqlite3.Connection, operation: Operation, entry: Entry | None) -> None:
    if existing := operations.find(connection, operation.caller.id, operation.op_id):
        raise AlreadyOnRecord(existing)
    operations.save(connection, operation)
    if entry:
        journal.append(connection, entry)


def ask(connection: sqlite3.Connection, operation: Operation, entry: Entry, *, own_op_id: bool) -> Operation:
    """A repeat of a pending request joins its approval, so the owner is asked once."""
    now = time.time()
    waiting = [
        other
        for other in operations.unfinished(connection)
        if other.stage is Stage.PENDING and other.caller.id == operation.caller.id and (other.expires_at or 0) > now
    ]
    # One that was partly sent before a code was refused has the digest of its rest, and is another request.
    whole = [other for other in waiting if not (other.question and other.question.sent)]
    same = [other for other in whole if other.digest == operation.digest]
    if same and not own_op_id:
        journal.append(connection, replace(entry, op_id=same[0].op_id, approval_id=same[0].approval_id))
        return same[0]
    if len(same) >= MOST_PENDING or (not same and len({other.approval_id for other in waiting}) >= MOST_PENDING):
        raise RateLimited(
            f"This client already has {MOST_PENDING} requests waiting for the owner.",
            "Wait until the owner has answered them or they have expired.",
        )
    operation = replace(
        operation,
        approval_id=same[0].approval_id if same else secrets.token_hex(8),
        expires_at=same[0].expires_at if same else now + APPROVAL_SECONDS,
    )
    if same and operation.schedule:
        first = same[0]
        operation = replace(operation, schedule=first.schedule, report=first.report, owner_report=first.owner_report)
    enter(connection, operation, replace(entry, approval_id=operation.approval_id))
    return operation


def check_rate(connection: sqlite3.Connection, client: str, weight: int, most: int) -> None:
    if weight:
        require_within_rate(weight, most, operations.sent_since(connection, client, time.time() - 60))


def require_within_rate(weight: int, most: int, already: int = 0) -> None:
    """Raise if a request would pass the rate, in a minute in which so many entities have already been changed."""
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
        sent = [effect for effect in requested(other.owner_report.effects) if effect.outcome]
        overlaps = any(one.entity_id in plan.held or (plan.is_an_edit and one.action in MANAGING) for one in sent)
        if overlaps and (other.ended_at or senders.is_alive(other.sender)):
            raise EntityBusy


def begin(connection: sqlite3.Connection, operation: Operation, entry: Entry, plan: Plan, senders: Senders) -> None:
    """Once this has committed, and not before, the calls may be sent."""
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
    sharing = _sharing(connection, operation.approval_id) if operation.approval_id else []
    save_all(connection, sharing, operation)
    operations.save(connection, operation, entry.contexts if entry else ())
    operations.save_roots(connection, operation, roots or {})
    if entry:
        journal.append(connection, entry)


def unwatched(connection: sqlite3.Connection, senders: Senders) -> list[Operation]:
    """Return the operations that have not settled, and whose process has ended."""
    elsewhere = operations.select(connection, "watched IS NOT NULL AND sender != ?", senders.own)
    return [operation for operation in elsewhere if not senders.is_alive(operation.sender)]


def take_over(connection: sqlite3.Connection, senders: Senders) -> list[Operation]:
    """Make this process the one that watches the `unwatched` operations, and return them."""
    taken = [replace(operation, sender=senders.own) for operation in unwatched(connection, senders)]
    for operation in taken:
        operations.save(connection, operation)
    return taken


def open_approval(connection: sqlite3.Connection, approval_id: str) -> list[Operation]:
    """The operations that wait on it, the one that raised it first."""
    sharing = _sharing(connection, approval_id)
    if not sharing:
        raise NotFound("There is no such approval.", "`ambient-bridge approvals list` shows those that are open.")
    if sharing[0].stage is Stage.EXPIRED or (sharing[0].stage is Stage.PENDING and _lapsed(connection, sharing[0])):
        raise InvalidArgument("That request has expired, so this answer sent nothing.", "The client can ask again.")
    if sharing[0].stage is Stage.CANCELLED:
        raise InvalidArgument(
            "That request has been cancelled, so this answer sent nothing.", "The client can ask again."
        )
    if sharing[0].stage is not Stage.PENDING:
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
    """End a pending request unsent. One that was partly sent, before a code was refused, is done."""
    first = sharing[0]
    closed = replace(with_status(first, status, why), approver=approver, approver_name=approver_name)
    if first.question and first.question.sent:
        closed = code_tries.given_up(first)
    save_all(connection, sharing, closed)
    entry = audit_entries.of_operation(AuditEvent(status), closed)
    journal.append(connection, replace(entry, approver=approver, approver_name=approver_name))
    return closed


def with_status(unsent: Operation, status: Status, why: str | None = None) -> Operation:
    """Return an operation that has not been sent, at another such stage."""
    return replace(
        unsent,
        stage=Stage(status),
        report=reports.ended(unsent.report, status, why),
        owner_report=reports.ended(unsent.owner_report, status, why),
    )


def overdue(connection: sqlite3.Connection, senders: Senders) -> list[Operation]:
    """Pending requests that have lapsed, and sendings whose process has died."""
    return [
        operation
        for operation in operations.unfinished(connection)
        if (
            _lapsed(connection, operation)
            if operation.stage is Stage.PENDING
            else not senders.is_alive(operation.sender)
        )
    ]


def settle_overdue(connection: sqlite3.Connection, senders: Senders) -> None:
    groups: dict[object, list[Operation]] = {}
    for operation in overdue(connection, senders):
        groups.setdefault(operation.sending_key, []).append(operation)
    for sharing in groups.values():
        if sharing[0].stage is Stage.PENDING:
            close(connection, sharing, Status.EXPIRED, None, _lapsed(connection, sharing[0]))
        else:
            abandoned = replace(sharing[0], stage=Stage.DONE)
            finish(connection, abandoned, audit_entries.of_operation(AuditEvent.DONE, abandoned))


def _already_answered() -> InvalidArgument:
    return InvalidArgument("That request has already been answered.", "Only the first answer counts.")


def _lapsed(connection: sqlite3.Connection, operation: Operation) -> str | None:
    if (operation.expires_at or 0) <= time.time():
        return TIMED_OUT
    return None if is_active(connection, operation.caller.id) else _REVOKED


def _sharing(connection: sqlite3.Connection, approval_id: str) -> list[Operation]:
    return operations.select(connection, "approval_id = ? ORDER BY id", approval_id)


def save_all(connection: sqlite3.Connection, sharing: Sequence[Operation], standing: Operation) -> None:
    """Give every operation on one approval this standing, each under its own `op_id`. Only one of them is sent."""
    for other in sharing:
        own = replace(standing, op_id=other.op_id, arguments_hash=other.arguments_hash, tool=other.tool)
        if other.op_id != standing.op_id:
            own = replace(own, weight=0, sent_at=None, watched=(), created_at=other.created_at, trace_id=other.trace_id)
        operations.save(connection, own)
