"""What a phone's notification says about an approval. It offers Approve only when it can show the whole request."""

from dataclasses import dataclass

from ambient_bridge.approvals.change_table import beyond_the_table, row_line
from ambient_bridge.approvals.effect_grouping import with_rooms_joined
from ambient_bridge.approvals.effect_words import deeds, effect_lines, legible, with_rooms
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import counted
from ambient_bridge.home.visible import VisibleHome

_WITH_VARIABLES = "ha_run_routine"
"""Its detail is a script's variables, which are short and quoted. Any other is read on the page."""
_MOST_LINES = 5
_MOST_CHARACTERS = 400
_MOST_WITH_AN_OFFER = 500
_MOST_WITH_WARNINGS = 800


@dataclass(frozen=True, slots=True)
class Notice:
    title: str
    message: str
    approvable: bool
    rememberable: bool = False
    """It says all that "Always" would trust."""


def notice_for(operation: Operation, home: Home, *, buttons: bool, linked: bool) -> Notice:
    question = operation.question
    assert question is not None
    effects = [effect for effect in operation.owner_report.effects if effect.outcome is not Outcome.SKIPPED]
    effects = beyond_the_table(effects, question.table)
    effects = with_rooms_joined(effect for effect in effects if effect.entity_id not in question.sent)
    asked = [effect for effect in effects if effect.decision is not Decision.ALLOW]
    unasked = [effect for effect in effects if effect.decision is Decision.ALLOW]
    lines = [f"• {line}" for line in (*(legible(row_line(row)) for row in question.table), *effect_lines(asked, home))]
    allowed = [f"• {line}" for line in effect_lines(unasked, home)]
    if not (fits := _fit(lines)):
        lines = [f"• {counted(len(asked) + len(question.table), 'change')}, too long to show here"]
    if allowed:
        lines += allowed if fits and _fit(lines + allowed) else [f"• and {len(unasked)} more that your policy allows"]
    unread = question.to_read
    if operation.tool == _WITH_VARIABLES and fits and _fit(lines + unread):
        lines, unread = lines + unread, []
    cautions = len(question.warnings) + sum(len(row.cautions) for row in question.table)
    if cautions:
        lines.append(f"There {'is' if cautions == 1 else 'are'} {counted(cautions, 'caution')} to read first.")
    approvable = buttons and fits and not question.codes and not unread and not cautions
    if not approvable:
        todo = "type the code" if question.codes else "read it and answer"
        lines.append(f"Tap to {todo}." if linked else f"Use `ambient-bridge approvals` to {todo}.")
    message = "\n".join([f"{legible(operation.caller.name)} asks to:", *lines])
    title, offer = legible(question.title)[:_MOST_CHARACTERS], question.offer
    if offer and offer.warnings:
        warned = f"{message}\n{legible(' '.join(offer.warnings))}"
        return Notice(title, warned[:_MOST_WITH_WARNINGS], approvable)
    if approvable and offer and offer.was_writable:
        terms = legible(
            " ".join([f"“Always” lets it do this without asking: {'; '.join(offer.deeds)}.", *offer.cautions])
        )
        if len(message + terms) <= _MOST_WITH_AN_OFFER:
            return Notice(title, f"{message}\n{terms}", approvable, rememberable=True)
    return Notice(title, message, approvable)


def passed_by(operation: Operation) -> list[EffectReport]:
    """Return what the owner approved that lay in a branch which has not been taken."""
    effects = operation.owner_report.effects
    if operation.stage is not Stage.DONE or any(effect.action in MANAGING for effect in effects):
        return []
    happened = {(effect.entity_id, effect.action) for effect in effects if effect.outcome}
    asked = [effect for effect in effects if effect.decision is Decision.CONFIRM and effect.conditional]
    return [effect for effect in asked if (effect.entity_id, effect.action) not in happened]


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
    remembered, offer = operation.remembered, operation.question and operation.question.offer
    if not remembered or not offer:
        return None
    if remembered.problem:
        return f"It was approved only this once. {remembered.problem}"
    span = "For an hour" if remembered.until else "From now on"
    return f"{span}, {operation.caller.name} may do this without asking: {'; '.join(offer.deeds)}."


def _fit(lines: list[str]) -> bool:
    return len(lines) <= _MOST_LINES and sum(map(len, lines)) <= _MOST_CHARACTERS
