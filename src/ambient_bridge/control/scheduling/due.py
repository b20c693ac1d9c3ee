"""Send one scheduled operation that is due: plan it again, and send it only if the plan still holds."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.schedule import Timing
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.execution import ledger, records, schedule_ledger
from ambient_bridge.control.execution.dispatch import Dispatcher
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import CHANGED_SINCE
from ambient_bridge.control.planning.terms import broken_term
from ambient_bridge.control.requests.put_back import STILL_CLOSING
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import (
    Ambiguous,
    BridgeError,
    HubUnreachable,
    InvalidArgument,
    NotFound,
    RateLimited,
    StorageError,
    Unsupported,
)
from ambient_bridge.home.actions import SECURING
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.effects import Decision
from ambient_bridge.store.database import Database

_GRACE_SECONDS = 10
"""How long the other devices of a request wait for one that is unavailable."""
_DENIED = "the policy now denies it"
_GONE = "what it names is gone, or is no longer the only thing of that name"
_CANNOT = "the device no longer takes it"
_CHANGED_SINCE = "as someone has changed that meanwhile"
_HINDRANCES = {
    HubUnreachable: "Home Assistant could not be reached",
    RateLimited: "its client had made too many changes just then",
    StorageError: "the bridge could not write to its database",
}


class DueSender:
    def __init__(
        self,
        database: Database,
        dispatcher: Dispatcher,
        plan: Callable[[Caller, Request, Timing | None], Awaitable[Plan]],
    ) -> None:
        self._database, self._dispatcher, self._plan = database, dispatcher, plan

    async def try_to_send(self, waiting: Operation, on_record: Callable[[], None]) -> str | None:
        """Send the operation or end it, and return None. If it has to be tried again, return why.

        `on_record` is called once its calls may leave.
        """
        try:
            return await self._send_or_end(waiting, on_record)
        except schedule_ledger.NoLongerWaiting:
            return None
        except BridgeError as error:
            known = (why for kind, why in _HINDRANCES.items() if isinstance(error, kind))
            return next(known, "Home Assistant gave an error")

    async def _send_or_end(self, waiting: Operation, on_record: Callable[[], None]) -> str | None:
        schedule, caller = waiting.schedule, waiting.caller
        assert schedule
        if not schedule.secures:
            caller = await self._database.read(partial(ledger.with_present_scope, caller=caller))
        request = request_types()[waiting.tool].parse(waiting.arguments or {})
        make = partial(self._plan, caller, request, replace(schedule.timing, due_at=None, watch=None))

        def is_sendable(plan: Plan) -> bool:
            return not (_hindrance(plan, waiting) or _objection(plan, waiting))

        try:
            plan = await self._dispatcher.in_turn(make, is_sendable, partial(self._send, waiting, on_record))
        except (NotFound, Ambiguous):
            return await self._end(waiting, AuditEvent.MISSED, _GONE)
        except (Unsupported, InvalidArgument):
            return await self._end(waiting, AuditEvent.MISSED, _CANNOT)
        if isinstance(plan, Operation):
            return None
        if hindrance := _hindrance(plan, waiting):
            return hindrance
        why = _objection(plan, waiting)
        assert why
        return await self._end(waiting, AuditEvent.CANCELLED if why == _CHANGED_SINCE else AuditEvent.MISSED, why)

    async def _send(self, waiting: Operation, on_record: Callable[[], None], plan: Plan) -> Operation:
        origin = Origin(waiting.caller, waiting.trace_id)
        sending = records.new_operation(origin, plan, waiting.op_id, Stage.SENDING)
        sending = records.approved(sending, waiting, waiting.approver, waiting.approver_name)
        return await self._dispatcher.send(origin, plan, sending, {}, on_due=on_record)

    async def _end(self, waiting: Operation, event: AuditEvent, why: str) -> str | None:
        await self._database.write(lambda db: schedule_ledger.end(db, waiting, event, why))
        return None


def _hindrance(plan: Plan, waiting: Operation) -> str | None:
    """Return what keeps a plan from being sent and may pass, as after a restart of the hub."""
    if plan.context.policy.missing:
        return "the policy had to be repaired first"
    if any(planned.left_out == STILL_CLOSING for planned in plan.steps):
        return "it was still moving"
    away = [planned.step for planned in plan.steps if planned.left_out == UNAVAILABLE]
    if not away or plan.decision is Decision.DENY:
        return None
    assert waiting.schedule and waiting.schedule.timing.due_at
    is_still_early = time.time() < waiting.schedule.timing.due_at + _GRACE_SECONDS
    is_worth_a_wait = any(not step.swept or step.effect.change.action in SECURING for step in away)
    if not plan.active or (is_still_early and is_worth_a_wait):
        return "the device was unavailable"
    return None


def _objection(plan: Plan, waiting: Operation) -> str | None:
    """Return why the plan no longer holds, or None if it does."""
    schedule = waiting.schedule
    assert schedule
    if plan.steps and all(planned.left_out == CHANGED_SINCE for planned in plan.steps):
        return _CHANGED_SINCE
    if plan.decision is Decision.DENY:
        return _DENIED
    if plan.missing_codes:
        return "it now needs a code"
    return broken_term(plan, set(schedule.terms), puts_back=bool(schedule.ways_back))
