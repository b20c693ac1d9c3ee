"""Turn the owner's report into the caller's."""

from collections.abc import Callable
from functools import cache

from ambient_bridge.approvals.endings import attempted
from ambient_bridge.contract.operations import (
    EffectReport,
    OperationReport,
    Outcome,
)
from ambient_bridge.control.execution import wording
from ambient_bridge.control.planning.plan import Plan, PlannedStep
from ambient_bridge.control.trust_items.asking import asking_effects
from ambient_bridge.home.effects import Decision, Effect, strictest
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome

_AS_ASKED = (Outcome.VERIFIED, Outcome.UNCHANGED)


def caller_report(plan: Plan, told: OperationReport) -> OperationReport:
    """Return the owner's report as the plan's caller may see it."""
    home = plan.context.home
    if home.hidden and told.trust_items and any(_concerns_hidden(one.effect, home) for one in asking_effects(plan)):
        told = _without_trust_items(told)
    if notes := [note for planned in sorted(plan.steps, key=_is_undenied) for note in planned.step.notes]:
        told = told.model_copy(update={"notes": [*notes, *told.notes]})
    return without_hidden(told, home, plan.refusal)


def _is_undenied(planned: PlannedStep) -> bool:
    return planned.decision is not Decision.DENY


def without_hidden(told: OperationReport, home: VisibleHome, refusal: str | None = None) -> OperationReport:
    """Return a report in which all that is hidden is `something hidden`."""
    if not home.hidden:
        return told
    conceal = cache(home.conceal)
    effects = [_concealed(effect, home, conceal) for effect in told.effects if effect.entity_id not in home.hidden]
    # However many there are, they are one: not even their number is told.
    if hidden := [effect.decision for effect in told.effects if effect.entity_id in home.hidden and effect.decision]:
        tried = (effect for effect in attempted(told.effects) if effect.entity_id in home.hidden)
        # Nor is what went wrong with one, but only that the request is not known to be done in full.
        outcome = Outcome.UNVERIFIED if any(effect.outcome not in _AS_ASKED for effect in tried) else None
        effects.append(EffectReport(entity_id=SOMETHING_HIDDEN, decision=strictest(hidden), outcome=outcome))
    summary = told.summary
    if effects != told.effects:
        summary = wording.summary(told.status, told.decision, effects, refusal, told.schedule)
    notes = [home.conceal(note) for note in told.notes if not _tells_of_hidden_steps(note, home)]
    return told.model_copy(update={"effects": effects, "summary": summary, "notes": notes})


def _tells_of_hidden_steps(note: str, home: VisibleHome) -> bool:
    """A note on a routine's steps starts with its ID. Without the ID it would still give those steps away."""
    return note.partition(" ")[0] in home.hidden


def _concerns_hidden(effect: Effect, home: VisibleHome) -> bool:
    """An item's ID is a digest of what it is about, against which a caller could try its guesses."""
    routines = (routine.entity_id for routine in effect.inside)
    names = " ".join([effect.subject.id, *effect.via, *routines, effect.step_service or "", effect.asks or ""])
    return home.conceal(names) != names


def _without_trust_items(report: OperationReport) -> OperationReport:
    return report.model_copy(update={"trust_items": None, "notes": wording.notes_for_the_owner(report)})


def _concealed(effect: EffectReport, home: VisibleHome, conceal: Callable[[str], str]) -> EffectReport:
    changes: dict[str, object] = {}
    if not home.hidden.isdisjoint(effect.via):
        changes["via"] = [SOMETHING_HIDDEN if id in home.hidden else id for id in effect.via]
    for field, text in (("name", effect.name), ("state", effect.state), ("reason", effect.reason)):
        if text and "." in text and conceal(text) != text:
            changes[field] = conceal(text)
    before, _, message = (effect.reason or "").partition(": “")
    if message and effect.outcome and hidden_detector(home)(message):
        changes["reason"] = f"{before}."
    if effect.step_service and conceal(effect.step_service) != effect.step_service:
        changes["step_service"] = None
    if home.only_areas is not None and effect.rules:
        changes["rules"] = []  # their names may tell of anything in the rest of the home
    elif any("." in name and conceal(name) != name for name in effect.rules):
        changes["rules"] = [conceal(name) for name in effect.rules]
    return effect.model_copy(update=changes) if changes else effect
