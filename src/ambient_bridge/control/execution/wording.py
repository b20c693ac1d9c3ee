"""Write the summary of an operation, which the caller, the console, the phone and the shell all show.

What was sent is told from its outcomes alone. The words are the bridge's: nothing that a model wrote is among them.
`request_wording.py` names what was asked for, and `outcome_wording.py` says what came of it.
"""

from collections.abc import Sequence

from ambient_bridge.approvals.effect_words import deeds, with_rooms
from ambient_bridge.approvals.endings import attempted, requested
from ambient_bridge.contract.operations import EffectReport, OperationReport, ScheduleReport, Status
from ambient_bridge.control.execution.outcome_wording import outcome_words, unplanned_words
from ambient_bridge.control.execution.request_wording import (
    asking_words,
    deciding_effects,
    request_words,
    when_words,
    without_skipped,
)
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
_UNSENT_SUMMARIES = {
    Status.DRY_RUN: "Would ask the owner for approval to {request}.",
    Status.PENDING: "Nothing is sent until the owner approves the request to {request}.",
    Status.DECLINED: "The owner declined the request to {request}, and nothing was sent.",
    Status.EXPIRED: "The request to {request} lapsed, and nothing was sent: {why}.",
    Status.SCHEDULED: "Scheduled, and not sent yet: {request}.",
    Status.WATCHING: "Watching, and will {request}.{until}",
    Status.CANCELLED: "The request to {request} was cancelled {why}, and nothing was sent.",
}


def summary(
    status: Status,
    decision: Decision,
    effects: Sequence[EffectReport],
    refusal: str | None = None,
    schedule: ScheduleReport | None = None,
) -> str:
    """Return how a request stands, in a sentence or two. `refusal` is why it is denied, or why it ended unsent."""
    if decision is Decision.DENY:
        start = "Would be denied" if status is Status.DRY_RUN else "Denied, and nothing was sent"
        return f"{start}: {_why_denied(effects, refusal, schedule)}."
    if status is Status.DONE:
        return outcome_words(requested(effects)) + unplanned_words(effects) + _put_back_words(schedule)
    if decision is Decision.ALLOW and status is Status.DRY_RUN:
        return _allowed_dry_run(effects, schedule)
    if decision is Decision.ALLOW or status in (Status.SCHEDULED, Status.WATCHING):
        request = request_words(effects) + when_words(schedule)
    else:
        request = asking_words(deciding_effects(effects, decision), effects, when_words(schedule))
    if refusal == RESTORED:
        since = "sent" if schedule else "approved and sent"
        return f"The request to {request} lapsed: {RESTORED}. It may have been {since}."
    if any(effect.reason == CODE_REFUSED for effect in effects):
        return _after_a_refused_code(status, effects, refusal)
    return _UNSENT_SUMMARIES[status].format(request=request, why=refusal, until=_until_words(schedule))


def summary_for_the_owner(report: OperationReport, home: Home) -> str:
    """Return a report's summary with the room of each device whose name another device has too."""
    named = with_rooms(report.effects, VisibleHome(home))
    if named == report.effects:
        return report.summary
    if report.status not in (Status.DONE, Status.DECLINED):
        # Only the summary still says why it ended.
        return report.summary.replace(request_words(report.effects), request_words(named), 1)
    return summary(report.status, report.decision, named, None, report.schedule)


def trust_note(item_ids: Sequence[str], *, has_a_shell: bool = True) -> str:
    """Return the note that says how the owner can let a request run without asking from now on."""
    if not has_a_shell:
        return f"{_TRUST_NOTE} choose “Always” where the approval offers it, or change the policy in the console."
    return (
        f"{_TRUST_NOTE} choose “Always” where the approval offers it, "
        f"or run `ambient-bridge policy trust {' '.join(item_ids)}`. With --dry-run it shows what that would trust."
    )


def notes_for_the_owner(report: OperationReport) -> list[str]:
    """Return a report's notes, less the one that tells the client what the owner can trust."""
    return [note for note in report.notes if not note.startswith(_TRUST_NOTE)]


def _why_denied(effects: Sequence[EffectReport], refusal: str | None, schedule: ScheduleReport | None) -> str:
    """Return the end of a denial's sentence: why the whole is refused, or else what is denied and by which rules."""
    if refusal:
        return (refusal[:1].lower() + refusal[1:]).rstrip(".")
    denied = deciding_effects(effects, Decision.DENY)
    of_the_request = [effect for effect in denied if not effect.put_back]
    if of_the_request:
        return deeds(of_the_request) + when_words(schedule) + _grounds(of_the_request)
    return f"putting it back would {deeds(denied)}{_grounds(denied)}"


def _grounds(effects: Sequence[EffectReport]) -> str:
    """Return the rules that deny these effects, in brackets. An effect that no rule denies gives its reason."""
    grounds: dict[str, None] = {}
    for effect in effects:
        for ground in effect.rules or [effect.reason or ""]:
            if ground:
                grounds[ground.rstrip(".")] = None
    if not grounds:
        return ""
    return f" ({some_of(list(grounds), _MOST_NAMED)})"


def _allowed_dry_run(effects: Sequence[EffectReport], schedule: ScheduleReport | None) -> str:
    """Return what an allowed request would do, and what it may do besides."""
    certain, conditional = [], []
    for effect in without_skipped(effects):
        if effect.knock_on or effect.put_back:
            continue
        if effect.conditional:
            conditional.append(effect)
        else:
            certain.append(effect)
    would_do = deeds(certain)
    may_do = deeds(conditional)
    if not would_do:
        return "Would send nothing: every target is skipped."
    would_do += when_words(schedule)
    if may_do:
        return f"Would {would_do}, and may {may_do}."
    return f"Would {would_do}."


def _after_a_refused_code(status: Status, effects: Sequence[EffectReport], why: str | None) -> str:
    refused = deeds(effect for effect in effects if effect.reason == CODE_REFUSED)
    if status is Status.DECLINED:
        return f"The code was refused, and the owner then declined the request to {refused}."
    if status is Status.EXPIRED:
        return f"The code was refused, and the request to {refused} then lapsed: {why}."
    waits = f"The code was refused, so the request to {refused} waits for the owner to try again."
    if attempted(effects):
        return f"{outcome_words(requested(effects))} {waits}"
    return waits


def _put_back_words(schedule: ScheduleReport | None) -> str:
    if schedule and schedule.put_back_op_ids and schedule.put_back_at:
        return f" Putting it back was scheduled for {moment_words(schedule.put_back_at).removeprefix('on ')}."
    return ""


def _until_words(schedule: ScheduleReport | None) -> str:
    if schedule and schedule.until:
        return f" The watch ends {moment_words(schedule.until)}."
    return ""
