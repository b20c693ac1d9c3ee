"""Remove the audit rows that are older than AUDIT_RETENTION_DAYS, and give their space back.

A removal is first recorded as a row, which names the last link to go. The rows then go in steps so small that a write
to the home, which waits for the same lock, is hardly held up. If the rows that are due to go do not verify, they are
kept and a warning is logged. The ended operations of that age go too, so their `op_id`s are free again.
"""

import asyncio
import math
import sqlite3
import time
from collections.abc import Callable
from functools import partial

import structlog

from ambient_bridge.approvals.operations import OPEN_STAGES, forget_before
from ambient_bridge.audit.chain import Link, faults_through, last_pruned
from ambient_bridge.audit.journal import AuditEvent, Entry, append
from ambient_bridge.errors import StorageError
from ambient_bridge.home.periods import DAY
from ambient_bridge.redaction import Json
from ambient_bridge.store.database import Database

_ROWS_A_REMOVAL = 5000
_OPERATIONS_A_STEP = 25
_ROWS_A_STEP = 100
_BYTES_A_STEP = 256 * 1024
_PAGES_A_STEP = 32

log = structlog.get_logger()


async def prune_daily(database: Database, days: int) -> None:
    """Prune now and then once a day, until cancelled."""
    while True:
        try:
            if removed := await prune(database, days):
                log.info("Old audit rows were removed", rows=removed)
        except StorageError as error:
            log.warning(f"{error.message} {error.hint}")
        await asyncio.sleep(DAY)


async def prune(database: Database, days: int) -> int:
    """Remove old rows and operations, and return the number of rows. With 0 days, everything is kept."""
    if not days:
        return 0
    cutoff = time.time() - days * DAY
    await _in_steps(database, partial(_forget_operations, cutoff=cutoff))
    # A bridge may have stopped part of the way through a removal.
    total = await _in_steps(database, _delete_pruned_rows)
    while last := await database.search(partial(_last_to_go, cutoff=cutoff)):
        await database.write(partial(_record_removal, last=last, days=days))
        total += await _in_steps(database, _delete_pruned_rows)
    if await _in_steps(database, _release_pages):
        await database.checkpoint()
    return total


async def _in_steps(database: Database, step: Callable[[sqlite3.Connection], int]) -> int:
    """Repeat a write until it counts nothing done, and return the sum of its counts."""
    total = 0
    while True:
        started = time.monotonic()
        done = await database.write(step)
        if not done:
            return total
        total += done
        # Another process that waits for the lock only looks now and then, so the lock must be free half of the time.
        await asyncio.sleep(time.monotonic() - started)


def _forget_operations(connection: sqlite3.Connection, cutoff: float) -> int:
    oldest = connection.execute(
        f"SELECT created_at FROM operations WHERE created_at < ? AND stage NOT IN {OPEN_STAGES} "
        "ORDER BY created_at LIMIT ?",
        (cutoff, _OPERATIONS_A_STEP),
    ).fetchall()
    changes_before = connection.total_changes
    if oldest:
        forget_before(connection, math.nextafter(oldest[-1]["created_at"], math.inf))
    return connection.total_changes - changes_before


def _last_to_go(connection: sqlite3.Connection, cutoff: float) -> Link | None:
    """Return the end of the next removal, having checked the chain up to it."""
    last = None
    oldest = connection.execute("SELECT seq, hash, at < ? FROM audit ORDER BY seq LIMIT ?", (cutoff, _ROWS_A_REMOVAL))
    # Only from the start, with no gaps: a row stamped by a clock that was wrong goes when those before it go.
    for seq, hash, is_old in oldest:
        if not is_old:
            break
        last = Link(seq, hash)
    if last is None:
        return None
    fault = next(faults_through(connection, last.seq), None)
    if fault:
        raise StorageError(
            f"Old audit rows were kept, since removing them would hide a fault. {fault}",
            "Run `ambient-bridge audit verify`.",
        )
    return last


def _record_removal(connection: sqlite3.Connection, last: Link, days: int) -> None:
    if last.seq <= last_pruned(connection).seq:
        return  # another process got there first
    summary = f"Removed the rows up to {last.seq}, which were more than {days} days old."
    request: dict[str, Json] = {"last_seq": last.seq, "last_hash": last.hash}
    append(connection, Entry(AuditEvent.PRUNED, "bridge", "", "", "retention", request, summary))


def _delete_pruned_rows(connection: sqlite3.Connection) -> int:
    """Delete the next few rows of a removal that is on record, and return how many."""
    through = None
    size = 0
    query = "SELECT seq, length(entry) FROM audit WHERE seq <= ? ORDER BY seq LIMIT ?"
    for seq, length in connection.execute(query, (last_pruned(connection).seq, _ROWS_A_STEP)):
        through = seq
        size += length
        if size > _BYTES_A_STEP:
            break
    return connection.execute("DELETE FROM audit WHERE seq <= ?", (through,)).rowcount


def _release_pages(connection: sqlite3.Connection) -> int:
    free_before: int = connection.execute("PRAGMA freelist_count").fetchone()[0]
    for _ in range(min(free_before, _PAGES_A_STEP)):
        # Python's sqlite3 may stop this statement after its first page, whatever number it is given.
        connection.execute("PRAGMA incremental_vacuum(1)").close()
    free_after: int = connection.execute("PRAGMA freelist_count").fetchone()[0]
    return free_before - free_after
