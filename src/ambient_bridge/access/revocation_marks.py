"""An empty file beside the database for each caller that has been revoked.

Making one needs no room on the disk, so a revocation holds when the database cannot be written. It also outlasts the
database, so a backup cannot bring a revoked token back.
"""

import sqlite3
from functools import lru_cache
from pathlib import Path

from ambient_bridge.errors import StorageError
from ambient_bridge.store.files import sync

_SUFFIX = ".revoked"


def marks_folder(connection: sqlite3.Connection) -> Path:
    """Return the folder of the connection's database."""
    return _folder_of(connection.execute("PRAGMA database_list").fetchone()[2])


def mark_revoked(folder: Path, caller_id: str) -> None:
    """Leave the caller's mark, durably. Raises `OSError` if the folder does not take it."""
    if marked_at(folder, caller_id) is None:
        _mark(folder, caller_id).touch(mode=0o600)
        sync(folder)


def marked_at(folder: Path, caller_id: str) -> float | None:
    """Return when the caller's mark was left, or None if it has none."""
    try:
        return _mark(folder, caller_id).stat().st_mtime
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StorageError(f"DATA_DIR cannot be read, so no token can be checked: {error.strerror}.") from error


# Every request looks for a mark, and building these paths would take longer than looking.
@lru_cache
def _folder_of(database_file: str) -> Path:
    return Path(database_file).parent


@lru_cache
def _mark(folder: Path, caller_id: str) -> Path:
    return folder / f"{caller_id}{_SUFFIX}"
