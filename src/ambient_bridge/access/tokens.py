"""Bearer tokens. A secret is shown once, and nothing is cached: a revocation holds from the very next request."""

import sqlite3
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from ambient_bridge.access import callers
from ambient_bridge.access.callers import CallerKind, CallerRecord
from ambient_bridge.access.revocation_marks import mark_revoked, marks_folder
from ambient_bridge.access.secrets import digest, mint
from ambient_bridge.errors import InvalidArgument, NotFound, StorageError
from ambient_bridge.home.caller import Scope
from ambient_bridge.store.database import Database

_LONGEST_LIFE = timedelta(days=36500)


def add_bearer(connection: sqlite3.Connection, secret: str, caller_id: str, expires_at: float | None = None) -> None:
    connection.execute("INSERT INTO bearers VALUES (?, ?, ?)", (digest(secret), caller_id, expires_at))


def holder_of(connection: sqlite3.Connection, secret: str) -> CallerRecord | None:
    """Whose token or OAuth access token this is, if it still works."""
    row = connection.execute(
        "SELECT callers.* FROM bearers JOIN callers ON callers.id = caller_id "
        "WHERE hash = ? AND (bearers.expires_at IS NULL OR bearers.expires_at > ?)",
        (digest(secret), time.time()),
    ).fetchone()
    record = callers.standing_of(connection, row) if row else None
    return record if record and record.active else None


def by_id_or_name(connection: sqlite3.Connection, id_or_name: str) -> CallerRecord:
    """Return the token or connection that the owner means. Raises `NotFound` if there is none."""
    wanted = id_or_name.strip().lower().encode(errors="replace").decode()
    if not (record := callers.find(connection, wanted) or callers.named(connection, wanted)):
        raise NotFound(
            f"No token or connection has the ID or name {wanted[:80]!r}.", "`ambient-bridge token list` shows them."
        )
    return record


def revoke_by_mark(connection: sqlite3.Connection, record: CallerRecord) -> None:
    """Revoke a token or a connection without writing to the database."""
    try:
        mark_revoked(marks_folder(connection), record.id)
    except OSError as error:
        raise StorageError(
            f"{record.name} was not revoked, because DATA_DIR cannot be written to: {error.strerror}.",
            "Put that right and revoke it again. No token works while the folder is gone or read-only.",
        ) from error


def end_after(lifetime: timedelta) -> float:
    """Return when a token with this life ends. Raises `InvalidArgument` if it cannot have it."""
    if not timedelta(0) < lifetime <= _LONGEST_LIFE:
        raise InvalidArgument("A token's life must be above zero and at most 100 years.", "Give one such as 90d.")
    return time.time() + lifetime.total_seconds()


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(
        self,
        name: str,
        scope: Scope = Scope.READ,
        trusts_prompts: bool = False,
        lifetime: timedelta | None = None,
        *,
        ends_at: float | None = None,
    ) -> tuple[CallerRecord, str]:
        """Return a new token's record and its secret. It lasts for `lifetime`, until `ends_at`, or for ever."""
        record, secret = CallerRecord(CallerKind.TOKEN, callers.checked_name(name), scope, trusts_prompts), mint("t")
        if lifetime is not None:
            ends_at = end_after(lifetime)
        record = replace(record, expires_at=ends_at, ends_at=ends_at)

        def store(connection: sqlite3.Connection) -> None:
            callers.add(connection, record)
            add_bearer(connection, secret, record.id)

        await self._database.write(store)
        return record, secret

    async def list(self) -> list[CallerRecord]:
        """Tokens and connections, ended ones too, newest first."""
        return await self._database.read(callers.everyone)

    async def active(self) -> Sequence[CallerRecord]:
        """Return the tokens and connections that are neither revoked nor expired, newest first."""
        return [record for record in await self.list() if record.active]

    async def revoke(self, id_or_name: str) -> CallerRecord:
        """End a token or a connection, on a full disk too. Revoking it again changes nothing."""
        record = await self._database.read(lambda connection: by_id_or_name(connection, id_or_name))
        try:
            await self._database.write(lambda connection: callers.revoke(connection, record.id, callers.BY_THE_OWNER))
        except StorageError:
            self._database.require_revocable()
            await self._database.read(lambda connection: revoke_by_mark(connection, record))
        return await self._database.read(lambda connection: by_id_or_name(connection, record.id))

    async def record_marked(self) -> None:
        """Write into the database each revocation that so far has only its mark."""
        await self._database.write(lambda connection: callers.record_marked(connection, marks_folder(connection)))

    async def verify(self, secret: str) -> CallerRecord | None:
        return self._database.glance(lambda connection: holder_of(connection, secret))
