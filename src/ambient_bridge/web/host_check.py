"""The first thing that a request to `MCP_PORT` meets, whatever its route and whatever address is bound.

It checks Host, against DNS rebinding, and Origin, against other sites' pages. It puts `base_url` in the scope.
"""

import re

import structlog
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ambient_bridge.errors import Forbidden
from ambient_bridge.web.addresses import HOSTED_ORIGINS, Addresses
from ambient_bridge.web.rates import Rate
from ambient_bridge.web.refusals import refusal

# Listed, so that a new page of the console is closed to other sites without anyone having to remember it.
_WITHOUT_COOKIES = re.compile(r"/(mcp|health|authorize|register|token|revoke)/?|(/mcp|/token)?/\.well-known/.*")

log = structlog.get_logger()


def header(scope: Scope, name: bytes) -> str:
    """Repeats are joined by commas, which no single Host, Origin or token holds."""
    return b",".join([value for key, value in scope["headers"] if key == name]).decode("latin-1")


class HostCheckMiddleware:
    def __init__(self, app: ASGIApp, addresses: Addresses) -> None:
        self._app, self._addresses = app, addresses
        self._warnings = Rate(5, 60)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        host, origin = header(scope, b"host"), header(scope, b"origin")
        app = self._app
        if not self._addresses.answers_as(host):
            hint = self._addresses.host_hint
            app = self._refuse(421, Forbidden(f"The bridge does not answer as {host[:100]!r}.", hint))
        elif origin and not self._admits(origin, host, scope["path"]):
            hint = self._addresses.origin_hint
            app = self._refuse(403, Forbidden(f"Pages from {origin[:100]!r} may not call the bridge.", hint))
        else:
            scope["base_url"] = self._addresses.base_url(scope["scheme"], host)
        await app(scope, receive, send)

    def _admits(self, origin: str, host: str, path: str) -> bool:
        # Hosted clients name their site as Origin. Where no cookie counts, a page of theirs gains nothing by it.
        if origin in HOSTED_ORIGINS and _WITHOUT_COOKIES.fullmatch(path):
            return True
        return self._addresses.admits_origin(origin, host)

    def _refuse(self, status: int, error: Forbidden) -> Response:
        # A hosted client shows the owner nothing of this reply, so the log has to.
        if self._warnings.admits(str(status)):
            log.warning(f"{error.message} {error.hint}")
        return refusal(status, error)
