"""/authorize: check a client's request, store it, and send the browser to the owner's consent page. It grants nothing.

Until the redirect URI is known to be the client's, an error is shown to the person and not sent there.
"""

import re
from html import escape

import structlog
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ambient_bridge.access.consents import ConsentRequest, Consents, answer_url
from ambient_bridge.access.oauth_clients import OAuthClient, OAuthClients
from ambient_bridge.errors import StorageError
from ambient_bridge.home.caller import Scope
from ambient_bridge.oauth import redirects
from ambient_bridge.oauth.documents import Documents, is_document
from ambient_bridge.oauth.protocol import PRIVATE, OAuthError, Parameters

_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}
_FAILURE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Ambient Bridge</title>
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 30rem; margin: 3rem auto; padding: 0 1rem">
<h1 style="font-size: 1.5rem">Ambient Bridge cannot connect this app</h1>
<p>{message}</p>
<p>{hint}</p>
"""

log = structlog.get_logger()


class Authorization:
    def __init__(self, clients: OAuthClients, documents: Documents, consents: Consents) -> None:
        self._clients, self._documents, self._consents = clients, documents, consents

    async def authorize(self, request: Request) -> Response:
        try:
            target = await self._next_stop(Parameters(request.query_params), request.scope["base_url"])
        except (OAuthError, StorageError) as error:
            log.info(f"A client could not ask to connect. {error.message}")
            page = _FAILURE.format(message=escape(error.message), hint=escape(error.hint))
            return HTMLResponse(page, 400 if isinstance(error, OAuthError) else 503, PRIVATE | _INERT)
        return RedirectResponse(target, 302, PRIVATE)

    async def _next_stop(self, given: Parameters, issuer: str) -> str:
        client = await self._client(given.required("client_id"))
        redirect_uri, state = _redirect_uri(client, given.optional("redirect_uri")), given.optional("state")
        try:
            if given.required("response_type") != "code":
                raise OAuthError("unsupported_response_type", "response_type must be code.")
            given.check_resource(issuer)
            asked = ConsentRequest(
                client.id, client.name, redirect_uri, state, _challenge(given), _requested_scope(given), issuer
            )
        except OAuthError as error:
            log.info(f"A client could not ask to connect. {error.message}")
            return answer_url(redirect_uri, issuer, state, **error.as_oauth())
        await self._consents.ask(asked)
        return f"{issuer}/consent/{asked.id}"

    async def _client(self, client_id: str) -> OAuthClient:
        if is_document(client_id):
            return await self._documents.client(client_id)
        if not (client := await self._clients.get(client_id)):
            raise OAuthError("invalid_client", "The client is not registered with this bridge.")
        return client


def _redirect_uri(client: OAuthClient, given: str | None) -> str:
    if given is None and len(client.redirect_uris) == 1:
        return client.redirect_uris[0]
    if given is None or not any(redirects.matches(registered, given) for registered in client.redirect_uris):
        raise OAuthError("invalid_request", "redirect_uri is not one of those that the client registered.")
    return given


def _challenge(given: Parameters) -> str:
    challenge = given.required("code_challenge")
    if given.optional("code_challenge_method") != "S256" or not _CHALLENGE.fullmatch(challenge):
        raise OAuthError("invalid_request", "PKCE is required, with the method S256.")
    return challenge


def _requested_scope(given: Parameters) -> Scope:
    """The widest that is named. Clients add scopes of their own, such as `offline_access`, which are passed over."""
    named = (given.optional("scope") or "").split()
    return next((scope for scope in reversed(Scope) if scope in named), Scope.READ)
