"""Make the caller's report from the owner's. All that the policy hides from the caller becomes `something hidden`."""

from collections.abc import Callable
from functools import cache

from ambient_bridge.approvals.endings import attempted
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome
from ambient_bridge.control.execution import wording
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.trust_items.asking import asking_effects
from ambient_bridge.home.effects import Decision, strictest
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome

_AS_ASKED = (Outcome.VERIFIED, Outcome.UNCHANGED)
_HIDDEN_SINCE = "It concerns something that is now hidden. The owner can see how it ended in the audit log."


def caller_report(plan: Plan, for_owner: OperationReport) -> OperationReport:
    """Return the owner's report as the plan's caller may see it, with the notes that the steps have for the caller."""
    home = plan.context.home
    report = for_owner
    if home.hidden and report.trust_items and _asks_about_something_hidden(plan):
        # An item's ID is a digest of what it is about, against which a caller could try its guesses.
        report = report.model_copy(update={"trust_items": None, "notes": wording.notes_for_the_owner(report)})
    notes: list[str] = []
    denied_first = sorted(plan.steps, key=lambda planned: planned.decision is not Decision.DENY)
    for planned in denied_first:
        notes += planned.step.notes
    if notes:
        report = report.model_copy(update={"notes": [*notes, *report.notes]})
    return without_hidden(report, home, plan.refusal)


def without_hidden(report: OperationReport, home: VisibleHome, refusal: str | None = None) -> OperationReport:
    """Return the report with one entry, `something hidden`, for all hidden effects, and no hidden ID in its text."""
    if not home.hidden:
        return report
    conceal = cache(home.conceal)
    effects = []
    hidden_decisions = []
    for effect in report.effects:
        if effect.entity_id not in home.hidden:
            effects.append(_concealed(effect, home, conceal))
        elif effect.decision:
            hidden_decisions.append(effect.decision)
    # However many there are, they are one: not even their number is told.
    if hidden_decisions:
        outcome = _outcome_of_hidden(report, home)
        effects.append(EffectReport(entity_id=SOMETHING_HIDDEN, decision=strictest(hidden_decisions), outcome=outcome))
    summary = report.summary
    if effects != report.effects:
        summary = wording.summary(report.status, report.decision, effects, refusal, report.schedule)
    notes = [home.conceal(note) for note in report.notes if not _is_about_a_hidden_routine(note, home)]
    return report.model_copy(update={"effects": effects, "summary": summary, "notes": notes})


def without_newly_hidden(report: OperationReport, home: VisibleHome) -> OperationReport:
    """Return a caller's stored report without what has been hidden since it was written.

    If there is any, its summary, notes, trust items and command go too, as they may name it.
    """
    effects = [effect for effect in report.effects if home.hidden.isdisjoint((effect.entity_id, *effect.via))]
    if len(effects) == len(report.effects):
        return report
    if all(effect.entity_id != SOMETHING_HIDDEN for effect in effects):
        effects.append(EffectReport(entity_id=SOMETHING_HIDDEN))
    withheld: dict[str, object] = {"summary": _HIDDEN_SINCE, "notes": [], "trust_items": None, "cli": None}
    return report.model_copy(update={"effects": effects, **withheld})


def _outcome_of_hidden(report: OperationReport, home: VisibleHome) -> Outcome | None:
    """Return `unverified` if any hidden effect did not go as asked. What went wrong with it is not told."""
    for effect in attempted(report.effects):
        if effect.entity_id in home.hidden and effect.outcome not in _AS_ASKED:
            return Outcome.UNVERIFIED
    return None


def _is_about_a_hidden_routine(note: str, home: VisibleHome) -> bool:
    """Tell whether a note starts with a hidden ID. Even with the ID concealed, it would give away a routine's steps."""
    return note.partition(" ")[0] in home.hidden


def _asks_about_something_hidden(plan: Plan) -> bool:
    """Tell whether any effect that needs the owner's approval names something hidden, or is reached through it."""
    for judged in asking_effects(plan):
        effect = judged.effect
        routines = [routine.entity_id for routine in effect.inside]
        names = " ".join([effect.subject.id, *effect.via, *routines, effect.step_service or "", effect.asks or ""])
        if plan.context.home.conceal(names) != names:
            return True
    return False


def _concealed(effect: EffectReport, home: VisibleHome, conceal: Callable[[str], str]) -> EffectReport:
    """Return an effect on a visible entity, with whatever is hidden taken out of its path and its texts."""
    changes: dict[str, object] = {}
    if not home.hidden.isdisjoint(effect.via):
        changes["via"] = [SOMETHING_HIDDEN if entity_id in home.hidden else entity_id for entity_id in effect.via]
    for field, text in (("name", effect.name), ("state", effect.state), ("reason", effect.reason)):
        if text and "." in text and conceal(text) != text:
            changes[field] = conceal(text)
    # A reason may end in a quotation, such as a script's own error message, which can name anything in any way.
    own_words, _, quotation = (effect.reason or "").partition(": “")
    if quotation and effect.outcome and hidden_detector(home)(quotation):
        changes["reason"] = f"{own_words}."
    if effect.step_service and conceal(effect.step_service) != effect.step_service:
        changes["step_service"] = None
    if home.only_areas is not None and effect.rules:
        changes["rules"] = []  # their names may tell of anything in the rest of the home
    elif any("." in name and conceal(name) != name for name in effect.rules):
        changes["rules"] = [conceal(name) for name in effect.rules]
    if not changes:
        return effect
    return effect.model_copy(update=changes)
