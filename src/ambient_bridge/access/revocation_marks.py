"""An empty file beside the database for each caller that has been revoked.

Making one needs no room on the disk, so a revocation holds when the database cannot be written. It also outlasts the
database, so a backup cannot bring a revoked token back.
"""

import sqlite3
from pathlib import Path

from ambient_bridge.store.files import sync

_SUFFIX = ".revoked"


def marks_folder(connection: sqlite3.Connection) -> Path:
    """Return the folder of the connection's database."""
    return Path(connection.execute("PRAGMA database_list").fetchone()[2]).parent


def mark_revoked(folder: Path, caller_id: str) -> None:
    """Leave the caller's mark, durably. Raises `OSError` if the folder does not take it."""
    if marked_at(folder, caller_id) is None:
        (folder / f"{caller_id}{_SUFFIX}").touch(mode=0o600)
        sync(folder)


def marked_at(folder: Path, caller_id: str) -> float | None:
    """Return when the caller's mark was left, or None if it has none."""
    try:
        return (folder / f"{caller_id}{_SUFFIX}").stat().st_mtime
    except OSError:
        return None
