"""The first-run checklist."""

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/", home)]


async def home(browser: BrowserRequest) -> Response:
    return browser.redirect("/approvals")
