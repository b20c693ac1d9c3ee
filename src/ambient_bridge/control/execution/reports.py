"""Write the owner's report of a request, which lists its effects in full, and keep it up to date.

Whatever refers to an effect on record does so by its *position*, its index in this report. `caller_reports.py` makes
the caller's report from the owner's.
"""

from collections.abc import Mapping, Set
from typing import Any

from ambient_bridge.contract.operations import (
    CallReport,
    EffectReport,
    OperationReport,
    Outcome,
    ScheduleReport,
    Status,
)
from ambient_bridge.control.execution import wording
from ambient_bridge.control.execution.effect_keys import EffectKey, Results, effects_by_key, result_for
from ambient_bridge.control.execution.verification import EffectResult
from ambient_bridge.control.planning.plan import Judged, Plan
from ambient_bridge.control.trust_items.asking import ending_items
from ambient_bridge.home.actions import UNKNOWN_VALUE
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.periods import spoken
from ambient_bridge.redaction import redact, redact_text

_MOST_SKIPPED = 25
_WITHOUT_A_STATE = (Outcome.SKIPPED, Outcome.UNKNOWN, Outcome.STOPPED)
"""The outcomes beside which a report shows no state."""


def owner_report(plan: Plan, status: Status, op_id: str | None, results: Results) -> OperationReport:
    """Return the report of a plan with this status, with the `results` of the effects that have one."""
    effects = _effect_reports(plan, results)
    notes = list(plan.notes)
    unlisted = len(plan.effects) - len(effects)
    if unlisted > 0:
        notes.append(f"{unlisted} more were skipped.")
    if plan.way_back and status is not Status.DONE:
        # Once the request is sent, these belong to the operations that put it back.
        for effect in _effect_reports(plan.way_back, {}):
            effects.append(effect.model_copy(update={"put_back": True}))
    calls = []
    if status is Status.DRY_RUN and plan.decision is not Decision.DENY:
        for call in plan.calls:
            calls.append(CallReport(service=call.service, entity_id=call.entity_id, data=_redacted(call.data)))
    schedule = _schedule_report(plan)
    return OperationReport(
        op_id=op_id,
        decision=plan.decision,
        status=status,
        summary=wording.summary(status, plan.decision, effects, plan.refusal, schedule),
        effects=effects,
        calls=calls,
        notes=notes,
        schedule=schedule,
        cli=_command_line(plan),
    )


def report_positions(plan: Plan) -> dict[EffectKey, int]:
    """Return the position of each effect that the owner's report lists."""
    return {key: position for position, (key, _) in enumerate(_listed_effects(plan))}


def with_schedule(report: OperationReport, schedule: ScheduleReport | None) -> OperationReport:
    """Return the report of a request that is not denied, with these times."""
    if schedule == report.schedule:
        return report
    summary = wording.summary(report.status, report.decision, report.effects, None, schedule)
    return report.model_copy(update={"schedule": schedule, "summary": summary})


def without(report: OperationReport, entity_ids: Set[str]) -> OperationReport:
    """Return the report without the steps on these entities, and without what follows from them."""
    effects = [effect for effect in report.effects if entity_ids.isdisjoint((effect.entity_id, *effect.via))]
    return _with_effects(report, effects)


def with_results(report: OperationReport, results: Mapping[int, EffectResult], home: Home) -> OperationReport:
    """Return the report with later results, which are given by the positions of their effects."""
    effects = list(report.effects)
    for position, result in results.items():
        effect = effects[position]
        if effect.outcome is Outcome.STOPPED:
            continue  # its observer sees only a step that gave an error, or that did nothing
        state = None
        if result.outcome not in _WITHOUT_A_STATE and (effect.state or result.outcome is Outcome.VERIFIED):
            state = _state_now(home, effect.entity_id)
        effects[position] = effect.model_copy(
            update={"outcome": result.outcome, "reason": result.reason, "state": state}
        )
    return _with_effects(report, effects)


def with_trust_items(plan: Plan, report: OperationReport) -> OperationReport:
    """Return the report with the IDs of the trust items that would let the request run without asking.

    `policy trust` finds them only if the report goes on record. A request with a time or a duration gets none.
    """
    if plan.timing:
        return report
    item_ids = ending_items(plan)
    if not item_ids:
        return report
    note = wording.trust_note(item_ids, has_a_shell=not plan.context.hub.settings.is_app)
    return report.model_copy(update={"trust_items": item_ids, "notes": [*report.notes, note]})


def ended(report: OperationReport, status: Status, why: str | None = None) -> OperationReport:
    """Return the report of an unsent request with a new status, such as `declined`, and with no open approval."""
    summary = wording.summary(status, report.decision, report.effects, why, report.schedule)
    return report.model_copy(update={"status": status, "summary": summary, "approval": None})


def of_effect(effect: Effect, verdict: Verdict) -> EffectReport:
    """Return an effect that belongs to no plan, as a report lists it."""
    return _effect_report(effect, verdict, _redacted(effect.change.values), None, None)


def _with_effects(report: OperationReport, effects: list[EffectReport]) -> OperationReport:
    """Return the report with these effects, and with its summary written anew from them."""
    summary = wording.summary(report.status, report.decision, effects, None, report.schedule)
    return report.model_copy(update={"effects": effects, "summary": summary})


