"""The one way to change the home: plan, decide, and then deny, wait for the owner or the time, or record and send.

A request that has been taken runs to its end whatever becomes of the client, and an `op_id` is sent at most once.
"""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals import operations
from ambient_bridge.approvals.console_address import running_console
from ambient_bridge.approvals.operation import WAITING, Operation, Stage
from ambient_bridge.approvals.operations import Operations
from ambient_bridge.approvals.remembering import Remember
from ambient_bridge.approvals.schedule import Timing
from ambient_bridge.audit import journal
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.analysis.verdicts import verdicts
from ambient_bridge.control.answering import Answering, Approver
from ambient_bridge.control.execution import audit_entries, ledger, records, schedule_ledger
from ambient_bridge.control.execution.dispatch import Dispatcher
from ambient_bridge.control.execution.locks import KeyedLocks
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.execution.sweeper import Sweeper
from ambient_bridge.control.following.follower import Follower
from ambient_bridge.control.following.recorder import Recorder
from ambient_bridge.control.following.roots import Roots
from ambient_bridge.control.following.tracking import track_calls
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.read_versions import ReadVersions
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.route_memory import RouteMemory
from ambient_bridge.control.planning.timed_plans import make_timed_plan
from ambient_bridge.control.planning.trust_pins import TrustPins
from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.control.scheduling.due import DueSender
from ambient_bridge.control.scheduling.timekeeper import Timekeeper
from ambient_bridge.control.scheduling.watches import Watches
from ambient_bridge.errors import (
    BridgeError,
    StorageError,
)
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.policy.reloader import PolicyReloader
from ambient_bridge.settings import Settings
from ambient_bridge.store.database import Database
from ambient_bridge.tasks import cancel_and_wait
from ambient_bridge.worker import in_worker

# What another process does shows only in the database, so a wait looks there this often.
_LOOK_AGAIN_SECONDS = 0.25
_SWEEP_SECONDS = 2
_MOST_EFFECTS_ON_THE_LOOP = 200

T = TypeVar("T")


