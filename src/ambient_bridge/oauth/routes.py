"""Every address of the OAuth server. All are open to strangers, and none tells anything about the home."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from ambient_bridge.access.consents import Consents
from ambient_bridge.access.grants import Grants
from ambient_bridge.access.oauth_clients import OAuthClients
from ambient_bridge.bridge import Bridge
from ambient_bridge.oauth.authorization import Authorization
from ambient_bridge.oauth.discovery import authorization_server, protected_resource
from ambient_bridge.oauth.documents import Documents
from ambient_bridge.oauth.issuing import Issuing
from ambient_bridge.oauth.protocol import Endpoint, for_programs
from ambient_bridge.oauth.registration import register
from ambient_bridge.web.rates import Rate, address_of
from ambient_bridge.web.refusals import too_many
from ambient_bridge.web.site import FOR_BROWSER_CLIENTS

REGISTRATION_RATE = (20, 60)
AUTHORIZATION_RATE = (30, 60)

_DISCOVERY: dict[str, Endpoint] = {
    "oauth-protected-resource": protected_resource,
    "oauth-authorization-server": authorization_server,
    "openid-configuration": authorization_server,
}
# Clients put the well-known name before the path or after it, and some start from the token endpoint.
_PLACES = ("/.well-known/{}", "/.well-known/{}/{{path:path}}", "/mcp/.well-known/{}", "/token/.well-known/{}")


def oauth_routes(bridge: Bridge) -> list[BaseRoute]:
    clients = OAuthClients(bridge.database)
    documents = Documents(clients, bridge.settings.oauth_client_hosts)
    authorization = Authorization(clients, documents, Consents(bridge.database))
    issuing = Issuing(clients, Grants(bridge.database))
    return [
        *(_route("GET", place.format(name), document) for name, document in _DISCOVERY.items() for place in _PLACES),
        Route("/authorize", _limited(Rate(*AUTHORIZATION_RATE), authorization.authorize)),
        _route("POST", "/register", _limited(Rate(*REGISTRATION_RATE), partial(register, clients))),
        _route("POST", "/token", issuing.token),
        _route("POST", "/revoke", issuing.revoke),
    ]


def _route(method: str, path: str, endpoint: Endpoint) -> Route:
    return Route(path, for_programs(endpoint), methods=[method, "OPTIONS"], middleware=[FOR_BROWSER_CLIENTS])


def _limited(rate: Rate, endpoint: Endpoint) -> Endpoint:
    async def limited(request: Request) -> Response:
        return await endpoint(request) if rate.admits(address_of(request.scope)) else too_many(rate)

    return limited
