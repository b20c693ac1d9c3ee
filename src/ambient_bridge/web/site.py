"""Everything on the port of /mcp, and the limits that hold there."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.access.usage import Usage
from ambient_bridge.bridge import Bridge
from ambient_bridge.tasks import cancel_and_wait
from ambient_bridge.web.bearer_auth import BearerAuthMiddleware
from ambient_bridge.web.exchanges import Exchanges
from ambient_bridge.web.rates import Rate, address_of
from ambient_bridge.web.refusals import too_many

MCP_BODY_BYTES = 1024 * 1024
OTHER_BODY_BYTES = 64 * 1024
STRANGER_RATE = (300, 10)

RequestHandler = Callable[[Request], Awaitable[Response]]

FOR_BROWSER_CLIENTS = Middleware(
    CORSMiddleware,
    allow_origins=["*"],
    allow_methods=["GET", "POST", "DELETE"],
    allow_headers=["*"],
    expose_headers=["Mcp-Session-Id", "WWW-Authenticate"],
)
"""The host check has refused every origin that the owner did not allow. Never for a route that takes cookies."""


def routed(routes: Sequence[BaseRoute], not_found: RequestHandler | None) -> Starlette:
    """Return an application of these routes under the usual limit on a body. `not_found` answers any other address."""
    app = Starlette(routes=routes, middleware=[Middleware(RequestBodyLimitMiddleware, OTHER_BODY_BYTES)])
    if not_found is None:
        return app

    async def no_route(request: Request, error: Exception) -> Response:
        # To a browser, the address of a form is no page either. A program is told which methods it takes.
        is_from_browser = "text/html" in request.headers.get("accept", "")
        if isinstance(error, HTTPException) and error.status_code == 405 and not is_from_browser:
            return PlainTextResponse(error.detail, 405, error.headers)
        return await not_found(request)

    for status in (404, 405):
        app.add_exception_handler(status, no_route)
    return app


class Site:
    """/mcp behind the bearer token check, /health, and `routes`."""

    def __init__(
        self, bridge: Bridge, mcp: ASGIApp, routes: Sequence[BaseRoute], not_found: RequestHandler | None = None
    ) -> None:
        self._usage, self.exchanges = Usage(bridge.database), Exchanges(bridge.database)
        self._database = bridge.database
        self._hub, self._strangers = bridge.hub, Rate(*STRANGER_RATE)
        authenticated = BearerAuthMiddleware(mcp, Tokens(bridge.database), self._usage, self.exchanges, self._strangers)
        # Not a redirect from one spelling to the other: clients drop the token when they follow one.
        own = [Route(path, authenticated, middleware=[FOR_BROWSER_CLIENTS]) for path in ("/mcp", "/mcp/")]
        self._own = {route.path: route for route in [*own, Route("/health", self._health)]}
        self._rest = routed(routes, not_found)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watching = asyncio.create_task(self.exchanges.watch())
        try:
            yield
        finally:
            await cancel_and_wait([watching])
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
