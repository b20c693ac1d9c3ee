"""A database that is only read, and never created, migrated or repaired: a backup, or the one in the data folder."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar

from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound
from ambient_bridge.store.faults import DatabaseFault, DatabaseUnusable, explained
from ambient_bridge.store.files import is_writable, journal_files, size_of
from ambient_bridge.store.migrate import format_of
from ambient_bridge.store.opening import OpenMode, connect

_NAME_A_BACKUP = "Name a file that `ambient-bridge backup` wrote."
_NO_PLACE_FOR_THE_INDEX = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR)

T = TypeVar("T")


class DatabaseFile:
    """It may be in an older format, and on a disk that is full or read-only."""

    def __init__(self, path: Path, *, is_live: bool = False) -> None:
        """Open the file. `is_live` says that it is the one in the data folder, which errors then speak of."""
        self.path, self._is_live = path, is_live
        if not path.is_file():
            hint = "Check DATA_DIR, or give the right --env-file." if is_live else "Check the file's name."
            raise NotFound(f"There is no database at {path}.", hint)
        with self._explaining():
            self._connection = _connect(path)
        try:
            self.read(self._require_ours)
        except BaseException:
            self._connection.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on one consistent snapshot."""
        with self._explaining(), self._connection:
            self._connection.execute("BEGIN")
            return work(self._connection)

    async def search(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `read`. Only commands use this class, and their event loop has nothing else to do."""
        await asyncio.sleep(0)  # where Ctrl-C takes effect
        return self.read(work)

    def damaged(self, how: str) -> BridgeError:
        """Return the error that says that this file is damaged."""
        if self._is_live:
            return DatabaseUnusable(DatabaseFault.DAMAGED, how)
        return InvalidArgument(f"{self.path} is damaged, or is not a database: {how}.", _NAME_A_BACKUP)

    def _require_ours(self, connection: sqlite3.Connection) -> None:
        has_log = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'audit_by_time'").fetchone()
        if not has_log or not format_of(connection):
            raise InvalidArgument(f"{self.path} is not a database of Ambient Bridge.", _NAME_A_BACKUP)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            failure = explained(error)
            if isinstance(failure, DatabaseUnusable) and failure.fault is DatabaseFault.DAMAGED:
                raise self.damaged(str(error)) from error
            if self._is_live:
                raise failure from error
            raise InvalidArgument(f"{self.path} cannot be read: {error}.", _NAME_A_BACKUP) from error


def _connect(path: Path) -> sqlite3.Connection:
    log, index = journal_files(path)
    # With no log, nothing has the file open. A reader would then leave an empty log behind, and a writer does not.
    is_closed = not log.exists()
    if is_closed and not is_writable(path.parent):
        return connect(path, OpenMode.FILE_ALONE)
    try:
        connection = connect(path, OpenMode.WRITE if is_closed and is_writable(path) else OpenMode.READ)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in _NO_PLACE_FOR_THE_INDEX:
            raise
        if not size_of(log):
            return connect(path, OpenMode.FILE_ALONE)
        return connect(path, OpenMode.READ_WITHOUT_SPACE if index.exists() else OpenMode.READ_WITHOUT_INDEX)
    connection.execute("PRAGMA query_only = ON")
    return connection
