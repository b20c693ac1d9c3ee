"""How the bridge is doing: the hub, the mode, the policy, the guard, the database, the phone and the ways in.

It never waits long for the hub, since this is the page that the owner opens when the hub is in trouble.
"""

import asyncio
from importlib.metadata import version

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.silent import perhaps_stopped_by_a_cdn
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.phone_check import check_phone
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.hub.guard import check_guard
from ambient_bridge.hub.probe import glance, if_prompt
from ambient_bridge.policy.broken_protections import broken_protections, repair_path
from ambient_bridge.web.stranded import is_stranded


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/status", page)]


async def page(browser: BrowserRequest) -> Response:
    """Show each part with its state, and each problem with the way to its fix."""
    bridge, hub = browser.bridge, browser.bridge.hub
    connection = await glance(hub)
    policy, phone, guard = bridge.policy.current(), None, None
    if connection.connected:
        phone_check = if_prompt(check_phone(hub, bridge.database))
        phone, guard = await asyncio.gather(phone_check, if_prompt(check_guard(hub)))
        policy = bridge.policy.bound(hub.home)
    faults = broken_protections(policy, hub.home)
    public_url, records = bridge.settings.public_url, await Tokens(bridge.database).list()
    return await browser.page(
        "status.html",
        connection=connection,
        home=hub.home,
        policy=policy,
        faults=faults,
        repair_path=repair_path(faults),
        policy_problem=bridge.policy.problem,
        storage_problem=bridge.database.problem,
        phone=phone,
        guard=guard,
        public_url=public_url,
        silent=perhaps_stopped_by_a_cdn(records, public_url),
        stranded=[record for record in records if is_stranded(record, bridge.settings)],
        has_password=await browser.owner.has_password(),
        version=version("ambient-bridge"),
    )
