"""The requests that wait for the owner, and what became of each."""

import time
from dataclasses import replace

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.approvals import operations
from ambient_bridge.approvals.change_table import Row, beyond_the_table
from ambient_bridge.approvals.effect_words import with_names, with_rooms
from ambient_bridge.approvals.endings import foremost, lately_ended
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.remembering import Remember
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.effect_rows import effect_groups
from ambient_bridge.console.plain_words import plain_words, without_jargon
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.execution.outcome_wording import what_happened
from ambient_bridge.control.execution.request_wording import what_was_asked
from ambient_bridge.control.execution.wording import notes_for_the_owner, summary_for_the_owner
from ambient_bridge.control.policy_edits.remembering import new_rules
from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.editing import RuleChange, lines_to_add
from ambient_bridge.store.setup_record import SetupRecord

APPROVER = "console"
"""Who the log says has answered, where no Home Assistant user is signed in."""
_EARLIER = 8
_RECENT_SECONDS = 24 * 3600


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/approvals", listing), guard.route("/approvals/{id}", one, "GET", "POST")]


async def listing(browser: BrowserRequest) -> Response:
    pending = await browser.bridge.pipeline.pending()
    earlier = await browser.bridge.database.read(lambda connection: lately_ended(connection, _EARLIER))
    since = time.time() - _RECENT_SECONDS
    taken = [record for record in await browser.bridge.pipeline.route_memory.records() if record.seen_at > since]
    is_set_up = await SetupRecord(browser.bridge.database).is_closed()
    hub, policy = browser.bridge.hub, browser.bridge.policy
    return await browser.page(
        "approvals.html",
        pending=pending,
        earlier=[(operation, _headline(operation, hub.home)) for operation in earlier],
        coming=await browser.bridge.database.read(operations.waiting),
        has_scheduled=await browser.bridge.database.read(operations.any_scheduled),
        taken=taken,
        is_set_up=is_set_up,
        refusing=not hub.problem and bool(policy.bound(hub.home).missing),
        is_unloaded=policy.problem is not None,
    )


def _headline(operation: Operation, home: Home) -> str:
    effects = with_rooms(operation.owner_report.effects, VisibleHome(home))
    if operation.stage is Stage.DONE:
        return without_jargon(what_happened(effects))
    return without_jargon(what_was_asked(operation.owner_report.decision, effects, operation.owner_report.schedule))


async def one(browser: BrowserRequest) -> Response:
    error = None
    if browser.posted:
        await _operation(browser)
        try:
            await _answer(browser)
        except BridgeError as refusal:
            error = refusal
        else:
            return browser.redirect(browser.request.url.path)
    operation = await _operation(browser)
    table = operation.question.table if operation.question else []
    table = [_in_plain_words(row, browser.bridge.hub.home) for row in table]
    groups = effect_groups(beyond_the_table(foremost(operation), table), browser.bridge.hub, operation.stage)
    notes = [with_names(note, browser.bridge.hub.home) for note in notes_for_the_owner(operation.owner_report)]
    return await browser.page(
        "approval.html",
        error=error,
        operation=operation,
        groups=groups,
        table=table,
        summary=summary_for_the_owner(operation.owner_report, browser.bridge.hub.home),
        notes=notes,
        remember=browser.form.get("remember"),
        lines_by_hand=_lines_by_hand(browser, operation),
    )


def _in_plain_words(row: Row, home: Home) -> Row:
    return replace(row, cautions=[plain_words(caution, home) for caution in row.cautions])


def _lines_by_hand(browser: BrowserRequest, operation: Operation) -> list[str]:
    """Return the rules that "always" would write, if the bridge cannot write them itself."""
    offer = operation.question and operation.question.offer
    if not offer or browser.bridge.pipeline.policy_editor.is_writable():
        return []
    return lines_to_add(RuleChange(add=new_rules(offer)))


async def _answer(browser: BrowserRequest) -> None:
    if (answer := browser.form.get("answer")) not in ("approve", "decline"):
        raise InvalidArgument("No answer was given.", "Press Approve or Decline.")
    typed = {
        name.removeprefix("code:"): code.strip() for name, code in browser.form.items() if name.startswith("code:")
    }
    await browser.bridge.pipeline.answer(
        browser.request.path_params["id"],
        approve=answer == "approve",
        approver=browser.actor,
        codes={entity_id: code for entity_id, code in typed.items() if code},
        remember=_remember(browser) if answer == "approve" else Remember.ONCE,
    )


def _remember(browser: BrowserRequest) -> Remember:
    try:
        return Remember(browser.form.get("remember") or Remember.ONCE)
    except ValueError:
        raise InvalidArgument(
            "An approval holds once, for an hour or always, so nothing was sent.", "Choose one of those."
        ) from None


async def _operation(browser: BrowserRequest) -> Operation:
    pipeline = browser.bridge.pipeline
    await pipeline.pending()  # which expires whatever is overdue
    if operation := await pipeline.operations.by_approval(browser.request.path_params["id"]):
        return operation
    raise NotFound("There is no such approval.", "Check the link, or look under Approvals.")
