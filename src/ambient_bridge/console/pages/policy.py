"""The routes to guarded devices under the policy in force, and a request tried against it."""

from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.effect_words import name_in, verb, with_names
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.effect_rows import effect_rows
from ambient_bridge.console.route_cards import route_cards
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.analysis.clients import ClientClass, client_classes
from ambient_bridge.control.analysis.explain import Trial, try_for_clients
from ambient_bridge.control.analysis.remembered import check_routes
from ambient_bridge.control.analysis.routes import loosest_routes
from ambient_bridge.control.execution.reports import owner_report
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import BridgeError, HubUnauthorized, HubUnreachable, NotFound
from ambient_bridge.home.actions import NUMERIC_VALUES
from ambient_bridge.home.caller import CLI, STDIO, Caller, Scope
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, ROUTINES

_ANY_CLIENT = Caller("", "", Scope.CONTROL)
_TOOLS = ("ha_control", "ha_control_access", "ha_run_routine")
_MOST_SUGGESTIONS = 500
_FORGOTTEN_BY = "console"


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [
        guard.route("/policy/routes", ways_in),
        guard.route("/policy/routes/{id}/forget", forget_route, "POST"),
        guard.route("/policy/try", trial),
    ]


async def ways_in(browser: BrowserRequest) -> Response:
    """Show the remembered routes, and every route to a guarded or denied device for one client or the freest."""
    callers, records = await callers_by_name(browser), await browser.bridge.pipeline.route_memory.records()
    try:
        # In read-only mode every verdict is the same. What the owner needs to know is what leaving it would mean.
        classes = await _clients_meant(browser, callers, read_only=False)
        found = await loosest_routes(classes)
        remembered = await check_routes(records, classes[0].context)
    except (HubUnreachable, HubUnauthorized):
        return await _routes_page(browser, found=None, remembered=await check_routes(records, None))
    context = classes[0].context
    cards, more = await route_cards(found.routes, context.home)
    return await _routes_page(
        browser,
        remembered=remembered,
        clients=list(callers),
        found=found,
        cards=cards,
        more=more,
        at=context.now if context.policy.depends_on_time else None,
    )


async def forget_route(browser: BrowserRequest) -> Response:
    """Forget one remembered route. It needs no hub."""
    try:
        await browser.bridge.pipeline.route_memory.forget(browser.request.path_params["id"], _FORGOTTEN_BY)
    except NotFound:
        raise NotFound("That route is not remembered.", "It may be forgotten already. Look under Policy.") from None
    return browser.redirect("/policy/routes?forgotten=1")


async def trial(browser: BrowserRequest) -> Response:
    """Show the answer to one request, for one client or for whichever is let do the most."""
    callers, hub = await callers_by_name(browser), browser.bridge.hub
    tried = error = None
    try:
        tried = await _try(browser, callers) if browser.asked("target") else None
    except BridgeError as refusal:
        error = refusal
    report = owner_report(tried.plan, Status.DRY_RUN, None, {}) if tried else None
    ids = (id for kinds in (GUARDED, ROUTINES, EVERYDAY) for kind in sorted(kinds) for id in hub.home.ids("kind", kind))
    return await browser.page(
        "policy_try.html",
        error=error,
        clients=list(callers),
        asked=browser.asked,
        actions=_actions(),
        values={name: name.replace("_", " ").capitalize() for name in (*NUMERIC_VALUES, "mode")},
        suggestions=[hub.home.entities[id] for id in sorted(islice(ids, _MOST_SUGGESTIONS))],
        areas=list(hub.home.areas.values()),
        report=report,
        whose=tried.clients if tried else None,
        rows=effect_rows(report.effects if report else (), hub),
    )


async def _routes_page(browser: BrowserRequest, **shown: Any) -> Response:
    home = browser.bridge.hub.home
    name, named = partial(name_in, home), partial(with_names, home=home)
    return await browser.page("policy_routes.html", asked=browser.asked, name=name, with_names=named, **shown)


@cache
def _actions() -> dict[str, str]:
    schemas = (kind.model_json_schema() for tool, kind in request_types().items() if tool in _TOOLS)
    actions = {action for schema in schemas for action in schema["properties"]["action"]["enum"]}
    return {action: verb(action) for action in sorted(actions)}


async def _try(browser: BrowserRequest, callers: dict[str, Caller]) -> Trial:
    values = {browser.asked("value") or "value": amount} if (amount := browser.asked("amount")) else {}
    classes = await _clients_meant(browser, callers, read_only=browser.bridge.settings.read_only)
    return await try_for_clients(classes, browser.asked("action"), [browser.asked("target")], None, values)


async def callers_by_name(browser: BrowserRequest) -> dict[str, Caller]:
    known = [record.caller for record in await Tokens(browser.bridge.database).list() if record.active]
    return {caller.name: caller for caller in (*known, *(Caller(name, name, Scope.CONTROL) for name in (STDIO, CLI)))}


async def _clients_meant(browser: BrowserRequest, callers: dict[str, Caller], *, read_only: bool) -> list[ClientClass]:
    name = browser.asked("client")
    if name and name not in callers:
        raise NotFound("No client has that name now.", "Choose one from the list.")
    context = replace(await browser.bridge.pipeline.plan_context(callers.get(name, _ANY_CLIENT)), read_only=read_only)
    if name:
        return [ClientClass((name,), context)]
    return client_classes(context, without=[caller.name for caller in callers.values() if caller.scope is Scope.READ])
