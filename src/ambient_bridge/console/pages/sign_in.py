"""Signing in with the password or a one-time link, and signing out."""

import structlog
from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.owner import LINK_PATH
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.destinations import is_own_page, remembered_consent
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.errors import BridgeError, Forbidden, RateLimited
from ambient_bridge.web.rates import Rate, address_of

ADDRESS_RATE = (5, 60)
OVERALL_RATE = (60, 600)
HOME = "/approvals"
_NEW_LINK = "`ambient-bridge owner link` prints a link that signs you in."
_IN_HOME_ASSISTANT = "Ambient Bridge in Home Assistant's sidebar needs no password."

log = structlog.get_logger()


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [
        guard.route("/sign-in", PasswordSignIn().page, "GET", "POST", public=True),
        guard.route(LINK_PATH, by_link, "GET", "POST", public=True),
        guard.route("/sign-out", sign_out, "POST"),
    ]


class PasswordSignIn:
    """Links are not counted, so a stranger's guessing cannot lock the owner out."""

    def __init__(self) -> None:
        self._by_address, self._overall = Rate(*ADDRESS_RATE), Rate(*OVERALL_RATE)

    async def page(self, browser: BrowserRequest) -> Response:
        target = await _destination(browser, browser.form.get("next") or browser.asked("next"))
        if not browser.posted:
            return browser.redirect(target) if browser.session else await _form(browser, target)
        address = address_of(browser.request.scope)
        for rate, key in ((self._by_address, address), (self._overall, "")):
            if not rate.admits(key):
                wait = "a minute" if rate.seconds <= 60 else f"{rate.seconds // 60} minutes"
                error = RateLimited("Too many tries.", f"Wait {wait}. {_another_way_in(browser)}")
                response = await _form(browser, target, error)
                response.headers["Retry-After"] = str(rate.seconds)
                return response
        if secret := await browser.owner.sign_in(browser.form.get("password", "")):
            log.info("The owner signed in to the console with the password", address=address)
            return browser.with_session(browser.redirect(target), secret)
        log.warning("A wrong password was tried on the console", address=address)
        return await _form(browser, target, Forbidden("That is not the password.", "Try again."))


async def _destination(browser: BrowserRequest, wanted: str = HOME) -> str:
    """Return the page to open once signed in. An app that waits for consent comes before the console's front pages."""
    if wanted in ("/", HOME):
        return await remembered_consent(browser) or wanted
    if is_own_page(browser, wanted):
        return wanted
    return await _destination(browser)


def _another_way_in(browser: BrowserRequest) -> str:
    return _IN_HOME_ASSISTANT if browser.bridge.settings.is_app else _NEW_LINK


async def _form(browser: BrowserRequest, target: str, error: BridgeError | None = None) -> Response:
    return await browser.page("sign_in.html", error=error, next=target, has_password=await browser.owner.has_password())


async def by_link(browser: BrowserRequest) -> Response:
    """Only the button uses the link up, since chat apps and mail scanners fetch whatever address they see."""
    if browser.posted and (secret := await browser.owner.redeem(browser.form.get("key", ""))):
        log.info("The owner signed in to the console with a link", address=address_of(browser.request.scope))
        return browser.with_session(browser.redirect(await _destination(browser)), secret)
    if not browser.posted and await browser.owner.is_link(key := browser.asked("key")):
        return await browser.page("sign_in_link.html", key=key)
    if browser.session:
        return browser.redirect(await _destination(browser))
    raise Forbidden("This link has been used, or has expired.", _another_way_in(browser))


async def sign_out(browser: BrowserRequest) -> Response:
    await browser.owner.sign_out(browser.session or "")
    return browser.with_session(browser.redirect("/sign-in"), None)
