"""The database's files on disk. An open file outlives its name, so SQLite goes on writing to one that is gone.

Only SQLite may open these files: closing any other descriptor of one drops all of this process's locks on it.
"""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from filelock import FileLock

FILE_NAME = "bridge.db"
_ANY_WRITE_BIT = 0o222
_LOCK_WAIT_SECONDS = 300

FileId: TypeAlias = tuple[int, int]


def file_id(path: Path) -> FileId | None:
    """Return what tells the file at this path from any that takes its place, or None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def size_of(path: Path) -> int:
    """Return the file's size in bytes, or 0 if there is none."""
    try:
        return path.stat().st_size
    except OSError:
        return 0


def is_writable(path: Path) -> bool:
    """Say whether the file or folder may be written. One that is marked read-only may not, even by root."""
    try:
        return bool(path.stat().st_mode & _ANY_WRITE_BIT) and os.access(path, os.W_OK)
    except OSError:
        return False


def free_bytes(folder: Path) -> int:
    """Return the space that is left on the folder's disk."""
    return shutil.disk_usage(folder).free


def journal_files(path: Path) -> tuple[Path, Path]:
    """Return the database's write-ahead log, which holds its newest rows, and that log's index."""
    real = os.path.realpath(path)
    return Path(f"{real}-wal"), Path(f"{real}-shm")


def unlock_journal(path: Path) -> None:
    """Make the journal writable again if the database is. SQLite gives it the mode that the database had then."""
    for file in journal_files(path):
        if is_writable(path) and not is_writable(file):
            with suppress(OSError):
                shutil.copymode(path, file)


def changing_lock(path: Path) -> FileLock:
    """Return the lock that a process holds while it creates, migrates or replaces the database."""
    return FileLock(path.with_suffix(".migrating"), timeout=_LOCK_WAIT_SECONDS)


def set_aside(path: Path) -> Path | None:
    """Move those of the database's files that exist into a new folder beside them, and return it if there were any."""
    files = [file for file in (path, *journal_files(path), Path(f"{path}-journal")) if os.path.lexists(file)]
    if not files:
        return None
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("set-aside-%Y%m%d-%H%M%S-"), dir=path.parent))
    for file in files:
        shutil.move(file, folder / file.name)
    return folder


def sync(path: Path) -> None:
    """Wait until a file that SQLite does not have open, or the names in a folder, are on the disk."""
    if os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
