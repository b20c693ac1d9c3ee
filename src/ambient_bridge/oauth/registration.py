"""Dynamic client registration (RFC 7591). Anyone may register, and it grants nothing: only the owner's consent does."""

from secrets import token_urlsafe

from starlette.requests import Request
from starlette.responses import Response

from ambient_bridge.access.oauth_clients import OAuthClient, OAuthClients
from ambient_bridge.access.secrets import digest, mint
from ambient_bridge.oauth import redirects
from ambient_bridge.oauth.metadata import read_metadata
from ambient_bridge.oauth.protocol import AUTH_METHODS, GRANT_TYPES, OAuthError, reply


async def register(clients: OAuthClients, request: Request) -> Response:
    """What the client asks for and the bridge lacks is replaced, as the RFC allows, and the reply says with what."""
    metadata = read_metadata(await request.body())
    if not all(map(redirects.is_acceptable, metadata.redirect_uris)):
        raise OAuthError("invalid_redirect_uri", redirects.RULE)
    asked = metadata.token_endpoint_auth_method or "client_secret_basic"
    method = asked if asked in AUTH_METHODS else "none"
    secret = None if method == "none" else mint("k")
    client = OAuthClient(token_urlsafe(18), metadata.name, metadata.redirect_uris, secret and digest(secret))
    await clients.keep(client)
    registered = {
        "client_id": client.id,
        "client_id_issued_at": int(client.stored_at),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
    }
    return reply(registered | ({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}), 201)
