"""What a phone's notification says about an approval. It offers Approve only when it can show the whole request."""

from dataclasses import dataclass

from ambient_bridge.approvals.effect_words import deeds, effect_line, legible
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import counted

_MOST_LINES = 5
_MOST_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class Notice:
    title: str
    message: str
    approvable: bool


def notice_for(operation: Operation, home: Home, *, buttons: bool, linked: bool) -> Notice:
    question = operation.question
    assert question is not None
    effects = [effect for effect in operation.owner_report.effects if effect.outcome is not Outcome.SKIPPED]
    lines = [f"• {effect_line(effect, home)}" for effect in effects if effect.decision is not Decision.ALLOW]
    allowed = [f"• {effect_line(effect, home)}" for effect in effects if effect.decision is Decision.ALLOW]
    if not (fits := _fit(lines)):
        lines = [f"• {counted(len(lines), 'change')}, too long to show here"]
    if allowed:
        lines += allowed if fits and _fit(lines + allowed) else [f"• and {len(allowed)} more that your policy allows"]
    approvable = buttons and fits and not question.codes and not question.detail
    if not approvable:
        todo = "type the code" if question.codes else "read it and answer"
        lines.append(f"Tap to {todo}." if linked else f"Use `ambient-bridge approvals` to {todo}.")
    message = "\n".join([f"{legible(operation.caller.name)} asks to:", *lines])
    return Notice(legible(question.title)[:_MOST_CHARACTERS], message, approvable)


def passed_by(operation: Operation) -> list[EffectReport]:
    """Return what the owner approved that lay in a branch which has not been taken."""
    effects = operation.owner_report.effects
    if operation.stage is not Stage.DONE or any(effect.action in MANAGING for effect in effects):
        return []
    happened = {(effect.entity_id, effect.action) for effect in effects if effect.outcome}
    asked = [effect for effect in effects if effect.decision is Decision.CONFIRM and effect.conditional]
    return [effect for effect in asked if (effect.entity_id, effect.action) not in happened]


def news_of(operation: Operation) -> str:
    """Return what the phone is told of a request that it approved."""
    summary = operation.owner_report.summary
    return f"{summary} Not seen to happen: {deeds(missed)}." if (missed := passed_by(operation)) else summary


def _fit(lines: list[str]) -> bool:
    return len(lines) <= _MOST_LINES and sum(map(len, lines)) <= _MOST_CHARACTERS
