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
from ambient_bridge.home.home import Home
from ambient_bridge.hub.client import Hub
from ambient_bridge.store.database import Database

_BAD_OUTCOMES = (Outcome.FAILED, Outcome.UNKNOWN, Outcome.STOPPED)


async def tell_of_trouble(database: Database, hub: Hub) -> None:
    """Tell the owner of each that has ended badly. One that cannot be told now stays on record for the next time."""
    for operation in await database.read(schedule_ledger.unreported):
        assert operation.schedule
        if operation.stage is Stage.SENDING or _may_yet_end_well(operation):
            continue
        if news := _news(operation, hub.home):
            await hub.current()
            tag, path = f"ambient-bridge-later-{operation.schedule.id}", f"/later/{operation.schedule.id}"
            if not await alerts.show_alert(hub, tag, *news, path, "See the request"):
                continue
        await database.write(partial(schedule_ledger.mark_reported, operation=operation))


def _may_yet_end_well(sent: Operation) -> bool:
    """A lock that is still on its way after five minutes is news, though the bridge goes on watching it."""
    effects = attempted(sent.owner_report.effects)
    if not sent.watched or any(effect.outcome in _BAD_OUTCOMES for effect in effects):
        return False
    is_overdue = time.time() > (sent.sent_at or 0) + MOST_LATE_SECONDS
    return not (is_overdue and any(map(_is_still_open, effects)))


def _has_gone_wrong(sent: Operation) -> bool:
    """Tell whether an operation that was sent fell short in a way that its owner would want to know."""
    puts_back = bool(sent.schedule and sent.schedule.follows)
    return any(_falls_short(effect, puts_back) for effect in requested(sent.owner_report.effects))


def _falls_short(effect: EffectReport, puts_back: bool) -> bool:
    """A dead bulb among the lights of a room does not count, nor does a press or a message that shows no result."""
    if effect.outcome in _BAD_OUTCOMES or ran_in_part(effect) or _is_still_open(effect):
        return True
    if effect.reason == UNAVAILABLE:
        return puts_back or not effect.entity_id.startswith("light.")
    if effect.outcome is Outcome.UNVERIFIED:
        return effect.state is not None
    if effect.outcome is not Outcome.SKIPPED:
        return False
    is_held_back = effect.action in SECURING and effect.decision in (Decision.CONFIRM, Decision.DENY)
    return is_held_back or (effect.action in (Action.RUN, Action.LOCK) and not effect.via)


def _is_still_open(effect: EffectReport) -> bool:
    return effect.action in SECURING and effect.outcome is Outcome.IN_PROGRESS


def _news(operation: Operation, home: Home) -> tuple[str, str] | None:
    """Return the title and the message of an alert, or None if all is well."""
    schedule = operation.schedule
    assert schedule
    asker = f"It was asked for by {operation.caller.name}."
    summary = summary_for_the_owner(operation.owner_report, home)
    if operation.stage is Stage.SCHEDULED:
        return "Something is still open", f"{schedule.title}: this is overdue, and the bridge keeps trying. {asker}"
    if operation.stage is Stage.EXPIRED:
        return "A scheduled request was missed", f"{summary} {asker}"
    if operation.stage is Stage.DONE and _has_gone_wrong(operation):
        return "A scheduled request did not work", f"{summary} {asker}"
    if operation.stage is Stage.DONE and schedule.is_late:
        return "A scheduled request was sent late", f"{summary} {asker}"
    return None
