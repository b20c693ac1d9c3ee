"""A write's result, for a person and as an exit code."""

from ambient_bridge.approvals.effect_words import legible, value_words
from ambient_bridge.approvals.endings import Ending, ending_from, is_left_open
from ambient_bridge.cli import output
from ambient_bridge.cli.invocation import Exit, command
from ambient_bridge.contract.operations import UNAVAILABLE, EffectReport, Listed, OperationReport, Status
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision

LEFT_TO_GUARD = "left to guard"
"""Stands in place of `allow` for what is allowed only because the guard will have the real call judged."""
LEFT_TO_GUARD_NOTE = (
    f"“{LEFT_TO_GUARD}”: no plan can tell what this does. The guard has each real call judged before it runs, "
    "and stops one that is neither allowed nor approved."
)

_FORESEEN = {Decision.ALLOW: Exit.OK, Decision.DENY: Exit.DENIED, Decision.CONFIRM: Exit.PENDING}
_ENDED = {
    **dict.fromkeys((Ending.DONE, Ending.UNCHANGED), Exit.OK),
    **dict.fromkeys((Ending.UNDERWAY, Ending.UNCONFIRMED), Exit.UNCONFIRMED),
    **dict.fromkeys((Ending.PARTLY, Ending.FAILED), Exit.FAILED),
}


def exit_code(report: OperationReport | Listed) -> Exit:
    """Return a write's exit code. A dry run exits as the real run would at its decision.

    What an automation does in reaction changes the code only if the guard stops it before the command ends.
    """
    if not report.decision:
        return Exit.ERROR
    if report.status is Status.DRY_RUN:
        return _FORESEEN[report.decision]
    if report.status in (Status.SCHEDULED, Status.WATCHING, Status.CANCELLED):
        return Exit.OK
    if report.status is not Status.DONE:
        return Exit.PENDING if report.status is Status.PENDING else Exit.DENIED
    effects = report.effects or []
    if ending_from(effects) is Ending.PARTLY:
        effects = [effect for effect in effects if effect.reason != UNAVAILABLE or is_left_open(effect)]
    return _ENDED[ending_from(effects)]


def show(report: OperationReport | Listed) -> None:
    failure = report.message if isinstance(report, Listed) else None
    output.prose(output.styled(legible(report.summary or failure or ""), "bold"))
    show_effects(report)
    for call in report.calls or ():
        data = " ".join(f"{key}={value}" for key, value in call.data.items())
        output.line(f"Would call {call.service} {call.entity_id or ''} {data}".rstrip())
    if report.status is Status.PENDING and (approval := report.approval):
        output.line(f"The owner approves with: {command('approvals', 'approve', approval.id)}")
        if approval.url:
            output.line(f"Or in the console: {approval.url}")
    if report.op_id and report.status is not Status.DRY_RUN:
        output.line(output.styled(f"op_id {report.op_id}", "dim"))


def show_effects(report: OperationReport | Listed) -> None:
    rows = (_row(effect, was_sent=report.status is Status.DONE) for effect in report.effects or ())
    output.table(("Entity", "Action", "Result", "Why"), rows)
    if report.status is not Status.DONE and any(effect.deferred for effect in report.effects or ()):
        output.prose(output.styled(LEFT_TO_GUARD_NOTE, "dim"))
    for note in report.notes or ():
        output.prose(legible(note))


def _row(effect: EffectReport, *, was_sent: bool) -> tuple[output.Cell, ...]:
    action = ", ".join([effect.action or "", *value_words(effect.values, effect.directions)])
    lead = "not in the plan, through" if effect.unplanned else "through"
    if effect.knock_on and not effect.unplanned:
        lead = "in reaction, through" if effect.outcome else "may follow, through"
    path = f"{lead} {' → '.join(effect.via)}" if effect.via else ""
    if effect.unplanned and effect.step_service and effect.action == Action.RUN_UNSEEN:
        action = f"call {effect.step_service}"
    rules = effect.rules if effect.decision is not Decision.ALLOW or not effect.outcome else []
    why = "; ".join(
        filter(None, ["to put it back" if effect.put_back else "", path, effect.reason or "; ".join(rules)])
    )
    return effect.entity_id, legible(action), _result(effect, was_sent=was_sent), legible(why)


def _result(effect: EffectReport, *, was_sent: bool) -> output.Cell:
    if effect.outcome:
        # What went ahead although nobody allowed it is no success.
        is_unwanted = effect.unplanned and effect.decision is not Decision.ALLOW
        return output.verdict(effect.outcome, coloured_as="unplanned" if is_unwanted else None)
    if effect.deferred:
        return output.verdict(LEFT_TO_GUARD, coloured_as="deferred")
    return output.verdict("not seen" if was_sent else effect.decision)
