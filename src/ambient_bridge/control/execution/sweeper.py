"""Tidy up after time and after other processes: end what has lapsed, and watch what a process that died left open."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ambient_bridge.approvals.operations import Operations
from ambient_bridge.control.execution import ledger
from ambient_bridge.control.execution.follow_up import FollowUps
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.execution.takeover import observation_of
from ambient_bridge.errors import StorageError
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.store.database import Database


class Sweeper:
    """Does the tidying that the pipeline calls for every few seconds. `view` gives what a caller may see."""

    def __init__(
        self,
        database: Database,
        hub: Hub,
        senders: Senders,
        follow_ups: FollowUps,
        view: Callable[[Caller], VisibleHome],
    ) -> None:
        self._database = database
        self._hub = hub
        self._senders = senders
        self._follow_ups = follow_ups
        self._view = view

    async def settle_overdue(self) -> bool:
        """End the requests that have lapsed and the sendings whose process has died, and tell whether there were any.

        With the database full or locked it waits for another time: no lapsed request can be approved anyway.
        """
        with suppress(StorageError):
            if await self._database.read(partial(ledger.overdue, senders=self._senders)):
                await self._database.write(partial(ledger.settle_overdue, senders=self._senders))
                return True
        return False

    async def take_over(self) -> None:
        """Follow the operations that a process which has ended left unsettled."""
        with suppress(StorageError):
            if self._hub.link_lost().done():
                return
            if not await self._database.read(partial(ledger.unwatched, senders=self._senders)):
                return
            for operation in await self._database.write(partial(ledger.take_over, senders=self._senders)):
                contexts = await Operations(self._database).contexts_of(operation.caller.id, operation.op_id)
                observation = observation_of(operation, contexts, self._hub, self._view(operation.caller))
                self._follow_ups.start(operation, observation)
