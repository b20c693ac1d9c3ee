"""Bring a database up to date. `user_version` is the number of the last file in `migrations/` that it has had."""

import sqlite3
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from ambient_bridge.errors import StorageError


def migrations() -> dict[int, str]:
    found = (
        file for file in files("ambient_bridge.store").joinpath("migrations").iterdir() if file.name.endswith(".sql")
    )
    return dict(sorted((int(file.name.partition("_")[0]), file.read_text(encoding="utf-8")) for file in found))


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    scripts = migrations()
    # A copy made with VACUUM INTO, as backups are, is not in WAL mode.
    in_wal = connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
    if _version(connection, max(scripts)) == max(scripts) and in_wal:
        return
    with FileLock(path.with_suffix(".migrating"), timeout=60):
        version = _version(connection, max(scripts))
        connection.execute("PRAGMA journal_mode = WAL")
        pending = ";\n".join(script for number, script in scripts.items() if number > version)
        connection.executescript(f"BEGIN IMMEDIATE; {pending};\nPRAGMA user_version = {max(scripts)}; COMMIT")


def _version(connection: sqlite3.Connection, newest: int) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise StorageError(
            f"The database has format {version}, and this release knows formats up to {newest}.",
            "Upgrade Ambient Bridge, or point DATA_DIR at another folder.",
        )
    return version
