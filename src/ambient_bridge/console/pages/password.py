"""Setting and changing the password that opens the console at its own address."""

from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.owner import SHORTEST_PASSWORD
from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.console.setup_pages import setup_page
from ambient_bridge.errors import BridgeError, Forbidden, InvalidArgument, RateLimited
from ambient_bridge.web.rates import Rate

_TRIES_A_MINUTE = 5


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/password", partial(page, tries=Rate(_TRIES_A_MINUTE, 60)), "GET", "POST")]


async def page(browser: BrowserRequest, tries: Rate) -> Response:
    """Show the form. A POST sets the password, and signs out every browser but this one."""
    has_password, error = await browser.owner.has_password(), None
    # Under ingress Home Assistant has vouched for an administrator, which is also the way back from a lost password.
    needs_current = has_password and not browser.ingress
    if browser.posted:
        try:
            await _set_password(browser, tries if needs_current else None, is_a_change=has_password)
            return browser.redirect("/password?saved=1")
        except BridgeError as refusal:
            error = refusal
    return await setup_page(
        browser,
        "password.html",
        error=error,
        has_password=has_password,
        needs_current=needs_current,
        shortest=SHORTEST_PASSWORD,
    )


async def _set_password(browser: BrowserRequest, tries: Rate | None, *, is_a_change: bool) -> None:
    """With `tries`, the form must also give the current password."""
    form = browser.form
    if form.get("password", "") != form.get("again", ""):
        raise InvalidArgument("The two new passwords differ, so nothing was changed.", "Type them again.")
    if tries and not tries.admits(""):
        raise RateLimited("Too many tries, so nothing was changed.", "Wait a minute.")
    if tries and not await browser.owner.is_password(form.get("current", "")):
        raise Forbidden("That is not the current password, so nothing was changed.", "Try again.")
    summary = "Changed the console's password." if is_a_change else "Set the console's password."
    entry = journal.owner_entry(AuditEvent.ACCESS_CHANGED, browser.actor, summary, {})
    await browser.owner.set_password(
        form.get("password", ""), keep_session=browser.session, record=partial(journal.append, entry=entry)
    )
