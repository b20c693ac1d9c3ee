"""The notifications that are on the phone now. Processes that share the database take turns through this table."""

import hashlib
import sqlite3

_STILL_PENDING = "EXISTS (SELECT 1 FROM operations WHERE operations.approval_id = {} AND stage = 'pending')"


def shown(connection: sqlite3.Connection) -> set[str]:
    return {row["approval_id"] for row in connection.execute("SELECT approval_id FROM notifications")}


def claim(
    connection: sqlite3.Connection, approval_id: str, service: str, approve: str | None, decline: str | None
) -> bool:
    """True for the one process that is to send it. `approve` and `decline` are the buttons' action IDs."""
    insert = f"INSERT OR IGNORE INTO notifications SELECT ?, ?, ?, ? WHERE {_STILL_PENDING.format('?')}"
    hashes = (action_id and _digest(action_id) for action_id in (approve, decline))
    return connection.execute(insert, (approval_id, service, *hashes, approval_id)).rowcount == 1


def release(connection: sqlite3.Connection, approval_id: str) -> None:
    connection.execute("DELETE FROM notifications WHERE approval_id = ?", (approval_id,))


def take_finished(connection: sqlite3.Connection) -> list[tuple[str, str]]:
    """The approval and service of each notification that is now to be cleared."""
    finished = f"NOT {_STILL_PENDING.format('notifications.approval_id')}"
    rows = connection.execute(f"DELETE FROM notifications WHERE {finished} RETURNING approval_id, service")
    return [(row["approval_id"], row["service"]) for row in rows]


def button(connection: sqlite3.Connection, action_id: str) -> tuple[str, bool] | None:
    """The approval that this button answers, and whether it approves."""
    query = "SELECT approval_id, approve_hash FROM notifications WHERE ? IN (approve_hash, decline_hash)"
    row = connection.execute(query, (digest := _digest(action_id),)).fetchone()
    return (row["approval_id"], row["approve_hash"] == digest) if row else None


def press(connection: sqlite3.Connection, action_id: str) -> tuple[str, bool] | None:
    """`button`, after which neither of that notification's buttons works again."""
    if pressed := button(connection, action_id):
        spend = "UPDATE notifications SET approve_hash = NULL, decline_hash = NULL WHERE approval_id = ?"
        connection.execute(spend, (pressed[0],))
    return pressed


def _digest(action_id: str) -> str:
    return hashlib.sha256(action_id.encode(errors="replace")).hexdigest()
