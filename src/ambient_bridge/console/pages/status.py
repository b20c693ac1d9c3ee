"""How the bridge is doing: the hub, the mode, the policy, the guard, the database, the phone and the ways in."""

from contextlib import suppress
from importlib.metadata import version

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.phone_check import check_phone
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.errors import BridgeError
from ambient_bridge.hub.guard import check_guard
from ambient_bridge.hub.probe import probe


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/status", page)]


async def page(browser: BrowserRequest) -> Response:
    bridge, phone, guard = browser.bridge, None, None
    connection = await probe(bridge.hub)
    with suppress(BridgeError):  # the hub's own line says why
        phone = await check_phone(bridge.hub)
    if connection.connected:
        with suppress(BridgeError):
            guard = await check_guard(bridge.hub)
    return await browser.page(
        "status.html",
        connection=connection,
        home=bridge.hub.home,
        policy=bridge.policy.bound(bridge.hub.home) if connection.connected else bridge.policy.current(),
        policy_problem=bridge.policy.problem,
        storage_problem=bridge.database.problem,
        phone=phone,
        guard=guard,
        public_url=bridge.settings.public_url,
        silent=[record for record in await Tokens(bridge.database).list() if record.never_called],
        has_password=await browser.owner.has_password(),
        version=version("ambient-bridge"),
    )
