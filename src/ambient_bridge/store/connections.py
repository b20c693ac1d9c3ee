"""The connections to one database: one for each kind of work, and all to the same files.

A file that is moved or replaced is noticed. `cp` over the open file is noticed only if its source is a backup.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from enum import Enum, auto
from pathlib import Path

from ambient_bridge.store.faults import DatabaseFault, DatabaseUnusable
from ambient_bridge.store.files import FileId, file_id, is_writable, journal_files, unlock_journal
from ambient_bridge.store.migrate import is_up_to_date, migrate
from ambient_bridge.store.opening import (
    OpenMode,
    address_of,
    connect,
    create_if_missing,
    is_backup,
    require_own_log,
    require_whole,
)


class Lane(Enum):
    """Work waits only for other work in its own lane. The slowest comes first."""

    WRITE = auto()
    SEARCH = auto()
    READ = auto()
    GLANCE = auto()


class Connections:
    """On a full disk they open for reading only, until `make_writable` succeeds."""

    def __init__(self, path: Path, lock_wait_seconds: float) -> None:
        """Create, check and migrate the database. Nothing is written to one that is damaged."""
        self._path, self._lock_wait_seconds = path, lock_wait_seconds
        self._locks = {lane: threading.Lock() for lane in Lane}
        self._open: dict[Lane, sqlite3.Connection] = {}
        self._mode = OpenMode.READ
        self._journal_ids: list[FileId | None] = []
        self._stamp: tuple[int, int] | None = None
        self._overwritten = False
        create_if_missing(path)
        self._journal = journal_files(path)
        self._file_id = file_id(path)
        if not is_writable(path.parent):
            raise DatabaseUnusable(DatabaseFault.READ_ONLY)
        require_own_log(path)
        # A reader would leave an empty log behind, and a writer would merge one that is there into a damaged file.
        with closing(self._connect(OpenMode.READ if self._journal[0].exists() else OpenMode.WRITE)[0]) as connection:
            require_whole(connection)
            up_to_date = is_up_to_date(connection, path)
        if not up_to_date:
            with closing(connect(path, OpenMode.WRITE, lock_wait_seconds)) as connection:
                migrate(connection, path)
        self._open_all()

    @contextmanager
    def use(self, lane: Lane) -> Iterator[sqlite3.Connection]:
        """Yield the lane's connection, which stays open meanwhile."""
        with self._locks[lane]:
            if lane not in self._open:
                raise DatabaseUnusable(DatabaseFault.FAILING, "it is not open")
            yield self._open[lane]

    def misplacement(self) -> DatabaseFault | None:
        """Say how the file that is open is no longer the one in the data folder, if it is not."""
        try:
            status = self._path.stat()
        except OSError:
            return DatabaseFault.GONE
        if (status.st_dev, status.st_ino) != self._file_id:
            return DatabaseFault.REPLACED
        # `cp` writes into the file that is there. Otherwise only a checkpoint changes it.
        if (stamp := (status.st_size, status.st_mtime_ns)) != self._stamp:
            self._overwritten = self._overwritten or not status.st_size or is_backup(self._path)
            self._stamp = stamp
        return DatabaseFault.REPLACED if self._overwritten else None

    def obstacle(self) -> DatabaseUnusable | None:
        """Say why the connections must be opened afresh before a write, if they must."""
        if self._mode is OpenMode.READ_WITHOUT_SPACE:
            return DatabaseUnusable(DatabaseFault.FULL)
        if self._mode is not OpenMode.WRITE:
            return DatabaseUnusable(DatabaseFault.READ_ONLY)
        if [file_id(file) for file in self._journal] != self._journal_ids:
            return DatabaseUnusable(DatabaseFault.FAILING, "its journal was removed")
        return None

    def make_writable(self) -> None:
        """Open the files afresh if there is an `obstacle`, and raise it if it remains."""
        if not (obstacle := self.obstacle()):
            return
        # The rows in a log that has no name would be lost with its last connection.
        if self._open and self._mode is OpenMode.WRITE and not self._merge_log():
            raise obstacle
        with ExitStack() as stack:
            for lock in self._locks.values():
                stack.enter_context(lock)
            # A process maps the log's index once for all its connections, so all must close before any opens.
            self.close()
            self._open_all()
        if obstacle := self.obstacle():
            raise obstacle

    def rescue(self) -> None:
        """Make a file that has been moved whole where it now is, and keep its log from any that takes its place."""
        if self._overwritten:
            return
        if self._merge_log() and file_id(self._path) not in (None, self._file_id):
            for file, opened in zip(self._journal, self._journal_ids, strict=True):
                if opened and file_id(file) == opened:
                    file.unlink(missing_ok=True)

    def close(self, *, merge_log: bool = True) -> None:
        """Close them all. The last connection to close merges the log into the file, unless it is a reader."""
        with ExitStack() as stack:
            if self._overwritten or not merge_log:
                with suppress(sqlite3.Error):
                    reader = stack.enter_context(
                        closing(sqlite3.connect(address_of(self._path, OpenMode.READ), uri=True))
                    )
                    # Its lock on the file is taken by the first read, even one that fails.
                    reader.execute("PRAGMA user_version")
            while self._open:
                self._open.popitem()[1].close()

    def _merge_log(self) -> bool:
        """Return whether the log is now empty."""
        with self.use(Lane.WRITE) as connection:
            was_busy = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return not was_busy

    def _open_all(self) -> None:
        self._open[Lane.WRITE], mode = self._connect(OpenMode.WRITE)
        for lane in (Lane.SEARCH, Lane.READ, Lane.GLANCE):
            self._open[lane] = connect(self._path, mode, self._lock_wait_seconds)
            self._open[lane].execute("PRAGMA query_only = ON")
        self._journal_ids = [file_id(file) for file in self._journal]
        # SQLite opens for reading what it may not write, and does not say so.
        self._mode = mode if all(map(is_writable, (self._path, *self._journal))) else OpenMode.READ

    def _connect(self, mode: OpenMode) -> tuple[sqlite3.Connection, OpenMode]:
        unlock_journal(self._path)
        try:
            return connect(self._path, mode, self._lock_wait_seconds), mode
        except sqlite3.Error as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_SHMOPEN):
                raise
        return connect(self._path, OpenMode.READ_WITHOUT_SPACE, self._lock_wait_seconds), OpenMode.READ_WITHOUT_SPACE
