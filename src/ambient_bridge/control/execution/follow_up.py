"""Keep watching an operation after its caller has been answered, and record each end as it comes.

The operation is `done` meanwhile and holds no entity, so a gate that is still opening can be told to stop.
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
from ambient_bridge.control.execution.amending import amend, write_until_taken
from ambient_bridge.control.execution.observer import StepObserver
from ambient_bridge.control.execution.verification import VERIFY_SECONDS, EffectResult, StateWatcher, differs
from ambient_bridge.home.subjects import as_entity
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
    steps: Sequence[tuple[StepObserver, Sequence[int]]]
    """Each step's observer, with the positions of its effects in the owner's report."""

    def results(self) -> dict[int, EffectResult]:
        """Return each result by the position of its effect."""
        found: dict[int, EffectResult] = {}
        for observer, positions in self.steps:
            found.update(zip(positions, observer.results, strict=True))
        return found

    def unsettled(self) -> tuple[int, ...]:
        """Return the positions of the effects whose outcome may still change."""
        return tuple(position for position, result in self.results().items() if result.provisional)

    def mementos(self, positions: Set[int]) -> Iterator[Memento]:
        """Yield what `ha_undo` needs for those of these effects whose entities have changed."""
        for observer, own in self.steps:
            for position, effect in zip(own, observer.effects, strict=True):
                now = self.hub.home.entities.get(effect.subject.id)
                if position in positions and now and differs(as_entity(effect.subject), now):
                    yield records.memento_of(effect.change, as_entity(effect.subject), now)

    def patience(self) -> float:
        """Return how long to wait for more news."""
        if any(observer.is_running for observer, _ in self.steps):
            return WATCH_SECONDS
        if any(result.outcome is Outcome.IN_PROGRESS for result in self.results().values()):
            return MOVING_SECONDS
        return SILENT_SECONDS


class FollowUps:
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

    def yield_to(self, entity_ids: Set[str]) -> None:
        """Take note of a new write to these entities, so that no earlier one is credited with it."""
        for observation in self._tasks.values():
            for observer, _ in observation.steps:
                observer.yield_to_another(entity_ids)

    async def stop(self) -> None:
        """Stop following. Another process on the same database, or the next one, takes over."""
        await cancel_and_wait(self._tasks, insist=True)

    async def _follow(self, operation: Operation, observation: Observation, unrecorded: Entry | None) -> None:
        if unrecorded:
            await self._record(operation, unrecorded)
        if not operation.watched:
            return
        last_news = operation.ended_at or 0
        limit = (operation.sent_at or 0) + WATCH_SECONDS
        try:
            while operation.watched and await _look(observation, min(last_news + observation.patience(), limit)):
                operation, had_news = await self._update(operation, observation, observation.results())
                last_news = time.time() if had_news else last_news
                await asyncio.sleep(_BETWEEN_LOOKS_SECONDS)
        except Exception:  # it must not stay under way for ever
            log.exception("A write could not be followed to its end", op_id=operation.op_id)
        if operation.watched:
            last = {position: _given_up(result) for position, result in observation.results().items()}
            await self._update(operation, observation, last)

    async def _update(
        self, operation: Operation, observation: Observation, results: dict[int, EffectResult]
    ) -> tuple[Operation, bool]:
        """Return the operation as it now stands on record, and whether an outcome has changed."""
        effects = operation.owner_report.effects
        news = {
            at: result for at, result in results.items() if effects[at].outcome not in (result.outcome, Outcome.STOPPED)
        }
        watched = tuple(position for position, result in results.items() if result.provisional)
        if not news and watched == operation.watched:
            return operation, False
        moved = {at for at, result in news.items() if result.outcome in _MAY_HAVE_MOVED}
        mementos = tuple(observation.mementos(moved))

        def change(stored: Operation) -> Operation:
            for_owner = reports.with_results(stored.owner_report, news, observation.hub.home)
            for_caller = caller_reports.without_hidden(for_owner, observation.home)
            undoable = stored.mementos + mementos
            return replace(stored, owner_report=for_owner, report=for_caller, mementos=undoable, watched=watched)

        return await amend(self._database, operation, change) or replace(operation, watched=()), bool(news)

    async def _record(self, operation: Operation, entry: Entry) -> None:
        await write_until_taken(self._database, lambda db: ledger.finish(db, operation, entry))


async def _look(observation: Observation, deadline: float) -> bool:
    """Wait for a change and bring the results up to date. Return False once the time is up."""
    hub, changed = observation.hub, observation.watcher.changed
    if time.time() >= deadline:
        return False
    with suppress(TimeoutError):
        async with asyncio.timeout(deadline - time.time()):
            await changed.wait()
    lost = hub.link_lost()
    changed.clear()
    await asyncio.gather(*(observer.look(VERIFY_SECONDS, lost, late=True) for observer, _ in observation.steps))
    if lost.done():
        changed.set()  # so that it is looked at again once the link is back
    return True


def _given_up(result: EffectResult) -> EffectResult:
    return records.NOT_WATCHED if result.outcome is Outcome.IN_PROGRESS else replace(result, provisional=False)
