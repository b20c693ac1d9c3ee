"""The bearer token check on /mcp. A token is always required, on loopback too. It puts `caller` in the scope."""

from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.access.usage import Usage
from ambient_bridge.errors import StorageError
from ambient_bridge.redaction import REDACTED
from ambient_bridge.web.exchanges import Exchanges
from ambient_bridge.web.host_check import header
from ambient_bridge.web.rates import Rate, address_of
from ambient_bridge.web.refusals import Unauthorized, refusal, too_many

CALLER_RATE = (12_000, 10)


class BearerAuthMiddleware:
    def __init__(self, app: ASGIApp, tokens: Tokens, usage: Usage, exchanges: Exchanges, strangers: Rate) -> None:
        self._app = AuthContextMiddleware(app)
        self._tokens, self._usage, self._exchanges = tokens, usage, exchanges
        self._strangers, self._callers = strangers, Rate(*CALLER_RATE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = header(scope, b"authorization").partition(" ")
        secret = given.strip() if scheme.lower() == "bearer" else ""
        if refused := await self._admit(scope, secret):
            await refused(scope, receive, send)
        else:
            await self._exchanges.run(self._app, secret, scope, receive, send)

    async def _admit(self, scope: Scope, secret: str) -> Response | None:
        try:
            record = await self._tokens.verify(secret) if secret else None
        except StorageError as error:
            return refusal(503, error)
        # The token comes first: behind a tunnel all share one address, and strangers must not use up a caller's rate.
        if not record or record.resource not in (None, f"{scope['base_url']}/mcp"):
            admitted = self._strangers.admits(address_of(scope))
            return _challenge(scope, had_token=bool(secret)) if admitted else too_many(self._strangers)
        if not self._callers.admits(record.id):
            return too_many(self._callers)
        self._usage.note(record)
        scope["caller"] = record.caller
        # The SDK ties a legacy session, and sealed request state, to this principal. It outlasts a refresh.
        scope["user"] = AuthenticatedUser(AccessToken(token=REDACTED, client_id=record.id, scopes=[record.scope]))
        return None


def _challenge(scope: Scope, *, had_token: bool) -> Response:
    metadata = f'resource_metadata="{scope["base_url"]}/.well-known/oauth-protected-resource{scope["path"]}"'
    if had_token:
        error = Unauthorized("The token is unknown, revoked or expired, or was issued for another address.")
        return refusal(401, error, {"WWW-Authenticate": f'Bearer error="invalid_token", {metadata}'})
    return refusal(401, Unauthorized("A token is required."), {"WWW-Authenticate": f"Bearer {metadata}"})
