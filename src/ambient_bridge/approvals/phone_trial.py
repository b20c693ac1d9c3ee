"""The latest test notification, and whether its tap came back. Any process on the database may hear that tap."""

import sqlite3
import time
from dataclasses import dataclass

from ambient_bridge.approvals.notifications import button_hash
from ambient_bridge.approvals.operation import APPROVAL_SECONDS


@dataclass(frozen=True, slots=True)
class PhoneTrial:
    """A test notification that was sent to a phone."""

    service: str
    has_button: bool
    sent_at: float
    tapped_at: float | None
    by_another_user: bool
    """A tap came, but not from the user whose phone it is said to be."""

    @property
    def is_overdue(self) -> bool:
        """Whether a real request would have expired by now."""
        return time.time() > self.sent_at + APPROVAL_SECONDS


def start(connection: sqlite3.Connection, service: str, action_id: str | None) -> None:
    """Record a test that is about to be sent, in the place of any earlier one."""
    connection.execute(
        "INSERT OR REPLACE INTO phone_test (id, service, button_hash, sent_at) VALUES (1, ?, ?, ?)",
        (service, action_id and button_hash(action_id), time.time()),
    )


def forget(connection: sqlite3.Connection) -> None:
    """Drop the record of a test that could not be sent."""
    connection.execute("DELETE FROM phone_test")


def latest(connection: sqlite3.Connection) -> PhoneTrial | None:
    """Return the latest test, if there has been one."""
    row = connection.execute("SELECT * FROM phone_test").fetchone()
    if not row:
        return None
    has_button = row["button_hash"] is not None
    return PhoneTrial(row["service"], has_button, row["sent_at"], row["tapped_at"], bool(row["by_another_user"]))


def awaits(connection: sqlite3.Connection, action_id: str) -> bool:
    """Tell whether this is the test's button, and its tap has still to come."""
    query = "SELECT 1 FROM phone_test WHERE button_hash = ? AND tapped_at IS NULL"
    return connection.execute(query, (button_hash(action_id),)).fetchone() is not None


def record_tap(connection: sqlite3.Connection, action_id: str, *, counts: bool) -> None:
    """Record a tap on the test's button. One that `counts` came from the user of the phone."""
    connection.execute(
        "UPDATE phone_test SET tapped_at = ?, by_another_user = ? WHERE button_hash = ? AND tapped_at IS NULL",
        (time.time() if counts else None, not counts, button_hash(action_id)),
    )
