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
    reached = _with_what_follows(connection, named)
    unsent = [operation for operation in reached if operation.stage in (Stage.PENDING, *WAITING)]
    for operation in unsent:
        _require_cancellable(operation)
    if found := unsent or [operation for operation in reached if operation.stage is Stage.CANCELLED]:
        return found
    if named.stage in (Stage.SENDING, Stage.DONE):
        raise InvalidArgument(
            f"{op_id} has been sent, so it cannot be cancelled.", "ha_undo puts back what it changed."
        )
    raise InvalidArgument(f"{op_id} is {named.stage}, and will not be sent.", "There is nothing to cancel.")


def cancel_for_client(connection: sqlite3.Connection, caller: Caller, op_id: str) -> list[Operation]:
    """Cancel all of `to_cancel`, and return those operations as they then stand."""
    found = to_cancel(connection, caller, op_id)
    for operation in found:
        # Repeats in one batch share an approval, and end together.
        stored = operations.find(connection, caller.id, operation.op_id) or operation
        if stored.stage in WAITING:
            schedule_ledger.end(connection, stored, AuditEvent.CANCELLED, _BY_ITS_CLIENT)
        elif stored.stage is Stage.PENDING and stored.approval_id:
            sharing = ledger.open_approval(connection, stored.approval_id)
            ledger.close(connection, sharing, Status.CANCELLED, None, _BY_ITS_CLIENT)
    return [operations.find(connection, caller.id, operation.op_id) or operation for operation in found]


def cancel_for_owner(connection: sqlite3.Connection, schedule_id: str, owner: str) -> Operation:
    """Cancel any operation that waits for its time. `owner` says who did it, or where."""
    waiting = next(iter(operations.sharing_schedule(connection, schedule_id)), None)
    if waiting is None:
        raise NotFound("There is no such request.", "Look under Later.")
    if waiting.stage not in WAITING:
        raise InvalidArgument("That request no longer waits, so nothing was cancelled.", "This page says how it ended.")
    return schedule_ledger.end(connection, waiting, AuditEvent.CANCELLED, "by the owner", by=owner)


def _with_what_follows(connection: sqlite3.Connection, operation: Operation) -> list[Operation]:
    schedule = operation.owner_report.schedule
    found = [operation]
    for op_id in (*operation.parts, *(schedule.put_back_op_ids if schedule else ())):
        if following := operations.find(connection, operation.caller.id, op_id):
            found += _with_what_follows(connection, following)
    return found


def _require_cancellable(operation: Operation) -> None:
    """Otherwise a yes to ten minutes would be a yes for ever."""
    schedule = operation.schedule
    if schedule and schedule.follows and (schedule.secures or operation.approver):
        raise Forbidden(
            "That has been sent, and only the owner can call off putting it back. Nothing was cancelled.",
            "To end it sooner, ask for that now, such as lock or turn_off.",
        )
