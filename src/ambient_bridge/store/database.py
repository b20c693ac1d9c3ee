"""One SQLite file, shared by the server and by commands that run beside it.

Work runs off the event loop. Writes, reads and searches have a thread and a connection each, so none of them holds up
another. A write is durable, in the file that the data folder now holds, when it returns. Any failure of the file is a
`StorageError`.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol, Self, TypeVar

from ambient_bridge.errors import StorageError
from ambient_bridge.store.connections import Connections, Lane
from ambient_bridge.store.faults import DatabaseFault, DatabaseUnusable, explained
from ambient_bridge.store.files import FILE_NAME, free_bytes, is_writable

__all__ = ["FILE_NAME", "Database", "Searchable"]

_LOCK_WAIT_SECONDS = 3
# More than the record of an ordinary write takes.
_PROBE_BYTES = 128 * 1024

T = TypeVar("T")


class Searchable(Protocol):
    """A database whose audit log can be read."""

    async def search(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on one consistent snapshot, however long it takes."""


class Database:
    def __init__(self, folder: Path) -> None:
        """Open the file, creating or migrating it. A damaged one is left exactly as it is."""
        self.path, self._folder = folder / FILE_NAME, folder
        self._failure: DatabaseUnusable | None = None
        try:
            self._connections = Connections(self.path, _LOCK_WAIT_SECONDS)
        except (OSError, sqlite3.Error) as error:
            raise explained(error) from error
        self._writing = ThreadPoolExecutor(1, "database-writer")
        self._reading = ThreadPoolExecutor(1, "database-reader")
        self._searching = ThreadPoolExecutor(1, "database-searcher")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for thread in (self._writing, self._reading, self._searching):
            thread.shutdown()
        if self._connections.misplacement() and not self._is_damaged():
            with suppress(OSError, sqlite3.Error, StorageError):
                self._connections.rescue()
        self._connections.close(merge_log=not self._is_damaged())

    def identity(self) -> str:
        """Return what tells this bridge from another one on the same hub. All processes on the file share it."""
        return str(self._read(Lane.GLANCE, lambda db: db.execute("SELECT id FROM bridge_identity").fetchone()[0]))

    @property
    def problem(self) -> DatabaseUnusable | None:
        """Why writes fail just now, as far as can be told without trying one."""
        if fault := self._connections.misplacement():
            return DatabaseUnusable(fault)
        if not (is_writable(self._folder) and is_writable(self.path)):
            return DatabaseUnusable(DatabaseFault.READ_ONLY)
        with suppress(OSError):
            if free_bytes(self._folder) < _PROBE_BYTES and not self._is_damaged():
                return DatabaseUnusable(DatabaseFault.FULL)
        return self._failure or self._connections.obstacle()

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on one consistent snapshot. Rows are `sqlite3.Row`; fetch them inside `work`."""
        return await asyncio.wrap_future(self._reading.submit(self._read, Lane.READ, work))

    async def search(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run a read whose cost grows with the log. Only other searches wait for it."""
        return await asyncio.wrap_future(self._searching.submit(self._read, Lane.SEARCH, work))

    def glance(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Make one indexed look-up of what is permitted, on the event loop: that is quicker than the hop to a thread.

        It fails while the owner could not take a permission back.
        """
        self.require_revocable()
        return self._read(Lane.GLANCE, work)

    async def write(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` in one transaction, alone among all processes. If it raises, nothing is kept."""
        return await asyncio.wrap_future(self._writing.submit(self._write, work))

    async def probe(self) -> None:
        """Make a write that changes nothing. Raises the `StorageError` that a real one would."""
        await self.write(_write_filler)

    async def checkpoint(self) -> None:
        """Move what the write-ahead log holds into the file, which only then takes its new size."""
        await asyncio.wrap_future(self._writing.submit(self._checkpoint))

    def require_revocable(self) -> None:
        """Raise `StorageError` if no token could be revoked: the file is gone, or its folder is read-only."""
        if fault := self._connections.misplacement():
            raise DatabaseUnusable(fault)
        if not is_writable(self._folder):
            raise DatabaseUnusable(DatabaseFault.READ_ONLY)

    def _read(self, lane: Lane, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._explaining(lane), self._connections.use(lane) as connection, connection:
            connection.execute("BEGIN")
            return work(connection)

    def _write(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if self._is_damaged():
            raise DatabaseUnusable(DatabaseFault.DAMAGED)
        with self._explaining(Lane.WRITE):
            if self._connections.misplacement():
                with suppress(OSError, sqlite3.Error):
                    self._connections.rescue()
            self._require_writable()
            self._connections.make_writable()
            with self._connections.use(Lane.WRITE) as connection, connection:
                changes_before = connection.total_changes
                connection.execute("BEGIN IMMEDIATE")
                result = work(connection)
                # The wait for the lock may have been long.
                self._require_writable()
                changed = connection.total_changes != changes_before
        if changed and not self._is_damaged():
            self._failure = None
        return result

    def _checkpoint(self) -> None:
        with self._explaining(Lane.WRITE), self._connections.use(Lane.WRITE) as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _require_writable(self) -> None:
        self.require_revocable()
        if not is_writable(self.path):
            raise DatabaseUnusable(DatabaseFault.READ_ONLY)

    def _is_damaged(self) -> bool:
        return self._failure is not None and self._failure.fault is DatabaseFault.DAMAGED

    @contextmanager
    def _explaining(self, lane: Lane) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            failure = explained(error)
            if isinstance(failure, DatabaseUnusable):
                self._remember(failure, lane)
            raise failure from error

    def _remember(self, failure: DatabaseUnusable, lane: Lane) -> None:
        """Keep a failed write for `problem` until one succeeds, and damage for good."""
        if failure.fault is DatabaseFault.DAMAGED or (lane is Lane.WRITE and not self._is_damaged()):
            self._failure = failure


def _write_filler(connection: sqlite3.Connection) -> None:
    connection.execute("INSERT INTO write_probe VALUES (zeroblob(?))", (_PROBE_BYTES,))
    connection.execute("DELETE FROM write_probe")
