"""The owner lets an OAuth client in, names it and chooses what it may do.

The way back to the client is a page that refreshes, not a redirect. Browsers hold every redirect after a form to the
page's `form-action`, and a client's callback may redirect again to anywhere.
"""

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.callers import CallerKind
from ambient_bridge.access.consents import Consents
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.pages.clients import chosen_scope
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.errors import InvalidArgument


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/consent/{id}", page, "GET", "POST")]


async def page(browser: BrowserRequest) -> Response:
    consents, error = Consents(browser.bridge.database), None
    consent = await consents.get(browser.request.path_params["id"])
    if browser.posted:
        granted = browser.form.get("answer") == "allow"
        try:
            address = await (_grant(browser, consents, consent.id) if granted else consents.deny(consent.id))
        except InvalidArgument as refusal:
            error = refusal
        else:
            return await browser.page("leaving.html", consent=consent, granted=granted, address=address)
    known = await Tokens(browser.bridge.database).list()
    connections = [record for record in known if record.active and record.kind is CallerKind.CONNECTION]
    return await browser.page("consent.html", error=error, consent=consent, connections=connections, form=browser.form)


async def _grant(browser: BrowserRequest, consents: Consents, request_id: str) -> str:
    name, scope = browser.form.get("name", ""), chosen_scope(browser)
    return await consents.grant(request_id, name=name, scope=scope, replace="replace" in browser.form)
