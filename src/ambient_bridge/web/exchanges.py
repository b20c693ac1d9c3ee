"""The requests to /mcp that are still open, so that a revocation, an expiry or a shutdown can end them."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

import anyio
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ambient_bridge.access.callers import is_active
from ambient_bridge.access.tokens import holder_of
from ambient_bridge.errors import RateLimited, StorageError
from ambient_bridge.store.database import Database
from ambient_bridge.web.host_check import header
from ambient_bridge.web.refusals import Stopping, Unauthorized, refusal

MOST_OPEN_REQUESTS = 256
"""For each caller. Each holds a socket, and an answer for as long as the client takes to read it."""
_CHECK_SECONDS = 0.5


@dataclass(eq=False, slots=True)
class _Exchange:
    caller_id: str
    secret: str = field(repr=False)
    is_stream: bool
    """It has no end of its own, unlike a call."""
    cancel: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    started: bool = False
    finished: bool = False


class Exchanges:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._open: set[_Exchange] = set()
        self._stopping = False

    async def run(self, app: ASGIApp, secret: str, scope: Scope, receive: Receive, send: Send) -> None:
        is_stream = scope["method"] == "GET" or header(scope, b"mcp-method") == "subscriptions/listen"
        exchange = _Exchange(scope["caller"].id, secret, is_stream)

        async def send_while_entitled(message: Message) -> None:
            if is_stream and not self._is_entitled(exchange):
                exchange.cancel.cancel()
                return
            await send(message)
            exchange.started = True
            exchange.finished = message["type"] == "http.response.body" and not message.get("more_body")

        if self._stopping:
            await self._parting()(scope, receive, send)
            return
        if self._is_at_limit(exchange.caller_id):
            error = RateLimited(f"This client has {MOST_OPEN_REQUESTS} requests open.", "Wait for one to end.")
            await refusal(429, error, {"Retry-After": "1"})(scope, receive, send)
            return
        self._open.add(exchange)
        try:
            with exchange.cancel:
                await app(scope, receive, send_while_entitled)
        finally:
            self._open.discard(exchange)
        if exchange.cancel.cancel_called and not exchange.started:
            await self._parting()(scope, receive, send)
        elif exchange.started and not exchange.finished:
            await send({"type": "http.response.body"})

    async def watch(self) -> None:
        """Another process may revoke, and time passes unannounced, so a silent stream is looked at in turn."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            for exchange in self._open:
                if not self._is_entitled(exchange):
                    exchange.cancel.cancel()

    def stop(self, grace_seconds: float) -> None:
        """End streams now, and calls once they have had their time to answer."""
        self._stopping = True
        for exchange in self._open:
            exchange.cancel.deadline = anyio.current_time() + (0 if exchange.is_stream else grace_seconds)

    def _is_at_limit(self, caller_id: str) -> bool:
        return sum(exchange.caller_id == caller_id for exchange in self._open) >= MOST_OPEN_REQUESTS

    def _is_entitled(self, exchange: _Exchange) -> bool:
        with suppress(StorageError):
            if exchange.is_stream:
                return self._database.glance(lambda connection: holder_of(connection, exchange.secret)) is not None
            # A call that began in the last moment of an access token's hour still gets its answer.
            return self._database.glance(lambda connection: is_active(connection, exchange.caller_id))
        return False

    def _parting(self) -> Response:
        if self._stopping:
            return refusal(503, Stopping("The bridge is stopping."))
        error = Unauthorized("The token has been revoked or has expired.")
        return refusal(401, error, {"WWW-Authenticate": 'Bearer error="invalid_token"'})
