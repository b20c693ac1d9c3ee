"""Everything on the one port, and the limits that hold there."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.access.usage import Usage
from ambient_bridge.bridge import Bridge
from ambient_bridge.web.bearer_auth import BearerAuthMiddleware
from ambient_bridge.web.exchanges import Exchanges
from ambient_bridge.web.rates import Rate, address_of
from ambient_bridge.web.refusals import too_many

MCP_BODY_BYTES = 1024 * 1024
OTHER_BODY_BYTES = 64 * 1024
STRANGER_RATE = (300, 10)

FOR_BROWSER_CLIENTS = Middleware(
    CORSMiddleware,
    allow_origins=["*"],
    allow_methods=["GET", "POST", "DELETE"],
    allow_headers=["*"],
    expose_headers=["Mcp-Session-Id", "WWW-Authenticate"],
)
"""The host check has refused every origin that the owner did not allow. Never for a route that takes cookies."""


class Site:
    """/mcp behind the bearer token check, /health, and `routes`."""

    def __init__(self, bridge: Bridge, mcp: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self._usage, self.exchanges = Usage(bridge.database), Exchanges(bridge.database)
        self._database = bridge.database
        self._hub, self._strangers = bridge.hub, Rate(*STRANGER_RATE)
        authenticated = BearerAuthMiddleware(mcp, Tokens(bridge.database), self._usage, self.exchanges, self._strangers)
        # Not a redirect from one spelling to the other: clients drop the token when they follow one.
        own = [Route(path, authenticated, middleware=[FOR_BROWSER_CLIENTS]) for path in ("/mcp", "/mcp/")]
        self._own = {route.path: route for route in [*own, Route("/health", self._health)]}
        self._rest = Starlette(routes=routes, middleware=[Middleware(RequestBodyLimitMiddleware, OTHER_BODY_BYTES)])

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watching = asyncio.create_task(self.exchanges.watch())
        try:
            yield
        finally:
            watching.cancel()
            await asyncio.wait([watching])
            await self._usage.settled()

    @property
    def routes(self) -> list[BaseRoute]:
        return [*self._own.values(), *self._rest.routes]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if route := self._own.get(scope["path"]):
            await route.handle(scope, receive, send)
        elif self._strangers.admits(address_of(scope)):
            await self._rest(scope, receive, send)
        else:
            await too_many(self._strangers)(scope, receive, send)

    async def _health(self, _: Request) -> Response:
        health = {"status": "degraded" if self._hub.problem else "ok"}
        if problem := self._database.problem:
            health = {"status": "degraded", "storage": problem.fault}
        return JSONResponse(health, headers={"Cache-Control": "no-store"})
