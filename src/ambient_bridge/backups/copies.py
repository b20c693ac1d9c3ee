"""What taking and restoring share: a checked copy of a database, and the policy file that travels in a backup."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ambient_bridge.errors import StorageError
from ambient_bridge.store.database_file import DatabaseFile
from ambient_bridge.store.opening import OpenMode, connect


@contextmanager
def checked_copy(source: DatabaseFile, path: Path) -> Iterator[sqlite3.Connection]:
    """Copy one snapshot of `source` to a new private file, check every page and index, and yield its connection."""
    path.touch(mode=0o600, exist_ok=False)
    with closing(connect(path, OpenMode.WRITE)) as copy:

        def copy_pages(connection: sqlite3.Connection) -> None:
            try:
                connection.backup(copy)
            except sqlite3.OperationalError as error:
                raise not_written(path.parent.parent, error) from error
            # One file, which opens on a read-only disk too.
            copy.execute("PRAGMA journal_mode = DELETE")
            if copy.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                raise source.damaged("it fails SQLite's check")

        source.read(copy_pages)
        yield copy


def not_written(folder: Path, error: OSError | sqlite3.Error) -> StorageError:
    """Return the error for a copy that could not be made in this folder."""
    cause = error.strerror if isinstance(error, OSError) else error
    return StorageError(
        f"The copy could not be written in {folder}: {cause}.",
        "Check that the folder exists, can be written to and has room for the whole database.",
    )


def pack_policy(copy: sqlite3.Connection, content: bytes) -> None:
    """Store the data folder's policy file in a backup."""
    copy.execute("CREATE TABLE IF NOT EXISTS backed_up_policy (content BLOB NOT NULL)")
    copy.execute("DELETE FROM backed_up_policy")
    copy.execute("INSERT INTO backed_up_policy VALUES (?)", (content,))


def unpack_policy(copy: sqlite3.Connection) -> bytes | None:
    """Take the policy file out of a copy of a backup, if it has one."""
    if not copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'backed_up_policy'").fetchone():
        return None
    (content,) = copy.execute("SELECT content FROM backed_up_policy").fetchall()[0]
    copy.execute("DROP TABLE backed_up_policy")
    return bytes(content)
