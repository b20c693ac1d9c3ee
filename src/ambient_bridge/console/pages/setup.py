"""The first-run checklist, to which the console leads until the owner has finished or dismissed it."""

import asyncio
from contextlib import suppress

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.phone_check import check_phone
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.pages.setup_doors import covers_in_doubt
from ambient_bridge.console.pages.setup_relays import suggested_relays
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.console.setup_pages import setup_page
from ambient_bridge.control.analysis.doors import guarded_devices
from ambient_bridge.errors import StorageError
from ambient_bridge.hub.probe import glance, if_prompt
from ambient_bridge.store.setup_record import SetupRecord, SetupStep
from ambient_bridge.web.stranded import is_stranded

SEARCH_SECONDS = 0.4
"""How long the checklist waits for the home's routines to be read. The reading goes on, and serves the next visit."""


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [
        guard.route("/", home),
        guard.route("/setup", checklist, "GET", "POST"),
        guard.route("/setup/client", connecting),
    ]


async def home(browser: BrowserRequest) -> Response:
    """Lead to the checklist while it is open, unless a request is waiting for the owner."""
    with suppress(StorageError):
        if not await SetupRecord(browser.bridge.database).is_closed() and not await browser.bridge.pipeline.pending():
            return browser.redirect("/setup")
    return browser.redirect("/approvals")


async def checklist(browser: BrowserRequest) -> Response:
    """Show how far each step is, without waiting for anything slow. A POST finishes or dismisses the checklist."""
    bridge, record = browser.bridge, SetupRecord(browser.bridge.database)
    if browser.posted:
        await record.close()
        return browser.redirect("/approvals")

    connected = (await glance(bridge.hub)).connected
    doors = open_covers = open_relays = phone = None
    if connected:
        relays, phone = await asyncio.gather(
            if_prompt(suggested_relays(bridge), SEARCH_SECONDS), if_prompt(check_phone(bridge.hub, bridge.database))
        )
        if relays is not None:
            open_relays = {relay.entity_id for relay in relays} - await record.declined(SetupStep.RELAYS)
        policy = bridge.policy.bound(bridge.hub.home)
        doors = guarded_devices(policy, bridge.hub.home)
        open_covers = set(covers_in_doubt(policy, bridge.hub.home)) - await record.declined(SetupStep.BLINDS)
    return await setup_page(
        browser,
        "setup.html",
        connected=connected,
        doors=doors,
        open_covers=open_covers,
        open_relays=open_relays,
        open_questions=await record.open_questions(),
        phone=phone,
        has_password=await browser.owner.has_password(),
        clients=await _client_names(browser),
        closed=await record.is_closed(),
    )


async def connecting(browser: BrowserRequest) -> Response:
    """Show the address to give an assistant, or what is still missing."""
    return await setup_page(
        browser,
        "setup_client.html",
        public_url=browser.bridge.settings.public_url,
        has_password=await browser.owner.has_password(),
        clients=await _client_names(browser),
    )


async def _client_names(browser: BrowserRequest) -> list[str]:
    """Return those that can call. One that connected at an earlier address cannot."""
    active = await Tokens(browser.bridge.database).active()
    return [client.name for client in active if not is_stranded(client, browser.bridge.settings)]
