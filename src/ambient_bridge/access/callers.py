"""Everyone who may call over HTTP: tokens that the owner made, and OAuth connections that the owner allowed.

The functions take a connection, so that they can share a transaction with whatever depends on their answer.
"""

import sqlite3
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from secrets import token_hex
from typing import Literal

from ambient_bridge.access.revocation_marks import mark_revoked, marked_at, marks_folder
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import CLI, LONGEST_NAME, STDIO, Caller, Scope
from ambient_bridge.home.names import fold

BY_THE_OWNER = "by the owner"


class CallerKind(StrEnum):
    TOKEN = "token"
    CONNECTION = "connection"


@dataclass(frozen=True, slots=True)
class CallerRecord:
    kind: CallerKind
    name: str
    scope: Scope
    trusts_prompts: bool = False
    id: str = field(default_factory=lambda: f"c{token_hex(5)}")
    created_at: float = field(default_factory=lambda: time.time())
    expires_at: float | None = None
    """A connection's moves on with each refresh."""
    revoked_at: float | None = None
    revoked_reason: str | None = None
    last_used_at: float | None = None
    """Its last request to /mcp, to within a minute."""
    client_id: str | None = None
    client_name: str | None = None
    """What a connection's client calls itself. Nobody has checked it."""
    destination: str | None = None
    """Where the owner's consent was sent."""
    resource: str | None = None
    """The one address at which a connection's tokens work."""
    signed_in_at: float | None = None
    """When a connection's client collected its first token."""

    @property
    def status(self) -> Literal["active", "revoked", "expired"]:
        if self.revoked_at is not None:
            return "revoked"
        return "expired" if self.expires_at is not None and self.expires_at <= time.time() else "active"

    @property
    def active(self) -> bool:
        return self.status == "active"

    @property
    def never_called(self) -> bool:
        """Sign-in worked and no request followed, as when a CDN's bot rule stops the client."""
        return self.active and self.signed_in_at is not None and self.last_used_at is None

    @property
    def caller(self) -> Caller:
        return Caller(self.id, self.name, self.scope, self.trusts_prompts)


def record_of(row: sqlite3.Row) -> CallerRecord:
    values = dict(row)
    values.update(kind=CallerKind(row["kind"]), scope=Scope(row["scope"]), trusts_prompts=bool(row["trusts_prompts"]))
    return CallerRecord(**values)


def standing_of(connection: sqlite3.Connection, row: sqlite3.Row) -> CallerRecord:
    """Return the row's record, as revoked if it has a mark that the database does not yet show."""
    record = record_of(row)
    if record.revoked_at is None and (at := marked_at(marks_folder(connection), record.id)) is not None:
        return replace(record, revoked_at=at, revoked_reason=BY_THE_OWNER)
    return record


def find(connection: sqlite3.Connection, caller_id: str) -> CallerRecord | None:
    row = connection.execute("SELECT * FROM callers WHERE id = ?", (caller_id,)).fetchone()
    return standing_of(connection, row) if row else None


def is_active(connection: sqlite3.Connection, caller_id: str) -> bool:
    """False only for a token or connection that is revoked or expired: `stdio` and `cli` have no record."""
    record = find(connection, caller_id)
    return record is None or record.active


def everyone(connection: sqlite3.Connection) -> list[CallerRecord]:
    return [standing_of(connection, row) for row in connection.execute("SELECT * FROM callers ORDER BY rowid DESC")]


def named(connection: sqlite3.Connection, name: str) -> CallerRecord | None:
    """The active caller with this name."""
    return next((record for record in everyone(connection) if record.active and fold(record.name) == fold(name)), None)


def checked_name(given: str) -> str:
    name = " ".join(given.split())
    if not name.isprintable() or not fold(name) or len(name) > LONGEST_NAME:
        raise InvalidArgument(
            f"A client's name must be 1 to {LONGEST_NAME} printable characters.", "Choose one such as my-chatgpt."
        )
    if fold(name) in (STDIO, CLI):
        raise InvalidArgument(f"The name {name!r} is reserved for clients on this machine.", "Choose another name.")
    return name


def add(connection: sqlite3.Connection, record: CallerRecord) -> None:
    # Policy rules go by name, so a second caller with the same one would inherit what the first may do.
    if other := named(connection, record.name):
        raise InvalidArgument(
            f"The {other.kind} {other.id} is already named {other.name!r}.", "Choose another name, or revoke that one."
        )
    values = asdict(record)
    connection.execute(
        f"INSERT INTO callers ({', '.join(values)}) VALUES ({', '.join(f':{column}' for column in values)})", values
    )


def revoke(connection: sqlite3.Connection, caller_id: str, reason: str) -> None:
    """End a caller for good. The record stays, for the owner to see. Its secrets go."""
    with suppress(OSError):  # the database's own record is enough
        mark_revoked(marks_folder(connection), caller_id)
    record_revocation(connection, caller_id, reason, time.time())


def record_marked(connection: sqlite3.Connection, folder: Path) -> None:
    """Record each revocation that so far has only its mark in this folder."""
    for (caller_id,) in connection.execute("SELECT id FROM callers WHERE revoked_at IS NULL").fetchall():
        if (at := marked_at(folder, caller_id)) is not None:
            record_revocation(connection, caller_id, BY_THE_OWNER, at)


def record_revocation(connection: sqlite3.Connection, caller_id: str, reason: str | None, at: float) -> None:
    """Write a revocation into the database. An earlier one stands."""
    connection.execute(
        "UPDATE callers SET revoked_at = ?, revoked_reason = ? WHERE id = ? AND revoked_at IS NULL",
        (at, reason, caller_id),
    )
    for table in ("bearers", "oauth_codes", "oauth_refresh_tokens"):
        connection.execute(f"DELETE FROM {table} WHERE caller_id = ?", (caller_id,))
