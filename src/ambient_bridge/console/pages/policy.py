"""The policy in force: its rules in words, the routes to guarded devices, and a request tried against it."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from starlette.responses import Response

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.effect_words import name_in, verb
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.effect_rows import effect_rows
from ambient_bridge.contract.operations import OperationReport, Status
from ambient_bridge.control.analysis.explain import try_request
from ambient_bridge.control.analysis.route_groups import grouped
from ambient_bridge.control.analysis.routes import UNSEEN, Route, routes
from ambient_bridge.control.execution.reports import owner_report
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import BridgeError, HubUnauthorized, HubUnreachable, NotFound
from ambient_bridge.home.actions import NUMERIC_VALUES
from ambient_bridge.home.caller import CLI, STDIO, Caller, Scope
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, ROUTINES
from ambient_bridge.policy import review
from ambient_bridge.policy.wording import describe_rule

_ANY_CLIENT = Caller("", "", Scope.CONTROL)
_TOOLS = ("ha_control", "ha_control_access", "ha_run_routine")
_MOST_SUGGESTIONS = 500
_MOST_DEVICES = 200


async def rules(browser: BrowserRequest) -> Response:
    reloader, hub = browser.bridge.policy, browser.bridge.hub
    policy, home = reloader.current(), None if hub.problem else hub.home
    warnings = review.warnings(policy, home, await _callers(browser))
    if home:
        with suppress(HubUnreachable, HubUnauthorized):
            warnings += await browser.bridge.pipeline.trust_pins.lapses()
    return await browser.page(
        "policy_rules.html",
        policy=policy,
        describe=describe_rule,
        problem=reloader.problem,
        missing=review.faults(policy, home) if home else (),
        warnings=warnings,
    )


async def ways_in(browser: BrowserRequest) -> Response:
    callers = await _callers(browser)
    by_device: dict[str, list[Route]] = {}
    try:
        context = await browser.bridge.pipeline.plan_context(_chosen(browser, callers))
        # In read-only mode every verdict is the same. What the owner needs to know is what leaving it would mean.
        found = await routes(replace(context, read_only=False))
    except (HubUnreachable, HubUnauthorized):
        found = None
    for route in sorted(found.routes if found else (), key=lambda route: _is_only_denied(route, context)):
        by_device.setdefault(route.device.id, []).append(route)
    return await browser.page(
        "policy_routes.html",
        clients=list(callers),
        asked=browser.asked,
        found=found,
        shown=list(by_device.values())[:_MOST_DEVICES],
        more=len(by_device) - _MOST_DEVICES,
        grouped=grouped,
        home=browser.bridge.hub.home,
        unseen=UNSEEN,
        verb=verb,
        name=lambda entity_id: name_in(browser.bridge.hub.home, entity_id),
    )


def _is_only_denied(route: Route, context: PlanContext) -> bool:
    """A wide `deny` can cover thousands of lights, which must not push a lock off the page."""
    return route.device is not UNSEEN and context.home.kind_of(route.device) not in GUARDED


async def trial(browser: BrowserRequest) -> Response:
    callers, hub = await _callers(browser), browser.bridge.hub
    report = error = None
    try:
        report = await _preview(browser, _chosen(browser, callers)) if browser.asked("target") else None
    except BridgeError as refusal:
        error = refusal
    ids = (id for kinds in (GUARDED, ROUTINES, EVERYDAY) for kind in sorted(kinds) for id in hub.home.ids("kind", kind))
    schemas = (kind.model_json_schema() for tool, kind in request_types().items() if tool in _TOOLS)
    actions = {action for schema in schemas for action in schema["properties"]["action"]["enum"]}
    return await browser.page(
        "policy_try.html",
        error=error,
        clients=list(callers),
        asked=browser.asked,
        actions={action: verb(action) for action in sorted(actions)},
        values={name: name.replace("_", " ").capitalize() for name in (*NUMERIC_VALUES, "mode")},
        suggestions=[hub.home.entities[id] for id in sorted(islice(ids, _MOST_SUGGESTIONS))],
        report=report,
        rows=effect_rows(report.effects if report else (), hub),
    )


async def _preview(browser: BrowserRequest, caller: Caller) -> OperationReport:
    values = {browser.asked("value") or "value": amount} if (amount := browser.asked("amount")) else {}
    context = await browser.bridge.pipeline.plan_context(caller)
    plan = await try_request(context, browser.asked("action"), [browser.asked("target")], None, values)
    return owner_report(plan, Status.DRY_RUN, None, {})


async def _callers(browser: BrowserRequest) -> dict[str, Caller]:
    known = [record.caller for record in await Tokens(browser.bridge.database).list() if record.active]
    return {caller.name: caller for caller in (*known, *(Caller(name, name, Scope.CONTROL) for name in (STDIO, CLI)))}


def _chosen(browser: BrowserRequest, callers: dict[str, Caller]) -> Caller:
    if (name := browser.asked("client")) and name not in callers:
        raise NotFound("No client has that name now.", "Choose one from the list.")
    return callers.get(name, _ANY_CLIENT)
