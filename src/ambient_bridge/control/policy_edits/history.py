"""The latest edits of the policy file, each with the text before and after it, so that it can be undone."""

import sqlite3
import time
from dataclasses import asdict, dataclass, field
from secrets import token_hex

from ambient_bridge.errors import NotFound

MOST_KEPT = 50


@dataclass(frozen=True, slots=True)
class PolicyEdit:
    """One save of the policy file: who made it and why, and the whole text before and after."""

    made_by: str
    summary: str
    old_text: str = field(repr=False)
    new_text: str = field(repr=False)
    id: str = field(default_factory=lambda: token_hex(6))
    made_at: float = field(default_factory=lambda: time.time())


def store(connection: sqlite3.Connection, edit: PolicyEdit) -> None:
    """Keep the edit, in the caller's transaction, and drop the oldest beyond `MOST_KEPT`."""
    connection.execute(
        "INSERT INTO policy_edits VALUES (:id, :made_at, :made_by, :summary, :old_text, :new_text)", asdict(edit)
    )
    connection.execute(
        "DELETE FROM policy_edits "
        "WHERE rowid IN (SELECT rowid FROM policy_edits ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
        (MOST_KEPT,),
    )


def latest(connection: sqlite3.Connection) -> list[PolicyEdit]:
    """Return the edits that are kept, the newest first."""
    return [PolicyEdit(**row) for row in connection.execute("SELECT * FROM policy_edits ORDER BY rowid DESC")]


def last_text(connection: sqlite3.Connection) -> str | None:
    """Return the text that the latest edit saved, if there has been one."""
    row = connection.execute("SELECT new_text FROM policy_edits ORDER BY rowid DESC LIMIT 1").fetchone()
    return row["new_text"] if row else None


def find(connection: sqlite3.Connection, edit_id: str) -> PolicyEdit:
    """Return one edit. Raises `NotFound` if it is not kept."""
    row = connection.execute("SELECT * FROM policy_edits WHERE id = ?", (edit_id,)).fetchone()
    if not row:
        raise NotFound("That change of the policy is not on record.", f"The latest {MOST_KEPT} are kept.")
    return PolicyEdit(**row)
