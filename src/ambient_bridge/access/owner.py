"""How the owner proves who they are: a password or a one-time link, either of which opens a session.

Only a command on the bridge's own machine, or an owner who is in the console already, can set the password, and only
such a command can make a link. So a console that has neither is closed to strangers. Nothing is stored but hashes.
"""

import asyncio
import sqlite3
import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from argon2 import PasswordHasher, profiles
from argon2.exceptions import VerificationError

from ambient_bridge.access.secrets import digest, mint
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.store.database import Database

LINK_PATH = "/sign-in/link"
LINK_SECONDS = 15 * 60
SESSION_SECONDS = 30 * 24 * 3600
SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 1024

_Kind = Literal["link", "session"]
_HASHER = PasswordHasher.from_parameters(profiles.RFC_9106_LOW_MEMORY)


class Owner:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Each hash takes 64 MiB, so a burst of guesses must queue.
        self._hashing = asyncio.Lock()

    async def has_password(self) -> bool:
        return await self._database.read(_password_hash) is not None

    async def is_password(self, password: str) -> bool:
        """Tell whether this is the password, without signing anybody in."""
        return await self._hash_if_right(password) is not None

    async def set_password(
        self,
        password: str,
        *,
        keep_session: str | None = None,
        record: Callable[[sqlite3.Connection], None] | None = None,
    ) -> None:
        """Set it, and end every unused link and every session but the one to keep.

        `record` runs in the same transaction, so that a change that cannot be audited is not made.
        """
        typed = _as_typed(password)
        if not SHORTEST_PASSWORD <= len(typed) <= LONGEST_PASSWORD:
            raise InvalidArgument(
                f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters, and this has {len(typed)}.",
                "A few unrelated words make a good one.",
            )
        hashed = await asyncio.to_thread(_HASHER.hash, typed.encode(errors="replace"))

        def store(connection: sqlite3.Connection) -> None:
            connection.execute("INSERT OR REPLACE INTO owner_password VALUES (1, ?)", (hashed,))
            connection.execute("DELETE FROM owner_keys WHERE hash != ?", (digest(keep_session or ""),))
            if record:
                record(connection)

        await self._database.write(store)

    async def sign_in_link(self, console_url: str) -> str:
        """An address that signs one browser in, within `LINK_SECONDS`. Merely fetching it does not use it up."""
        key = await self._database.write(lambda connection: _issue(connection, "link", LINK_SECONDS))
        return f"{console_url.rstrip('/')}{LINK_PATH}?key={key}"

    async def sign_in(self, password: str) -> str | None:
        """A new session's secret, if the password is right."""
        hashed = await self._hash_if_right(password)
        if hashed is None:
            return None

        def open_session(connection: sqlite3.Connection) -> str | None:
            unchanged = _password_hash(connection) == hashed
            return _issue(connection, "session", SESSION_SECONDS) if unchanged else None

        return await self._database.write(open_session)

    async def redeem(self, link_key: str) -> str | None:
        """A new session's secret, for the first to bring this link's key."""

        def open_session(connection: sqlite3.Connection) -> str | None:
            if not _holds(connection, "link", link_key):
                return None
            _drop(connection, link_key)
            return _issue(connection, "session", SESSION_SECONDS)

        return await self._database.write(open_session) if await self.is_link(link_key) else None

    async def is_link(self, link_key: str) -> bool:
        return await self._database.read(lambda connection: _holds(connection, "link", link_key))

    async def is_session(self, secret: str) -> bool:
        return await self._database.read(lambda connection: _holds(connection, "session", secret))

    async def sign_out(self, secret: str) -> None:
        await self._database.write(lambda connection: _drop(connection, secret))

    async def _hash_if_right(self, password: str) -> str | None:
        hashed = await self._database.read(_password_hash)
        async with self._hashing:
            if hashed is None or not await asyncio.to_thread(_matches, hashed, password):
                return None
        return hashed


def _as_typed(password: str) -> str:
    """A phone's keyboard adds a space after a word, and composes accents in its own way."""
    return unicodedata.normalize("NFKC", password).strip()


def _matches(hashed: str, password: str) -> bool:
    with suppress(VerificationError):
        return _HASHER.verify(hashed, _as_typed(password).encode(errors="replace"))
    return False


def _password_hash(connection: sqlite3.Connection) -> str | None:
    row = connection.execute("SELECT hash FROM owner_password").fetchone()
    return row["hash"] if row else None


def _issue(connection: sqlite3.Connection, kind: _Kind, seconds: float) -> str:
    secret, now = mint(kind[0]), time.time()
    connection.execute("DELETE FROM owner_keys WHERE expires_at <= ?", (now,))
    connection.execute("INSERT INTO owner_keys VALUES (?, ?, ?)", (digest(secret), kind, now + seconds))
    return secret


def _holds(connection: sqlite3.Connection, kind: _Kind, secret: str) -> bool:
    query = "SELECT 1 FROM owner_keys WHERE hash = ? AND kind = ? AND expires_at > ?"
    return connection.execute(query, (digest(secret), kind, time.time())).fetchone() is not None


def _drop(connection: sqlite3.Connection, secret: str) -> None:
    connection.execute("DELETE FROM owner_keys WHERE hash = ?", (digest(secret),))
