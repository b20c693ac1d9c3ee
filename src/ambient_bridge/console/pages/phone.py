"""The phone that is told about approvals: choosing it, and testing it."""

import asyncio
import sqlite3
from collections.abc import Iterable

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.approvals import phone_choice, phone_trial
from ambient_bridge.approvals.notifier import send_test
from ambient_bridge.approvals.phone_check import PhoneCheck, check_of, check_phone
from ambient_bridge.approvals.phone_choice import PhoneChoice, phone_in_force
from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.errors import BridgeError, InvalidArgument
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.people import find_user
from ambient_bridge.hub.phones import Phone, list_phones
from ambient_bridge.hub.probe import if_prompt

NO_PHONE = "none"


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/phone", page, "GET", "POST")]


async def page(browser: BrowserRequest) -> Response:
    """Show the phones and the latest test. A form chooses a phone, sends a test, or does both in that order."""
    if not browser.posted:
        return await _shown(browser)
    try:
        if "phone" in browser.form or "test" not in browser.form:
            await _choose(browser)
        if "test" in browser.form:
            await send_test(browser.bridge.hub, browser.bridge.database)
    except BridgeError as error:
        return await _shown(browser, error)
    return browser.redirect("/phone" if "test" in browser.form else "/phone?saved=1")


async def _shown(browser: BrowserRequest, error: BridgeError | None = None) -> Response:
    hub, database = browser.bridge.hub, browser.bridge.database
    choice = await phone_in_force(hub.settings, database)
    trial = await database.read(phone_trial.latest)
    if trial and (choice is None or choice.service != trial.service):
        trial = None
    found, check = await asyncio.gather(if_prompt(list_phones(hub)), if_prompt(check_phone(hub, database)))
    listed = None if found is None else [(phone, check_of(hub, phone)) for phone in found]
    return await browser.page(
        "phone.html",
        error=error,
        section="status",
        saved=browser.asked("saved"),
        choice=choice,
        phones=listed,
        not_administrators=await if_prompt(_of_other_users(hub, listed or ())) or (),
        check=check,
        trial=trial,
    )


async def _of_other_users(hub: Hub, listed: Iterable[tuple[Phone, PhoneCheck]]) -> set[str]:
    """Return the services of the phones that would get buttons although their user is no administrator."""
    services = set()
    for phone, check in listed:
        user = await find_user(hub, check.user_id) if check.user_id else None
        if user and not user.is_active_admin:
            services.add(phone.service)
    return services


async def _choose(browser: BrowserRequest) -> None:
    if browser.bridge.settings.approval_notify_service:
        raise InvalidArgument(
            "The setting APPROVAL_NOTIFY_SERVICE decides which phone is told, so nothing was changed.",
            "To choose here, remove that setting and restart the bridge.",
        )
    choice = await _choice(browser)
    summary = f"Approvals now go to {choice.name}." if choice else "Approvals no longer go to a phone."
    request = {"phone": choice.service if choice else None}

    def write(connection: sqlite3.Connection) -> None:
        if phone_choice.store(connection, choice):
            journal.append(connection, journal.owner_entry(AuditEvent.ACCESS_CHANGED, browser.actor, summary, request))

    await browser.bridge.database.write(write)


async def _choice(browser: BrowserRequest) -> PhoneChoice | None:
    service = browser.form.get("phone")
    if not service:
        raise InvalidArgument("No phone was chosen.", "Choose one from the list.")
    if service == NO_PHONE:
        return None
    for phone in await list_phones(browser.bridge.hub):
        if phone.service == service:
            return PhoneChoice(phone.service, phone.name)
    raise InvalidArgument("Home Assistant has no such phone.", "Choose one from the list.")
