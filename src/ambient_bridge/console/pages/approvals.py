"""The requests that wait for the owner, and what became of each."""

from collections.abc import Sequence

from starlette.responses import Response

from ambient_bridge.approvals.effect_words import with_names
from ambient_bridge.approvals.endings import foremost, lately_ended
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.effect_rows import effect_rows
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.control.execution.wording import notes_for_the_owner
from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.effects import Decision

APPROVER = "console"
_EARLIER = 8


async def listing(browser: BrowserRequest) -> Response:
    pending = await browser.bridge.pipeline.pending()
    earlier = await browser.bridge.database.read(lambda connection: lately_ended(connection, _EARLIER))
    return await browser.page("approvals.html", pending=pending, earlier=earlier)


async def one(browser: BrowserRequest) -> Response:
    error = None
    if browser.posted:
        try:
            await _answer(browser)
        except BridgeError as refusal:
            error = refusal
        else:
            return browser.redirect(browser.request.url.path)
    operation = await _operation(browser)
    rows, standing, besides = (effect_rows(effects, browser.bridge.hub) for effects in _grouped(operation))
    notes = [with_names(note, browser.bridge.hub.home) for note in notes_for_the_owner(operation.owner_report)]
    return await browser.page(
        "approval.html", error=error, operation=operation, rows=rows, standing=standing, besides=besides, notes=notes
    )


def _grouped(operation: Operation) -> list[list[EffectReport]]:
    """What is asked; what a saved automation would do on every run; and what the policy allows anyway."""
    effects = foremost(operation)
    saved = {effect.entity_id for effect in effects if effect.action in MANAGING}
    standing = [effect for effect in effects if saved.intersection(effect.via)]
    now = [effect for effect in effects if effect not in standing]
    besides = [e for e in now if operation.stage is Stage.PENDING and e.decision is Decision.ALLOW and not e.outcome]
    asked = [effect for effect in now if effect not in besides]
    return [_once_each(asked), _once_each(standing), _once_each(besides)]


def _once_each(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """List a change once, by its surest path. One that asks is listed for each path and each reason."""
    kept: dict[object, EffectReport] = {}
    for effect in effects:
        cause = (*effect.via, effect.reason, *effect.rules) if effect.decision is not Decision.ALLOW else None
        key = (effect.entity_id, effect.action, repr(effect.values), effect.outcome, cause)
        if key not in kept or _doubt(effect) < _doubt(kept[key]):
            kept[key] = effect
    return list(kept.values())


def _doubt(effect: EffectReport) -> tuple[bool, bool]:
    return bool(effect.knock_on), bool(effect.conditional)


async def _answer(browser: BrowserRequest) -> None:
    if (answer := browser.form.get("answer")) not in ("approve", "decline"):
        raise InvalidArgument("No answer was given.", "Press Approve or Decline.")
    typed = {
        name.removeprefix("code:"): code.strip() for name, code in browser.form.items() if name.startswith("code:")
    }
    await browser.bridge.pipeline.answer(
        browser.request.path_params["id"],
        approve=answer == "approve",
        approver=APPROVER,
        codes={entity_id: code for entity_id, code in typed.items() if code},
    )


async def _operation(browser: BrowserRequest) -> Operation:
    pipeline = browser.bridge.pipeline
    await pipeline.pending()  # which expires whatever is overdue
    if operation := await pipeline.operations.by_approval(browser.request.path_params["id"]):
        return operation
    raise NotFound("There is no such approval.", "Check the link, or look under Approvals.")
