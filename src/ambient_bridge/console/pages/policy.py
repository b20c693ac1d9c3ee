"""The routes to guarded devices under the policy in force, and a request tried against it."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.console.any_client import ANY_CLIENT, local_clients
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.effect_rows import effect_rows
from ambient_bridge.console.plain_words import is_validators_text, plain_words, without_tools
from ambient_bridge.console.route_cards import route_cards
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.console.trial_form import TrialForm, candidate_labels, suggested_targets
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.analysis.choices import choices_for
from ambient_bridge.control.analysis.clients import ClientClass, client_classes
from ambient_bridge.control.analysis.explain import Trial, try_for_clients
from ambient_bridge.control.analysis.remembered import check_routes
from ambient_bridge.control.analysis.routes import loosest_routes
from ambient_bridge.control.execution.reports import owner_report
from ambient_bridge.control.execution.wording import notes_for_the_owner
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.errors import (
    Ambiguous,
    BridgeError,
    HubUnauthorized,
    HubUnreachable,
    InvalidArgument,
    NotFound,
    Unsupported,
)
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import capital
from ambient_bridge.policy.table import as_word, time_of_day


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
        classes = await _clients_meant(browser, callers)
        found = await loosest_routes(classes)
        remembered = await check_routes(records, classes[0].context)
    except (HubUnreachable, HubUnauthorized):
        return await _page(browser, "policy_routes.html", found=None, remembered=await check_routes(records, None))
    context, search = classes[0].context, browser.asked("search")
    cards, more = await route_cards(found.routes, context.home, search=search, is_refusing=bool(context.policy.missing))
    return await _page(
        browser,
        "policy_routes.html",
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
        await browser.bridge.pipeline.route_memory.forget(browser.request.path_params["id"], browser.actor)
    except NotFound:
        raise NotFound("That route is not remembered.", "It may be forgotten already. Look under Policy.") from None
    return browser.redirect("/policy/routes?forgotten=1")


async def trial(browser: BrowserRequest) -> Response:
    """Show the answer to one request, for one client or for whichever is let do the most."""
    callers, hub = await callers_by_name(browser), browser.bridge.hub
    form = TrialForm(browser.asked("action"), browser.asked("value"), browser.asked("amount"))
    tried = error = None
    try:
        tried = await _try(browser, form, callers) if browser.asked("target") else None
    except BridgeError as refusal:
        error = _in_plain_words(refusal, hub.home)
    report = owner_report(tried.plan, Status.DRY_RUN, None, {}) if tried else None
    return await _page(
        browser,
        "policy_try.html",
        error=error,
        candidates=candidate_labels(error.candidates if error else (), hub.home),
        clients=list(callers),
        form=form,
        suggestions=suggested_targets(hub.home),
        tried=tried,
        report=report,
        answer=_after_the_verdict(tried.plan, report.summary) if tried and report else "",
        notes=notes_for_the_owner(report) if report else (),
        rows=effect_rows(report.effects if report else (), hub),
    )


async def callers_by_name(browser: BrowserRequest) -> dict[str, Caller]:
    """Return the active tokens and connections, and the local clients."""
    known = [record.caller for record in await Tokens(browser.bridge.database).active()]
    known += [Caller(name, name, Scope.CONTROL) for name in local_clients(browser.bridge.settings)]
    return {caller.name: caller for caller in known}


async def _page(browser: BrowserRequest, template: str, **shown: Any) -> Response:
    hub = browser.bridge.hub
    name, plain = partial(name_in, hub.home), partial(plain_words, home=hub.home)
    missing = () if hub.problem else browser.bridge.policy.bound(hub.home).missing
    faults = [plain(fault) for fault in missing]
    rules = browser.bridge.policy.current().rules
    shown["has_presets"] = any(rule.is_preset and not rule.type.permits for rule in rules)
    return await browser.page(template, asked=browser.asked, name=name, plain=plain, faults=faults, **shown)


def _after_the_verdict(plan: Plan, summary: str) -> str:
    """A denial's summary starts with the verdict, which the page has just given."""
    denial = summary.removeprefix("Would be denied: ")
    if denial == summary:
        return summary
    return capital(denial) if plan.refusal else f"The policy does not let it {denial}"


async def _try(browser: BrowserRequest, form: TrialForm, callers: dict[str, Caller]) -> Trial:
    classes = await _clients_meant(browser, callers)
    owners_view = replace(classes[0].context.home, hidden=frozenset())
    choices = choices_for(owners_view, browser.asked("target"), as_word(form.action))
    form.fit_to(choices)
    if all(choices.target in each.context.home.hidden for each in classes):
        whom = browser.asked("client") or "every client"
        raise NotFound(f"“{choices.name}” is hidden from {whom}.", "A request for it is told that it does not exist.")
    return await try_for_clients(classes, form.action, [choices.target], None, form.values())


def _in_plain_words(error: BridgeError, home: Home) -> BridgeError:
    if isinstance(error, InvalidArgument) and is_validators_text(error.message):
        return InvalidArgument("No client could make that request.", "Try another action or value, or a single device.")
    if not isinstance(error, InvalidArgument | Unsupported | NotFound | Ambiguous):
        return error
    message = capital(plain_words(error.message, home))
    hint = plain_words(without_tools(error.hint), home) if error.hint != error.default_hint else ""
    return type(error)(message, hint or "Change it above, and try again.", candidates=error.candidates)


async def _clients_meant(browser: BrowserRequest, callers: dict[str, Caller]) -> list[ClientClass]:
    name = browser.asked("client")
    if name and name not in callers:
        raise NotFound("No client has that name now.", "Choose one from the list.")
    context = await browser.bridge.pipeline.plan_context(callers.get(name, ANY_CLIENT))
    # In read-only mode every verdict is the same. What the owner needs to know is what leaving it would mean.
    context = replace(context, read_only=False, now=_moment(browser.asked("at"), context.now))
    if name:
        return [ClientClass((name,), context)]
    return client_classes(context, without=[caller.name for caller in callers.values() if caller.scope is Scope.READ])


def _moment(typed: str, now: datetime) -> datetime:
    if not typed:
        return now
    clock = time_of_day(typed)
    if clock is None:
        raise InvalidArgument(f"“{typed}” is not a time of day.", "Write it like 23:00.")
    return datetime.combine(now, clock, now.tzinfo)
