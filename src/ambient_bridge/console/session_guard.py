"""What every console request passes: the session, the checks against other sites' forms, and the headers.

Only a session cookie opens a page, or under ingress being an administrator of Home Assistant. `Authorization` is never
read here, so a client's token opens nothing.
"""

import hmac
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlencode

from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.owner import Owner
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.destinations import linked_page, remember_consent
from ambient_bridge.console.ingress_user import administrator_name
from ambient_bridge.errors import BridgeError, Forbidden, NotFound
from ambient_bridge.policy.loader import MOST_BYTES as MOST_POLICY_BYTES
from ambient_bridge.web.site import OTHER_BODY_BYTES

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
_INGRESS_HEADERS = HEADERS | {
    "Content-Security-Policy": HEADERS["Content-Security-Policy"].replace("ancestors 'none'", "ancestors 'self'"),
    "X-Frame-Options": "SAMEORIGIN",
}
_MOST_FIELDS = 1000
# A browser sends each line break of a text as the six characters %0D%0A.
LARGE_FORM_BYTES = 6 * MOST_POLICY_BYTES + OTHER_BODY_BYTES


class SessionGuard:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge, self._owner = bridge, Owner(bridge.database)
        self._sections: set[str] = set()

    def route(self, path: str, page: PageHandler, *methods: str, public: bool = False, is_large: bool = False) -> Route:
        """Return the route of a page, which only the owner gets unless it is `public`. `is_large` is of its form."""
        methods = methods or ("GET",)
        if "GET" in methods and not public:
            self._sections.add(path.split("/")[1])
        middleware = []
        if is_large:
            middleware.append(Middleware(RequestBodyLimitMiddleware, LARGE_FORM_BYTES))

        async def endpoint(request: Request) -> Response:
            return await self._answer(request, partial(self._admit, page=page, public=public))

        return Route(path, endpoint, methods=methods, middleware=middleware)

    async def not_found(self, request: Request) -> Response:
        """Answer an address at which there is no page."""
        return await self._answer(request, _no_such_page)

    async def _answer(self, request: Request, handler: PageHandler) -> Response:
        browser = BrowserRequest(request, self._bridge, self._owner, sections=self._sections)
        try:
            await self._identify(browser)
            response = await handler(browser)
        except BridgeError as error:
            is_shut_out = browser.ingress and not browser.session
            response = await browser.page("not_admitted.html" if is_shut_out else "problem.html", error=error)
        except ClientDisconnect:
            response = Response(status_code=400)
        response.headers.update(_INGRESS_HEADERS if browser.ingress else HEADERS)
        return response

    async def _identify(self, browser: BrowserRequest) -> None:
        """Under ingress no cookie counts, and whoever is not an administrator gets no further."""
        if ingress := browser.ingress:
            browser.user_name = await administrator_name(self._bridge.hub, ingress.user_id)
            browser.session = ingress.session
            return
        secret = browser.request.cookies.get(browser.cookie_name)
        if secret and await self._owner.is_session(secret):
            browser.session = secret

    async def _admit(self, browser: BrowserRequest, page: PageHandler, *, public: bool) -> Response:
        is_open = public and not browser.ingress
        if browser.posted:
            _require_own_page(browser)
            # The form is read only after this, so a stranger cannot make the bridge hold a large one.
            if not browser.session and not is_open:
                raise Forbidden("You are not signed in, so nothing was done.", "Sign in and try again.")
            await _read_form(browser)
            if not is_open and not hmac.compare_digest(browser.form.get("csrf", "").encode(), browser.csrf.encode()):
                raise Forbidden("That form is out of date, so nothing was done.", "Open the page again and repeat it.")
        elif not browser.session and not is_open:
            return _to_sign_in(browser)
        elif linked := linked_page(browser):
            return browser.redirect(linked)
        return await page(browser)


async def _no_such_page(_: BrowserRequest) -> Response:
    raise NotFound("There is no page at this address.", "The link may be old, or mistyped.")


def _to_sign_in(browser: BrowserRequest) -> Response:
    url = browser.request.url
    wanted = url.path + (f"?{url.query}" if url.query else "")
    return remember_consent(browser, browser.redirect(f"/sign-in?{urlencode({'next': wanted})}"), url.path)


async def _read_form(browser: BrowserRequest) -> None:
    async with browser.request.form(max_files=0, max_fields=_MOST_FIELDS, max_part_size=LARGE_FORM_BYTES) as form:
        browser.fields = [(name, str(value)) for name, value in form.multi_items()]
    browser.form = dict(browser.fields)


def _require_own_page(browser: BrowserRequest) -> None:
    """Stricter than the check on every route: an origin that may call /mcp may still not post here."""
    headers = browser.request.headers
    is_own_origin = headers.get("origin") in (None, *_own_origins(browser))
    if not is_own_origin or headers.get("sec-fetch-site") not in (None, "same-origin", "none"):
        raise Forbidden("That form came from another site, so nothing was done.", "Use the console's own page.")


def _own_origins(browser: BrowserRequest) -> list[str | None]:
    headers = browser.request.headers
    own = [f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")]
    if not browser.ingress:
        return [*own, browser.public_origin]
    forwarded = [f"{scheme}://{headers.get('x-forwarded-host')}" for scheme in ("http", "https")]
    # Home Assistant puts `Referrer-Policy: no-referrer` on every page that it passes on, so `null` is the console's
    # own origin there. The CSRF token is then what tells its forms from another site's.
    return [*own, *forwarded, "null"]
