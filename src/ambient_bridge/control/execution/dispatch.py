"""The last stretch of a write: lock the entities, record, send, verify, record."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace

import structlog

from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.remembering import Remembered
from ambient_bridge.audit.journal import Entry
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.execution import (
    audit_entries,
    caller_reports,
    code_tries,
    ledger,
    put_backs,
    records,
    reports,
    schedule_ledger,
)
from ambient_bridge.control.execution.call_tracker import CallTracker, TrackCalls
from ambient_bridge.control.execution.effect_keys import Results
from ambient_bridge.control.execution.executor import Executor
from ambient_bridge.control.execution.follow_up import FollowUps, Observation
from ambient_bridge.control.execution.locks import MOST_WAIT_SECONDS, KeyedLocks, still_busy
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database

_OTHER_PROCESS_SECONDS = 0.05
"""How long to wait before planning again when another process has one of the entities."""

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Approval:
    """What the owner's yes adds to the sending of a plan."""

    earlier: Results = field(default_factory=dict)
    """The results of the steps that an earlier try has sent, before another step's code was refused."""
    remember: Callable[[], Awaitable[Remembered]] | None = None
    """Saves an approval for an hour or for always. It is awaited once this answer is on record, before any call."""


class Dispatcher:
    """Sends the plans of one process, one at a time for each entity, and records each before and after its calls."""

    def __init__(self, database: Database, senders: Senders, track_calls: TrackCalls | None = None) -> None:
        self._database = database
        self._senders = senders
        self._track_calls = track_calls
        self._locks = KeyedLocks()
        self._in_flight: list[object] = []
        """The `sending_key` of each operation that is being sent."""
        self.follow_ups = FollowUps(database)

    def is_sending(self, operation: Operation) -> bool:
        """Tell whether this process is sending the operation, or another that shares its approval, just now."""
        return operation.sending_key in self._in_flight

    async def in_turn(
        self,
        make: Callable[[], Awaitable[Plan]],
        sendable: Callable[[Plan], bool],
        send: Callable[[Plan], Awaitable[Operation]],
        plan: Plan | None = None,
    ) -> Operation | Plan:
        """Lock a plan's entities and `send` it. Return the operation, or the plan itself if it is not `sendable`.

        `make` makes the plan unless one is given, and makes it anew whenever another write has come in between. Raises
        `RateLimited` if the entities stay busy for too long.
        """
        deadline = time.monotonic() + MOST_WAIT_SECONDS
        if plan is None:
            plan = await make()
        while sendable(plan):
            locked = plan.held
            async with self._locks.hold(locked) as waited:
                if waited:
                    plan = await make()
                # A new plan may touch entities that are not locked. Then the loop locks those too.
                if sendable(plan) and plan.held <= locked:
                    try:
                        return await send(plan)
                    except ledger.EntityBusy:
                        await asyncio.sleep(_OTHER_PROCESS_SECONDS)
                        plan = await make()
            if time.monotonic() > deadline:
                raise still_busy()
        return plan

    async def send(
        self,
        origin: Origin,
        plan: Plan,
        operation: Operation,
        codes: Mapping[str, str],
        approval: Approval | None = None,
        *,
        on_due: Callable[[], None] | None = None,
    ) -> Operation:
        """Record the operation, send its calls, record their outcomes, and return the operation as it then stands.

        It is done, unless one of the `codes` that the owner typed was refused: then it may be pending again. `on_due`
        is given for an operation that was scheduled, and is called once it is on record as being sent.
        """
        approval = approval or Approval()
        its_put_backs = put_backs.put_backs_of(origin, plan, operation)
        operation = put_backs.with_put_back_ids(operation, its_put_backs)
        operation = replace(operation, sender=self._senders.own)
        entry = audit_entries.of_sending(origin, plan, operation)

        def begin(connection: sqlite3.Connection) -> None:
            if on_due:
                schedule_ledger.begin(connection, operation, entry, plan, self._senders)
            else:
                schedule_ledger.require_room(connection, operation)
                ledger.begin(connection, records.with_edits_to_undo(operation, plan), entry, plan, self._senders)
            put_backs.enter(connection, its_put_backs)

        self._in_flight.append(operation.sending_key)
        try:
            async with self._tracking(plan, operation) as tracker:
                await self._database.write(begin)
                if on_due:
                    on_due()
                self.follow_ups.stop_crediting(plan.moved)
                if approval.remember:
                    operation = replace(operation, remembered=await approval.remember())
                executor = Executor(plan, {**_stored_codes(plan), **codes}, origin.tell, tracker)
                return await self._carry_out(origin, plan, operation, executor, approval, tracker)
        finally:
            self._in_flight.remove(operation.sending_key)

    def _tracking(self, plan: Plan, operation: Operation) -> AbstractAsyncContextManager[CallTracker | None]:
        if self._track_calls is None:
            return nullcontext()
        return self._track_calls(plan, operation)

    async def _carry_out(
        self,
        origin: Origin,
        plan: Plan,
        operation: Operation,
        executor: Executor,
        approval: Approval,
        tracker: CallTracker | None,
    ) -> Operation:
        """Run the executor for an operation that is on record as being sent, and record what came of it."""
        try:
            execution = await executor.run(approval.earlier)
        except Exception:  # calls may have left, so the caller is told `unknown` and not that the request failed
            log.exception("A write could not be followed to its end", op_id=operation.op_id)
            return operation
        for_owner = reports.owner_report(plan, Status.DONE, operation.op_id, execution.results_by_key)
        for_owner = reports.with_schedule(for_owner, operation.owner_report.schedule)
        roots: Mapping[str, int] = {}
        if tracker:
            for_owner = tracker.add_to(for_owner)
            roots = tracker.roots
        observation = Observation(plan.context.hub, plan.context.home, executor.watcher, execution.observed_steps)
        done = replace(
            operation,
            stage=Stage.DONE,
            ended_at=time.time(),
            report=caller_reports.caller_report(plan, for_owner),
            owner_report=for_owner,
            mementos=(*operation.mementos, *execution.mementos),
            watched=observation.unsettled(),
        )
        entry = audit_entries.of_sent(origin, plan, for_owner, executor.positions, execution.results_by_key)
        entry = audit_entries.approved(entry, done, execution.contexts)
        pending = code_tries.reopened(plan, done, execution.refused_codes, executor.positions)
        if pending:
            # If that cannot be recorded, the request ends with this try.
            with suppress(StorageError):
                asking_again = replace(entry, summary=f"{entry.summary} The code was refused, and is asked for again.")
                await self._database.write(lambda db: ledger.finish(db, pending, asking_again, roots))
                return pending
        return await self._record_done(done, entry, observation, roots)

    async def _record_done(
        self, done: Operation, entry: Entry, observation: Observation, roots: Mapping[str, int]
    ) -> Operation:
        """Record the outcomes, and go on watching those that may change. If the database refuses, that is retried."""
        try:
            with observation.watcher.listening():
                await self._database.write(lambda db: ledger.finish(db, done, entry, roots))
        except StorageError as error:
            log.error(f"The outcome of a write could not be recorded. {error.message}", summary=entry.summary)
            self.follow_ups.start(done, observation, unrecorded=entry)
            notes = [*done.report.notes, "This outcome could not be recorded yet. The bridge keeps trying."]
            return replace(done, report=done.report.model_copy(update={"notes": notes}))
        if done.watched:
            self.follow_ups.start(done, observation)
        return done


def _stored_codes(plan: Plan) -> dict[str, str]:
    """Return the codes that the owner has put into the settings, by entity ID."""
    device_codes = plan.context.hub.settings.device_codes
    return {entity_id: code.get_secret_value() for entity_id, code in device_codes.items()}