class Pipeline:
    def __init__(
        self, settings: Settings, database: Database, hub: Hub, policy: PolicyReloader, definitions: Definitions
    ) -> None:
        self._settings, self._hub, self._policy, self._definitions = settings, hub, policy, definitions
        self.database = database
        self.operations = Operations(database)
        self.trust_pins = TrustPins(database, hub, policy, definitions)
        self.policy_editor = PolicyEditor(settings, database, lambda: hub.home, policy.follows_a_file)
        self._senders = Senders(settings.data_dir)
        self.route_memory = RouteMemory(database)
        self._follower = Follower(
            hub,
            Roots(database, hub, self._senders),
            Recorder(database, hub, self._view),
            self.plan_context,
            (database.identity(), self._senders.own),
            answers=not (settings.read_only or policy.is_draft),
        )
        self._dispatcher = Dispatcher(database, self._senders, partial(track_calls, self._follower))
        self._sweeper = Sweeper(database, hub, self._senders, self._dispatcher.follow_ups, self._view)
        self.timekeeper = Timekeeper(
            settings.data_dir,
            database,
            hub,
            DueSender(database, self._dispatcher, self._plan_again),
            Watches(database, hub, self._view),
            start=self.start,
            changed=self.changed,
        )
        self._answering = Answering(
            settings, database, self._dispatcher, self.policy_editor, self._plan_again, self.timekeeper
        )
        self._read_versions = ReadVersions()
        self._repeats = KeyedLocks()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._change = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._senders.present():
            sweeping = asyncio.create_task(self._keep_sweeping())
            async with self._follower.running():
                try:
                    yield
                finally:
                    await cancel_and_wait([sweeping])
                    while self._tasks:
                        await asyncio.wait(self._tasks)
                    await self._dispatcher.follow_ups.stop()

    async def plan_context(self, caller: Caller, *, to_write: bool = False) -> PlanContext:
        await self.trust_pins.update()
        started = time.time()
        home = await (self._hub.barrier() if to_write else self._hub.current())
        has_guard = await self._follower.guard.is_active()
        now = datetime.fromtimestamp(started, home.info.zone)
        view, policy = self._policy.view(home, caller), self._policy.bound(home)
        read_only = self._settings.read_only
        return PlanContext(
            caller,
            view,
            policy,
            now,
            read_only,
            self._hub,
            self._definitions,
            self.operations,
            has_guard=has_guard,
            remembered=self.route_memory.current(),
            read_versions=self._read_versions,
            tokens=Tokens(self.database),
        )

    async def verdicts(self, caller: Caller, entity: Entity) -> dict[tuple[str, Action], Decision]:
        return await verdicts(await self.plan_context(caller), entity)

    async def plan(self, caller: Caller, request: Request) -> Plan:
        context = await self.plan_context(caller, to_write=True)
        timing = request.timing(context)
        if timing:
            self.timekeeper.require_running()
        return await make_timed_plan(context, request, timing)

    async def _plan_again(self, caller: Caller, request: Request, timing: Timing | None) -> Plan:
        """A request that has waited keeps the times that it was first given."""
        return await make_timed_plan(await self.plan_context(caller, to_write=True), request, timing)

    async def submit(self, origin: Origin, request: Request, refusal: str | None = None) -> OperationReport:
        """`refusal` denies it for a reason that lies outside it, such as the size of its batch."""
        return await self._shielded(self._submit(origin, request, refusal))

    async def answer(
        self,
        approval_id: str,
        *,
        approve: bool,
        approver: str,
        codes: Mapping[str, str] | None = None,
        remember: Remember = Remember.ONCE,
        approver_name: str | None = None,
    ) -> Operation:
        """Record the owner's answer; if it is yes, plan again and send. Only the first answer counts.

        The operation is pending again if a typed code was refused and a try is left. `approver_name` says who
        answered, where `approver` says only where.
        """

        async def answer() -> Operation:
            await self._sweep()
            by = Approver(approver, approver_name)
            return await self._answering.answer(approval_id, approve, by, codes or {}, Remember(remember))

        return await self._shielded(answer())

    async def cancel(self, cancelling: Callable[[sqlite3.Connection], T]) -> T:
        """Run one of the transactions of `scheduling/cancelling.py`, and wake whatever waits on its operations."""

        async def cancel() -> T:
            await self._sweep()
            return await self.database.write(cancelling)

        return await self._shielded(cancel())

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Run it to its end, whatever becomes of the client, and before the bridge closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def pending(self) -> list[Operation]:
        """One operation for each open approval, oldest first."""
        await self._sweep()
        first: dict[str | None, Operation] = {}
        for operation in await self.database.read(operations.unfinished):
            if operation.stage is Stage.PENDING and (operation.expires_at or 0) > time.time():
                first.setdefault(operation.approval_id, operation)
        return list(first.values())

    async def changed(self) -> None:
        """Wait until this process next changes an operation's standing."""
        await self._change.wait()

    async def settled(self, caller: Caller, op_id: str, wait_seconds: float = 0) -> Operation | None:
        """Return the operation once it is no longer being sent.

        If it is pending, wait this long for the owner's answer. If it is scheduled, watching or under way, wait this
        long for its end.
        """
        deadline = time.monotonic() + wait_seconds
        was_pending = False
        while True:
            change = self._change
            await self._sweep()
            operation = await self._as_it_stands(caller, op_id)
            if not operation:
                return None
            was_pending = was_pending or operation.stage is Stage.PENDING
            is_unfinished = operation.stage in WAITING or operation.is_underway
            is_open = operation.stage is Stage.PENDING if was_pending else is_unfinished
            if not (self._being_sent(operation) or (is_open and time.monotonic() < deadline)):
                return operation
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_AGAIN_SECONDS):
                    await change.wait()

    def report_for(self, origin: Origin, operation: Operation) -> OperationReport:
        needed = operation.stage is Stage.PENDING and not origin.console_url
        url = running_console(self._settings.data_dir) if needed else origin.console_url
        return records.current_report(operation, self._view(origin.caller), url)

    async def record_refusal(self, origin: Origin, tool: str, given: Mapping[str, object], error: BridgeError) -> None:
        """The caller gets the first error even when the log cannot be written: nothing was going to be sent."""
        with suppress(StorageError):
            await self.database.write(
                partial(journal.append, entry=audit_entries.of_refusal(origin, tool, given, error))
            )

    async def _submit(self, origin: Origin, request: Request, refusal: str | None) -> OperationReport:
        try:
            if request.dry_run:
                plan = (await self.plan(origin.caller, request)).refused(refusal)
                report, entry = await _written_up(plan, partial(records.as_dry_run, origin, plan))
                await self.database.write(partial(journal.append, entry=entry))
                return report
            async with self._repeats.hold([f"{origin.caller.id} {request.op_id}"] if request.op_id else []):
                return self.report_for(origin, await self._once(origin, request, refusal))
        except StorageError:
            raise
        except BridgeError as error:
            await self.record_refusal(origin, request.tool, request.recorded() | {"op_id": request.op_id}, error)
            raise

    async def _once(self, origin: Origin, request: Request, refusal: str | None) -> Operation:
        existing = await self.operations.get(origin.caller.id, request.op_id) if request.op_id else None
        if not existing:
            try:
                return await self._decide(origin, request, refusal)
            except ledger.AlreadyOnRecord as raced:
                existing = raced.operation
        records.require_same(existing, request.tool, request.arguments())
        return await self.settled(origin.caller, existing.op_id) or existing

    async def _decide(self, origin: Origin, request: Request, refusal: str | None) -> Operation:
        op_id = request.op_id or records.new_op_id()

        async def make() -> Plan:
            return (await self.plan(origin.caller, request)).refused(refusal)

        async def send(plan: Plan) -> Operation:
            return await self._dispatcher.send(
                origin, plan, records.new_operation(origin, plan, op_id, Stage.SENDING), {}
            )

        plan = await self._dispatcher.in_turn(make, _is_to_be_sent_now, send)
        if isinstance(plan, Operation):
            return plan
        stage = {Decision.DENY: Stage.DENIED, Decision.CONFIRM: Stage.PENDING}.get(plan.decision)
        stage = stage or records.waiting_stage(plan)
        if stage in WAITING:
            ledger.require_within_rate(plan.weight, plan.context.policy.max_writes_per_minute)
        operation, entry = await _written_up(plan, partial(records.as_unsent, origin, plan, op_id, stage))
        if stage is Stage.PENDING:
            operation = records.with_offer(operation, await self._answering.offer_for(plan))

        def enter(connection: sqlite3.Connection) -> Operation:
            if stage is not Stage.DENIED:
                schedule_ledger.require_room(connection, operation)
            if stage is Stage.PENDING:
                return ledger.ask(connection, operation, entry, own_op_id=bool(request.op_id))
            ledger.enter(connection, operation, entry)
            return operation

        return await self.database.write(enter)

    async def _as_it_stands(self, caller: Caller, op_id: str) -> Operation | None:
        """One that was read as being sent may have ended since. It must not pass for one whose sender has died."""
        operation = await self.operations.get(caller.id, op_id)
        if operation and operation.stage is Stage.SENDING and not self._being_sent(operation):
            return await self.operations.get(caller.id, op_id)
        return operation

    def _view(self, caller: Caller) -> VisibleHome:
        return self._policy.view(self._hub.home, caller)

    def _being_sent(self, operation: Operation) -> bool:
        if operation.stage is not Stage.SENDING:
            return False
        if operation.sender == self._senders.own:
            return self._dispatcher.is_sending(operation)
        return time.time() - (operation.sent_at or 0) < 45 and self._senders.is_alive(operation.sender)

    async def _shielded(self, work: Coroutine[Any, Any, T]) -> T:
        task = self.start(work)
        # Unlike `asyncio.shield`, this stays quiet about an error whose client has gone: the audit log has it.
        await asyncio.wait([task])
        return task.result()

    def _ended(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()
        self._announce()

    def _announce(self) -> None:
        self._change.set()
        self._change = asyncio.Event()

    async def _sweep(self) -> None:
        if await self._sweeper.settle_overdue():
            self._announce()

    async def _keep_sweeping(self) -> None:
        while True:
            await self._sweep()
            await self._sweeper.take_over()
            await self._follower.guard.is_active()  # so that the guard can ask about another process's calls
            await asyncio.sleep(_SWEEP_SECONDS)


def _is_to_be_sent_now(plan: Plan) -> bool:
    return plan.decision is Decision.ALLOW and not plan.is_for_later


async def _written_up(plan: Plan, write_up: Callable[[], T]) -> T:
    """A long plan is left to the worker, so `write_up` may look entities up by ID but must not walk the home."""
    return await in_worker(write_up) if len(plan.effects) > _MOST_EFFECTS_ON_THE_LOOP else write_up()
