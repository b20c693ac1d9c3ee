"""A connection's tokens.

A code works once, and a refresh token for two minutes from its first use. A use after that revokes the whole
connection, since one of the two who held it is not the client, and there is no telling which.

Within the two minutes each request gets a pair of its own. A hosted client refreshes from several machines and may
keep any of the replies, or several, so no pair is ever withdrawn in favour of another.
"""

import base64
import hashlib
import sqlite3
import time
from dataclasses import dataclass, field

import structlog
from cachetools import TTLCache

from ambient_bridge.access import callers
from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.access.secrets import digest, mint
from ambient_bridge.access.tokens import add_bearer
from ambient_bridge.errors import RateLimited
from ambient_bridge.home.caller import Scope
from ambient_bridge.store.database import Database

ACCESS_SECONDS = 3600
IDLE_SECONDS = 90 * 86_400
GRACE_SECONDS = 120
MOST_PAIRS_FOR_A_TOKEN = 32
"""Further repeats of one refresh token are given the last pair again, so that a client in a loop adds no rows."""
MOST_PAIRS_AN_HOUR = 1000
"""Spent tokens are kept to detect their reuse, so it is the rate of refreshes that bounds the table."""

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
        # By the digest of the refresh token that they answered. Only the database's one writing thread touches it.
        self._replies: TTLCache[str, list[Issued]] = TTLCache(MOST_PAIRS_AN_HOUR, GRACE_SECONDS)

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
            if record.replaces:
                _end_namesakes(connection, record)
            return _issue(connection, record)

        return await self._database.write(redeem)

    async def refresh(self, claimant: Claimant, refresh_token: str) -> Issued | None:
        """Exchange a refresh token for a pair. It raises `RateLimited`, and spends nothing, past the hourly limit."""
        hashed = digest(refresh_token)

        def refresh(connection: sqlite3.Connection) -> Issued | None:
            row = connection.execute("SELECT * FROM oauth_refresh_tokens WHERE hash = ?", (hashed,)).fetchone()
            if not row or not (record := _claimed(connection, row["caller_id"], claimant)):
                return None
            if row["used_at"] is None:
                connection.execute("UPDATE oauth_refresh_tokens SET used_at = ? WHERE hash = ?", (time.time(), hashed))
            elif abs(time.time() - row["used_at"]) > GRACE_SECONDS:  # a clock that is set back must not extend it
                _revoke_for_reuse(connection, record, "refresh token")
                return None
            replies = self._replies.setdefault(hashed, [])
            if len(replies) < MOST_PAIRS_FOR_A_TOKEN or not _is_unspent(connection, replies[-1]):
                replies.append(_issue(connection, record))
            return replies[-1]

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


def _end_namesakes(connection: sqlite3.Connection, successor: CallerRecord) -> None:
    for other in callers.namesakes(connection, successor.name):
        if other.id != successor.id:
            callers.revoke(connection, other.id, "replaced by a new connection")


def _revoke_for_reuse(connection: sqlite3.Connection, record: CallerRecord, what: str) -> None:
    callers.revoke(connection, record.id, f"its {what} was used twice")
    log.warning(f"A connection was revoked, because its {what} was used twice", client=record.name)


def _is_unspent(connection: sqlite3.Connection, issued: Issued) -> bool:
    query = "SELECT 1 FROM oauth_refresh_tokens WHERE hash = ? AND used_at IS NULL"
    return connection.execute(query, (digest(issued.refresh_token),)).fetchone() is not None


def _issue(connection: sqlite3.Connection, record: CallerRecord) -> Issued:
    issued, now = Issued(record.scope), time.time()
    connection.execute("DELETE FROM bearers WHERE caller_id = ? AND expires_at <= ?", (record.id, now))
    (this_hour,) = connection.execute("SELECT count(*) FROM bearers WHERE caller_id = ?", (record.id,)).fetchone()
    if this_hour >= MOST_PAIRS_AN_HOUR:
        raise RateLimited(
            f"The connection {record.name!r} has refreshed {MOST_PAIRS_AN_HOUR} times within an hour.",
            "Its access tokens still work, and it can refresh again when the oldest has expired.",
        )
    connection.execute(
        "DELETE FROM oauth_refresh_tokens WHERE caller_id = ? AND coalesce(used_at, issued_at) <= ?",
        (record.id, now - IDLE_SECONDS),
    )
    add_bearer(connection, issued.access_token, record.id, now + ACCESS_SECONDS)
    connection.execute(
        "INSERT INTO oauth_refresh_tokens (hash, caller_id, issued_at) VALUES (?, ?, ?)",
        (digest(issued.refresh_token), record.id, now),
    )
    connection.execute("UPDATE callers SET expires_at = ? WHERE id = ?", (now + IDLE_SECONDS, record.id))
    return issued
