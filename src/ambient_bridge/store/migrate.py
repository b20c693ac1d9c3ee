"""Bring a database up to date. `user_version` is the number of the last file in `migrations/` that it has had."""

import sqlite3
from importlib.resources import files
from pathlib import Path

import structlog

from ambient_bridge.errors import StorageError
from ambient_bridge.store.files import changing_lock, free_bytes

_INCREMENTAL = 2
# VACUUM writes a temporary copy and a journal, each as large as the data.
_ROOM_TO_REBUILD = 3

log = structlog.get_logger()


def migrations() -> dict[int, str]:
    """Return each migration's SQL by its number, in order."""
    found = (
        file for file in files("ambient_bridge.store").joinpath("migrations").iterdir() if file.name.endswith(".sql")
    )
    return dict(sorted((int(file.name.partition("_")[0]), file.read_text(encoding="utf-8")) for file in found))


def is_up_to_date(connection: sqlite3.Connection, path: Path) -> bool:
    """Say whether `migrate` has nothing to do. Raises `StorageError` for the format of a later release."""
    return format_of(connection) == max(migrations()) and _in_wal(connection) and not _should_rebuild(connection, path)


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Apply the migrations that the database lacks, all of them or none."""
    if is_up_to_date(connection, path):
        return
    scripts = migrations()
    with changing_lock(path):
        version = format_of(connection)
        if not _in_wal(connection):
            # It is new, or a backup.
            connection.executescript(
                "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = 0; PRAGMA journal_mode = WAL"
            )
        pending = ";\n".join(script for number, script in scripts.items() if number > version)
        connection.executescript(f"BEGIN IMMEDIATE; {pending};\nPRAGMA user_version = {max(scripts)}; COMMIT")
        if _should_rebuild(connection, path):
            try:
                connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
            except sqlite3.OperationalError as error:
                log.warning(f"The database could not be rebuilt, so retention will not yet make it smaller: {error}.")


def _in_wal(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal")


def _should_rebuild(connection: sqlite3.Connection, path: Path) -> bool:
    """A file from before format 7 can give space back only once it is rebuilt, which waits until there is room."""
    if connection.execute("PRAGMA auto_vacuum").fetchone()[0] == _INCREMENTAL:
        return False
    (used_bytes,) = connection.execute(
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()
    return bool(free_bytes(path.parent) > _ROOM_TO_REBUILD * used_bytes)


def format_of(connection: sqlite3.Connection) -> int:
    """Return the database's format. Raises `StorageError` for that of a later release."""
    newest = max(migrations())
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise StorageError(
            f"The database has format {version}, and this release knows formats up to {newest}.",
            "Upgrade Ambient Bridge, or point DATA_DIR at another folder.",
        )
    return version
