"""Fit a caller's answer into a few kilobytes. The owner's report and the audit log are never shortened.

The request's own steps, what decides it, guarded kinds and every outcome that is not good always stay, even if the
answer is then too long. The summary was written from all the effects, and is left as it is. Only of many edits at
once does the answer give a tally and a sample.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from ambient_bridge.approvals.endings import requested
from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome
from ambient_bridge.control.execution import wording
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.phrases import counted
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome

MOST_BYTES = 4000
_MOST_NOTE_BYTES = 800
_FEW_EDITS = 10
_MOST_TROUBLED_EDITS = 40
_MOST_NOTE_BYTES_ON_EDITS = 8000
_SMALLEST_EFFECT_BYTES = 40
"""No effect takes less, so a long list is known to be too big without being measured."""
_GOOD_OUTCOMES = (None, Outcome.VERIFIED, Outcome.UNCHANGED)


def shortened(report: OperationReport, home: VisibleHome) -> OperationReport:
    """Return the report as it is if it fits, and otherwise with as many of its effects as do."""
    if len(report.effects) * _SMALLEST_EFFECT_BYTES <= MOST_BYTES and _size(report) <= MOST_BYTES:
        return report
    if sum(map(_is_an_edit, report.effects)) > 1:
        return _with_a_sample_of_edits(report)
    effects = _without_repeats(report.effects)
    notes = _fewer_notes(report)
    kept: set[int] = set()
    optional: list[int] = []
    for position, effect in enumerate(effects):
        if _must_stay(effect, report.decision, home):
            kept.add(position)
        else:
            optional.append(position)

    def report_with(positions: Iterable[int]) -> OperationReport:
        listed = [effects[position] for position in sorted(positions)]
        omitted = len(report.effects) - len(listed)
        all_notes = list(notes)
        if omitted:
            all_notes.append(_omission_note(omitted))
        return report.model_copy(update={"effects": listed, "omitted_effects": omitted or None, "notes": all_notes})

    room = 0
    if len(kept) * _SMALLEST_EFFECT_BYTES < MOST_BYTES:
        room = MOST_BYTES - _size(report_with(kept))
    for position in sorted(optional, key=lambda position: _expendability(effects[position])):
        room -= _size(effects[position]) + len(",")
        if room < 0:
            break
        kept.add(position)
    return report_with(kept)


def _is_an_edit(effect: EffectReport) -> bool:
    return effect.action in MANAGING and not effect.via


def _with_a_sample_of_edits(report: OperationReport) -> OperationReport:
    """Return the report of many edits as a tally and a sample, led by those that were denied or did not go well.

    The caller wrote the edits itself, and needs no list of them.
    """
    troubled, others = [], []
    for effect in report.effects:
        is_denied = effect.decision is Decision.DENY
        if is_denied or effect.outcome not in _GOOD_OUTCOMES or effect.entity_id == SOMETHING_HIDDEN:
            troubled.append(effect)
        else:
            others.append(effect)
    troubled.sort(key=lambda effect: (effect.entity_id != SOMETHING_HIDDEN, effect.outcome is Outcome.SKIPPED))
    others.sort(key=lambda effect: (not effect.knock_on, not _is_an_edit(effect)))
    listed = [*troubled[:_MOST_TROUBLED_EDITS], *others[: max(_FEW_EDITS - len(troubled), 0)]]
    notes = _first_notes(report.notes, _MOST_NOTE_BYTES_ON_EDITS)
    omitted = len(report.effects) - len(listed)
    if omitted:
        tally = Counter(effect.outcome or effect.decision for effect in report.effects if _is_an_edit(effect))
        counts = ", ".join(f"{count} {word}" for word, count in tally.items())
        notes.append(
            f"Of {counted(tally.total(), 'edit')}: {counts}. This answer leaves out {counted(omitted, 'effect')}, "
            "and lists first what was denied, failed or skipped."
        )
    fewer = {"effects": listed, "omitted_effects": omitted or None, "notes": notes, "calls": report.calls[:_FEW_EDITS]}
    return report.model_copy(update=fewer)


def _without_repeats(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects with only the surest of those that differ in nothing but their path."""
    surest: dict[tuple[object, ...], EffectReport] = {}
    for effect in effects:
        key = (
            effect.entity_id,
            effect.action,
            *effect.values.items(),
            effect.decision,
            effect.outcome,
            effect.put_back,
        )
        known = surest.get(key)
        if known is None or _doubt(effect) < _doubt(known):
            surest[key] = effect
    return list(surest.values())


def _doubt(effect: EffectReport) -> tuple[bool, bool, int]:
    """Return a sort key by which the surest and most direct effect comes first."""
    return bool(effect.knock_on), bool(effect.conditional), len(effect.via)


def _expendability(effect: EffectReport) -> tuple[bool, bool, bool]:
    """Return a sort key by which the effects that can best be left out come last."""
    return effect.decision is Decision.ALLOW, bool(effect.knock_on), bool(effect.conditional)


def _must_stay(effect: EffectReport, decision: Decision, home: VisibleHome) -> bool:
    """Tell whether an effect is listed however long the answer gets. `decision` is the request's."""
    if effect.entity_id == SOMETHING_HIDDEN or (effect.outcome not in _GOOD_OUTCOMES and requested([effect])):
        return True
    if effect.unplanned and effect.decision is not Decision.ALLOW:
        return True
    if decision is not Decision.ALLOW and effect.decision is decision:
        return True
    entity = home.get(effect.entity_id)
    if entity is not None and home.kind_of(entity) in GUARDED:
        return True
    return _is_own_step(effect, home)


def _is_own_step(effect: EffectReport, home: VisibleHome) -> bool:
    """Tell whether the request names this effect outright, or through groups alone."""
    if effect.knock_on or effect.unplanned or effect.action == Action.RUN_UNSEEN:
        return False
    for entity_id in effect.via:
        group = home.get(entity_id)
        if group is None or not group.is_group:
            return False
    return True


def _fewer_notes(report: OperationReport) -> list[str]:
    """Return the notes that fit. The one that says what the owner can trust always stays."""
    if not report.trust_items:
        return _first_notes(report.notes)
    others = wording.notes_for_the_owner(report)
    trust_notes = [note for note in report.notes if note not in others]
    return _first_notes(others) + trust_notes


def _first_notes(notes: Sequence[str], room: int = _MOST_NOTE_BYTES) -> list[str]:
    """Return the first note, as many more as fit into so many bytes, and a count of the rest."""
    kept: list[str] = []
    for note in notes:
        room -= len(note.encode())
        if room < 0 and kept:
            return [*kept, f"This answer leaves out {counted(len(notes) - len(kept), 'more note')}."]
        kept.append(note)
    return kept


def _omission_note(count: int) -> str:
    return (
        f"This answer leaves out {counted(count, 'effect')}: repeats, and what neither decides the request nor went "
        "wrong. The owner sees more in the audit log."
    )


def _size(answer: Answer) -> int:
    """Return the size in bytes before redaction, which is slow and changes it by a few bytes at most."""
    return len(answer.model_dump_json(exclude_defaults=True).encode())
