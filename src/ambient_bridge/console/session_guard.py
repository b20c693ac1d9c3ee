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
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.errors import BridgeError, Forbidden

PageHandler = Callable[[BrowserRequest], Awaitable[Response]]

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


class SessionGuard:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge, self._owner = bridge, Owner(bridge.database)

    def route(self, path: str, page: PageHandler, *methods: str, public: bool = False) -> Route:
        async def endpoint(request: Request) -> Response:
            browser = BrowserRequest(request, self._bridge, self._owner)
            try:
                response = await self._admit(browser, page, public=public)
            except BridgeError as error:
                response = await browser.page("problem.html", error=error)
            except ClientDisconnect:
                response = Response(status_code=400)
            response.headers.update(HEADERS)
            return response

        return Route(path, endpoint, methods=methods or ("GET",))

    async def _admit(self, browser: BrowserRequest, page: PageHandler, *, public: bool) -> Response:
        request = browser.request
        if browser.posted:
            _require_own_page(browser)
            async with request.form(max_files=0, max_fields=_MOST_FIELDS) as form:
                browser.fields = [(name, str(value)) for name, value in form.multi_items()]
            browser.form = dict(browser.fields)
        if (secret := request.cookies.get(browser.cookie_name)) and await self._owner.is_session(secret):
            browser.session = secret
        if public:
            return await page(browser)
        if not browser.session and not browser.posted:
            wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
            return browser.redirect(f"/sign-in?{urlencode({'next': wanted})}")
        if not browser.session:
            raise Forbidden("You are not signed in, so nothing was done.", "Sign in and try again.")
        if browser.posted and not hmac.compare_digest(browser.form.get("csrf", "").encode(), browser.csrf.encode()):
            raise Forbidden("That form is out of date, so nothing was done.", "Open the page again and repeat it.")
        return await page(browser)


def _require_own_page(browser: BrowserRequest) -> None:
    """Stricter than the check on every route: an origin that may call /mcp may still not post here."""
    headers = browser.request.headers
    own = (None, f"http://{headers.get('host')}", f"https://{headers.get('host')}", browser.public_origin)
    if headers.get("origin") not in own or headers.get("sec-fetch-site") not in (None, "same-origin", "none"):
        raise Forbidden("That form came from another site, so nothing was done.", "Use the console's own page.")
