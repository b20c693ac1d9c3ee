"""An operation in words, for the caller, the console, the phone and the shell alike.

What was sent is told from its outcomes alone. The words are the bridge's: nothing that a model wrote is among them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ambient_bridge.approvals.effect_words import deeds, with_rooms
from ambient_bridge.approvals.endings import Ending, attempted, ending_from, is_left_open, ran_in_part, requested
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome, ScheduleReport, Status
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.clock import moment_words
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import capital, some_of
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.receipts import CODE_REFUSED

Openings: TypeAlias = Mapping[tuple[str, str | None], Action]
"""By entity ID and action, the opening of a guarded device that an effect amounts to."""

RESTORED = "the bridge was restored from a backup that was made while it waited"
"""The one cause of a lapse after which the bridge cannot say that nothing was sent."""

_MOST_NAMED = 3
_TRUST_NOTE = "To let this run at once from now on, the owner can"
_OUTCOMES = {
    Outcome.STOPPED: "stopped by the guard",
    Outcome.FAILED: "failed",
    Outcome.UNKNOWN: "outcome unknown",
    Outcome.UNVERIFIED: "sent but not confirmed",
    Outcome.IN_PROGRESS: "still under way",
    Outcome.VERIFIED: "done",
    Outcome.UNCHANGED: "already so",
    Outcome.SKIPPED: "skipped",
}


def question(
    effects: Sequence[EffectReport],
    openings: Openings | None = None,
    stand_ins: Mapping[str, str] | None = None,
    schedule: ScheduleReport | None = None,
) -> str:
    """Return an approval's title, which names the request. An opening that follows from it comes first.

    For example: `Run Good Night?`, or `This will unlock Main Entrance. Run Good Morning?`.
    `stand_ins` says by entity ID what each relay works, such as `a door lock`.
    """
    asked = [effect for effect in effects if effect.decision is Decision.CONFIRM and effect.outcome is None]
    named = _named(asked, effects)
    back = [effect for effect in _only_the_way_back(asked) if not effect.via]
    title = f"{capital(deeds(named))}{when_words(schedule)}{f', and then {deeds(back)}' if back else ''}?"
    if any(effect.action in MANAGING for effect in named):
        return title
    others = [effect for effect in effects if effect.outcome is None and effect not in (*named, *back)]
    return opening_warning(others, openings or {}, stand_ins or {}) + title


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
        return _outcomes(requested(effects)) + _beyond_the_plan(effects) + _put_back_words(schedule)
    if decision is Decision.ALLOW and status is Status.DRY_RUN:
        return _foreseen([effect for effect in active if not (effect.knock_on or effect.put_back)], schedule)
    if decision is Decision.ALLOW or status in (Status.SCHEDULED, Status.WATCHING):
        request = request_words(effects) + when_words(schedule)
    else:
        request = _asking(deciding, effects, when_words(schedule))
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


def when_words(schedule: ScheduleReport | None) -> str:
    """Return the end of a sentence, such as ` on Fri 1 Jan at 10:00 for 2 hours`, or nothing for a plain request."""
    if schedule is None:
        return ""
    parts = [
        f" when {schedule.when}" if schedule.when else "",
        f" {moment_words(schedule.at)}" if schedule.at else "",
        f" for {schedule.duration}" if schedule.duration else "",
    ]
    return "".join(parts)


def schedule_title(effects: Sequence[EffectReport]) -> str:
    """Return the title of a request that waits for its time, such as `Unlock Main Entrance`."""
    return capital(request_words(effects))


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


def standing(effects: Sequence[EffectReport]) -> str:
    """Return how an operation that was carried out has ended, in a word or two."""
    if ending_from(effects) is Ending.PARTLY:
        return "partly done"
    return _OUTCOMES[next(iter(_by_outcome(requested(effects))), Outcome.UNVERIFIED)]


def what_happened(effects: Sequence[EffectReport]) -> str:
    """Return the title of an operation that was sent, to stand beside its ending.

    Where all went one way, the ending says which, as for `Unlock Main Entrance`. Otherwise this is the summary.
    """
    tried = attempted(effects) or requested(effects)
    groups = _by_outcome(tried)
    if len(groups) == 1 and Outcome.SKIPPED not in groups and not any(map(ran_in_part, tried)):
        return capital(deeds(*groups.values()))
    return _outcomes(tried).removesuffix(".")


def what_was_asked(decision: Decision, effects: Sequence[EffectReport], schedule: ScheduleReport | None = None) -> str:
    """Return the title of a request that was not sent, such as `Turn on Lamp, which may unlock Main Entrance`."""
    active = [effect for effect in effects if effect.outcome is not Outcome.SKIPPED]
    deciding = [effect for effect in active if effect.decision is decision]
    if decision is Decision.ALLOW or not deciding:
        return capital(request_words(effects)) + when_words(schedule)
    return capital(_asking(deciding, effects, when_words(schedule)))


def request_words(effects: Sequence[EffectReport]) -> str:
    """Return what a request itself asks for, without all that may follow from it."""
    return deeds(_own_steps(effects) or [effect for effect in effects if not effect.put_back])


def _after_a_refused_code(status: Status, effects: Sequence[EffectReport], why: str | None) -> str:
    asked = deeds(effect for effect in effects if effect.reason == CODE_REFUSED)
    if status is Status.DECLINED:
        return f"The code was refused, and the owner then declined the request to {asked}."
    if status is Status.EXPIRED:
        return f"The code was refused, and the request to {asked} then lapsed: {why}."
    so_far = f"{_outcomes(requested(effects))} " if attempted(effects) else ""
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


def _own_steps(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects that the request names, outright or through a group.

    The entry that stands for all that is hidden has no action, and a client cannot request it.
    """
    planned = (effect for effect in effects if effect.action and not (effect.unplanned or effect.put_back))
    active = [effect for effect in planned if effect.outcome is not Outcome.SKIPPED]
    seen = [effect for effect in active if effect.action != Action.RUN_UNSEEN and not effect.knock_on]
    acted_on = {effect.entity_id for effect in seen}
    own = [effect for effect in seen if acted_on.isdisjoint(effect.via)]
    return own or [effect for effect in active if not (effect.via or effect.knock_on)]


