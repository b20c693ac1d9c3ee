"""The one way to change the home. Every write tool hands its request to `Pipeline.submit`.

The pipeline plans the request (`planning/`), and the policy's decision on that plan says what happens next:

    deny                 it is recorded as denied
    confirm_required     it is stored until the owner answers (`answering.py`)
    allow, for later     it is stored until it is due (`scheduling/`)
    allow                it is recorded, sent and verified (`execution/`)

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
from ambient_bridge.control.waiting import OperationWaiter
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

_SWEEP_SECONDS = 2
_MOST_EFFECTS_ON_THE_LOOP = 200

T = TypeVar("T")


class Pipeline:
    """Takes every request to change the home, and owns the parts that see it through."""

    def __init__(
        self, settings: Settings, database: Database, hub: Hub, policy: PolicyReloader, definitions: Definitions
    ) -> None:
        self._settings = settings
        self._hub = hub
        self._policy = policy
        self._definitions = definitions
        self.database = database
        self.operations = Operations(database)
        self.trust_pins = TrustPins(database, hub, policy, definitions)
        self.policy_editor = PolicyEditor(settings, database, lambda: hub.home, policy.follows_a_file)
        self._senders = Senders(settings.data_dir)
        self.route_memory = RouteMemory(database)
        self._follower = Follower(
            hub,
            Roots(database, hub, self._senders),
            Recorder(database, hub, self._visible_home),
            self.plan_context,
            (database.identity(), self._senders.own),
            answers=not (settings.read_only or policy.is_draft),
        )
        self._dispatcher = Dispatcher(database, self._senders, partial(track_calls, self._follower))
        self._sweeper = Sweeper(database, hub, self._senders, self._dispatcher.follow_ups, self._visible_home)
        self._waiter = OperationWaiter(self.operations, self._senders, self._dispatcher, self._sweeper)
        self.timekeeper = Timekeeper(
            settings.data_dir,
            database,
            hub,
            DueSender(database, self._dispatcher, self._plan_again),
            Watches(database, hub, self._visible_home),
            start=self.start,
            changed=self.changed,
        )
        self._answering = Answering(
            settings, database, self._dispatcher, self.policy_editor, self._plan_again, self.timekeeper
        )
        self._read_versions = ReadVersions()
        self._op_id_locks = KeyedLocks()
        self._tasks: set[asyncio.Task[Any]] = set()

    # Taking a request

    async def submit(self, origin: Origin, request: Request, refusal: str | None = None) -> OperationReport:
        """Plan a request, act on the policy's decision, and return the report for the caller.

        A denial is a report, not an error. `refusal` denies the request for a reason that lies outside it, such as the
        size of its batch.
        """
        return await self._shielded(self._submit(origin, request, refusal))

    async def _submit(self, origin: Origin, request: Request, refusal: str | None) -> OperationReport:
        try:
            if request.dry_run:
                return await self._dry_run(origin, request, refusal)
            # A repeat of an `op_id` waits here until the first request with it is on record.
            lock_keys = [f"{origin.caller.id} {request.op_id}"] if request.op_id else []
            async with self._op_id_locks.hold(lock_keys):
                operation = await self._run_at_most_once(origin, request, refusal)
                return self.report_for(origin, operation)
        except StorageError:
            raise  # The audit log is in the database that has just failed.
        except BridgeError as error:
            await self.record_refusal(origin, request.tool, request.recorded() | {"op_id": request.op_id}, error)
            raise

    async def _dry_run(self, origin: Origin, request: Request, refusal: str | None) -> OperationReport:
        """Plan the request and write it to the audit log. Nothing is sent, and no operation is stored."""
        plan = (await self.plan(origin.caller, request)).refused(refusal)
        report, entry = await _in_worker_if_long(plan, partial(records.as_dry_run, origin, plan))
        await self.database.write(partial(journal.append, entry=entry))
        return report

    async def _run_at_most_once(self, origin: Origin, request: Request, refusal: str | None) -> Operation:
        """Run the request, unless its `op_id` is on record. Then return that operation and send nothing."""
        existing = None
        if request.op_id:
            existing = await self.operations.get(origin.caller.id, request.op_id)
        if not existing:
            try:
                return await self._run(origin, request, refusal)
            except ledger.AlreadyOnRecord as race:  # Another process has recorded it meanwhile.
                existing = race.operation
        records.require_same(existing, request.tool, request.arguments())
        return await self.settled(origin.caller, existing.op_id) or existing

    async def _run(self, origin: Origin, request: Request, refusal: str | None) -> Operation:
        """Send the request if it is allowed now, and otherwise only record it.

        The dispatcher locks the plan's entities, and has the request planned again if it had to wait for them.
        """
        op_id = request.op_id or records.new_op_id()

        async def make_plan() -> Plan:
            return (await self.plan(origin.caller, request)).refused(refusal)

        async def send(plan: Plan) -> Operation:
            operation = records.new_operation(origin, plan, op_id, Stage.SENDING)
            return await self._dispatcher.send(origin, plan, operation, codes={})

        sent_or_plan = await self._dispatcher.in_turn(make_plan, _is_to_be_sent_now, send)
        if isinstance(sent_or_plan, Operation):
            return sent_or_plan
        return await self._record_unsent(origin, sent_or_plan, op_id)

    async def _record_unsent(self, origin: Origin, plan: Plan, op_id: str) -> Operation:
        """Record a request that is denied, that waits for the owner, or that waits for a time or a state."""
        stage = _unsent_stage(plan)
        if stage in WAITING:
            ledger.require_within_rate(plan.weight, plan.context.policy.max_writes_per_minute)
        operation, entry = await _in_worker_if_long(plan, partial(records.as_unsent, origin, plan, op_id, stage))
        if stage is Stage.PENDING:
            operation = records.with_offer(operation, await self._answering.offer_for(plan))

        def record(connection: sqlite3.Connection) -> Operation:
            if stage is not Stage.DENIED:
                schedule_ledger.require_room(connection, operation)
            if stage is Stage.PENDING:
                return ledger.ask(connection, operation, entry, own_op_id=bool(plan.request.op_id))
            ledger.enter(connection, operation, entry)
            return operation

        return await self.database.write(record)

    async def record_refusal(self, origin: Origin, tool: str, given: Mapping[str, object], error: BridgeError) -> None:
        """Write to the audit log that a call of a write tool, with the `given` arguments, ended in this error.

        A log that cannot be written raises nothing: the caller should get the first error, and nothing was to be sent.
        """
        with suppress(StorageError):
            entry = audit_entries.of_refusal(origin, tool, given, error)
            await self.database.write(partial(journal.append, entry=entry))

    def report_for(self, origin: Origin, operation: Operation) -> OperationReport:
        """Return an operation's report as this caller may see it now, with the link to its approval if it waits."""
        console_url = origin.console_url
        if operation.stage is Stage.PENDING and not console_url:
            console_url = running_console(self._settings.data_dir)
        return records.current_report(operation, self._visible_home(origin.caller), console_url)

    # Planning

    async def plan(self, caller: Caller, request: Request) -> Plan:
        """Return what the request would do now, with the policy's verdicts. Nothing is sent or recorded."""
        context = await self.plan_context(caller, to_write=True)
        timing = request.timing(context)
        if timing:
            self.timekeeper.require_running()
        return await make_timed_plan(context, request, timing)

    async def _plan_again(self, caller: Caller, request: Request, timing: Timing | None) -> Plan:
        """Plan a request that has waited, with the times that it was first given."""
        context = await self.plan_context(caller, to_write=True)
        return await make_timed_plan(context, request, timing)

    async def plan_context(self, caller: Caller, *, to_write: bool = False) -> PlanContext:
        """Return the home and the policy as they are now, for planning this caller's requests.

        With `to_write`, it first waits for the hub to answer a ping, so that no plan rests on states that are stale.
        """
        await self.trust_pins.update()
        started = time.time()
        if to_write:
            home = await self._hub.barrier()
        else:
            home = await self._hub.current()
        has_guard = await self._follower.guard.is_active()
        return PlanContext(
            caller=caller,
            now=datetime.fromtimestamp(started, home.info.zone),
            home=self._policy.view(home, caller),
            policy=self._policy.bound(home),
            read_only=self._settings.read_only,
            hub=self._hub,
            definitions=self._definitions,
            operations=self.operations,
            has_guard=has_guard,
            remembered=self.route_memory.current(),
            read_versions=self._read_versions,
            tokens=Tokens(self.database),
        )

    async def verdicts(self, caller: Caller, entity: Entity) -> dict[tuple[str, Action], Decision]:
        """Return what the policy would decide on each action of this entity, by tool and action."""
        return await verdicts(await self.plan_context(caller), entity)

    def _visible_home(self, caller: Caller) -> VisibleHome:
        return self._policy.view(self._hub.home, caller)

    # Requests that wait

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
            await self._waiter.end_overdue()
            who = Approver(approver, approver_name)
            return await self._answering.answer(approval_id, approve, who, codes or {}, Remember(remember))

        return await self._shielded(answer())

    async def cancel(self, cancelling: Callable[[sqlite3.Connection], T]) -> T:
        """Run one of the transactions of `scheduling/cancelling.py`, and wake whatever waits on its operations."""

        async def cancel() -> T:
            await self._waiter.end_overdue()
            return await self.database.write(cancelling)

        return await self._shielded(cancel())

    async def pending(self) -> list[Operation]:
        """Return one operation for each approval that the owner has yet to answer, oldest first."""
        await self._waiter.end_overdue()
        by_approval: dict[str | None, Operation] = {}
        for operation in await self.database.read(operations.unfinished):
            if operation.stage is Stage.PENDING and (operation.expires_at or 0) > time.time():
                by_approval.setdefault(operation.approval_id, operation)
        return list(by_approval.values())

    async def changed(self) -> None:
        """Wait until this process next changes an operation."""
        await self._waiter.changed()

    async def settled(self, caller: Caller, op_id: str, wait_seconds: float = 0) -> Operation | None:
        """Return the operation once it is no longer being sent, or None if the caller has none with this ID.

        If it is pending, wait up to `wait_seconds` for the owner's answer. If it is scheduled, watching or under way,
        wait that long for its end.
        """
        return await self._waiter.settled(caller, op_id, wait_seconds)

    # Background work

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Run the pipeline's background work. On the way out, wait for every request that it has taken."""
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

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Start a task that runs to its end whatever becomes of the client. The bridge does not close before then."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)
        return task

    async def _shielded(self, work: Coroutine[Any, Any, T]) -> T:
        """Await the work in a task of its own, which goes on if the caller is cancelled."""
        task = self.start(work)
        # Unlike `asyncio.shield`, this stays quiet about an error whose client has gone: the audit log has it.
        await asyncio.wait([task])
        return task.result()

    def _on_task_done(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # Keeps asyncio from logging that it was never retrieved.
        self._waiter.notify()

    async def _keep_sweeping(self) -> None:
        while True:
            await self._waiter.end_overdue()
            await self._sweeper.take_over()
            await self._follower.guard.is_active()  # so that the guard can ask about another process's calls
            await asyncio.sleep(_SWEEP_SECONDS)


def _is_to_be_sent_now(plan: Plan) -> bool:
    return plan.decision is Decision.ALLOW and not plan.is_for_later


def _unsent_stage(plan: Plan) -> Stage:
    if plan.decision is Decision.DENY:
        return Stage.DENIED
    if plan.decision is Decision.CONFIRM:
        return Stage.PENDING
    return records.waiting_stage(plan)


async def _in_worker_if_long(plan: Plan, make_report: Callable[[], T]) -> T:
    """Call `make_report`, in the worker thread if the plan is long enough to hold up the event loop.

    The home changes while the worker runs, so `make_report` may look entities up by ID but must not walk the home.
    """
    if len(plan.effects) > _MOST_EFFECTS_ON_THE_LOOP:
        return await in_worker(make_report)
    return make_report()
