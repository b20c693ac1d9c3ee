"""A plan as it is told: to the caller, for whom hidden things are `something hidden`, and to the owner in full."""

from collections.abc import Mapping, Sequence, Set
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
_UNOBSERVED = (Outcome.SKIPPED, Outcome.UNKNOWN, Outcome.STOPPED)


def owner_report(plan: Plan, status: Status, op_id: str | None, results: Mapping[int, EffectResult]) -> OperationReport:
    listed = listed_effects(plan)
    effects = _effects(plan, listed, results)
    more, schedule = len(plan.effects) - len(listed), _schedule(plan)
    if plan.way_back and status is not Status.DONE:
        # Once the request is sent, these belong to the operations that put it back.
        back = _effects(plan.way_back, listed_effects(plan.way_back), {})
        effects += [effect.model_copy(update={"put_back": True}) for effect in back]
    calls = plan.calls if status is Status.DRY_RUN and plan.decision is not Decision.DENY else []
    return OperationReport(
        op_id=op_id,
        decision=plan.decision,
        status=status,
        summary=wording.summary(status, plan.decision, effects, plan.refusal, schedule),
        effects=effects,
        calls=[CallReport(service=c.service, entity_id=c.entity_id, data=_safe(c.data)) for c in calls],
        notes=[*plan.notes, *([f"{more} more were skipped."] if more > 0 else [])],
        schedule=schedule,
        cli=_command_line(plan),
    )


def _schedule(plan: Plan) -> ScheduleReport | None:
    timing, home = plan.timing, plan.context.home.whole
    if timing is None:
        return None
    if timing.watch:
        return ScheduleReport(when=timing.watch.words, until=home.stamp(timing.watch.until))
    ends_at = timing.put_back_at(timing.due_at) if timing.due_at and plan.way_back else None
    return ScheduleReport(
        at=home.stamp(timing.due_at) if timing.due_at else None,
        duration=spoken(timing.duration) if timing.duration else None,
        put_back_at=home.stamp(ends_at) if ends_at else None,
    )


def with_schedule(report: OperationReport, schedule: ScheduleReport | None) -> OperationReport:
    """Return the report of a request that is not denied, with these times."""
    if schedule == report.schedule:
        return report
    summary = wording.summary(report.status, report.decision, report.effects, None, schedule)
    return report.model_copy(update={"schedule": schedule, "summary": summary})


def without(report: OperationReport, entity_ids: Set[str]) -> OperationReport:
    """Return a report without the steps on these entities, and without what follows from them."""
    effects = [effect for effect in report.effects if entity_ids.isdisjoint((effect.entity_id, *effect.via))]
    summary = wording.summary(report.status, report.decision, effects, None, report.schedule)
    return report.model_copy(update={"effects": effects, "summary": summary})


def _command_line(plan: Plan) -> str | None:
    """The app has no shell to run it in. Redacted, it would run as something else."""
    line = plan.request.command_line()
    if not line or plan.context.hub.settings.is_app or redact_text(line) != line:
        return None
    return line


def listed_effects(plan: Plan) -> list[Judged]:
    """Return the effects that the owner's report lists, in its order."""
    skipped = [judged for judged in plan.effects if judged.left_out]
    listed = [judged for judged in plan.effects if not judged.left_out]
    # What decides the request leads, the gravest first, so that no cut or skim can miss it.
    if plan.decision is not Decision.ALLOW:
        listed.sort(key=lambda judged: _gravity(plan, judged))
    # Of many edits, each one that is left out is on record.
    is_tabled = any(planned.step.row for planned in plan.steps)
    return listed + (skipped if is_tabled else skipped[:_MOST_SKIPPED])