def _named(asked: Sequence[EffectReport], effects: Sequence[EffectReport]) -> Sequence[EffectReport]:
    """Return the effects by which to name a request: the part that asks, or all of it where what follows asks.

    Saving an automation unlocks nothing: its other effects are what it would do each time it runs.
    """
    if managing := [effect for effect in asked if effect.action in MANAGING]:
        return managing
    requested = _own_steps(effects)
    first = [effect for effect in asked if not effect.put_back]
    if first and (not requested or all(effect in requested for effect in first)):
        return first
    return requested


def _only_the_way_back(asked: Sequence[EffectReport]) -> Sequence[EffectReport]:
    """Return the effects that ask, if all of them put the request back. Otherwise that goes without saying."""
    return asked if all(effect.put_back for effect in asked) else []


def opening_warning(effects: Sequence[EffectReport], openings: Openings, stand_ins: Mapping[str, str]) -> str:
    """Return a sentence on the openings among these effects, or nothing if there is none."""
    found, is_sure = [], True
    for effect in effects:
        if opening := openings.get((effect.entity_id, effect.action)):
            name = effect.name
            if effect.entity_id in stand_ins:
                name = f"{stand_ins[effect.entity_id]} by way of {name or effect.entity_id}"
            found.append(effect.model_copy(update={"action": opening, "name": name}))
            is_sure = is_sure and opening == effect.action and _is_sure(effect)
    return f"This {'will' if is_sure else 'may'} {deeds(found)}. " if found else ""


def _is_sure(effect: EffectReport) -> bool:
    return not (effect.knock_on or effect.conditional or effect.action in (None, Action.RUN_UNSEEN))


def _asking(asked: Sequence[EffectReport], effects: Sequence[EffectReport], when: str = "") -> str:
    """Name the request, and then whatever follows from it and asks."""
    named = _named(asked, effects)
    if any(effect.action in MANAGING for effect in named):
        return deeds(named)
    following = [effect for effect in asked if effect not in named and not effect.put_back]
    clauses = []
    if sure := deeds(effect for effect in following if _is_sure(effect)):
        clauses.append(f"would {sure}")
    if maybe := deeds(effect for effect in following if not _is_sure(effect)):
        clauses.append(f"may {maybe}")
    words = f"{deeds(named)}{when}, which {' and '.join(clauses)}" if clauses else deeds(named) + when
    back = deeds(_only_the_way_back(asked))
    return f"{words}, and then {back}" if back else words


def _by_outcome(effects: Sequence[EffectReport]) -> dict[Outcome, list[EffectReport]]:
    """Return the effects that have an outcome, the worst first."""
    done = {(effect.entity_id, effect.action) for effect in effects if effect.outcome is Outcome.VERIFIED}
    groups: dict[Outcome, list[EffectReport]] = {outcome: [] for outcome in _OUTCOMES}
    for effect in effects:
        # Where two branches do the same thing, the one that was not taken says nothing new.
        is_repeat = effect.outcome is Outcome.UNCHANGED and (effect.entity_id, effect.action) in done
        if effect.outcome and not is_repeat:
            groups[effect.outcome].append(effect)
    return {outcome: group for outcome, group in groups.items() if group}


def _outcomes(effects: Sequence[EffectReport]) -> str:
    groups = _by_outcome(effects)
    skips_matter = ending_from(effects) is Ending.FAILED or any(map(is_left_open, effects))
    if skips_matter and Outcome.SKIPPED in groups and Outcome.FAILED not in groups:
        groups = {Outcome.SKIPPED: groups[Outcome.SKIPPED], **groups}
    clauses: dict[str, list[EffectReport]] = defaultdict(list)
    for outcome, group in groups.items():
        for effect in group:
            clauses["only in part" if ran_in_part(effect) else _OUTCOMES[outcome]].append(effect)
    return capital("; ".join(f"{words}: {deeds(group)}" for words, group in clauses.items())) + "."


def _beyond_the_plan(effects: Sequence[EffectReport]) -> str:
    """Return a sentence on what followed although it was neither allowed nor approved, or nothing."""
    unplanned = (effect for effect in effects if effect.unplanned and effect.outcome is not Outcome.STOPPED)
    doing = deeds(effect for effect in unplanned if effect.decision is not Decision.ALLOW)
    return f" It went on to {doing}, which was not in the plan." if doing else ""


def _grounds(effects: Sequence[EffectReport]) -> str:
    grounds = dict.fromkeys(g.rstrip(".") for e in effects for g in (e.rules or [e.reason or ""]) if g)
    return f" ({some_of(list(grounds), _MOST_NAMED)})" if grounds else ""


def _lower(text: str) -> str:
    return text[:1].lower() + text[1:]
