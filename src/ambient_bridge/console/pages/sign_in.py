"""Signing in with the password or a one-time link, and signing out."""

import re

import structlog
from starlette.responses import Response

from ambient_bridge.console.visit import Visit
from ambient_bridge.errors import BridgeError, Forbidden, RateLimited
from ambient_bridge.web.rates import Rate, address_of

ADDRESS_RATE = (5, 60)
OVERALL_RATE = (60, 600)
HOME = "/approvals"
_OWN_PAGE = re.compile(r"/(approvals|activity|clients|policy|status|consent)(/[\w-]+)*(\?[\w=&%+.*-]*)?", re.ASCII)
_NEW_LINK = "`ambient-bridge owner link` prints a link that signs you in."

log = structlog.get_logger()


class PasswordSignIn:
    """Links are not counted, so a stranger's guessing cannot lock the owner out."""

    def __init__(self) -> None:
        self._by_address, self._overall = Rate(*ADDRESS_RATE), Rate(*OVERALL_RATE)

    async def page(self, visit: Visit) -> Response:
        wanted = visit.form.get("next") or visit.asked("next")
        target = wanted if _OWN_PAGE.fullmatch(wanted) else HOME
        if not visit.posted:
            return visit.redirect(target) if visit.session else await _form(visit, target)
        address = address_of(visit.request.scope)
        for rate, key in ((self._by_address, address), (self._overall, "")):
            if not rate.admits(key):
                wait = "a minute" if rate.seconds <= 60 else f"{rate.seconds // 60} minutes"
                response = await _form(visit, target, RateLimited("Too many tries.", f"Wait {wait}. {_NEW_LINK}"))
                response.headers["Retry-After"] = str(rate.seconds)
                return response
        if secret := await visit.owner.sign_in(visit.form.get("password", "")):
            log.info("The owner signed in to the console with the password", address=address)
            return visit.with_session(visit.redirect(target), secret)
        log.warning("A wrong password was tried on the console", address=address)
        return await _form(visit, target, Forbidden("That is not the password.", "Try again."))


async def _form(visit: Visit, target: str, error: BridgeError | None = None) -> Response:
    return await visit.page("sign_in.html", error=error, next=target, has_password=await visit.owner.has_password())


async def by_link(visit: Visit) -> Response:
    """Only the button uses the link up, since chat apps and mail scanners fetch whatever address they see."""
    if visit.posted and (secret := await visit.owner.redeem(visit.form.get("key", ""))):
        log.info("The owner signed in to the console with a link", address=address_of(visit.request.scope))
        return visit.with_session(visit.redirect(HOME), secret)
    if not visit.posted and await visit.owner.is_link(key := visit.asked("key")):
        return await visit.page("sign_in_link.html", key=key)
    if visit.session:
        return visit.redirect(HOME)
    raise Forbidden("This link has been used, or has expired.", _NEW_LINK)


async def sign_out(visit: Visit) -> Response:
    await visit.owner.sign_out(visit.session or "")
    return visit.with_session(visit.redirect("/sign-in"), None)


async def home(visit: Visit) -> Response:
    return visit.redirect(HOME)
