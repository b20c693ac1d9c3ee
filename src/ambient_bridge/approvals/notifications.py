"""The notifications that are on the phone now. Processes that share the database take turns through this table."""

import hashlib
import sqlite3

from ambient_bridge.approvals.remembering import Remember

_STILL_PENDING = "EXISTS (SELECT 1 FROM operations WHERE operations.approval_id = {} AND stage = 'pending')"
_FINISHED = f"withdrawn OR NOT {_STILL_PENDING.format('notifications.approval_id')}"
_NO_BUTTONS = "approve_hash = NULL, decline_hash = NULL, hour_hash = NULL, always_hash = NULL"


def shown(connection: sqlite3.Connection) -> set[str]:
    """Return the IDs of the approvals that have a notification on the phone."""
    return {row["approval_id"] for row in connection.execute("SELECT approval_id FROM notifications")}


def claim(
    connection: sqlite3.Connection,
    approval_id: str,
    service: str,
    approve: str | None,
    decline: str | None,
    *,
    hour: str | None = None,
    always: str | None = None,
) -> bool:
    """Record a notification, and return True for the one process that is to send it.

    The last four parameters are the action IDs of its buttons, or None for a button that it does not have.
    """
    insert = (
        "INSERT OR IGNORE INTO notifications "
        "(approval_id, service, approve_hash, decline_hash, hour_hash, always_hash) "
        f"SELECT ?, ?, ?, ?, ?, ? WHERE {_STILL_PENDING.format('?')}"
    )
    hashes = (action_id and button_hash(action_id) for action_id in (approve, decline, hour, always))
    return connection.execute(insert, (approval_id, service, *hashes, approval_id)).rowcount == 1


def release(connection: sqlite3.Connection, approval_id: str) -> None:
    """Give up the claim on a notification that could not be sent, so that it is tried again."""
    connection.execute("DELETE FROM notifications WHERE approval_id = ?", (approval_id,))


def withdraw_all(connection: sqlite3.Connection) -> None:
    """Have every notification cleared, and sent anew to the phone that is then in force. No button of theirs works."""
    connection.execute(f"UPDATE notifications SET withdrawn = 1, {_NO_BUTTONS}")


def any_finished(connection: sqlite3.Connection) -> bool:
    """Tell whether some notification is now to be cleared."""
    return connection.execute(f"SELECT 1 FROM notifications WHERE {_FINISHED}").fetchone() is not None


def take_finished(connection: sqlite3.Connection) -> list[tuple[str, str]]:
    """Remove the notifications that are now to be cleared, and return the approval ID and the service of each."""
    rows = connection.execute(f"DELETE FROM notifications WHERE {_FINISHED} RETURNING approval_id, service")
    return [(row["approval_id"], row["service"]) for row in rows]


def button(connection: sqlite3.Connection, action_id: str) -> tuple[str, bool] | None:
    """Return the ID of the approval that this button answers, and whether it approves. An unknown button gives None."""
    query = (
        "SELECT approval_id, decline_hash FROM notifications "
        "WHERE ? IN (approve_hash, decline_hash, hour_hash, always_hash)"
    )
    digest = button_hash(action_id)
    row = connection.execute(query, (digest,)).fetchone()
    if not row:
        return None
    approves = row["decline_hash"] != digest
    return row["approval_id"], approves


def remember_of(connection: sqlite3.Connection, action_id: str) -> Remember:
    """Return for how long this button approves."""
    digest = button_hash(action_id)
    row = connection.execute(
        "SELECT hour_hash FROM notifications WHERE ? IN (hour_hash, always_hash)", (digest,)
    ).fetchone()
    if not row:
        return Remember.ONCE
    return Remember.HOUR if row["hour_hash"] == digest else Remember.ALWAYS


def press(connection: sqlite3.Connection, action_id: str) -> tuple[str, bool] | None:
    """Return what `button` does, and see that none of that notification's buttons works again."""
    pressed = button(connection, action_id)
    if pressed:
        approval_id, _ = pressed
        connection.execute(f"UPDATE notifications SET {_NO_BUTTONS} WHERE approval_id = ?", (approval_id,))
    return pressed


def button_hash(action_id: str) -> str:
    """Return what is stored of a button's action ID, so that a copy of the database cannot press it."""
    return hashlib.sha256(action_id.encode(errors="replace")).hexdigest()
