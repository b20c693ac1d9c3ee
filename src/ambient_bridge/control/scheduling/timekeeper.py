"""The task of a server that keeps the time. Several may run on one database: the ledger lets only one send each.

It goes by the wall clock, which it reads at least once a second, so a sleeping machine or a clock that is set anew
cannot make it send early, twice or too late.
"""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import structlog

from ambient_bridge.access import callers
from ambient_bridge.access.callers import BY_THE_OWNER, CallerRecord
from ambient_bridge.approvals import operations
from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.control.execution import schedule_ledger
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.scheduling.due import DueSender
from ambient_bridge.control.scheduling.trouble import tell_of_delay, tell_of_trouble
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


class Timekeeper:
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
        self._database, self._hub, self._sender, self._watches = database, hub, sender, watches
        self._start, self._changed = start, changed
        self._servers = Senders(data_dir, "timekeepers")
        self._waiting: dict[str, Operation] = {}
        """As last read, by the ID of its schedule. The owner is told of a delay even if the database has failed."""
        self._in_hand: set[str] = set()
        self._hindered: dict[str, tuple[float, str]] = {}
        """By the ID of a schedule, when to try it again by the monotonic clock, and why."""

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
            async with in_background(self._keep_time(), self._keep_the_owner_told()):
                yield

    async def _keep_time(self) -> None:
        await self._hub.first_attempt()
        while True:
            news = [asyncio.ensure_future(wait) for wait in (self._changed(), self._watches.next_news())]
            pause = _LOOK_SECONDS
            try:
                with _surviving():
                    pause = await self._look()
                await asyncio.wait(news, timeout=pause, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for wait in news:
                    wait.cancel()

    async def _keep_the_owner_told(self) -> None:
        told: set[str] = set()
        while True:
            for id, waiting in list(self._waiting.items()):
                is_stuck = id in self._hindered or self._database.problem
                if is_stuck and id not in told and waiting.schedule and waiting.schedule.is_overdue:
                    with _surviving():
                        if await tell_of_delay(self._hub, waiting):
                            told.add(id)
            told &= self._waiting.keys()
            with _surviving():
                await tell_of_trouble(self._database, self._hub)
            await asyncio.sleep(_LOOK_SECONDS)

    async def _look(self) -> float:
        """See to all that waits, and return the seconds until the next look."""
        found = await self._database.read(_waiting_with_clients)
        self._watches.keep_to([operation for operation, _ in found if operation.stage is Stage.WATCHING])
        self._waiting = {operation.schedule.id: operation for operation, _ in found if operation.schedule}
        self._hindered = {id: self._hindered[id] for id in self._waiting.keys() & self._hindered.keys()}
        pause = _LOOK_SECONDS
        for operation, client in found:
            assert operation.schedule
            due_at = operation.schedule.timing.due_at
            if due_at is not None and due_at > time.time():
                pause = min(pause, due_at - time.time())
            with _surviving():
                await self._see_to(operation, client)
        return pause

    async def _see_to(self, waiting: Operation, client: CallerRecord | None) -> None:
        schedule = waiting.schedule
        assert schedule
        if schedule.id in self._in_hand:
            return
        if client and not client.active and not schedule.secures:
            # An owner who revokes a client means to end what it has scheduled, but not to leave a heater on.
            is_news = schedule.follows or client.revoked_reason != BY_THE_OWNER
            await self._end(waiting, AuditEvent.MISSED if is_news else AuditEvent.EXPIRED, _ACCESS_ENDED)
        elif schedule.timing.due_at is None:
            await self._watches.look_at(waiting)
        elif schedule.timing.due_at <= time.time():
            await self._when_due(waiting)

    async def _when_due(self, waiting: Operation) -> None:
        schedule = waiting.schedule
        assert schedule
        retry_at, why = self._hindered.get(schedule.id, (0.0, _NOT_RUNNING))
        if schedule.is_overdue and not schedule.secures:
            await self._end(waiting, AuditEvent.MISSED, why)
        elif time.monotonic() >= retry_at:
            on_record = asyncio.Event()
            self._in_hand.add(schedule.id)
            self._start(self._send(waiting, schedule.id, on_record))
            try:
                await asyncio.wait_for(on_record.wait(), _TURN_SECONDS)
            except TimeoutError:
                log.debug("A scheduled request is slow to start", op_id=waiting.op_id)

    async def _send(self, waiting: Operation, schedule_id: str, on_record: asyncio.Event) -> None:
        why: str | None = "the bridge met an error of its own"
        try:
            with _surviving():
                why = await self._sender.try_to_send(waiting, on_record.set)
        finally:
            if why:
                self._hindered[schedule_id] = time.monotonic() + _RETRY_SECONDS, why
            self._in_hand.discard(schedule_id)
            on_record.set()

    async def _end(self, waiting: Operation, event: AuditEvent, why: str) -> None:
        await self._database.write(lambda db: schedule_ledger.end(db, waiting, event, why))


def _waiting_with_clients(connection: sqlite3.Connection) -> list[tuple[Operation, CallerRecord | None]]:
    return [(operation, callers.find(connection, operation.caller.id)) for operation in operations.waiting(connection)]


@contextmanager
def _surviving() -> Iterator[None]:
    """Whatever goes wrong with one, the next must still be sent."""
    try:
        yield
    except (BridgeError, schedule_ledger.NoLongerWaiting):
        pass  # the hub and the database report their own faults, and the next look tries again
    except Exception:
        log.exception("The timekeeper failed")
