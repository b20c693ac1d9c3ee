"""Tokens and connections: who may call, changing what one may do, and revoking."""

import asyncio
from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.callers import CallerRecord, named
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.console.access_form import (
    access_mark,
    chosen_for,
    client_access,
    fields_for,
    require_up_to_date,
    rooms_of,
)
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.new_token import TokenForm, mcp_url
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.policy_edits.client_access import revoke_client
from ambient_bridge.errors import BridgeError, ConfigurationError, InvalidArgument, NotFound
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.caller import Scope
from ambient_bridge.policy.presets import dashboards_rule, is_own_trust, managing_rule, may_edit_dashboards, preset_of
from ambient_bridge.policy.rules import Policy, Rule, RuleType
from ambient_bridge.web.stranded import is_stranded

_MOST_ENDED = 20


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    token_form = TokenForm()
    return [
        guard.route("/clients", listing),
        guard.route("/clients/new", token_form.page, "GET", "POST"),
        guard.route("/clients/{id}", one, "GET", "POST"),
        guard.route("/clients/{id}/token", token_form.show_once),
        guard.route("/clients/{id}/access", partial(change, one_at_a_time=asyncio.Lock()), "GET", "POST"),
        guard.route("/clients/{id}/dashboards", allow_dashboards, "GET", "POST"),
        guard.route("/clients/{id}/revoke", confirm_revoking),
        guard.route("/clients/{id}/remove-rules", remove_rules, "GET", "POST"),
    ]


async def listing(browser: BrowserRequest) -> Response:
    """Show who can connect, and who no longer can."""
    bridge = browser.bridge
    records, policy = await Tokens(bridge.database).list(), bridge.policy.current()
    active, ended = [each for each in records if each.active], [each for each in records if not each.active]
    ended.sort(key=lambda record: record.revoked_at or record.valid_until or 0, reverse=True)
    return await browser.page(
        "clients.html",
        active=active,
        preset_by_id={record.id: preset_of(policy, record.name).preset for record in active},
        stranded={record.id for record in active if is_stranded(record, bridge.settings)},
        ended=ended if browser.asked("ended") == "all" else ended[:_MOST_ENDED],
        ended_count=len(ended),
        mcp_url=mcp_url(browser),
    )


async def one(browser: BrowserRequest) -> Response:
    """Show one client. A POST revokes it."""
    record = await _asked_for(browser)
    if not browser.posted:
        return await _client_page(browser, record)
    await revoke_client(browser.bridge.database, record, by=browser.actor)
    return browser.redirect(f"/clients/{record.id}")


async def change(browser: BrowserRequest, one_at_a_time: asyncio.Lock) -> Response:
    """Give a client the access that its form names, unless someone has changed it since the form was shown."""
    async with one_at_a_time:
        record = await _asked_for(browser)
        if not browser.posted:
            return browser.redirect(f"/clients/{record.id}")
        try:
            require_up_to_date(browser, record)
            await client_access(browser).change(record, chosen_for(browser, record))
        except (InvalidArgument, ConfigurationError) as error:
            return await _client_page(browser, record, error)
    return browser.redirect(f"/clients/{record.id}?saved=1")


async def allow_dashboards(browser: BrowserRequest) -> Response:
    """Let a client that manages the home edit dashboards too."""
    record = await _asked_for(browser)
    if not browser.posted:
        return browser.redirect(f"/clients/{record.id}")
    try:
        await client_access(browser).allow_dashboards(record)
    except (InvalidArgument, ConfigurationError) as error:
        return await _client_page(browser, record, error)
    return browser.redirect(f"/clients/{record.id}?saved=1")


async def confirm_revoking(browser: BrowserRequest) -> Response:
    """Ask before a client is revoked."""
    record = await _asked_for(browser)
    if not record.active:
        return browser.redirect(f"/clients/{record.id}")
    return await browser.page("client_revoke.html", record=record)


async def remove_rules(browser: BrowserRequest) -> Response:
    """Take an ended client's rules out of the policy."""
    record = await _asked_for(browser)
    try:
        if browser.posted:
            await client_access(browser).remove_rules(record)
    except (InvalidArgument, ConfigurationError) as error:
        return await _client_page(browser, record, error)
    return browser.redirect(f"/clients/{record.id}")


async def _asked_for(browser: BrowserRequest) -> CallerRecord:
    for record in await Tokens(browser.bridge.database).list():
        if record.id == browser.request.path_params["id"]:
            return record
    raise NotFound("There is no such client.", "Look under Clients.")


def _rules_that_let_manage(policy: Policy, client: str) -> list[Rule]:
    allows = [rule for rule in policy.of_type(RuleType.ALLOW) if rule.applies_to(client)]
    return [rule for rule in allows if MANAGING.intersection(rule.actions or ())]


async def _client_page(browser: BrowserRequest, record: CallerRecord, error: BridgeError | None = None) -> Response:
    bridge = browser.bridge
    policy = bridge.policy.current()
    is_a_manager = record.active and record.scope is Scope.MANAGE
    managing = _rules_that_let_manage(policy, record.name) if is_a_manager else []
    cannot_manage = is_a_manager and not managing
    has_only_the_owners = not any(rule.name == managing_rule(record.name).table["name"] for rule in managing)
    lacks_dashboards = bool(managing) and not may_edit_dashboards(policy, record.name)
    naming = [rule for rule in policy.rules if rule.clients and rule.applies_to(record.name)]
    own = [rule for rule in naming if rule.is_preset or is_own_trust(rule, record.name)]
    is_name_in_use = await bridge.database.read(partial(named, name=record.name))
    return await browser.page(
        "client.html",
        error=error,
        record=record,
        preset=preset_of(policy, record.name).preset,
        rooms=list(rooms_of(browser, record).values()),
        other_rules=[rule.name for rule in naming if not rule.is_preset],
        left_over=0 if is_name_in_use else len(own),
        lines_to_manage=managing_rule(record.name).as_text().splitlines() if cannot_manage else [],
        lines_for_dashboards=dashboards_rule(record.name).as_text().splitlines() if lacks_dashboards else [],
        owners_managing_rules=[rule.name for rule in managing] if has_only_the_owners else [],
        fields=fields_for(browser, record),
        based_on=access_mark(browser, record),
        is_stranded=is_stranded(record, bridge.settings),
        is_saved=bool(browser.asked("saved")),
        mcp_url=mcp_url(browser),
    )
