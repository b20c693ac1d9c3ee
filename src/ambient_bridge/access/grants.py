"""A connection's tokens. A code and a refresh token each work once: a second use revokes the whole connection,
since one of the two who held it is not the client, and there is no telling which."""

import asyncio
import base64
import hashlib
import sqlite3
import time
from dataclasses import dataclass, field

import structlog

from ambient_bridge.access import callers
from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.access.secrets import digest, mint
from ambient_bridge.access.tokens import add_bearer
from ambient_bridge.home.caller import Scope
from ambient_bridge.store.database import Database

ACCESS_SECONDS = 3600
IDLE_SECONDS = 90 * 86_400
# A hosted client runs calls side by side, and each may find at the same moment that the access token has expired.
GATHERING_SECONDS = 1.0

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Claimant:
    """The client that presents a secret, and the resource at whose address it does so."""

    client_id: str
    resource: str


@dataclass(frozen=True, slots=True)
class Issued:
    scope: Scope
    access_token: str = field(default_factory=lambda: mint("o"), repr=False)
    refresh_token: str = field(default_factory=lambda: mint("r"), repr=False)


class Grants:
    """Every refusal is None, so that a revocation made on the way is committed and the client learns no reason."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._refreshing: dict[tuple[Claimant, str], asyncio.Task[Issued | None]] = {}

    async def redeem(self, claimant: Claimant, code: str, verifier: str, redirect_uri: str | None) -> Issued | None:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode()

        def redeem(connection: sqlite3.Connection) -> Issued | None:
            row = connection.execute("SELECT * FROM oauth_codes WHERE hash = ?", (digest(code),)).fetchone()
            # Checked first: a spent code from a browser's history must not be enough to end a connection.
            if not row or row["challenge"] != challenge or redirect_uri not in (None, row["redirect_uri"]):
                return None
            if not (record := _claimed(connection, row["caller_id"], claimant)):
                return None
            if record.signed_in_at is not None:
                _revoke_for_reuse(connection, record, "authorization code")
                return None
            connection.execute("UPDATE callers SET signed_in_at = ? WHERE id = ?", (time.time(), record.id))
            return _issue(connection, record)

        return await self._database.write(redeem)

    async def refresh(self, claimant: Claimant, refresh_token: str) -> Issued | None:
        """Requests that come before the first has been answered are one use, and all get its answer."""
        key = claimant, digest(refresh_token)
        if key not in self._refreshing:
            self._refreshing[key] = asyncio.create_task(self._rotate(*key))
            self._refreshing[key].add_done_callback(lambda _: self._refreshing.pop(key))
        return await asyncio.shield(self._refreshing[key])

    async def _rotate(self, claimant: Claimant, hashed: str) -> Issued | None:
        # The wait comes first, so that a bridge which stops during it has spent nothing.
        await asyncio.sleep(GATHERING_SECONDS)

        def refresh(connection: sqlite3.Connection) -> Issued | None:
            row = connection.execute("SELECT * FROM oauth_refresh_tokens WHERE hash = ?", (hashed,)).fetchone()
            if not row or not (record := _claimed(connection, row["caller_id"], claimant)):
                return None
            if row["used_at"] is not None:
                _revoke_for_reuse(connection, record, "refresh token")
                return None
            connection.execute("UPDATE oauth_refresh_tokens SET used_at = ? WHERE hash = ?", (time.time(), hashed))
            return _issue(connection, record)

        return await self._database.write(refresh)

    async def give_up(self, client_id: str, token: str) -> None:
        """A client hands back either of its tokens, which ends its connection."""

        def give_up(connection: sqlite3.Connection) -> None:
            row = connection.execute(
                "SELECT id FROM callers WHERE client_id = :client AND id IN (SELECT caller_id FROM bearers "
                "WHERE hash = :hash UNION SELECT caller_id FROM oauth_refresh_tokens WHERE hash = :hash)",
                {"client": client_id, "hash": digest(token)},
            ).fetchone()
            if row:
                callers.revoke(connection, row["id"], "by the client")

        await self._database.write(give_up)


def _claimed(connection: sqlite3.Connection, caller_id: str, claimant: Claimant) -> CallerRecord | None:
    record = callers.find(connection, caller_id)
    is_theirs = record and (record.client_id, record.resource) == (claimant.client_id, claimant.resource)
    return record if record and is_theirs and record.active else None


def _revoke_for_reuse(connection: sqlite3.Connection, record: CallerRecord, what: str) -> None:
    callers.revoke(connection, record.id, f"its {what} was used twice")
    log.warning(f"A connection was revoked, because its {what} was used twice", client=record.name)


def _issue(connection: sqlite3.Connection, record: CallerRecord) -> Issued:
    issued, now = Issued(record.scope), time.time()
    connection.execute("DELETE FROM bearers WHERE caller_id = ? AND expires_at <= ?", (record.id, now))
    connection.execute(
        "DELETE FROM oauth_refresh_tokens WHERE caller_id = ? AND used_at <= ?", (record.id, now - IDLE_SECONDS)
    )
    add_bearer(connection, issued.access_token, record.id, now + ACCESS_SECONDS)
    connection.execute(
        "INSERT INTO oauth_refresh_tokens VALUES (?, ?, NULL)", (digest(issued.refresh_token), record.id)
    )
    connection.execute("UPDATE callers SET expires_at = ? WHERE id = ?", (now + IDLE_SECONDS, record.id))
    return issued
