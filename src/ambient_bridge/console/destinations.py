"""Where the owner was going: the page to open after signing in, or the one that a notification's link names."""

import re
from urllib.parse import urlsplit

from starlette.responses import Response

from ambient_bridge.access.consents import REQUEST_SECONDS, Consents
from ambient_bridge.approvals.console_address import panel_path
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.errors import BridgeError

_PAGE = re.compile(r"/(?P<section>[\w-]+)(/[\w-][\w.-]*)*(\?[\w=&%+.*,:~-]*)?", re.ASCII)
_CONSENT = re.compile(r"/consent/(?P<id>[\w-]{1,100})", re.ASCII)


def is_own_page(browser: BrowserRequest, address: str) -> bool:
    """Tell whether an address is a plain path among the owner's pages, so that the browser may be sent there."""
    found = _PAGE.fullmatch(address)
    return found is not None and found["section"] in browser.sections


def linked_page(browser: BrowserRequest) -> str | None:
    """Return the page that follows the app's name in Home Assistant's address bar, if one does.

    Its panel always opens the console's first page, whatever the link was, and the browser gives the link as referrer.
    """
    app = browser.bridge.settings.installed_app
    if not app or not browser.ingress or browser.request.url.path != "/":
        return None
    try:
        shown = urlsplit(browser.request.headers.get("referer", "")).path
    except ValueError:
        return None
    page = shown.removeprefix(panel_path(app))
    if page != shown and is_own_page(browser, page):
        return page
    return None


def remember_consent(browser: BrowserRequest, response: Response, address: str) -> Response:
    """If `address` is a consent page, note in a cookie that this browser was on its way there.

    Anyone on the internet can leave a request waiting, so signing in leads only to one that this browser brought.
    """
    if found := _CONSENT.fullmatch(address):
        return browser.with_cookie(response, _consent_cookie(browser), found["id"], REQUEST_SECONDS)
    return response


async def remembered_consent(browser: BrowserRequest) -> str | None:
    """Return the consent page that this browser was on its way to, while its request still waits."""
    request_id = browser.request.cookies.get(_consent_cookie(browser), "")
    address = f"/consent/{request_id}"
    if not _CONSENT.fullmatch(address):
        return None
    try:
        await Consents(browser.bridge.database).get(request_id)
    except BridgeError:
        return None
    return address


def _consent_cookie(browser: BrowserRequest) -> str:
    return f"{browser.cookie_name}_consent"
