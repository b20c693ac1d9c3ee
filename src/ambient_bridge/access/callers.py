"""Everyone who may call over HTTP: tokens that the owner made, and OAuth connections that the owner allowed.

The functions take a connection, so that they can share a transaction with whatever depends on their answer.
"""

import re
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

_JOINERS = re.compile("[\u200c\u200d]")
"""Persian and emoji need them. `fold` ignores them, so they never make a name another one."""
_BLANKS = re.compile("[\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
"""Variation selectors and fillers, which count as printable and show as nothing."""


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
    ends_at: float | None = None
    """The end date that the owner gave it. No refresh moves it."""
    replaces: str | None = None
    """The ID of the connection that ends when this one collects its first token."""

    @property
    def valid_until(self) -> float | None:
        """When it stops working, as things stand."""
        return min((moment for moment in (self.expires_at, self.ends_at) if moment is not None), default=None)

    @property
    def certain_end(self) -> float | None:
        """When it is sure to stop working. A connection outlives `expires_at` for as long as it is refreshed."""
        return self.valid_until if self.kind is CallerKind.TOKEN else self.ends_at

    @property
    def status(self) -> Literal["active", "revoked", "expired"]:
        if self.revoked_at is not None:
            return "revoked"
        return "expired" if self.valid_until is not None and self.valid_until <= time.time() else "active"

    @property
    def active(self) -> bool:
        return self.status == "active"

    @property
    def is_uncollected(self) -> bool:
        """Whether it is a connection that the owner allowed, and whose client has not fetched a token."""
        return self.kind is CallerKind.CONNECTION and self.signed_in_at is None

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


def as_now(connection: sqlite3.Connection, caller: Caller) -> Caller:
    """Return the caller with the scope that it has now. `stdio` and `cli` have no record, and keep theirs."""
    record = find(connection, caller.id)
    return record.caller if record else caller


def everyone(connection: sqlite3.Connection) -> list[CallerRecord]:
    return [standing_of(connection, row) for row in connection.execute("SELECT * FROM callers ORDER BY rowid DESC")]


def named(connection: sqlite3.Connection, name: str) -> CallerRecord | None:
    """Return the active caller with this name. While a connection waits to be replaced, that is the old one."""
    return next(reversed(namesakes(connection, name)), None)


def namesakes(connection: sqlite3.Connection, name: str) -> list[CallerRecord]:
    """Return the active callers with this name, newest first. There are several only during a replacement."""
    return [record for record in everyone(connection) if record.active and fold(record.name) == fold(name)]


def checked_name(given: str) -> str:
    """Return the name with its spaces tidied. Raises `InvalidArgument` if no client can have it."""
    name = " ".join(given.split())
    if not _JOINERS.sub("", name).isprintable() or not _as_it_looks(name) or len(name) > LONGEST_NAME:
        raise InvalidArgument(
            f"A client's name must be 1 to {LONGEST_NAME} printable characters.", "Choose one such as my-chatgpt."
        )
    if _as_it_looks(name) in (STDIO, CLI):
        raise InvalidArgument(f"The name {name!r} is reserved for clients on this machine.", "Choose another name.")
    return name


def add(connection: sqlite3.Connection, record: CallerRecord) -> None:
    """Store a new caller. Raises `InvalidArgument` if its name is taken, unless it replaces the one that has it."""
    # Policy rules go by name, so a second caller with the same one would inherit what the first may do.
    for other in everyone(connection):
        if other.active and not record.replaces and _as_it_looks(other.name) == _as_it_looks(record.name):
            is_replaceable = record.kind is other.kind is CallerKind.CONNECTION
            way_on = "pick that one to replace" if is_replaceable else "revoke that one first"
            raise InvalidArgument(
                f"A {other.kind} is already named “{other.name}”.", f"Choose another name, or {way_on}."
            )
    values = asdict(record)
    connection.execute(
        f"INSERT INTO callers ({', '.join(values)}) VALUES ({', '.join(f':{column}' for column in values)})", values
    )


def discard(connection: sqlite3.Connection, caller_id: str) -> None:
    """Remove a new caller whose secret has been given to nobody."""
    connection.execute("DELETE FROM callers WHERE id = ?", (caller_id,))


def set_access(connection: sqlite3.Connection, caller_id: str, scope: Scope, ends_at: float | None) -> None:
    """Give a caller another scope and end date."""
    values = {"id": caller_id, "scope": scope, "ends_at": ends_at}
    connection.execute("UPDATE callers SET scope = :scope, ends_at = :ends_at WHERE id = :id", values)
    connection.execute("UPDATE callers SET expires_at = :ends_at WHERE id = :id AND kind = 'token'", values)


def revoke(connection: sqlite3.Connection, caller_id: str, reason: str) -> None:
    """End a caller for good. The record stays, for the owner to see. Its secrets go."""
    with suppress(OSError):  # the database's own record is enough
        mark_revoked(marks_folder(connection), caller_id)
    record_revocation(connection, caller_id, reason, time.time())
    end_replacements(connection, caller_id)


def end_replacements(connection: sqlite3.Connection, caller_id: str) -> None:
    """End each connection that waits to replace this one. It was allowed on terms that no longer hold."""
    query = "SELECT id FROM callers WHERE replaces = ? AND signed_in_at IS NULL AND revoked_at IS NULL"
    for (waiting_id,) in connection.execute(query, (caller_id,)).fetchall():
        revoke(connection, waiting_id, "the connection that it was to replace was changed or ended")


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


def _as_it_looks(name: str) -> str:
    return fold(_BLANKS.sub("", name))
