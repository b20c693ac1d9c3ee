"""Connect to the database, and make sure first that it exists and is whole."""

import sqlite3
from contextlib import closing, suppress
from enum import StrEnum
from pathlib import Path

import structlog

from ambient_bridge.errors import StorageError
from ambient_bridge.store.faults import DatabaseFault, DatabaseUnusable
from ambient_bridge.store.files import changing_lock, journal_files, set_aside, size_of

BACKUP_MARK = int.from_bytes(b"AmBk")
"""The `application_id` of a backup. A database that is in use has none."""

_SETTINGS = (
    "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; "
    f"PRAGMA journal_size_limit = {8 * 2**20}"
)

log = structlog.get_logger()


class OpenMode(StrEnum):
    """The parameters of SQLite's URI. None of them creates the database."""

    WRITE = "mode=rw"
    READ = "mode=ro"
    """It never merges the write-ahead log into the file, as the last other connection to close does."""
    READ_WITHOUT_SPACE = "mode=ro&readonly_shm=1"
    """It keeps the log's index in memory, and so needs no room on the disk."""
    READ_WITHOUT_INDEX = "mode=ro&vfs=unix-none"
    """It is for a copy that has its log but not the log's index. It takes no lock, so nothing may be writing."""
    FILE_ALONE = "immutable=1"
    """It ignores the log and takes no lock, so nothing may be writing."""


def address_of(path: Path, mode: OpenMode) -> str:
    """Return the URI that opens the file in this mode."""
    return f"{path.absolute().as_uri()}?{mode}"


def connect(path: Path, mode: OpenMode, lock_wait_seconds: float = 5) -> sqlite3.Connection:
    """Return a connection that has read the schema, so that a file that cannot be opened fails here."""
    address = address_of(path, mode)
    connection = sqlite3.connect(address, lock_wait_seconds, isolation_level=None, check_same_thread=False, uri=True)
    connection.row_factory = sqlite3.Row
    try:
        if mode is OpenMode.READ_WITHOUT_INDEX:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.executescript(f"{_SETTINGS}; SELECT count(*) FROM sqlite_master")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def create_if_missing(path: Path) -> None:
    """Make an empty, private database. The log of one that is gone is set aside, since SQLite would delete it."""
    if path.exists():
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with changing_lock(path):
        if path.exists():
            return
        if not path.is_symlink() and (folder := set_aside(path)):
            log.warning("The database is gone, so a new one is made. Its journal was kept", folder=str(folder))
        path.touch(mode=0o600)


def is_backup(path: Path) -> bool:
    """Say whether the file itself, whatever a log beside it holds, is one that `backup` wrote."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(address_of(path, OpenMode.FILE_ALONE), uri=True)) as connection,
    ):
        # Without its log a database may lack pages that its header counts, which this lets pass.
        connection.execute("PRAGMA writable_schema = ON")
        return bool(connection.execute("PRAGMA application_id").fetchone()[0] == BACKUP_MARK)
    return False


def require_own_log(path: Path) -> None:
    """Refuse a backup that was copied in beside another database's log, which SQLite would merge into it."""
    if size_of(journal_files(path)[0]) and is_backup(path):
        raise StorageError(
            f"{path.name} in DATA_DIR is a backup, and {path.name}-wal beside it belongs to the database that it "
            "replaced. Both have been left as they are.",
            "Put the backup in place with `ambient-bridge restore FILE`, which sets the old files aside.",
        )


def require_whole(connection: sqlite3.Connection) -> None:
    """Raise `DatabaseUnusable` if the database fails SQLite's quick check."""
    if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise DatabaseUnusable(DatabaseFault.DAMAGED, "it fails SQLite's check")
