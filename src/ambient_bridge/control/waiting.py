"""Wait for an operation to be answered, sent or ended, by this process or by another."""

import asyncio
import time
from contextlib import suppress

from ambient_bridge.approvals.operation import WAITING, Operation, Stage
from ambient_bridge.approvals.operations import Operations
from ambient_bridge.control.execution.dispatch import Dispatcher
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.execution.sweeper import Sweeper
from ambient_bridge.home.caller import Caller

_POLL_SECONDS = 0.25
_LONGEST_SENDING_SECONDS = 45


class OperationWaiter:
    """Waits for operations to change. This process's changes wake it, and it polls the database for any other's."""

    def __init__(self, operations: Operations, senders: Senders, dispatcher: Dispatcher, sweeper: Sweeper) -> None:
        self._operations = operations
        self._senders = senders
        self._dispatcher = dispatcher
        self._sweeper = sweeper
        self._next_change = asyncio.Event()

    def notify(self) -> None:
        """Wake all that wait, because this process has changed an operation."""
        self._next_change.set()
        self._next_change = asyncio.Event()

    async def changed(self) -> None:
        """Wait for the next call of `notify`."""
        await self._next_change.wait()

    async def end_overdue(self) -> None:
        """End the operations that have expired or whose process has died, and wake all that wait if there were any."""
        if await self._sweeper.settle_overdue():
            self.notify()

    async def settled(self, caller: Caller, op_id: str, wait_seconds: float) -> Operation | None:
        """Return the operation once it is not being sent, and either has nothing to wait for or the time is up."""
        deadline = time.monotonic() + wait_seconds
        was_pending = False
        while True:
            next_change = self._next_change  # Taken before the read, so that no change in between is missed.
            await self.end_overdue()
            operation = await self._read(caller, op_id)
            if not operation:
                return None
            was_pending = was_pending or operation.stage is Stage.PENDING
            if was_pending:
                has_more_to_come = operation.stage is Stage.PENDING
            else:
                has_more_to_come = operation.stage in WAITING or operation.is_underway
            keeps_waiting = self._is_being_sent(operation) or (has_more_to_come and time.monotonic() < deadline)
            if not keeps_waiting:
                return operation
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await next_change.wait()

    async def _read(self, caller: Caller, op_id: str) -> Operation | None:
        """Read an operation, twice if its sending may have just ended. It must not pass for one whose sender died."""
        operation = await self._operations.get(caller.id, op_id)
        if operation and operation.stage is Stage.SENDING and not self._is_being_sent(operation):
            return await self._operations.get(caller.id, op_id)
        return operation

    def _is_being_sent(self, operation: Operation) -> bool:
        """Tell whether this process is sending the operation, or another that is alive began to a short while ago."""
        if operation.stage is not Stage.SENDING:
            return False
        if operation.sender == self._senders.own:
            return self._dispatcher.is_sending(operation)
        is_recent = time.time() - (operation.sent_at or 0) < _LONGEST_SENDING_SECONDS
        return is_recent and self._senders.is_alive(operation.sender)
