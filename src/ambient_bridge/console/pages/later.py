"""The requests that wait for a time or a state, and what became of each."""

from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.approvals import operations
from ambient_bridge.approvals.endings import lately_scheduled
from ambient_bridge.approvals.operation import Operation
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.effect_rows import effect_groups
from ambient_bridge.console.plain_words import plain_words
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.execution.wording import summary_for_the_owner
from ambient_bridge.control.scheduling.cancelling import cancel_for_owner
from ambient_bridge.errors import BridgeError, NotFound

_EARLIER = 12


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/later", listing), guard.route("/later/{id}", one, "GET", "POST")]


async def listing(browser: BrowserRequest) -> Response:
    """Show all that waits, the soonest first, and the last few that have ended."""
    database = browser.bridge.database
    return await browser.page(
        "later.html",
        section="approvals",
        coming=await database.read(operations.waiting),
        earlier=await database.search(partial(lately_scheduled, limit=_EARLIER)),
        keeps_time=browser.bridge.pipeline.timekeeper.is_running(),
    )


async def one(browser: BrowserRequest) -> Response:
    """Show one request. A post cancels it."""
    bridge, error = browser.bridge, None
    if browser.posted:
        try:
            await bridge.pipeline.cancel(
                partial(cancel_for_owner, schedule_id=browser.request.path_params["id"], owner=browser.actor)
            )
        except BridgeError as refusal:
            error = refusal
        else:
            return browser.redirect(browser.request.url.path)
    operation = await bridge.pipeline.operations.by_schedule(browser.request.path_params["id"])
    if operation is None:
        raise NotFound("There is no such request.", "Check the link, or look under Approvals.")
    return await browser.page(
        "later_request.html",
        section="approvals",
        error=error,
        operation=operation,
        groups=effect_groups(operation.owner_report.effects, bridge.hub, operation.stage),
        summary=plain_words(summary_for_the_owner(operation.owner_report, bridge.hub.home), bridge.hub.home),
        put_backs=await _put_backs(browser, operation),
        keeps_time=bridge.pipeline.timekeeper.is_running(),
    )


async def _put_backs(browser: BrowserRequest, operation: Operation) -> list[Operation]:
    times, found = operation.owner_report.schedule, []
    for op_id in times.put_back_op_ids if times else ():
        if put_back := await browser.bridge.pipeline.operations.get(operation.caller.id, op_id):
            found.append(put_back)
    return found
