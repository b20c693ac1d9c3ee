"""Authorization requests that wait for the owner. Each is answered once; a grant makes a connection and its code."""

import sqlite3
import time
from dataclasses import asdict, dataclass, field
from secrets import token_urlsafe
from urllib.parse import urlencode, urlsplit

from ambient_bridge.access import callers
from ambient_bridge.access.callers import CallerKind, CallerRecord
from ambient_bridge.access.secrets import digest, mint
from ambient_bridge.errors import NotFound
from ambient_bridge.home.caller import Scope
from ambient_bridge.store.database import Database

LOOPBACK_HOSTS = frozenset({"localhost", "127.0.0.1", "::1"})
REQUEST_SECONDS = 15 * 60
CODE_SECONDS = 5 * 60
MOST_REQUESTS = 1000


@dataclass(frozen=True, slots=True)
class ConsentRequest:
    client_id: str
    client_name: str
    """The client's own claim."""
    redirect_uri: str
    state: str | None
    challenge: str
    requested_scope: Scope
    """A wish. The owner chooses the scope."""
    issuer: str
    id: str = field(default_factory=lambda: token_urlsafe(24))
    expires_at: float = field(default_factory=lambda: time.time() + REQUEST_SECONDS)

    @property
    def destination(self) -> str:
        """Who receives the owner's consent: a host, or the scheme of an app."""
        parts = urlsplit(self.redirect_uri)
        return parts.netloc.lower() if parts.scheme in ("http", "https") else f"{parts.scheme}://"

    @property
    def is_local(self) -> bool:
        """Whether that is a program on the device that the browser runs on."""
        parts = urlsplit(self.redirect_uri)
        return parts.scheme not in ("http", "https") or parts.hostname in LOOPBACK_HOSTS

    @property
    def vouched_by(self) -> str | None:
        """The host that publishes the client's name and redirects, if it did not simply register them."""
        return urlsplit(self.client_id).hostname


def answer_url(redirect_uri: str, issuer: str, state: str | None, **answer: str) -> str:
    """Every answer, an error too, names its issuer (RFC 9207)."""
    query = urlencode(answer | ({} if state is None else {"state": state}) | {"iss": issuer})
    return f"{redirect_uri}{'&' if '?' in redirect_uri else '?'}{query}"


class Consents:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def ask(self, request: ConsentRequest) -> None:
        def store(connection: sqlite3.Connection) -> None:
            connection.execute(
                "DELETE FROM oauth_requests WHERE expires_at <= ? "
                "OR id IN (SELECT id FROM oauth_requests ORDER BY expires_at DESC LIMIT -1 OFFSET ?)",
                (time.time(), MOST_REQUESTS - 1),
            )
            connection.execute(
                "INSERT INTO oauth_requests VALUES (:id, :client_id, :client_name, :redirect_uri, :state, :challenge, "
                ":requested_scope, :issuer, :expires_at)",
                asdict(request),
            )

        await self._database.write(store)

    async def get(self, request_id: str) -> ConsentRequest:
        return await self._database.read(lambda connection: _open_request(connection, request_id))

    async def grant(self, request_id: str, *, name: str, scope: Scope, replace: bool = False) -> str:
        """The address to send the browser to. With `replace`, a connection that has this name is revoked."""
        name, code = callers.checked_name(name), mint("c")

        def grant(connection: sqlite3.Connection) -> ConsentRequest:
            request = _take(connection, request_id)
            if replace and (old := callers.named(connection, name)) and old.kind is CallerKind.CONNECTION:
                callers.revoke(connection, old.id, "replaced by a new connection")
            record = _connection_for(request, name, scope)
            callers.add(connection, record)
            connection.execute(
                "INSERT INTO oauth_codes VALUES (?, ?, ?, ?)",
                (digest(code), record.id, request.redirect_uri, request.challenge),
            )
            return request

        request = await self._database.write(grant)
        return answer_url(request.redirect_uri, request.issuer, request.state, code=code)

    async def deny(self, request_id: str) -> str:
        """The address to send the browser to."""
        request = await self._database.write(lambda connection: _take(connection, request_id))
        return answer_url(request.redirect_uri, request.issuer, request.state, error="access_denied")


def _connection_for(request: ConsentRequest, name: str, scope: Scope) -> CallerRecord:
    """It lasts only as long as its code until that is redeemed."""
    return CallerRecord(
        CallerKind.CONNECTION,
        name,
        scope,
        expires_at=time.time() + CODE_SECONDS,
        client_id=request.client_id,
        client_name=request.client_name,
        destination=request.destination,
        resource=f"{request.issuer}/mcp",
    )


def _open_request(connection: sqlite3.Connection, request_id: str) -> ConsentRequest:
    row = connection.execute(
        "SELECT * FROM oauth_requests WHERE id = ? AND expires_at > ?", (request_id, time.time())
    ).fetchone()
    if not row:
        raise NotFound("This request to connect has expired or has been answered.", "Connect again from the client.")
    values = dict(row)
    values.update(requested_scope=Scope(row["requested_scope"]))
    return ConsentRequest(**values)


def _take(connection: sqlite3.Connection, request_id: str) -> ConsentRequest:
    request = _open_request(connection, request_id)
    connection.execute("DELETE FROM oauth_requests WHERE id = ?", (request_id,))
    return request
