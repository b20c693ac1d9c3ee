"""The rules in force, in words."""

from contextlib import suppress

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.pages.policy import callers_by_name
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.errors import HubUnauthorized, HubUnreachable
from ambient_bridge.policy import review
from ambient_bridge.policy.slips import slips
from ambient_bridge.policy.wording import describe_rule


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/policy", rules)]


async def rules(browser: BrowserRequest) -> Response:
    reloader, hub = browser.bridge.policy, browser.bridge.hub
    policy, home = reloader.current(), None if hub.problem else hub.home
    callers = await callers_by_name(browser)
    warnings = review.warnings(policy, home, callers)
    if home:
        with suppress(HubUnreachable, HubUnauthorized):
            warnings += await browser.bridge.pipeline.trust_pins.lapses()
    return await browser.page(
        "policy_rules.html",
        policy=policy,
        describe=describe_rule,
        problem=reloader.problem,
        missing=review.faults(policy, home) if home else (),
        slips=slips(policy, home, callers),
        warnings=warnings,
    )
