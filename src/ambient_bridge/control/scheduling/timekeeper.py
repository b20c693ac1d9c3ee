"""The task of a server that keeps the time. Several may run on one database: the ledger lets only one send each.

It goes by the wall clock, which it reads at least once a second, so a sleeping machine or a clock that is set anew
cannot make it send early, twice or too late.

Only a server over HTTP keeps the time, since a command or a stdio bridge may end at any moment. A read-only server
keeps none and sends no alert, so only the console warns of what waits.
"""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import structlog

from ambient_bridge.access import callers
from ambient_bridge.access.callers import BY_THE_OWNER, CallerRecord
from ambient_bridge.approvals import operations
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.control.execution import schedule_ledger
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.scheduling.due import DueSender
from ambient_bridge.control.scheduling.trouble import alert_of_delay, alert_of_trouble
from ambient_bridge.control.scheduling.watches import Watches
from ambient_bridge.errors import BridgeError, Unsupported
from ambient_bridge.hub.client import Hub
from ambient_bridge.store.database import Database
from ambient_bridge.tasks import in_background

_LOOK_SECONDS = 1.0
_RETRY_SECONDS = 2.0
_TURN_SECONDS = 1.0
"""How long the next that is due waits for this one to go on record, so that they keep their order."""
_ACCESS_ENDED = "its client was revoked, or its access had ended"
_NOT_RUNNING = "the bridge was not running, or its clock was set forward"

log = structlog.get_logger()


class _Retry(NamedTuple):
    """When to try an operation again, by the monotonic clock, and why the last try did not send it."""

    at: float
    why: str


