"""Keep watching an operation after its caller has been answered, and record each end as it comes.

The operation is `done` meanwhile and holds no entity, so a gate that is still opening can be told to stop.

A routine that still runs is watched for an hour and a device that is on its way for ten minutes, after which the
outcome is `unknown`. A device that has shown nothing, has stopped short or whose call gave an error is watched for a
minute, and its outcome then stands. `verified` is final, so a lock that reports `locked` and then jams is not watched.
"""

import asyncio
import time
from collections.abc import Iterator, Sequence, Set
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

import structlog

from ambient_bridge.approvals.operation import WATCH_SECONDS, Memento, Operation
from ambient_bridge.audit.journal import Entry
from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.execution import caller_reports, ledger, records, reports
from ambient_bridge.control.execution.amending import amend, write_with_retry
from ambient_bridge.control.execution.observer import ObservedStep
from ambient_bridge.control.execution.verification import VERIFY_SECONDS, EffectResult, StateWatcher, differs
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.store.database import Database
from ambient_bridge.tasks import cancel_and_wait

MOVING_SECONDS = 600
"""How long a device may be on its way."""
SILENT_SECONDS = 60
"""How long a device that has shown nothing may take. The later a change comes, the likelier that a person made it."""

_BETWEEN_LOOKS_SECONDS = 0.25
# One that has stopped short has failed, and has moved.
_MAY_HAVE_MOVED = (Outcome.VERIFIED, Outcome.IN_PROGRESS, Outcome.FAILED)

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Observation:
    """All that is being watched for one operation."""

    hub: Hub
    home: VisibleHome
    """What its caller may see."""
    watcher: StateWatcher
    steps: Sequence[ObservedStep]

    def results(self) -> dict[int, EffectResult]:
        """Return each result by the position of its effect in the owner's report."""
        results: dict[int, EffectResult] = {}
        for observer, positions in self.steps:
            results.update(zip(positions, observer.results, strict=True))
        return results

    def unsettled(self) -> tuple[int, ...]:
        """Return the positions of the effects whose outcome may still change."""
        return _provisional(self.results())

    def mementos(self, positions: Set[int]) -> Iterator[Memento]:
        """Yield what `ha_undo` needs for those of these effects whose entities have changed."""
        for step in self.steps:
            for position, effect in zip(step.positions, step.observer.effects, strict=True):
                now = self.hub.home.entities.get(effect.subject.id)
                if position in positions and now and differs(effect.subject, now):
                    yield records.memento_of(effect.change, effect.subject, now)

    def seconds_to_wait(self) -> float:
        """Return how long after the last news it is still worth waiting for more."""
        if any(step.observer.is_running for step in self.steps):
            return WATCH_SECONDS
        if any(result.outcome is Outcome.IN_PROGRESS for result in self.results().values()):
            return MOVING_SECONDS
        return SILENT_SECONDS


class FollowUps:
    """Runs a task for each operation that this process still watches."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tasks: dict[asyncio.Task[None], Observation] = {}

    def start(self, operation: Operation, observation: Observation, unrecorded: Entry | None = None) -> None:
        """Follow an operation to its end. `unrecorded` is its `done` entry, where the database has refused that."""
        listening = ExitStack()
        listening.enter_context(observation.watcher.listening())
        task = asyncio.create_task(self._follow(operation, observation, unrecorded))
        self._tasks[task] = observation
        task.add_done_callback(self._tasks.pop)
        task.add_done_callback(lambda _: listening.close())

    def stop_crediting(self, entity_ids: Set[str]) -> None:
        """Take note of a new write to these entities, so that no earlier one is credited with it."""
        for observation in self._tasks.values():
            for step in observation.steps:
                step.observer.stop_crediting(entity_ids)

    async def stop(self) -> None:
        """Stop following. Another process on the same database, or the next one, takes over."""
        await cancel_and_wait(self._tasks, insist=True)

    async def _follow(self, operation: Operation, observation: Observation, unrecorded: Entry | None) -> None:
        if unrecorded:
            await self._record_done(operation, unrecorded)
        if not operation.watched:
            return
        last_news_at = operation.ended_at or 0
        latest = (operation.sent_at or 0) + WATCH_SECONDS
        try:
            while operation.watched:
                deadline = min(last_news_at + observation.seconds_to_wait(), latest)
                if time.time() >= deadline:
                    break
                await _look_after_next_change(observation, deadline)
                operation, had_news = await self._update(operation, observation, observation.results())
                if had_news:
                    last_news_at = time.time()
                await asyncio.sleep(_BETWEEN_LOOKS_SECONDS)
        except Exception:  # it must not stay under way for ever
            log.exception("A write could not be followed to its end", op_id=operation.op_id)
        if operation.watched:
            final = {position: _as_final(result) for position, result in observation.results().items()}
            await self._update(operation, observation, final)

    async def _update(
        self, operation: Operation, observation: Observation, results: dict[int, EffectResult]
    ) -> tuple[Operation, bool]:
        """Record the results. Return the operation as it then stands, and whether an outcome has changed."""
        news = {}
        for position, result in results.items():
            if operation.owner_report.effects[position].outcome not in (result.outcome, Outcome.STOPPED):
                news[position] = result
        watched = _provisional(results)
        if not news and watched == operation.watched:
            return operation, False
        moved = {position for position, result in news.items() if result.outcome in _MAY_HAVE_MOVED}
        mementos = tuple(observation.mementos(moved))

        def change(stored: Operation) -> Operation:
            for_owner = reports.with_results(stored.owner_report, news, observation.hub.home)
            for_caller = caller_reports.without_hidden(for_owner, observation.home)
            undoable = stored.mementos + mementos
            return replace(stored, owner_report=for_owner, report=for_caller, mementos=undoable, watched=watched)

        amended = await amend(self._database, operation, change)
        if amended is None:
            amended = replace(operation, watched=())  # it is no longer on record, so there is nothing to watch for
        return amended, bool(news)

    async def _record_done(self, operation: Operation, entry: Entry) -> None:
        await write_with_retry(self._database, lambda db: ledger.finish(db, operation, entry))


async def _look_after_next_change(observation: Observation, deadline: float) -> None:
    """Wait until a watched entity changes or the deadline comes, and then bring the results up to date."""
    changed = observation.watcher.changed
    with suppress(TimeoutError):
        async with asyncio.timeout(deadline - time.time()):
            await changed.wait()
    link_lost = observation.hub.link_lost()
    changed.clear()
    await asyncio.gather(*(step.observer.look(VERIFY_SECONDS, link_lost, late=True) for step in observation.steps))
    if link_lost.done():
        changed.set()  # so that it is looked at again once the link is back


def _provisional(results: dict[int, EffectResult]) -> tuple[int, ...]:
    return tuple(position for position, result in results.items() if result.provisional)


def _as_final(result: EffectResult) -> EffectResult:
    """Return a result as it stands when the watching ends. One that was still on its way is then unknown."""
    if result.outcome is Outcome.IN_PROGRESS:
        return records.NOT_WATCHED
    return replace(result, provisional=False)
