"""Authorization requests that wait for the owner. Each is answered once; a grant makes a connection and its code."""

import re
import sqlite3
import time
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from secrets import token_urlsafe
from urllib.parse import urlencode, urlsplit

from ambient_bridge.access import callers
from ambient_bridge.access.callers import CallerKind, CallerRecord
from ambient_bridge.access.secrets import digest, mint
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.caller import Scope
from ambient_bridge.store.database import Database

LOOPBACK_HOSTS = frozenset({"localhost", "127.0.0.1", "::1"})
REQUEST_SECONDS = 15 * 60
CODE_SECONDS = 5 * 60
MOST_REQUESTS = 1000
ANSWER_KEPT_SECONDS = 86_400
_PORT = re.compile(r":\d+$")


class ConsentAnswer(StrEnum):
    ALLOWED = "allowed"
    REFUSED = "refused"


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

    def is_from_the_app_of(self, record: CallerRecord) -> bool:
        """Tell whether that connection seems to be the same app's. Many register anew, on a new port, each time."""
        if record.client_id == self.client_id:
            return True
        same_host = _PORT.sub("", record.destination or "") == _PORT.sub("", self.destination)
        return same_host and record.client_name == self.client_name


@dataclass(frozen=True, slots=True)
class ConsentOutcome:
    """What became of a request that no longer waits."""

    answer: ConsentAnswer | None = None
    """None if it ran out of time, or is too old to be known."""
    connection: CallerRecord | None = None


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
                ":requested_scope, :issuer, :expires_at, NULL, NULL)",
                asdict(request),
            )

        await self._database.write(store)

    async def get(self, request_id: str) -> ConsentRequest:
        return await self._database.read(lambda connection: _open_request(connection, request_id))

    async def outcome(self, request_id: str) -> ConsentOutcome:
        """Return what became of a request that `get` no longer finds."""

        def read(connection: sqlite3.Connection) -> ConsentOutcome:
            row = connection.execute("SELECT * FROM oauth_requests WHERE id = ?", (request_id,)).fetchone()
            if not row or not row["answer"]:
                return ConsentOutcome()
            return ConsentOutcome(ConsentAnswer(row["answer"]), callers.find(connection, row["caller_id"] or ""))

        return await self._database.read(read)

    async def grant(
        self, request_id: str, *, name: str, scope: Scope, replace: bool = False, ends_at: float | None = None
    ) -> str:
        """Allow the request, and return the address to send the browser to.

        With `replace`, the connection that has this name goes on working until the new one has its first token. Its
        end date passes to the new one, unless `ends_at` gives another.
        """
        name, code = callers.checked_name(name), mint("c")

        def grant(connection: sqlite3.Connection) -> ConsentRequest:
            request = _open_request(connection, request_id)
            old = _connection_named(connection, name) if replace else None
            record = _connection_for(request, name, scope, ends_at, old)
            callers.add(connection, record)
            connection.execute(
                "INSERT INTO oauth_codes VALUES (?, ?, ?, ?)",
                (digest(code), record.id, request.redirect_uri, request.challenge),
            )
            _set_answer(connection, request_id, ConsentAnswer.ALLOWED, record.id)
            return request

        request = await self._database.write(grant)
        return answer_url(request.redirect_uri, request.issuer, request.state, code=code)

    async def reopen(self, request: ConsentRequest, caller_id: str) -> None:
        """Take back a grant whose address has been given to nobody, so that the request waits again."""

        def reopen(connection: sqlite3.Connection) -> None:
            callers.discard(connection, caller_id)
            connection.execute(
                "UPDATE oauth_requests SET answer = NULL, caller_id = NULL, expires_at = ? WHERE id = ?",
                (request.expires_at, request.id),
            )

        await self._database.write(reopen)

    async def deny(self, request_id: str) -> str:
        """Refuse the request, and return the address to send the browser to."""

        def deny(connection: sqlite3.Connection) -> ConsentRequest:
            request = _open_request(connection, request_id)
            _set_answer(connection, request_id, ConsentAnswer.REFUSED, None)
            return request

        request = await self._database.write(deny)
        return answer_url(request.redirect_uri, request.issuer, request.state, error="access_denied")


def _connection_named(connection: sqlite3.Connection, name: str) -> CallerRecord:
    record = callers.named(connection, name)
    if not record or record.kind is not CallerKind.CONNECTION:
        raise InvalidArgument(
            f"No connection is named “{name}”, so there is none to replace.",
            "Pick the one to replace, or add this one as new.",
        )
    return record


def _connection_for(
    request: ConsentRequest, name: str, scope: Scope, ends_at: float | None, old: CallerRecord | None
) -> CallerRecord:
    """It lasts only as long as its code until that is redeemed."""
    if old:
        name, ends_at = old.name, ends_at or old.ends_at
    return CallerRecord(
        CallerKind.CONNECTION,
        name,
        scope,
        expires_at=time.time() + CODE_SECONDS,
        client_id=request.client_id,
        client_name=request.client_name,
        destination=request.destination,
        resource=f"{request.issuer}/mcp",
        ends_at=ends_at,
        replaces=old.id if old else None,
    )


def _open_request(connection: sqlite3.Connection, request_id: str) -> ConsentRequest:
    row = connection.execute(
        "SELECT * FROM oauth_requests WHERE id = ? AND answer IS NULL AND expires_at > ?", (request_id, time.time())
    ).fetchone()
    if not row:
        raise NotFound("This request to connect has expired or has been answered.", "Connect again from the client.")
    values = dict(row)
    del values["answer"], values["caller_id"]
    values.update(requested_scope=Scope(row["requested_scope"]))
    return ConsentRequest(**values)


def _set_answer(connection: sqlite3.Connection, request_id: str, answer: ConsentAnswer, caller_id: str | None) -> None:
    connection.execute(
        "UPDATE oauth_requests SET answer = ?, caller_id = ?, expires_at = ? WHERE id = ?",
        (answer, caller_id, time.time() + ANSWER_KEPT_SECONDS, request_id),
    )
