"""An operation in words, for the caller, the console, the phone and the shell alike.

What was sent is told from its outcomes alone. The words are the bridge's: nothing that a model wrote is among them.
"""

from collections.abc import Sequence

from ambient_bridge.approvals.effect_words import deeds, with_rooms
from ambient_bridge.approvals.endings import attempted, requested
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome, ScheduleReport, Status
from ambient_bridge.control.execution.outcome_wording import outcome_words, unplanned_words
from ambient_bridge.control.execution.request_wording import asking_words, request_words, when_words
from ambient_bridge.home.clock import moment_words
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.receipts import CODE_REFUSED

RESTORED = "the bridge was restored from a backup that was made while it waited"
"""The one cause of a lapse after which the bridge cannot say that nothing was sent."""

_MOST_NAMED = 3
_TRUST_NOTE = "To let this run at once from now on, the owner can"


def summary(
    status: Status,
    decision: Decision,
    effects: Sequence[EffectReport],
    refusal: str | None = None,
    schedule: ScheduleReport | None = None,
) -> str:
    """Return how a request stands, in a sentence or two. `refusal` is why it is denied, or why it ended unsent."""
    active = [effect for effect in effects if effect.outcome is not Outcome.SKIPPED]
    deciding = [effect for effect in active if effect.decision is decision]
    if decision is Decision.DENY:
        start = "Would be denied" if status is Status.DRY_RUN else "Denied, and nothing was sent"
        return f"{start}: {_lower(refusal).rstrip('.') if refusal else _denied(deciding, schedule)}."
    if status is Status.DONE:
        return outcome_words(requested(effects)) + unplanned_words(effects) + _put_back_words(schedule)
    if decision is Decision.ALLOW and status is Status.DRY_RUN:
        return _foreseen([effect for effect in active if not (effect.knock_on or effect.put_back)], schedule)
    if decision is Decision.ALLOW or status in (Status.SCHEDULED, Status.WATCHING):
        request = request_words(effects) + when_words(schedule)
    else:
        request = asking_words(deciding, effects, when_words(schedule))
    if refusal == RESTORED:
        since = "sent" if schedule else "approved and sent"
        return f"The request to {request} lapsed: {RESTORED}. It may have been {since}."
    if any(effect.reason == CODE_REFUSED for effect in effects):
        return _after_a_refused_code(status, effects, refusal)
    return {
        Status.DRY_RUN: "Would ask the owner for approval to {}.",
        Status.PENDING: "Nothing is sent until the owner approves the request to {}.",
        Status.DECLINED: "The owner declined the request to {}, and nothing was sent.",
        Status.EXPIRED: f"The request to {{}} lapsed, and nothing was sent: {refusal}.",
        Status.SCHEDULED: "Scheduled, and not sent yet: {}.",
        Status.WATCHING: f"Watching, and will {{}}.{_until_words(schedule)}",
        Status.CANCELLED: f"The request to {{}} was cancelled {refusal}, and nothing was sent.",
    }[status].replace("{}", request, 1)


def summary_for_the_owner(report: OperationReport, home: Home) -> str:
    """Return the summary of a request that the owner has answered, with each namesake's room."""
    named = with_rooms(report.effects, VisibleHome(home))
    if named == report.effects:
        return report.summary
    if report.status not in (Status.DONE, Status.DECLINED):
        # Only the summary still says why it ended.
        return report.summary.replace(request_words(report.effects), request_words(named), 1)
    return summary(report.status, report.decision, named, None, report.schedule)


def trust_note(item_ids: Sequence[str], *, has_a_shell: bool = True) -> str:
    """Return the note that says how the owner can end a request's asking."""
    if not has_a_shell:
        return f"{_TRUST_NOTE} choose “Always” where the approval offers it, or change the policy in the console."
    return (
        f"{_TRUST_NOTE} choose “Always” where the approval offers it, "
        f"or run `ambient-bridge policy trust {' '.join(item_ids)}`. With --dry-run it shows what that would trust."
    )


def notes_for_the_owner(report: OperationReport) -> list[str]:
    """Return a report's notes, less the one that tells the client what the owner can trust."""
    return [note for note in report.notes if not note.startswith(_TRUST_NOTE)]


def _after_a_refused_code(status: Status, effects: Sequence[EffectReport], why: str | None) -> str:
    asked = deeds(effect for effect in effects if effect.reason == CODE_REFUSED)
    if status is Status.DECLINED:
        return f"The code was refused, and the owner then declined the request to {asked}."
    if status is Status.EXPIRED:
        return f"The code was refused, and the request to {asked} then lapsed: {why}."
    so_far = f"{outcome_words(requested(effects))} " if attempted(effects) else ""
    return f"{so_far}The code was refused, so the request to {asked} waits for the owner to try again."


def _denied(deciding: Sequence[EffectReport], schedule: ScheduleReport | None) -> str:
    if first := [effect for effect in deciding if not effect.put_back]:
        return deeds(first) + when_words(schedule) + _grounds(first)
    return f"putting it back would {deeds(deciding)}{_grounds(deciding)}"


def _put_back_words(schedule: ScheduleReport | None) -> str:
    if schedule and schedule.put_back_op_ids and schedule.put_back_at:
        return f" Putting it back was scheduled for {moment_words(schedule.put_back_at).removeprefix('on ')}."
    return ""


def _until_words(schedule: ScheduleReport | None) -> str:
    return f" The watch ends {moment_words(schedule.until)}." if schedule and schedule.until else ""


def _foreseen(effects: Sequence[EffectReport], schedule: ScheduleReport | None) -> str:
    sure, maybe = (deeds(e for e in effects if bool(e.conditional) is flag) for flag in (False, True))
    if not sure:
        return "Would send nothing: every target is skipped."
    sure += when_words(schedule)
    return f"Would {sure}, and may {maybe}." if maybe else f"Would {sure}."


def _grounds(effects: Sequence[EffectReport]) -> str:
    grounds = dict.fromkeys(g.rstrip(".") for e in effects for g in (e.rules or [e.reason or ""]) if g)
    return f" ({some_of(list(grounds), _MOST_NAMED)})" if grounds else ""


def _lower(text: str) -> str:
    return text[:1].lower() + text[1:]
