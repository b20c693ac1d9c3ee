"""One SQLite file, shared by the server and by commands that run beside it.

Work runs off the event loop. Reads and writes have a thread and a connection each, so a write that waits on a lock
or a disk holds up no read. A write is durable when it returns, and any failure of the file is a `StorageError`.
"""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Protocol, Self, TypeVar

from ambient_bridge.errors import StorageError
from ambient_bridge.store.migrate import migrate

FILE_NAME = "bridge.db"
_LOCK_WAIT_SECONDS = 3
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

T = TypeVar("T")


class Searchable(Protocol):
    """A database whose audit log can be read."""

    async def search(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on one consistent snapshot, however long it takes."""


class Database:
    def __init__(self, folder: Path) -> None:
        """Open the file, creating or migrating it. A damaged one is left exactly as it is."""
        self.path = folder / FILE_NAME
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with closing(self._connect()) as connection:
                # Checked first, because writing to a damaged file would spread the damage.
                if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    raise _damaged("it fails SQLite's check")
                migrate(connection, self.path)
            self._writer, self._reader, self._glancer = self._connect(), self._connect(), self._connect()
            self._searcher = self._connect()
            for reader in (self._reader, self._glancer, self._searcher):
                reader.execute("PRAGMA query_only = ON")
        except (OSError, sqlite3.Error) as error:
            raise _explained(error) from error
        self._writing = ThreadPoolExecutor(1, "database-writer")
        self._reading = ThreadPoolExecutor(1, "database-reader")
        self._searching = ThreadPoolExecutor(1, "database-searcher")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writing.shutdown()
        self._reading.shutdown()
        self._searching.shutdown()
        self._searcher.close()
        self._glancer.close()
        self._reader.close()
        self._writer.close()

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on one consistent snapshot. Rows are `sqlite3.Row`; fetch them inside `work`."""
        return await asyncio.wrap_future(self._reading.submit(self._transact, self._reader, "BEGIN", work))

    async def search(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run a read whose cost grows with the log. Only other searches wait for it."""
        return await asyncio.wrap_future(self._searching.submit(self._transact, self._searcher, "BEGIN", work))

    def glance(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """One indexed look-up, on the event loop itself: it takes less time than the hop to a thread would, and in
        WAL mode it waits for no writer."""
        return self._transact(self._glancer, "BEGIN", work)

    async def write(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` in one transaction, alone among all processes. If it raises, nothing is kept."""
        return await asyncio.wrap_future(self._writing.submit(self._transact, self._writer, "BEGIN IMMEDIATE", work))

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        try:
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _transact(self, connection: sqlite3.Connection, begin: str, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            with connection:
                connection.execute(begin)
                return work(connection)
        except sqlite3.Error as error:
            raise _explained(error) from error


def _explained(error: OSError | sqlite3.Error) -> StorageError:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
        return _damaged(str(error))
    return StorageError(f"The bridge's database cannot be used: {error}.")


def _damaged(how: str) -> StorageError:
    return StorageError(
        f"The bridge's database, {FILE_NAME} in DATA_DIR, is damaged: {how}. It has been left as it is.",
        "Restore it from a backup, or move it away to start with no tokens and an empty audit log.",
    )