def with_results(report: OperationReport, results: Mapping[int, EffectResult], home: Home) -> OperationReport:
    """Return the owner's report with later results, which are given by the positions of their effects."""
    effects = list(report.effects)
    for position, result in results.items():
        effect = effects[position]
        if effect.outcome is Outcome.STOPPED:
            continue  # its step shows only as one that gave an error, or that did nothing
        now = home.entities.get(effect.entity_id)
        is_observed = result.outcome not in _UNOBSERVED and (effect.state or result.outcome is Outcome.VERIFIED)
        state = now.state if now and is_observed else None
        effects[position] = effect.model_copy(
            update={"outcome": result.outcome, "reason": result.reason, "state": state}
        )
    summary = wording.summary(report.status, report.decision, effects, None, report.schedule)
    return report.model_copy(update={"effects": effects, "summary": summary})


def with_trust_items(plan: Plan, report: OperationReport) -> OperationReport:
    """Name the items that would end the asking. `policy trust` finds them only if the report goes on record."""
    item_ids = [] if plan.timing else ending_items(plan)
    if not item_ids:
        return report
    note = wording.trust_note(item_ids, has_a_shell=not plan.context.hub.settings.is_app)
    return report.model_copy(update={"trust_items": item_ids, "notes": [*report.notes, note]})


def ended(report: OperationReport, status: Status, why: str | None = None) -> OperationReport:
    """Return the report of a request that has not been sent, with another such status."""
    summary = wording.summary(status, report.decision, report.effects, why, report.schedule)
    return report.model_copy(update={"status": status, "summary": summary, "approval": None})


def _gravity(plan: Plan, judged: Judged) -> tuple[bool, bool]:
    return judged.verdict.decision is not plan.decision, plan.context.home.kind_of(judged.effect.subject) not in GUARDED


def _effects(plan: Plan, listed: Sequence[Judged], results: Mapping[int, EffectResult]) -> list[EffectReport]:
    # Many effects set the same values, and redacting them is most of the work.
    safe_values: dict[str, dict[str, Any]] = {}
    effects = []
    for judged in listed:
        values = judged.effect.change.values
        if (key := repr(values)) not in safe_values:
            safe_values[key] = _safe(values)
        effects.append(_effect(plan, judged, safe_values[key], results.get(id(judged))))
    for judged in listed:
        if (result := results.get(id(judged))) and result.created:
            effects = [_renamed(effect, judged.effect.subject.id, result.created) for effect in effects]
    return effects


def _renamed(effect: EffectReport, placeholder: str, entity_id: str) -> EffectReport:
    """Give what has just been created its real ID."""
    own_id, *via = (entity_id if one == placeholder else one for one in (effect.entity_id, *effect.via))
    return effect.model_copy(update={"entity_id": own_id, "via": via})


def _effect(plan: Plan, judged: Judged, values: dict[str, Any], result: EffectResult | None) -> EffectReport:
    effect, verdict = judged.effect, judged.verdict
    if judged.left_out:
        result = EffectResult(judged.left_out_as, judged.left_out)
    now = plan.context.home.whole.entities.get(effect.subject.id)
    is_verified = result and result.outcome is Outcome.VERIFIED and UNKNOWN_VALUE in effect.change.values.values()
    observed = result and result.outcome not in _UNOBSERVED and (effect.change.goal or is_verified)
    never_judged = judged.left_out and verdict.decision is Decision.ALLOW and not verdict.rules
    return _listed(effect, None if never_judged else verdict, values, result, now.state if now and observed else None)


def of_effect(effect: Effect, verdict: Verdict) -> EffectReport:
    """Return an effect that belongs to no plan, as a report lists it."""
    return _listed(effect, verdict, _safe(effect.change.values), None, None)


def _listed(
    effect: Effect, verdict: Verdict | None, values: dict[str, Any], result: EffectResult | None, state: str | None
) -> EffectReport:
    is_deferred = bool(verdict and verdict.deferred)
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
        outcome=result.outcome if result else None,
        state=state,
        reason=result.reason if result else verdict and verdict.reason,
    )


def _safe(data: Mapping[str, object]) -> dict[str, Any]:
    safe = redact(data)
    assert isinstance(safe, dict)
    return safe
