"""An operation in a sentence. The words are the bridge's: nothing that a model wrote is among them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from ambient_bridge.approvals.effect_words import value_words, verb
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome, Status
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.phrases import some_of

Openings: TypeAlias = Mapping[tuple[str, str | None], Action]
"""By entity ID and action, the opening of a guarded device that an effect amounts to."""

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


def question(effects: Sequence[EffectReport], openings: Openings | None = None) -> str:
    """Return an approval's title, which names the request. An opening that follows from it comes first.

    For example: `Run Good Night?`, or `This will unlock Main Entrance. Run Good Morning?`.
    """
    asked = [effect for effect in effects if effect.decision is Decision.CONFIRM and effect.outcome is None]
    named = _named(asked, effects)
    title = f"{_capital(deeds(named))}{_setting(named)}?"
    if any(effect.action in MANAGING for effect in named):
        return title
    others = [effect for effect in effects if effect.outcome is None and effect not in named]
    return _warning(others, openings or {}) + title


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


def notes_for_the_owner(report: OperationReport) -> list[str]:
    """Return a report's notes, less the one that tells the client what the owner can trust."""
    return [note for note in report.notes if note != trust_note(report.trust_items or ())]


def standing(effects: Sequence[EffectReport]) -> str:
    """The worst that became of an operation that was carried out, in a word or two."""
    outcomes = {effect.outcome for effect in effects}
    return next((words for outcome, words in _OUTCOMES.items() if outcome in outcomes), _OUTCOMES[Outcome.VERIFIED])


def _foreseen(effects: Sequence[EffectReport]) -> str:
    sure, maybe = (deeds(e for e in effects if bool(e.conditional) is flag) for flag in (False, True))
    if not sure:
        return "Would send nothing: every target is skipped."
    return f"Would {sure}, and may {maybe}." if maybe else f"Would {sure}."


def _is_requested(effect: EffectReport) -> bool:
    """The entry that stands for all that is hidden has no action, and a client cannot request it."""
    return bool(effect.action) and not (effect.via or effect.knock_on) and effect.outcome is not Outcome.SKIPPED


def _named(asked: Sequence[EffectReport], effects: Sequence[EffectReport]) -> Sequence[EffectReport]:
    """Return the effects by which to name a request: the part that asks, or all of it where what follows asks.

    Saving an automation unlocks nothing: its other effects are what it would do each time it runs.
    """
    if managing := [effect for effect in asked if effect.action in MANAGING]:
        return managing
    requested = [effect for effect in effects if _is_requested(effect)]
    requested = [effect for effect in requested if effect.action != Action.RUN_UNSEEN] or requested
    return asked if not requested or all(effect in requested for effect in asked) else requested


def _setting(named: Sequence[EffectReport]) -> str:
    """Such as ` to 21 °C`, where the request sets one number. Text is left out, as the client may have written it."""
    if not named or any(effect.action != Action.SET or effect.values != named[0].values for effect in named):
        return ""
    values = {key: value for key, value in named[0].values.items() if key != "temperature_unit"}
    if len(values) != 1 or not all(isinstance(value, int | float) for value in values.values()):
        return ""
    [words] = value_words(named[0].values)
    return f" to {words.partition(' ')[2] if values.keys() <= {'temperature', 'value'} else words}"


def _warning(effects: Sequence[EffectReport], openings: Openings) -> str:
    """Return a sentence on the openings among these effects, or nothing if there is none."""
    found, is_sure = [], True
    for effect in effects:
        if opening := openings.get((effect.entity_id, effect.action)):
            found.append(effect.model_copy(update={"action": opening}))
            is_sure = is_sure and opening == effect.action and _is_sure(effect)
    return f"This {'will' if is_sure else 'may'} {deeds(found)}. " if found else ""


def _is_sure(effect: EffectReport) -> bool:
    return not (effect.knock_on or effect.conditional or effect.action in (None, Action.RUN_UNSEEN))


def _asking(asked: Sequence[EffectReport], effects: Sequence[EffectReport]) -> str:
    """Name the request, and then whatever follows from it and asks."""
    named = _named(asked, effects)
    if any(effect.action in MANAGING for effect in named):
        return deeds(named)
    following = [effect for effect in asked if effect not in named]
    clauses = []
    if sure := deeds(effect for effect in following if _is_sure(effect)):
        clauses.append(f"would {sure}")
    if maybe := deeds(effect for effect in following if not _is_sure(effect)):
        clauses.append(f"may {maybe}")
    return f"{deeds(named)}, which {' and '.join(clauses)}" if clauses else deeds(named)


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
