"""What can be wrong with the database, in words that may reach a client: they name no path."""

import sqlite3
from enum import StrEnum

from ambient_bridge.errors import StorageError


class DatabaseFault(StrEnum):
    GONE = "gone"
    REPLACED = "replaced"
    READ_ONLY = "read_only"
    FULL = "full"
    DAMAGED = "damaged"
    FAILING = "failing"


_MESSAGES = {
    DatabaseFault.GONE: "DATA_DIR, or bridge.db in it, was removed or moved while the bridge was running",
    DatabaseFault.REPLACED: "bridge.db in DATA_DIR was replaced by another file while the bridge was running",
    DatabaseFault.READ_ONLY: "DATA_DIR, or bridge.db in it, is read-only",
    DatabaseFault.FULL: "The disk that holds DATA_DIR is full",
    DatabaseFault.DAMAGED: "The bridge's database, bridge.db in DATA_DIR, is damaged",
    DatabaseFault.FAILING: "The bridge's database cannot be read or written",
}
_HINTS = {
    DatabaseFault.GONE: (
        "No token works meanwhile. Put it back, and the bridge carries on. If it is lost, stop the bridge and run "
        "`ambient-bridge restore FILE`, or restart it with no tokens and an empty audit log."
    ),
    DatabaseFault.REPLACED: (
        "No token works meanwhile. Put the first file back, and the bridge carries on, or restart it on the new one."
    ),
    DatabaseFault.READ_ONLY: (
        "Make the folder and its files writable, and a running bridge carries on. While the folder is read-only no "
        "token works, since none could be revoked."
    ),
    DatabaseFault.FULL: "Free some space, and a running bridge carries on. Reading and revoking work meanwhile.",
    DatabaseFault.DAMAGED: (
        "Stop the bridge and run `ambient-bridge restore FILE` with a backup. With none, move bridge.db away to start "
        "with no tokens and an empty audit log."
    ),
    DatabaseFault.FAILING: "Check whether the disk is full, over its quota or failing. A running bridge keeps trying.",
}
_FAULTS_BY_CODE = {
    sqlite3.SQLITE_CORRUPT: DatabaseFault.DAMAGED,
    sqlite3.SQLITE_NOTADB: DatabaseFault.DAMAGED,
    sqlite3.SQLITE_FULL: DatabaseFault.FULL,
    sqlite3.SQLITE_IOERR_SHMSIZE: DatabaseFault.FULL,
    sqlite3.SQLITE_READONLY: DatabaseFault.READ_ONLY,
    sqlite3.SQLITE_IOERR: DatabaseFault.FAILING,
    sqlite3.SQLITE_CANTOPEN: DatabaseFault.FAILING,
}


class DatabaseUnusable(StorageError):
    """A fault of the file or its disk, as opposed to a lock that another program holds for a while."""

    def __init__(self, fault: DatabaseFault, detail: str = "") -> None:
        cause = f"{_MESSAGES[fault]}: {detail}" if detail else _MESSAGES[fault]
        effect = (
            "It has been left as it is" if fault is DatabaseFault.DAMAGED else "What cannot be recorded is not sent"
        )
        super().__init__(f"{cause}. {effect}.", _HINTS[fault])
        self.fault = fault


def explained(error: OSError | sqlite3.Error) -> StorageError:
    """Return the error to raise for a failure of SQLite or of the file system."""
    if isinstance(error, OSError):
        return StorageError(f"The bridge's database cannot be used: {error.strerror or error}.")
    code = getattr(error, "sqlite_errorcode", 0)
    fault = _FAULTS_BY_CODE.get(code) or _FAULTS_BY_CODE.get(code & 0xFF)
    if fault is None:
        return StorageError(f"The bridge's database cannot be used: {error}.")
    return DatabaseUnusable(fault, str(error) if fault in (DatabaseFault.DAMAGED, DatabaseFault.FAILING) else "")