class Timekeeper:
    """Looks at every operation that waits, and has it sent, watched or ended.

    `start` runs a sending as a task that the bridge waits for when it closes. `changed` returns when this process next
    changes an operation.
    """

    def __init__(
        self,
        data_dir: Path,
        database: Database,
        hub: Hub,
        sender: DueSender,
        watches: Watches,
        *,
        start: Callable[[Coroutine[Any, Any, None]], "asyncio.Task[None]"],
        changed: Callable[[], Awaitable[None]],
    ) -> None:
        self._database = database
        self._hub = hub
        self._sender = sender
        self._watches = watches
        self._start = start
        self._changed = changed
        self._servers = Senders(data_dir, "timekeepers")
        self._waiting: dict[str, Operation] = {}
        """The operations as last read, by schedule ID, so that the owner is told of a delay if the database fails."""
        self._sending: set[str] = set()
        """The IDs of the schedules that a task is trying to send just now."""
        self._retries: dict[str, _Retry] = {}
        """By schedule ID, for those that were tried and have to be tried again."""

    def is_running(self) -> bool:
        """Tell whether any server on the data folder keeps the time."""
        return self._servers.any_alive()

    def require_running(self) -> None:
        """Raise unless a server keeps the time."""
        if not self.is_running():
            raise Unsupported(
                "No server is running to keep the time, so nothing can be sent later or put back.",
                "The owner can leave `ambient-bridge serve` running over HTTP, on the same DATA_DIR and not read-only.",
            )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Keep the time until the block ends."""
        with self._servers.present(), self._watches.listening():
            async with in_background(self._keep_time(), self._keep_alerting()):
                yield

    async def _keep_time(self) -> None:
        await self._hub.first_attempt()
        while True:
            news = [asyncio.ensure_future(wait) for wait in (self._changed(), self._watches.next_news())]
            pause = _LOOK_SECONDS
            try:
                with _carrying_on():
                    pause = await self._look()
                await asyncio.wait(news, timeout=pause, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for wait in news:
                    wait.cancel()

    async def _keep_alerting(self) -> None:
        """Tell the owner of each operation that is stuck past its time, once, and of each that has ended badly."""
        alerted: set[str] = set()
        while True:
            for schedule_id, waiting in list(self._waiting.items()):
                is_stuck = schedule_id in self._retries or self._database.problem
                if is_stuck and schedule_id not in alerted and waiting.schedule and waiting.schedule.is_overdue:
                    with _carrying_on():
                        if await alert_of_delay(self._hub, waiting):
                            alerted.add(schedule_id)
            alerted &= self._waiting.keys()
            with _carrying_on():
                await alert_of_trouble(self._database, self._hub)
            await asyncio.sleep(_LOOK_SECONDS)

    async def _look(self) -> float:
        """Advance every operation that waits, and return the seconds until the next look."""
        waiting = await self._database.read(_waiting_with_clients)
        self._watches.follow_only([operation for operation, _ in waiting if operation.stage is Stage.WATCHING])
        self._waiting = {operation.schedule.id: operation for operation, _ in waiting if operation.schedule}
        for schedule_id in self._retries.keys() - self._waiting.keys():
            del self._retries[schedule_id]
        pause = _LOOK_SECONDS
        for operation, client in waiting:
            assert operation.schedule
            due_at = operation.schedule.timing.due_at
            if due_at is not None and due_at > time.time():
                pause = min(pause, due_at - time.time())
            with _carrying_on():
                await self._advance(operation, client)
        return pause

    async def _advance(self, waiting: Operation, client: CallerRecord | None) -> None:
        """End an operation whose client is gone, look at the state that it watches, or send it if it is due."""
        schedule = waiting.schedule
        assert schedule
        if schedule.id in self._sending:
            return
        if client and not client.active and not schedule.secures:
            # An owner who revokes a client means to end what it has scheduled, but not to leave a heater on.
            needs_an_alert = schedule.follows or client.revoked_reason != BY_THE_OWNER
            await self._end(waiting, AuditEvent.MISSED if needs_an_alert else AuditEvent.EXPIRED, _ACCESS_ENDED)
        elif schedule.timing.due_at is None:
            await self._watches.look_at(waiting)
        elif schedule.timing.due_at <= time.time():
            await self._when_due(waiting)

    async def _when_due(self, waiting: Operation) -> None:
        """Start to send an operation that is due, or end it as missed if it is too late."""
        schedule = waiting.schedule
        assert schedule
        retry = self._retries.get(schedule.id, _Retry(0.0, _NOT_RUNNING))
        if schedule.is_overdue and not schedule.secures:
            await self._end(waiting, AuditEvent.MISSED, retry.why)
        elif time.monotonic() >= retry.at:
            on_record = asyncio.Event()
            self._sending.add(schedule.id)
            self._start(self._send(waiting, schedule.id, on_record))
            try:
                await asyncio.wait_for(on_record.wait(), _TURN_SECONDS)
            except TimeoutError:
                log.debug("A scheduled request is slow to start", op_id=waiting.op_id)

    async def _send(self, waiting: Operation, schedule_id: str, on_record: asyncio.Event) -> None:
        why: str | None = "the bridge met an error of its own"
        try:
            with _carrying_on():
                why = await self._sender.try_to_send(waiting, on_record.set)
        finally:
            if why:
                self._retries[schedule_id] = _Retry(time.monotonic() + _RETRY_SECONDS, why)
            self._sending.discard(schedule_id)
            on_record.set()

    async def _end(self, waiting: Operation, event: AuditEvent, why: str) -> None:
        await self._database.write(lambda db: schedule_ledger.end(db, waiting, event, why))


def _waiting_with_clients(connection: sqlite3.Connection) -> list[tuple[Operation, CallerRecord | None]]:
    return [(operation, callers.find(connection, operation.caller.id)) for operation in operations.waiting(connection)]


@contextmanager
def _carrying_on() -> Iterator[None]:
    """Swallow any error in the block: whatever goes wrong with one operation, the next must still be sent."""
    try:
        yield
    except (BridgeError, schedule_ledger.NoLongerWaiting):
        pass  # the hub and the database report their own faults, and the next look tries again
    except Exception:
        log.exception("The timekeeper failed")
