"""The two discovery documents: the resource's (RFC 9728) and the authorization server's (RFC 8414)."""

from starlette.requests import Request
from starlette.responses import Response

from ambient_bridge.home.caller import Scope
from ambient_bridge.oauth.protocol import AUTH_METHODS, GRANT_TYPES, reply


async def protected_resource(request: Request) -> Response:
    base_url = request.scope["base_url"]
    # Claude compares this with the address as it was typed.
    path = "/mcp/" if request.scope["path"].endswith("/mcp/") else "/mcp"
    return reply(
        {
            "resource": base_url + path,
            "resource_name": "Ambient Bridge",
            "authorization_servers": [base_url],
            "bearer_methods_supported": ["header"],
            # Clients ask for all that is listed here. The owner may grant more, and never grants less.
            "scopes_supported": [Scope.READ],
        }
    )


async def authorization_server(request: Request) -> Response:
    """It lists neither `openid` nor `private_key_jwt`: ChatGPT uses whatever is listed."""
    issuer = request.scope["base_url"]
    return reply(
        {
            "issuer": issuer,
            "authorization_endpoint": f"{issuer}/authorize",
            "token_endpoint": f"{issuer}/token",
            "registration_endpoint": f"{issuer}/register",
            "revocation_endpoint": f"{issuer}/revoke",
            "scopes_supported": [*Scope, "offline_access"],
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )
