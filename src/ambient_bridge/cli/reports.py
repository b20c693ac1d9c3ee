"""A write's result, for a person and as an exit code."""

from ambient_bridge.approvals.effect_words import legible, value_words
from ambient_bridge.approvals.endings import Ending, ending_from, is_left_open
from ambient_bridge.cli import output
from ambient_bridge.cli.invocation import Exit, command
from ambient_bridge.contract.operations import UNAVAILABLE, EffectReport, Listed, OperationReport, Status
from ambient_bridge.home.effects import Decision

_FORESEEN = {Decision.ALLOW: Exit.OK, Decision.DENY: Exit.DENIED, Decision.CONFIRM: Exit.PENDING}
_ENDED = {
    **dict.fromkeys((Ending.DONE, Ending.UNCHANGED), Exit.OK),
    **dict.fromkeys((Ending.UNDERWAY, Ending.UNCONFIRMED), Exit.UNCONFIRMED),
    **dict.fromkeys((Ending.PARTLY, Ending.FAILED), Exit.FAILED),
}


def exit_code(report: OperationReport | Listed) -> Exit:
    """A dry run exits as the real run would at its decision."""
    if not report.decision:
        return Exit.ERROR
    if report.status is Status.DRY_RUN:
        return _FORESEEN[report.decision]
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
    for note in report.notes or ():
        output.prose(legible(note))


def _row(effect: EffectReport, *, was_sent: bool) -> tuple[output.Cell, ...]:
    action = ", ".join([effect.action or "", *value_words(effect.values, effect.directions)])
    lead = "not in the plan, through" if effect.unplanned else "through"
    if effect.knock_on and not effect.unplanned:
        lead = "in reaction, through" if effect.outcome else "may follow, through"
    path = f"{lead} {' → '.join(effect.via)}" if effect.via else ""
    rules = effect.rules if effect.decision is not Decision.ALLOW or not effect.outcome else []
    why = "; ".join(filter(None, [path, effect.reason or "; ".join(rules)]))
    result = effect.outcome or ("not seen" if was_sent else effect.decision)
    return effect.entity_id, legible(action), output.verdict(result), legible(why)
