"""Keep a restore from undoing what the owner has since taken back or decided.

That is read from the marks of revocations, and from the database that is being replaced, as far as it is readable.
Every browser is signed out of the console, and a newer password stays. A hosted client that has refreshed its token
since the backup must connect again. The audit rows and `op_id`s since the backup stay only in the files set aside.
"""

import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ambient_bridge.access import callers
from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.approvals import operations, phone_choice
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.execution import ledger, schedule_ledger, wording
from ambient_bridge.errors import BridgeError
from ambient_bridge.store.database_file import DatabaseFile


@dataclass(frozen=True, slots=True)
class CarriedOver:
    """The tuples hold names of tokens and connections."""

    still_revoked: tuple[str, ...]
    """They were active in the backup, and have been revoked since."""
    unconfirmed: tuple[str, ...]
    """They work again, and the old database could not say whether they had been revoked."""
    lost: tuple[str, ...]
    """They were made after the backup."""
    expired_approvals: int
    kept_password: bool
    """The console's password has changed since, and the newer one stays."""
    expired_schedules: int = 0


def carry_over(connection: sqlite3.Connection, old: Path) -> CarriedOver:
    """Change the restored database, in the caller's transaction. The old one is only read."""
    in_backup = callers.everyone(connection)
    since = {row["id"]: callers.record_of(row) for row in _old_rows(old, "callers")}
    active = [record for record in in_backup if record.active]

    for record in since.values():
        if record.revoked_at is not None:
            callers.record_revocation(connection, record.id, record.revoked_reason, record.revoked_at)
    for record in in_backup:
        if newer := since.get(record.id):
            _keep_the_lesser_access(connection, record, newer)
    callers.record_marked(connection, old.parent)
    _drop_spent_secrets(connection, old, known=set(since))
    # Without its pin, a trust rule that has lapsed would be pinned afresh to the routine as it is now.
    for pin in _old_rows(old, "trust_pins"):
        connection.execute("INSERT OR REPLACE INTO trust_pins VALUES (:rule, :policy_file, :definitions)", dict(pin))
    for route in _old_rows(old, "remembered_routes"):
        connection.execute("INSERT OR REPLACE INTO remembered_routes VALUES (?, ?, ?, ?, ?)", tuple(route))
    connection.execute("DELETE FROM owner_keys")
    _keep_phone(connection, old)

    working = {record.id for record in callers.everyone(connection) if record.active}
    restored = {record.id for record in in_backup}
    return CarriedOver(
        still_revoked=tuple(record.name for record in active if record.id not in working),
        unconfirmed=tuple(record.name for record in active if record.id in working and record.id not in since),
        lost=tuple(record.name for record in since.values() if record.active and record.id not in restored),
        expired_approvals=_expire_approvals(connection),
        expired_schedules=_expire_schedules(connection, old),
        kept_password=_keep_password(connection, old),
    )


def _keep_the_lesser_access(connection: sqlite3.Connection, restored: CallerRecord, newer: CallerRecord) -> None:
    """A scope that has been lowered since stays low, and an end date that has been brought forward stays near."""
    scope = newer.scope if restored.scope.covers(newer.scope) else restored.scope
    ends_at = min((end for end in (restored.ends_at, newer.ends_at) if end is not None), default=None)
    if (scope, ends_at) != (restored.scope, restored.ends_at):
        callers.set_access(connection, restored.id, scope, ends_at)


def _old_rows(old: Path, table: str) -> list[sqlite3.Row]:
    """Return none if the old database is gone, or is damaged in that table."""
    with suppress(BridgeError), DatabaseFile(old) as database:
        return database.read(lambda connection: connection.execute(f"SELECT * FROM {table}").fetchall())
    return []


def _drop_spent_secrets(connection: sqlite3.Connection, old: Path, known: set[str]) -> None:
    """A code or a refresh token that has been used since the backup must not work a second time."""
    unspent = {row["hash"] for row in _old_rows(old, "oauth_refresh_tokens") if row["used_at"] is None}
    for hash, caller_id in connection.execute("SELECT hash, caller_id FROM oauth_refresh_tokens").fetchall():
        if caller_id in known and hash not in unspent:
            connection.execute("DELETE FROM oauth_refresh_tokens WHERE hash = ?", (hash,))
    connection.execute("DELETE FROM oauth_codes")
    connection.execute("DELETE FROM oauth_requests")


def _expire_approvals(connection: sqlite3.Connection) -> int:
    """Each may have been declined since, or approved and sent."""
    waiting: dict[str | None, list[Operation]] = {}
    for operation in operations.unfinished(connection):
        if operation.stage is Stage.PENDING:
            waiting.setdefault(operation.approval_id, []).append(operation)
    for sharing in waiting.values():
        ledger.close(connection, sharing, Status.EXPIRED, None, wording.RESTORED)
    return len(waiting)


def _expire_schedules(connection: sqlite3.Connection, old: Path) -> int:
    """What the old database had still to put back goes on waiting. The owner is told that the rest is missed."""
    newer: list[Operation] = []
    with suppress(BridgeError), DatabaseFile(old) as database:
        newer = database.read(operations.waiting)
    for operation in newer:
        operations.save(connection, operation)
    put_backs = [operation.schedule for operation in newer if operation.schedule and operation.schedule.follows]
    ending = [operation for operation in operations.waiting(connection) if operation.schedule not in put_backs]
    for operation in ending:
        schedule_ledger.end(connection, operation, AuditEvent.MISSED, wording.RESTORED)
    return len(ending)


def _keep_phone(connection: sqlite3.Connection, old: Path) -> None:
    """A phone that has been lost and replaced since the backup must not get approvals again."""
    with suppress(BridgeError), DatabaseFile(old) as database:
        phone_choice.store(connection, database.read(phone_choice.stored))


def _keep_password(connection: sqlite3.Connection, old: Path) -> bool:
    for row in _old_rows(old, "owner_password"):
        if not connection.execute("SELECT 1 FROM owner_password WHERE hash = ?", (row["hash"],)).fetchone():
            connection.execute("INSERT OR REPLACE INTO owner_password VALUES (1, ?)", (row["hash"],))
            return True
    return False
