"""What every console request passes: the session, the checks against other sites' forms, and the headers.

Only a session cookie opens a page. `Authorization` is never read here, so a client's token opens nothing.
"""

import hmac
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.owner import Owner
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.visit import Visit
from ambient_bridge.errors import BridgeError, Forbidden

Page = Callable[[Visit], Awaitable[Response]]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
    # Under no-referrer, a browser sends `Origin: null` with the console's own forms.
    "Referrer-Policy": "same-origin",
}
_MOST_FIELDS = 200


class Door:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge, self._owner = bridge, Owner(bridge.database)

    def route(self, path: str, page: Page, *methods: str, public: bool = False) -> Route:
        async def endpoint(request: Request) -> Response:
            visit = Visit(request, self._bridge, self._owner)
            try:
                response = await self._admit(visit, page, public=public)
            except BridgeError as error:
                response = await visit.page("problem.html", error=error)
            except ClientDisconnect:
                response = Response(status_code=400)
            response.headers.update(HEADERS)
            return response

        return Route(path, endpoint, methods=methods or ("GET",))

    async def _admit(self, visit: Visit, page: Page, *, public: bool) -> Response:
        request = visit.request
        if visit.posted:
            _require_own_page(visit)
            async with request.form(max_files=0, max_fields=_MOST_FIELDS) as form:
                visit.form = {name: str(value) for name, value in form.items()}
        if (secret := request.cookies.get(visit.cookie_name)) and await self._owner.is_session(secret):
            visit.session = secret
        if public:
            return await page(visit)
        if not visit.session and not visit.posted:
            wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
            return visit.redirect(f"/sign-in?{urlencode({'next': wanted})}")
        if not visit.session:
            raise Forbidden("You are not signed in, so nothing was done.", "Sign in and try again.")
        if visit.posted and not hmac.compare_digest(visit.form.get("csrf", "").encode(), visit.csrf.encode()):
            raise Forbidden("That form is out of date, so nothing was done.", "Open the page again and repeat it.")
        return await page(visit)


def _require_own_page(visit: Visit) -> None:
    """Stricter than the check on every route: an origin that may call /mcp may still not post here."""
    headers = visit.request.headers
    own = (None, f"http://{headers.get('host')}", f"https://{headers.get('host')}", visit.public_origin)
    if headers.get("origin") not in own or headers.get("sec-fetch-site") not in (None, "same-origin", "none"):
        raise Forbidden("That form came from another site, so nothing was done.", "Use the console's own page.")
