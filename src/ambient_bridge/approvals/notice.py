"""What a phone's notification says about an approval. It offers Approve only when it can show the whole request.

If the request works a likely relay that the owner has not answered for, the notification has a warning in place of
Always and For an hour.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ambient_bridge.approvals.change_table import beyond_the_table, row_line
from ambient_bridge.approvals.effect_grouping import with_rooms_joined
from ambient_bridge.approvals.effect_words import deeds, effect_lines, legible, with_rooms
from ambient_bridge.approvals.operation import Operation, Question, Stage
from ambient_bridge.approvals.remembering import TrustOffer
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import counted
from ambient_bridge.home.visible import VisibleHome

_WITH_VARIABLES = "ha_run_routine"
"""The one tool whose `detail` a notification may show: a script's variables, which are short and quoted."""
_MOST_LINES = 5
_MOST_CHARACTERS = 400
_MOST_WITH_AN_OFFER = 500
_MOST_WITH_WARNINGS = 800


@dataclass(frozen=True, slots=True)
class Notice:
    """The text of a notification that asks for an approval, and which buttons it may have."""

    title: str
    message: str
    approvable: bool
    """It shows the whole request, so it may have an Approve button."""
    rememberable: bool = False
    """It also says all that "Always" would trust, so it may have the buttons Always and For an hour."""


def notice_for(operation: Operation, home: Home, *, buttons: bool, linked: bool) -> Notice:
    """Return the notification for a pending operation.

    `buttons` says whether an answer from this phone would count, and `linked` whether a tap opens the console.
    """
    question = operation.question
    assert question is not None
    lines, fits = _change_lines(operation.owner_report.effects, question, home)
    unread = question.to_read
    if operation.tool == _WITH_VARIABLES and fits and _fit(lines + unread):
        lines += unread
        unread = []
    cautions = len(question.warnings) + sum(len(row.cautions) for row in question.table)
    if cautions:
        lines.append(f"There {'is' if cautions == 1 else 'are'} {counted(cautions, 'caution')} to read first.")
    needs_the_page = bool(question.codes or unread or cautions)
    approvable = buttons and fits and not needs_the_page
    if not approvable:
        task = "type the code" if question.codes else "read it and answer"
        if linked:
            lines.append(f"Tap to {task}.")
        else:
            lines.append(f"Use `ambient-bridge approvals` to {task}.")
    title = legible(question.title)[:_MOST_CHARACTERS]
    message = "\n".join([f"{legible(operation.caller.name)} asks to:", *lines])
    notice = Notice(title, message, approvable)
    if question.offer:
        return _with_offer(notice, question.offer)
    return notice


def _change_lines(effects: Sequence[EffectReport], question: Question, home: Home) -> tuple[list[str], bool]:
    """Return a bullet for each change, and whether all that needs approval is shown. What does not fit is counted."""
    effects = [effect for effect in effects if effect.outcome is not Outcome.SKIPPED]
    effects = beyond_the_table(effects, question.table)
    unsent = [effect for effect in effects if effect.entity_id not in question.sent]
    asked, allowed = [], []
    for effect in with_rooms_joined(unsent):
        if effect.decision is Decision.ALLOW:
            allowed.append(effect)
        else:
            asked.append(effect)
    table_lines = [legible(row_line(row)) for row in question.table]
    lines = _bullets(table_lines + effect_lines(asked, home))
    fits = _fit(lines)
    if not fits:
        lines = [f"• {counted(len(asked) + len(question.table), 'change')}, too long to show here"]
    if allowed:
        allowed_lines = _bullets(effect_lines(allowed, home))
        if fits and _fit(lines + allowed_lines):
            lines += allowed_lines
        else:
            lines.append(f"• and {len(allowed)} more that your policy allows")
    return lines, fits


def _with_offer(notice: Notice, offer: TrustOffer) -> Notice:
    """Add the offer's warnings to a notice. If it has none, add what "Always" would trust, where all of that fits."""
    if offer.warnings:
        warned = f"{notice.message}\n{legible(' '.join(offer.warnings))}"
        return replace(notice, message=warned[:_MOST_WITH_WARNINGS])
    if notice.approvable and offer.was_writable:
        trusted = f"“Always” lets it do this without asking: {'; '.join(offer.deeds)}."
        terms = legible(" ".join([trusted, *offer.cautions]))
        if len(notice.message + terms) <= _MOST_WITH_AN_OFFER:
            return replace(notice, message=f"{notice.message}\n{terms}", rememberable=True)
    return notice


def passed_by(operation: Operation) -> list[EffectReport]:
    """Return what the owner approved that lay in a branch which has not been taken."""
    effects = operation.owner_report.effects
    if operation.stage is not Stage.DONE or any(effect.action in MANAGING for effect in effects):
        return []
    happened = {(effect.entity_id, effect.action) for effect in effects if effect.outcome}
    missed = []
    for effect in effects:
        was_approved_in_a_branch = effect.decision is Decision.CONFIRM and effect.conditional
        if was_approved_in_a_branch and (effect.entity_id, effect.action) not in happened:
            missed.append(effect)
    return missed


def news_of(operation: Operation, summary: str, home: Home) -> str:
    """Return what the phone is told of a request that it approved, which starts with its summary."""
    sentences = [summary]
    if missed := passed_by(operation):
        sentences.append(f"Not seen to happen: {deeds(with_rooms(missed, VisibleHome(home)))}.")
    if remembered := what_was_remembered(operation):
        sentences.append(remembered)
    return " ".join(sentences)


def what_was_remembered(operation: Operation) -> str | None:
    """Return what an approval for an hour or for always has come to, in a sentence or two."""
    remembered = operation.remembered
    if not remembered or not operation.question or not operation.question.offer:
        return None
    if remembered.problem:
        return f"It was approved only this once. {remembered.problem}"
    span = "For an hour" if remembered.until else "From now on"
    return f"{span}, {operation.caller.name} may do this without asking: {'; '.join(operation.question.offer.deeds)}."


def _bullets(lines: list[str]) -> list[str]:
    return [f"• {line}" for line in lines]


def _fit(lines: list[str]) -> bool:
    return len(lines) <= _MOST_LINES and sum(map(len, lines)) <= _MOST_CHARACTERS
