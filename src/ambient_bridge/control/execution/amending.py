"""Add later news to an operation that is done.

Its steps and what follows from them are watched apart, perhaps by two processes, so each change is made to the
operation as it then stands on record. What has happened cannot be called off, so a write that fails is tried again.
"""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ambient_bridge.approvals import operations
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.control.execution import audit_entries, ledger
from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database

_RETRY_SECONDS = 2


async def write_with_retry(database: Database, write: Callable[[sqlite3.Connection], None]) -> None:
    """Run a transaction, and try again until the database takes it."""
    while True:
        with suppress(StorageError):
            return await database.write(write)
        await asyncio.sleep(_RETRY_SECONDS)


async def amend(database: Database, operation: Operation, change: Callable[[Operation], Operation]) -> Operation | None:
    """Apply a change to the stored operation, once that is done, and return the result.

    Return None if the operation is no longer on record, or has been ended unsent or sent again since.
    """
    while True:
        with suppress(StorageError):
            stored = await database.read(partial(operations.find, caller_id=operation.caller.id, op_id=operation.op_id))
            if stored is None or _is_superseded(operation, stored):
                return None
            if stored.stage is Stage.DONE:
                amended = change(stored)
                if amended == stored or await database.write(partial(_replace, stored=stored, amended=amended)):
                    return amended
                continue
        await asyncio.sleep(_RETRY_SECONDS)


def _is_superseded(operation: Operation, stored: Operation) -> bool:
    """Tell whether the request, after a refused code, has ended unsent or been sent again with a report of its own."""
    if stored.stage in (Stage.DECLINED, Stage.EXPIRED, Stage.CANCELLED):
        return True
    had_a_refused_code = bool(stored.question and stored.question.refusals)
    return had_a_refused_code and stored.sent_at != operation.sent_at


def _replace(connection: sqlite3.Connection, stored: Operation, amended: Operation) -> bool:
    """Save the amended operation and return True, or return False if the stored one has changed since it was read."""
    if operations.find(connection, stored.caller.id, stored.op_id) != stored:
        return False
    entry = None
    if amended.owner_report != stored.owner_report:
        entry = audit_entries.of_operation(AuditEvent.SETTLED, amended)
    ledger.finish(connection, amended, entry)
    return True
