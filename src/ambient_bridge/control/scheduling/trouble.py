"""Tell the owner of a scheduled request that was missed or went wrong, as nobody was waiting for its answer."""

from functools import partial

from ambient_bridge.approvals import alerts
from ambient_bridge.approvals.endings import attempted, ran_in_part, requested
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.contract.operations import UNAVAILABLE, EffectReport, Outcome
from ambient_bridge.control.execution import schedule_ledger
from ambient_bridge.control.execution.wording import summary_for_the_owner
from ambient_bridge.home.actions import SECURING, Action
from ambient_bridge.home.home import Home
from ambient_bridge.hub.client import Hub
from ambient_bridge.store.database import Database

_BAD_OUTCOMES = (Outcome.FAILED, Outcome.UNKNOWN, Outcome.STOPPED)


async def tell_of_trouble(database: Database, hub: Hub) -> None:
    """Tell the owner of each that has ended badly. One that cannot be told now stays on record for the next time."""
    for operation in await database.read(schedule_ledger.unreported):
        assert operation.schedule
        if operation.stage is Stage.SENDING or (operation.watched and not has_gone_wrong(operation, is_final=False)):
            continue
        if news := _news(operation, hub.home):
            await hub.current()
            tag, path = f"ambient-bridge-later-{operation.schedule.id}", f"/later/{operation.schedule.id}"
            if not await alerts.show_alert(hub, tag, *news, path, "See the request"):
                continue
        await database.write(partial(schedule_ledger.mark_reported, operation=operation))


def has_gone_wrong(sent: Operation, *, is_final: bool = True) -> bool:
    """Tell whether an operation that was sent fell short in a way that its owner would want to know.

    A dead bulb among the lights of a room does not count, nor does a press or a message that shows no result.
    """
    effects = sent.owner_report.effects
    if any(effect.outcome in _BAD_OUTCOMES or ran_in_part(effect) for effect in attempted(effects)):
        return True
    puts_back = bool(sent.schedule and sent.schedule.follows)
    return is_final and any(_is_left_undone(effect, puts_back) for effect in requested(effects))


def _is_left_undone(effect: EffectReport, puts_back: bool) -> bool:
    if effect.reason == UNAVAILABLE:
        return puts_back or effect.action in SECURING
    if effect.outcome is Outcome.UNVERIFIED:
        return effect.action in SECURING
    return effect.outcome is Outcome.SKIPPED and effect.action in (Action.RUN, Action.LOCK) and not effect.via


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
    if operation.stage is Stage.DONE and has_gone_wrong(operation):
        return "A scheduled request did not work", f"{summary} {asker}"
    if operation.stage is Stage.DONE and schedule.is_late:
        return "A scheduled request was sent late", f"{summary} {asker}"
    return None
