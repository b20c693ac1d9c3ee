"""/token and /revoke (RFC 7009). A client that was given a secret must show it, in the form or as Basic."""

import base64
import hmac
from urllib.parse import unquote_plus

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from ambient_bridge.access.grants import ACCESS_SECONDS, Claimant, Grants, Issued
from ambient_bridge.access.oauth_clients import OAuthClients
from ambient_bridge.access.secrets import digest
from ambient_bridge.home.caller import Scope
from ambient_bridge.oauth.protocol import OAuthError, Parameters, reply

_FORM = "application/x-www-form-urlencoded"


class Issuing:
    def __init__(self, clients: OAuthClients, grants: Grants) -> None:
        self._clients, self._grants = clients, grants

    async def token(self, request: Request) -> Response:
        given, base_url = await _form(request), request.scope["base_url"]
        claimant = Claimant(await self._authenticated(request, given), f"{base_url}/mcp")
        given.check_resource(base_url)
        if not (issued := await self._issue(claimant, given)):
            raise OAuthError("invalid_grant", "The grant is unknown, spent, expired or revoked, or does not match.")
        return reply(
            {
                "access_token": issued.access_token,
                "token_type": "Bearer",
                "expires_in": ACCESS_SECONDS,
                "refresh_token": issued.refresh_token,
                "scope": " ".join(scope for scope in Scope if issued.scope.covers(scope)),
            }
        )

    async def revoke(self, request: Request) -> Response:
        given = await _form(request)
        await self._grants.give_up(await self._authenticated(request, given), given.required("token"))
        return reply({})

    async def _issue(self, claimant: Claimant, given: Parameters) -> Issued | None:
        match given.required("grant_type"):
            case "authorization_code":
                code, verifier = given.required("code"), given.required("code_verifier")
                return await self._grants.redeem(claimant, code, verifier, given.optional("redirect_uri"))
            case "refresh_token":
                return await self._grants.refresh(claimant, given.required("refresh_token"))
        raise OAuthError("unsupported_grant_type", "grant_type must be authorization_code or refresh_token.")

    async def _authenticated(self, request: Request, given: Parameters) -> str:
        client_id, secret = _basic(request) or (given.optional("client_id"), given.optional("client_secret"))
        client = await self._clients.get(client_id) if client_id else None
        if not client or (client.secret_hash and not hmac.compare_digest(client.secret_hash, digest(secret or ""))):
            raise OAuthError("invalid_client", "The client is not registered, or its secret is wrong.")
        return client.id


async def _form(request: Request) -> Parameters:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _FORM:
        raise OAuthError("invalid_request", f"The body must be {_FORM}.")
    return Parameters(QueryParams(await request.body()))


def _basic(request: Request) -> tuple[str, str] | None:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        client_id, _, secret = base64.b64decode(encoded).decode().rpartition(":")
    except ValueError:
        raise OAuthError("invalid_client", "The Basic credentials cannot be read.") from None
    return unquote_plus(client_id), unquote_plus(secret)