def _schedule_report(plan: Plan) -> ScheduleReport | None:
    timing = plan.timing
    home = plan.context.home.whole
    if timing is None:
        return None
    if timing.watch:
        return ScheduleReport(when=timing.watch.words, until=home.stamp(timing.watch.until))
    ends_at = None
    if timing.due_at and plan.way_back:
        ends_at = timing.put_back_at(timing.due_at)
    return ScheduleReport(
        at=home.stamp(timing.due_at) if timing.due_at else None,
        duration=spoken(timing.duration) if timing.duration else None,
        put_back_at=home.stamp(ends_at) if ends_at else None,
    )


def _command_line(plan: Plan) -> str | None:
    """Return the request as a shell command, or None if it would be of no use.

    The Home Assistant app has no shell to run it in, and a command that had to be redacted would do something else.
    """
    line = plan.request.command_line()
    if not line or plan.context.hub.settings.is_app or redact_text(line) != line:
        return None
    return line


def _listed_effects(plan: Plan) -> list[tuple[EffectKey, Judged]]:
    """Return the effects that the owner's report lists, in its order and with their keys."""
    included, skipped = [], []
    for key, judged in effects_by_key(plan).items():
        if judged.left_out:
            skipped.append((key, judged))
        else:
            included.append((key, judged))

    def rank(keyed: tuple[EffectKey, Judged]) -> tuple[bool, bool]:
        _, judged = keyed
        decides = judged.verdict.decision is plan.decision
        is_guarded = plan.context.home.kind_of(judged.effect.subject) in GUARDED
        return not decides, not is_guarded

    # What decides the request leads, guarded devices first, so that no cut or skim can miss it.
    if plan.decision is not Decision.ALLOW:
        included.sort(key=rank)
    # In a table of edits, each one that is left out is on record.
    if any(planned.step.row for planned in plan.steps):
        return included + skipped
    return included + skipped[:_MOST_SKIPPED]


def _effect_reports(plan: Plan, results: Results) -> list[EffectReport]:
    # Many effects set the same values, and redacting them is most of the work.
    redacted_values: dict[str, dict[str, Any]] = {}
    effects = []
    new_entities = []
    for key, judged in _listed_effects(plan):
        values = judged.effect.change.values
        values_text = repr(values)
        if values_text not in redacted_values:
            redacted_values[values_text] = _redacted(values)
        result = result_for(results, key, judged)
        effects.append(_planned_effect_report(plan, judged, redacted_values[values_text], result))
        if result and result.created:
            new_entities.append((judged.effect.subject.id, result.created))
    for placeholder, entity_id in new_entities:
        effects = [_with_real_id(effect, placeholder, entity_id) for effect in effects]
    return effects


def _with_real_id(effect: EffectReport, placeholder: str, entity_id: str) -> EffectReport:
    """Return the effect with the ID of an entity that has just been made, in place of one like `automation.(new)`."""
    ids = [effect.entity_id, *effect.via]
    for index, name in enumerate(ids):
        if name == placeholder:
            ids[index] = entity_id
    return effect.model_copy(update={"entity_id": ids[0], "via": ids[1:]})


def _planned_effect_report(
    plan: Plan, judged: Judged, values: dict[str, Any], result: EffectResult | None
) -> EffectReport:
    verdict: Verdict | None = judged.verdict
    if judged.left_out:
        result = EffectResult(judged.left_out_as, judged.left_out)
        if judged.verdict.decision is Decision.ALLOW and not judged.verdict.rules:
            verdict = None  # it was never judged
    state = None
    if result and _shows_state(judged.effect, result):
        state = _state_now(plan.context.home.whole, judged.effect.subject.id)
    return _effect_report(judged.effect, verdict, values, result, state)


def _shows_state(effect: Effect, result: EffectResult) -> bool:
    """Tell whether the entity's state was watched for this effect, and so belongs beside its outcome."""
    if result.outcome in _WITHOUT_A_STATE:
        return False
    if effect.change.goal:
        return True
    return result.outcome is Outcome.VERIFIED and UNKNOWN_VALUE in effect.change.values.values()


def _state_now(home: Home, entity_id: str) -> str | None:
    entity = home.entities.get(entity_id)
    return entity.state if entity else None


def _effect_report(
    effect: Effect, verdict: Verdict | None, values: dict[str, Any], result: EffectResult | None, state: str | None
) -> EffectReport:
    """Return one effect as a report lists it. A flag that is false is given as None, which an answer leaves out."""
    is_deferred = bool(verdict and verdict.deferred)
    outcome = reason = None
    if result:
        outcome, reason = result.outcome, result.reason
    elif verdict:
        reason = verdict.reason
    return EffectReport(
        entity_id=effect.subject.id,
        name=effect.subject.name,
        action=effect.change.action,
        values=values,
        directions={name: way for name, way in effect.change.directions.items() if values.get(name) == UNKNOWN_VALUE},
        via=list(effect.via),
        knock_on=effect.knock_on or None,
        conditional=effect.conditional or None,
        deferred=is_deferred or None,
        supplied=(is_deferred and effect.supplied) or None,
        step_service=effect.opaque_service,
        decision=verdict.decision if verdict else None,
        rules=list(verdict.rules) if verdict else [],
        outcome=outcome,
        state=state,
        reason=reason,
    )


def _redacted(data: Mapping[str, object]) -> dict[str, Any]:
    redacted = redact(data)
    assert isinstance(redacted, dict)
    return redacted
