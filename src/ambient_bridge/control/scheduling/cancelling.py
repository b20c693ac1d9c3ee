"""Call off an operation that has not been sent. Each function is one transaction."""

import sqlite3

from ambient_bridge.approvals import operations
from ambient_bridge.approvals.operation import WAITING, Operation, Stage
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.execution import ledger, schedule_ledger
from ambient_bridge.errors import Forbidden, InvalidArgument, NotFound
from ambient_bridge.home.caller import Caller

_BY_ITS_CLIENT = "by its client"


def to_cancel(connection: sqlite3.Connection, caller: Caller, op_id: str) -> list[Operation]:
    """Return what a caller means by cancelling this `op_id`: the operation, a batch's parts, or its putting back."""
    named = operations.find(connection, caller.id, op_id)
    if named is None:
        raise NotFound(f"This client has no operation {op_id!r}.", "ha_get_operations lists its own.")
    related = _with_parts_and_put_backs(connection, named)
    unsent = [operation for operation in related if operation.stage in (Stage.PENDING, *WAITING)]
    for operation in unsent:
        _require_cancellable(operation)
    if unsent:
        return unsent
    already_cancelled = [operation for operation in related if operation.stage is Stage.CANCELLED]
    if already_cancelled:
        return already_cancelled
    if named.stage in (Stage.SENDING, Stage.DONE):
        raise InvalidArgument(
            f"{op_id} has been sent, so it cannot be cancelled.", "ha_undo puts back what it changed."
        )
    raise InvalidArgument(f"{op_id} is {named.stage}, and will not be sent.", "There is nothing to cancel.")


def cancel_for_client(connection: sqlite3.Connection, caller: Caller, op_id: str) -> list[Operation]:
    """Cancel all of `to_cancel`, and return those operations as they then stand."""
    cancelling = to_cancel(connection, caller, op_id)
    for operation in cancelling:
        # Repeats in one batch share an approval, and end together.
        stored = operations.find(connection, caller.id, operation.op_id) or operation
        if stored.stage in WAITING:
            schedule_ledger.end(connection, stored, AuditEvent.CANCELLED, _BY_ITS_CLIENT)
        elif stored.stage is Stage.PENDING and stored.approval_id:
            sharing = ledger.open_approval(connection, stored.approval_id)
            ledger.close(connection, sharing, Status.CANCELLED, None, _BY_ITS_CLIENT)
    return [operations.find(connection, caller.id, operation.op_id) or operation for operation in cancelling]


def cancel_for_owner(connection: sqlite3.Connection, schedule_id: str, owner: str) -> Operation:
    """Cancel any operation that waits for its time. `owner` says who did it, or where."""
    sharing = operations.sharing_schedule(connection, schedule_id)
    if not sharing:
        raise NotFound("There is no such request.", "Look under Later.")
    waiting = sharing[0]
    if waiting.stage not in WAITING:
        raise InvalidArgument("That request no longer waits, so nothing was cancelled.", "This page says how it ended.")
    return schedule_ledger.end(connection, waiting, AuditEvent.CANCELLED, "by the owner", by=owner)


def _with_parts_and_put_backs(connection: sqlite3.Connection, operation: Operation) -> list[Operation]:
    op_ids = list(operation.parts)
    if operation.owner_report.schedule:
        op_ids += operation.owner_report.schedule.put_back_op_ids
    related = [operation]
    for op_id in op_ids:
        other = operations.find(connection, operation.caller.id, op_id)
        if other:
            related += _with_parts_and_put_backs(connection, other)
    return related


def _require_cancellable(operation: Operation) -> None:
    """Raise if this is a put-back that only the owner may cancel: it locks or closes, or its request was approved.

    Otherwise a yes to ten minutes would be a yes for ever.
    """
    schedule = operation.schedule
    if schedule and schedule.follows and (schedule.secures or operation.approver):
        raise Forbidden(
            "That has been sent, and only the owner can call off putting it back. Nothing was cancelled.",
            "To end it sooner, ask for that now, such as lock or turn_off.",
        )
