"""Add later news to an operation that is done. Its steps and what follows from them are watched apart, perhaps by
two processes, so each change is made to the operation as it then stands on record."""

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


async def write_until_taken(database: Database, write: Callable[[sqlite3.Connection], None]) -> None:
    """Record what has happened. That cannot be called off, so this tries until the database takes it."""
    while True:
        with suppress(StorageError):
            return await database.write(write)
        await asyncio.sleep(_RETRY_SECONDS)


async def amend(database: Database, operation: Operation, change: Callable[[Operation], Operation]) -> Operation | None:
    """Return the operation as it stands after the change, or None if it is no longer on record as this sending.

    What has happened cannot be called off, so this tries until the database takes it.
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
    """After a refused code, a request may end unsent, or be sent again with a report of its own."""
    if stored.stage in (Stage.DECLINED, Stage.EXPIRED, Stage.CANCELLED):
        return True
    return bool(stored.question and stored.question.refusals) and stored.sent_at != operation.sent_at


def _replace(connection: sqlite3.Connection, stored: Operation, amended: Operation) -> bool:
    """Return False if it has been changed meanwhile."""
    if operations.find(connection, stored.caller.id, stored.op_id) != stored:
        return False
    has_news = amended.owner_report != stored.owner_report
    ledger.finish(connection, amended, audit_entries.of_operation(AuditEvent.SETTLED, amended) if has_news else None)
    return True
