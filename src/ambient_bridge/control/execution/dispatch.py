"""The last stretch of a write: lock the entities, record, send, verify, record."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

import structlog

from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.remembering import Remembered
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.execution import (
    audit_entries,
    caller_reports,
    code_tries,
    ledger,
    put_backs,
    records,
    reports,
    request_wording,
    schedule_ledger,
)
from ambient_bridge.control.execution.call_tracker import CallTracker, TrackCalls
from ambient_bridge.control.execution.executor import Executor
from ambient_bridge.control.execution.follow_up import FollowUps, Observation
from ambient_bridge.control.execution.locks import MOST_WAIT_SECONDS, KeyedLocks, still_busy
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.execution.verification import EffectResult
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database

_OTHER_PROCESS_SECONDS = 0.05

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Approval:
    """What the owner's yes adds to the sending of a plan."""

    earlier: Mapping[int, EffectResult] = field(default_factory=dict)
    """What came of the steps that an earlier try has sent, by the `id()` of each judged effect."""
    remember: Callable[[], Awaitable[Remembered]] | None = None
    """Awaited once this answer is on record as the one that counts, and before anything is sent."""


class Dispatcher:
    def __init__(self, database: Database, senders: Senders, track_calls: TrackCalls | None = None) -> None:
        self._database, self._senders, self._track_calls = database, senders, track_calls
        self._locks = KeyedLocks()
        self._in_flight: list[object] = []
        self.follow_ups = FollowUps(database)

    def is_sending(self, operation: Operation) -> bool:
        return operation.sending_key in self._in_flight

    async def in_turn(
        self,
        make: Callable[[], Awaitable[Plan]],
        sendable: Callable[[Plan], bool],
        send: Callable[[Plan], Awaitable[Operation]],
        plan: Plan | None = None,
    ) -> Operation | Plan:
        """Send a plan that is fresh when its turn comes, or return the one that may not be sent."""
        deadline = time.monotonic() + MOST_WAIT_SECONDS
        plan = plan or await make()
        while sendable(plan):
            held = plan.held
            async with self._locks.hold(held) as waited:
                plan = await make() if waited else plan
                if sendable(plan) and plan.held <= held:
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
        """Record the operation, send its calls and record their outcomes. After a refused code it may wait again.

        `on_due` is given for an operation that was scheduled, and is called once it is on record as being sent.
        """
        following = put_backs.put_backs_of(origin, plan, operation)
        operation = put_backs.naming(operation, [put_back for put_back, _ in following])
        operation, approval = replace(operation, sender=self._senders.own), approval or Approval()
        sent_earlier = operation.question.sent if operation.question else []
        unsent = [effect for effect in operation.owner_report.effects if effect.entity_id not in sent_earlier]
        doing = request_wording.request_words(unsent)
        entry = audit_entries.approved(
            audit_entries.of_plan(AuditEvent.SENDING, origin, plan, operation.owner_report), operation
        )
        entry = replace(entry, summary=f"Sending: {doing or 'nothing'}.")

        def begin(connection: sqlite3.Connection) -> None:
            if on_due:
                schedule_ledger.begin(connection, operation, entry, plan, self._senders)
            else:
                schedule_ledger.require_room(connection, operation)
                ledger.begin(connection, records.with_edits_to_undo(operation, plan), entry, plan, self._senders)
            put_backs.enter(connection, following)

        self._in_flight.append(operation.sending_key)
        try:
            async with self._track_calls(plan, operation) if self._track_calls else nullcontext() as tracker:
                await self._database.write(begin)
                if on_due:
                    on_due()
                self.follow_ups.yield_to(plan.moved)
                if approval.remember:
                    operation = replace(operation, remembered=await approval.remember())
                stored = {id: code.get_secret_value() for id, code in plan.context.hub.settings.device_codes.items()}
                executor = Executor(plan, {**stored, **codes}, origin.tell, tracker)
                return await self._carry_out(origin, plan, operation, executor, approval, tracker)
        finally:
            self._in_flight.remove(operation.sending_key)

    async def _carry_out(
        self,
        origin: Origin,
        plan: Plan,
        operation: Operation,
        executor: Executor,
        approval: Approval,
        tracker: CallTracker | None,
    ) -> Operation:
        try:
            execution = await executor.run(approval.earlier)
        except Exception:  # calls may have left, so the caller is told `unknown` and not that the request failed
            log.exception("A write could not be followed to its end", op_id=operation.op_id)
            return operation
        as_planned = reports.owner_report(plan, Status.DONE, operation.op_id, execution.results)
        as_planned = reports.with_schedule(as_planned, operation.owner_report.schedule)
        for_owner, positions = tracker.add_to(as_planned) if tracker else as_planned, executor.positions
        steps = [(observer, [positions[id(judged)] for judged in now]) for observer, now in execution.observers]
        observation = Observation(plan.context.hub, plan.context.home, executor.watcher, steps)
        done = replace(
            operation,
            stage=Stage.DONE,
            ended_at=time.time(),
            report=caller_reports.caller_report(plan, for_owner),
            owner_report=for_owner,
            mementos=(*operation.mementos, *execution.mementos),
            watched=observation.unsettled(),
        )
        entry = audit_entries.of_sent(origin, plan, for_owner, positions, execution.results)
        entry = audit_entries.approved(entry, done, execution.contexts)
        roots = tracker.roots if tracker else {}
        if waiting := code_tries.reopened(plan, done, execution.refused_codes, positions):
            # If that cannot be recorded, the request ends with this try.
            with suppress(StorageError):
                asking_again = replace(entry, summary=f"{entry.summary} The code was refused, and is asked for again.")
                await self._database.write(lambda db: ledger.finish(db, waiting, asking_again, roots))
                return waiting
        return await self._record(done, entry, observation, roots)

    async def _record(
        self, done: Operation, entry: Entry, observation: Observation, roots: Mapping[str, int]
    ) -> Operation:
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
