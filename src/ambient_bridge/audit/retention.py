"""Remove what is older than AUDIT_RETENTION_DAYS. Each removal is itself a row, which names the last link removed."""

import asyncio
import sqlite3
import time
from functools import partial
from itertools import takewhile

import structlog

from ambient_bridge.approvals.operations import forget_before
from ambient_bridge.audit.chain import faults_through
from ambient_bridge.audit.journal import AuditEvent, Entry, append
from ambient_bridge.errors import StorageError
from ambient_bridge.home.periods import DAY
from ambient_bridge.store.database import Database

# Few enough that a write to the home, which waits for the same lock, is not held up for long.
_ROWS_AT_ONCE = 5000

log = structlog.get_logger()


async def prune_daily(database: Database, days: int) -> None:
    """Runs until it is cancelled."""
    while True:
        try:
            if removed := await prune(database, days):
                log.info("Old audit rows were removed", rows=removed)
        except StorageError as error:
            log.warning(f"{error.message} {error.hint}")
        await asyncio.sleep(DAY)


async def prune(database: Database, days: int) -> int:
    """Returns the number of rows removed. With 0 days, everything is kept."""
    if not days:
        return 0
    cutoff, total = time.time() - days * DAY, 0
    await database.write(lambda connection: forget_before(connection, cutoff))
    while removed := await database.write(partial(_remove_oldest, cutoff=cutoff, days=days)):
        total += removed
    return total


def _remove_oldest(connection: sqlite3.Connection, cutoff: float, days: int) -> int:
    oldest = connection.execute("SELECT seq, at < ?, hash FROM audit ORDER BY seq LIMIT ?", (cutoff, _ROWS_AT_ONCE))
    # Only from the start, with no gaps: a row stamped by a clock that was wrong goes when those before it go.
    old = list(takewhile(lambda row: row[1], oldest.fetchall()))
    if not old:
        return 0
    seq, _, hash = old[-1]
    if fault := next(faults_through(connection, seq), None):
        raise StorageError(
            f"Old audit rows were kept, since removing them would hide a fault. {fault}",
            "Run `ambient-bridge audit verify`.",
        )
    summary = f"Removed the rows up to {seq}, which were more than {days} days old."
    append(
        connection,
        Entry(AuditEvent.PRUNED, "bridge", "", "", "retention", {"last_seq": seq, "last_hash": hash}, summary),
    )
    connection.execute("DELETE FROM audit WHERE seq <= ?", (seq,))
    return len(old)
