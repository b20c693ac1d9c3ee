"""The requests that wait for the owner, and what became of each."""

from starlette.responses import Response

from ambient_bridge.approvals.endings import foremost, lately_ended
from ambient_bridge.approvals.operation import Operation
from ambient_bridge.console.effect_rows import effect_rows
from ambient_bridge.console.visit import Visit
from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound

APPROVER = "console"
_EARLIER = 8


async def listing(visit: Visit) -> Response:
    pending = await visit.bridge.pipeline.pending()
    earlier = await visit.bridge.database.read(lambda connection: lately_ended(connection, _EARLIER))
    return await visit.page("approvals.html", pending=pending, earlier=earlier)


async def one(visit: Visit) -> Response:
    error = None
    if visit.posted:
        try:
            await _answer(visit)
        except BridgeError as refusal:
            error = refusal
        else:
            return visit.redirect(visit.request.url.path)
    operation = await _operation(visit)
    rows = effect_rows(foremost(operation), visit.bridge.hub)
    return await visit.page("approval.html", error=error, operation=operation, rows=rows)


async def _answer(visit: Visit) -> None:
    if (answer := visit.form.get("answer")) not in ("approve", "decline"):
        raise InvalidArgument("No answer was given.", "Press Approve or Decline.")
    typed = {name.removeprefix("code:"): code.strip() for name, code in visit.form.items() if name.startswith("code:")}
    await visit.bridge.pipeline.answer(
        visit.request.path_params["id"],
        approve=answer == "approve",
        approver=APPROVER,
        codes={entity_id: code for entity_id, code in typed.items() if code},
    )


async def _operation(visit: Visit) -> Operation:
    pipeline = visit.bridge.pipeline
    await pipeline.pending()  # which expires whatever is overdue
    if operation := await pipeline.operations.by_approval(visit.request.path_params["id"]):
        return operation
    raise NotFound("There is no such approval.", "Check the link, or look under Approvals.")
