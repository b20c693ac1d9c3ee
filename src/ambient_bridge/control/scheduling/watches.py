"""Follow the states that operations watch for. When one comes, its operation is due, and is sent as any other is.

A state that holds already does not count, and one that comes and goes while the bridge is down is not seen.
"""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.approvals.schedule import StateWatch
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.execution import ledger, schedule_ledger
from ambient_bridge.control.execution.schedule_ledger import UnsentEnd
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.store.database import Database

_NEVER_CAME = UnsentEnd(AuditEvent.EXPIRED, "that was not seen to happen in time")
_GONE = UnsentEnd(AuditEvent.MISSED, "what it watched is gone")
_GONE_SECONDS = 60
"""How long it must be gone. An entity with no registry entry is gone for a while whenever the hub starts."""


@dataclass(slots=True)
class _Following:
    """What has been seen so far of the entity that one operation watches."""

    caller: Caller
    watch: StateWatch
    holds: bool
    """Whether the condition held when the entity was last seen."""
    link: int | None = None
    """The hub's count of connections at the last sight of the entity."""
    came_at: float | None = None
    """When the condition first turned true."""
    gone_since: float | None = None


class Watches:
    """Follows the entity of every watching operation in the mirror. `view` gives what a caller may see."""

    def __init__(self, database: Database, hub: Hub, view: Callable[[Caller], VisibleHome]) -> None:
        self._database = database
        self._hub = hub
        self._view = view
        self._following: dict[str, _Following] = {}
        self._news = asyncio.Event()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Hear every change, so that a state which holds only for an instant is seen too."""
        stop = self._hub.home.watch(self._hear)
        try:
            yield
        finally:
            stop()

    async def next_news(self) -> None:
        """Wait until there is something to record."""
        await self._news.wait()
        self._news.clear()

    def follow_only(self, watching: Sequence[Operation]) -> None:
        """Follow these operations, and no others."""
        following = {}
        for operation in watching:
            assert operation.schedule and operation.schedule.timing.watch
            schedule_id = operation.schedule.id
            watch = operation.schedule.timing.watch
            following[schedule_id] = self._following.get(schedule_id) or _Following(
                operation.caller, watch, watch.holds
            )
        self._following = following

    async def look_at(self, watching: Operation) -> None:
        """Record what has been seen: the operation is now due, has ended, or goes on watching."""
        schedule = watching.schedule
        assert schedule and schedule.timing.watch
        following = self._following[schedule.id]
        watch = schedule.timing.watch
        if not self._hub.problem:
            self._see(following, self._hub.home.entities.get(watch.entity_id))
        end = _reason_to_end(following)
        if following.came_at is not None and following.came_at <= watch.until:
            amended = _as_due(watching, following.came_at)
        elif end:
            await self._database.write(lambda db: schedule_ledger.end(db, watching, end.event, end.why))
            return
        elif following.holds != watch.holds:
            timing = replace(schedule.timing, watch=replace(watch, holds=following.holds))
            amended = replace(watching, schedule=replace(schedule, timing=timing))
        else:
            return
        await self._database.write(lambda db: schedule_ledger.amend(db, watching, amended))
        self._news.set()

    def _hear(self, _: Entity | None, after: Entity | None) -> None:
        for following in self._following.values():
            if after and after.id == following.watch.entity_id:
                held = following.holds
                self._see(following, after)
                if following.holds != held:
                    self._news.set()

    def _see(self, following: _Following, entity: Entity | None) -> None:
        """Take an entity's state, and note the time if the watched condition has turned true.

        What is hidden from the caller is gone for it, and a device that drops out and comes back has not changed.
        """
        home = self._view(following.caller)
        if entity is None or entity.id in home.hidden:
            following.gone_since = following.gone_since or time.time()
            return
        was_heard_live = following.link == self._hub.connections
        following.link = self._hub.connections
        following.gone_since = None
        holds = following.watch.condition.holds(home, entity)
        if not holds and entity.state in (UNAVAILABLE, UNKNOWN):
            return
        if holds and not following.holds and following.came_at is None:
            following.came_at = time.time() if was_heard_live else min(entity.changed_at, time.time())
        following.holds = holds


def _reason_to_end(following: _Following) -> UnsentEnd | None:
    if following.gone_since and time.time() > following.gone_since + _GONE_SECONDS:
        return _GONE
    if time.time() > following.watch.until:
        return _NEVER_CAME
    return None


def _as_due(watching: Operation, came_at: float) -> Operation:
    assert watching.schedule
    schedule = replace(watching.schedule, timing=replace(watching.schedule.timing, due_at=came_at))
    return replace(ledger.with_status(watching, Status.SCHEDULED), schedule=schedule)
