"""`approvals`: the owner's answer, from a shell on the bridge's machine. This process then does the sending."""

import time
from dataclasses import asdict
from typing import Literal

from cyclopts import App

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.approvals.notice import what_was_remembered
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.remembering import Remember
from ambient_bridge.bridge import Bridge, open_bridge
from ambient_bridge.cli import context, output, prompts, reports
from ambient_bridge.cli.invocation import Exit, command
from ambient_bridge.contract.answers import render
from ambient_bridge.home.periods import spoken

APPROVER = "owner (command line)"

app = App(name="approvals", help="Answer the requests that wait for you.")


@app.command(name="list")
async def list_approvals() -> None:
    """Show what waits for your answer, and what each request will really do."""
    async with open_bridge(context.settings_with_database()) as bridge:
        waiting = await bridge.pipeline.pending()
    if output.wants_json():
        output.print_json({"ok": True, "approvals": [_as_json(operation) for operation in waiting]})
        return
    for operation in waiting:
        _show(operation)
        output.line()
    output.note(f"Answer with: {command('approvals')} approve|decline ID" if waiting else "Nothing is waiting.")


@app.command
async def approve(id: str, /, *, remember: Literal["once", "hour", "always"] = "once") -> Exit:
    """Approve a request and carry it out. A lock's or alarm's code is typed unseen, or piped in, a line for each.

    Parameters
    ----------
    id
        From `approvals list`.
    remember
        Let this client do the same without asking, for an hour or always. `approvals list` says what that trusts.
    """
    async with open_bridge(context.settings_with_database()) as bridge:
        while True:
            codes = await _codes(bridge, id.strip())
            operation = await bridge.pipeline.answer(
                id.strip(), approve=True, approver=APPROVER, codes=codes, remember=Remember(remember)
            )
            if operation.stage is not Stage.PENDING or not prompts.can_ask():
                break
            output.note(_refusal(operation))
    code = reports.exit_code(operation.owner_report)
    _print(operation, ok=code is Exit.OK)
    return code


@app.command
async def decline(id: str, /) -> None:
    """Decline a request. Nothing is sent.

    Parameters
    ----------
    id
        From `approvals list`.
    """
    async with open_bridge(context.settings_with_database()) as bridge:
        _print(await bridge.pipeline.answer(id.strip(), approve=False, approver=APPROVER), ok=True)


async def _codes(bridge: Bridge, approval_id: str) -> dict[str, str]:
    operation = await bridge.pipeline.operations.by_approval(approval_id)
    if not (operation and operation.question and operation.stage is Stage.PENDING):
        return {}
    return {id: prompts.secret(f"The code for {name}") for id, name in operation.question.codes.items()}


def _print(operation: Operation, *, ok: bool) -> None:
    if output.wants_json():
        output.print_json({"ok": ok} | render(operation.owner_report).data | _beyond_the_report(operation))
        return
    reports.show(operation.owner_report)
    if operation.stage is Stage.PENDING:
        output.line(_refusal(operation))
    if remembered := what_was_remembered(operation):
        output.prose(legible(remembered))
    if operation.remembered and operation.remembered.lines:
        output.line("To remember it, add these lines to the policy yourself:")
        for line in operation.remembered.lines:
            output.line(line)


def _beyond_the_report(operation: Operation) -> dict[str, object]:
    if operation.stage is Stage.PENDING and operation.question:
        return {"tries_left": operation.question.tries_left}
    if remembered := operation.remembered:
        until = output.iso_time(remembered.until) if remembered.until else None
        return {"remembered": asdict(remembered) | {"until": until}}
    return {}


def _refusal(operation: Operation) -> str:
    assert operation.question
    return legible(operation.question.refusal)


def _show(operation: Operation) -> None:
    assert operation.question and operation.expires_at
    output.line(
        output.styled(operation.approval_id, "cyan"), "  ", output.styled(legible(operation.question.title), "bold")
    )
    left = spoken(max(operation.expires_at - time.time(), 0))
    output.line(legible(f"Asked by {operation.caller.name}. It expires in {left}."))
    reports.show_effects(operation.owner_report)
    for text in operation.question.to_read:
        output.line(legible(text))
    if operation.question.codes:
        output.line(legible(f"Needs the code for {', then '.join(operation.question.codes.values())}."))
    if operation.question.refusals:
        output.line(_refusal(operation))
    if offer := operation.question.offer:
        terms = [f"--remember hour|always lets it do this without asking: {'; '.join(offer.deeds)}."]
        terms += [*offer.warnings, *offer.cautions]
        output.prose(legible(" ".join(terms)))


def _as_json(operation: Operation) -> dict[str, object]:
    assert operation.question
    report, offer = render(operation.owner_report).data, operation.question.offer
    return {
        "id": operation.approval_id,
        "title": operation.question.title,
        "client": operation.caller.name,
        "op_id": operation.op_id,
        "tool": operation.tool,
        "expires_at": output.iso_time(operation.expires_at),
        "needs_codes": list(operation.question.codes),
        "effects": report["effects"],
        "notes": report["notes"],
        "detail": operation.question.detail,
        "warnings": operation.question.warnings,
        "would_trust": {"deeds": offer.deeds, "cautions": [*offer.warnings, *offer.cautions]} if offer else None,
    }
