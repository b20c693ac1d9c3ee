"""An operation in a sentence. The words are the bridge's: nothing that a model wrote is among them."""

from collections.abc import Iterable, Sequence

from ambient_bridge.approvals.effect_words import verb
from ambient_bridge.contract.operations import EffectReport, Outcome, Status
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.phrases import some_of

_MOST_NAMED = 3
_OUTCOMES = {
    Outcome.FAILED: "failed",
    Outcome.UNKNOWN: "outcome unknown",
    Outcome.UNVERIFIED: "sent but not confirmed",
    Outcome.IN_PROGRESS: "still under way",
    Outcome.VERIFIED: "done",
    Outcome.UNCHANGED: "already so",
    Outcome.SKIPPED: "skipped",
}


def deeds(effects: Iterable[EffectReport]) -> str:
    """Such as `unlock Main Entrance and turn on Porch Light, Shed Light`."""
    by_action: dict[str, dict[str, str]] = {}
    for effect in effects:
        by_action.setdefault(effect.action or "change", {})[effect.entity_id] = effect.name or effect.entity_id
    phrases = []
    for action, names in by_action.items():
        phrases.append(f"{_lower(verb(action))} {some_of(list(names.values()), _MOST_NAMED)}")
    return " and ".join(phrases)


def question(effects: Sequence[EffectReport]) -> str:
    asked = [effect for effect in effects if effect.decision is Decision.CONFIRM and effect.outcome is None]
    return f"{_capital(_asking(asked, effects))}?"


def summary(status: Status, decision: Decision, effects: Sequence[EffectReport], refusal: str | None = None) -> str:
    active = [effect for effect in effects if effect.outcome is not Outcome.SKIPPED]
    deciding = [effect for effect in active if effect.decision is decision]
    if decision is Decision.DENY:
        start = "Would be denied" if status is Status.DRY_RUN else "Denied, and nothing was sent"
        return f"{start}: {_lower(refusal).rstrip('.') if refusal else deeds(deciding) + _grounds(deciding)}."
    if status is Status.DONE:
        return _outcomes(effects)
    if decision is Decision.ALLOW:
        return _foreseen([effect for effect in active if not effect.knock_on])
    return {
        Status.DRY_RUN: "Would ask the owner for approval to {}.",
        Status.PENDING: "Nothing is sent until the owner approves the request to {}.",
        Status.DECLINED: "The owner declined the request to {}, and nothing was sent.",
        Status.EXPIRED: f"The request to {{}} lapsed, and nothing was sent: {refusal}.",
    }[status].replace("{}", _asking(deciding, effects), 1)


def trust_note(item_ids: Sequence[str]) -> str:
    """Return the note that says how the owner can end a request's asking."""
    return (
        f"To let this run at once from now on, the owner can run `ambient-bridge policy trust {' '.join(item_ids)}`. "
        "With --dry-run it shows what that would trust."
    )


def standing(effects: Sequence[EffectReport]) -> str:
    """The worst that became of an operation that was carried out, in a word or two."""
    outcomes = {effect.outcome for effect in effects}
    return next((words for outcome, words in _OUTCOMES.items() if outcome in outcomes), _OUTCOMES[Outcome.VERIFIED])


def _foreseen(effects: Sequence[EffectReport]) -> str:
    sure, maybe = (deeds(e for e in effects if bool(e.conditional) is flag) for flag in (False, True))
    if not sure:
        return "Would send nothing: every target is skipped."
    return f"Would {sure}, and may {maybe}." if maybe else f"Would {sure}."


def _asking(asked: Sequence[EffectReport], effects: Sequence[EffectReport]) -> str:
    """Saving an automation unlocks nothing: its other effects are what it would do each time it runs."""
    if managing := [effect for effect in asked if effect.action in MANAGING]:
        return deeds(managing)
    direct = deeds(effect for effect in asked if not effect.knock_on)
    if not (following := deeds(effect for effect in asked if effect.knock_on)):
        return direct
    causes = [effect for effect in effects if not effect.knock_on and effect.outcome is not Outcome.SKIPPED]
    cause = direct or deeds([effect for effect in causes if not effect.via] or causes)
    return f"{cause}, which may {following}"


def _outcomes(effects: Sequence[EffectReport]) -> str:
    # Where two branches do the same thing, the one that was not taken says nothing new.
    done = {(e.entity_id, e.action) for e in effects if e.outcome is Outcome.VERIFIED}
    told = [e for e in effects if e.outcome is not Outcome.UNCHANGED or (e.entity_id, e.action) not in done]
    groups = ((words, [e for e in told if e.outcome is outcome]) for outcome, words in _OUTCOMES.items())
    return _capital("; ".join(f"{words}: {deeds(group)}" for words, group in groups if group)) + "."


def _grounds(effects: Sequence[EffectReport]) -> str:
    grounds = dict.fromkeys(g.rstrip(".") for e in effects for g in (e.rules or [e.reason or ""]) if g)
    return f" ({some_of(list(grounds), _MOST_NAMED)})" if grounds else ""


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _lower(text: str) -> str:
    return text[:1].lower() + text[1:]
