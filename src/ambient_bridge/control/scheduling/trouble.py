"""Tell the owner of a scheduled request that was missed or went wrong, as nobody was waiting for its answer."""

import time
from functools import partial

from ambient_bridge.approvals import alerts
from ambient_bridge.approvals.endings import attempted, ran_in_part, requested
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.schedule import MOST_LATE_SECONDS
from ambient_bridge.contract.operations import UNAVAILABLE, EffectReport, Outcome
from ambient_bridge.control.execution import schedule_ledger
from ambient_bridge.control.execution.wording import summary_for_the_owner
from ambient_bridge.home.actions import SECURING, Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.hub.client import Hub
from ambient_bridge.store.database import Database

_MISSED = "A scheduled request was missed"
_BAD_OUTCOMES = (Outcome.FAILED, Outcome.UNKNOWN, Outcome.STOPPED)


async def alert_of_trouble(database: Database, hub: Hub) -> None:
    """Alert the owner to each scheduled request that has ended badly. An alert that fails is tried next time."""
    for operation in await database.read(schedule_ledger.unreported):
        if operation.stage is Stage.SENDING or _may_yet_end_well(operation):
            continue
        summary = summary_for_the_owner(operation.owner_report, hub.home)
        title = _title_of_trouble(operation)
        if title is None or await _alert(hub, operation, title, summary):
            await database.write(partial(schedule_ledger.mark_reported, operation=operation))


async def alert_of_delay(hub: Hub, overdue: Operation) -> bool:
    """Tell the owner of an operation that can be neither sent nor ended, and return whether that went out."""
    schedule = overdue.schedule
    assert schedule
    if schedule.secures:
        return await _alert(
            hub, overdue, "Something is still open", f"{schedule.title} is overdue. The bridge keeps trying."
        )
    return await _alert(hub, overdue, _MISSED, f"{schedule.title} could not be sent in time.")


async def _alert(hub: Hub, operation: Operation, title: str, news: str) -> bool:
    """Show an alert in place of any earlier one about the same operation, and return whether it went out."""
    assert operation.schedule
    await hub.current()
    tag = f"ambient-bridge-later-{operation.schedule.id}"
    path = f"/later/{operation.schedule.id}"
    message = f"{news} It was asked for by {operation.caller.name}."
    return await alerts.show_alert(hub, tag, title, message, path, "See the request")


def _may_yet_end_well(sent: Operation) -> bool:
    """Tell whether it is too early to judge an operation that is still watched.

    A lock that is still on its way after five minutes is worth an alert, though the bridge goes on watching it.
    """
    effects = attempted(sent.owner_report.effects)
    if not sent.watched or any(effect.outcome in _BAD_OUTCOMES for effect in effects):
        return False
    is_overdue = time.time() > (sent.sent_at or 0) + MOST_LATE_SECONDS
    if is_overdue:
        return not any(map(_is_still_open, effects))
    return True


def _has_gone_wrong(sent: Operation) -> bool:
    """Tell whether an operation that was sent fell short in a way that its owner would want to know."""
    return any(_falls_short(effect, sent) for effect in requested(sent.owner_report.effects))


def _falls_short(effect: EffectReport, sent: Operation) -> bool:
    """Tell whether one effect went wrong in a way that is worth an alert.

    A dead bulb among the lights of a room does not count, nor does a value that the device rounds, or a press or a
    message that shows no result.
    """
    if effect.outcome in _BAD_OUTCOMES or ran_in_part(effect) or _is_still_open(effect):
        return True
    if effect.reason == UNAVAILABLE:
        is_a_put_back = bool(sent.schedule and sent.schedule.follows)
        return is_a_put_back or not effect.entity_id.startswith("light.")
    if effect.outcome is Outcome.UNVERIFIED:
        has_moved = any(memento.entity_id == effect.entity_id for memento in sent.mementos)
        return effect.state is not None and (effect.action in SECURING or not has_moved)
    if effect.outcome is not Outcome.SKIPPED:
        return False
    is_held_back = effect.action in SECURING and effect.decision in (Decision.CONFIRM, Decision.DENY)
    return is_held_back or (effect.action in (Action.RUN, Action.LOCK) and not effect.via)


def _is_still_open(effect: EffectReport) -> bool:
    """Tell whether something that was to lock, close or arm is still on its way."""
    return effect.action in SECURING and effect.outcome is Outcome.IN_PROGRESS


def _title_of_trouble(operation: Operation) -> str | None:
    """Return the title of the alert about an operation that has ended, or None if all is well."""
    schedule = operation.schedule
    assert schedule
    if operation.stage is Stage.EXPIRED:
        return _MISSED
    if operation.stage is Stage.DONE and _has_gone_wrong(operation):
        return "A scheduled request did not work"
    if operation.stage is Stage.DONE and (operation.sent_at or 0) > schedule.timing.deadline:
        return "A scheduled request was sent late"
    return None
