"""Send one scheduled operation that is due: plan it again, and send it only if the plan still holds.

It is planned under the policy and the client's scope as they are when it is due, so a room means what is in it then.
It counts towards `max_writes_per_minute`, but a put-back or an approved request does not wait for room in that rate.
"""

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
from ambient_bridge.control.execution.schedule_ledger import UnsentEnd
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
_DENIED = UnsentEnd(AuditEvent.MISSED, "the policy now denies it")
_NEEDS_A_CODE = UnsentEnd(AuditEvent.MISSED, "it now needs a code")
_GONE = UnsentEnd(AuditEvent.MISSED, "what it names is gone, or is no longer the only thing of that name")
_UNSUPPORTED = UnsentEnd(AuditEvent.MISSED, "the device no longer takes it")
_CHANGED_SINCE = UnsentEnd(AuditEvent.CANCELLED, "as someone has changed that meanwhile")


class DueSender:
    """Sends what the timekeeper finds due. `plan` makes a new plan of a stored request, as things are now."""

    def __init__(
        self,
        database: Database,
        dispatcher: Dispatcher,
        plan: Callable[[Caller, Request, Timing | None], Awaitable[Plan]],
    ) -> None:
        self._database = database
        self._dispatcher = dispatcher
        self._plan = plan

    async def try_to_send(self, waiting: Operation, on_record: Callable[[], None]) -> str | None:
        """Send the operation or end it, and return None. If it has to be tried again, return why.

        `on_record` is called once its calls may leave.
        """
        try:
            return await self._send_or_end(waiting, on_record)
        except schedule_ledger.NoLongerWaiting:
            return None
        except HubUnreachable:
            return "Home Assistant could not be reached"
        except RateLimited:
            return "its client had made too many changes just then"
        except StorageError:
            return "the bridge could not write to its database"
        except BridgeError:
            return "Home Assistant gave an error"

    async def _send_or_end(self, waiting: Operation, on_record: Callable[[], None]) -> str | None:
        schedule = waiting.schedule
        assert schedule
        caller = waiting.caller
        if not schedule.secures:
            caller = await self._database.read(partial(ledger.with_present_scope, caller=caller))
        request = request_types()[waiting.tool].parse(waiting.arguments or {})
        make = partial(self._plan, caller, request, replace(schedule.timing, due_at=None, watch=None))

        def is_sendable(plan: Plan) -> bool:
            return _reason_to_retry(plan, waiting) is None and _reason_to_end(plan, waiting) is None

        try:
            plan = await self._dispatcher.in_turn(make, is_sendable, partial(self._send, waiting, on_record))
        except (NotFound, Ambiguous):
            await self._end(waiting, _GONE)
            return None
        except (Unsupported, InvalidArgument):
            await self._end(waiting, _UNSUPPORTED)
            return None
        if isinstance(plan, Operation):
            return None
        reason = _reason_to_retry(plan, waiting)
        if reason:
            return reason
        end = _reason_to_end(plan, waiting)
        assert end
        await self._end(waiting, end)
        return None

    async def _send(self, waiting: Operation, on_record: Callable[[], None], plan: Plan) -> Operation:
        origin = Origin(waiting.caller, waiting.trace_id)
        sending = records.new_operation(origin, plan, waiting.op_id, Stage.SENDING)
        sending = records.approved(sending, waiting, waiting.approver, waiting.approver_name)
        return await self._dispatcher.send(origin, plan, sending, {}, on_due=on_record)

    async def _end(self, waiting: Operation, end: UnsentEnd) -> None:
        await self._database.write(lambda db: schedule_ledger.end(db, waiting, end.event, end.why))


def _reason_to_retry(plan: Plan, waiting: Operation) -> str | None:
    """Return what keeps a plan from being sent and may pass, as after a restart of the hub, or None.

    If only some of its devices are unavailable, it waits ten seconds for one that it names or that is to be locked,
    closed or armed, and then goes without them.
    """
    if plan.context.policy.missing:
        return "the policy had to be repaired first"
    if any(planned.left_out == STILL_CLOSING for planned in plan.steps):
        return "it was still moving"
    unavailable = [planned.step for planned in plan.steps if planned.left_out == UNAVAILABLE]
    if not unavailable or plan.decision is Decision.DENY:
        return None
    assert waiting.schedule and waiting.schedule.timing.due_at
    is_still_early = time.time() < waiting.schedule.timing.due_at + _GRACE_SECONDS
    is_worth_a_wait = any(not step.swept or step.effect.change.action in SECURING for step in unavailable)
    if not plan.active or (is_still_early and is_worth_a_wait):
        return "the device was unavailable"
    return None


def _reason_to_end(plan: Plan, waiting: Operation) -> UnsentEnd | None:
    """Return how the operation ends if its new plan is not what was allowed or approved, or None if it is."""
    schedule = waiting.schedule
    assert schedule
    if plan.steps and all(planned.left_out == CHANGED_SINCE for planned in plan.steps):
        return _CHANGED_SINCE
    if plan.decision is Decision.DENY:
        return _DENIED
    if plan.missing_codes:
        return _NEEDS_A_CODE
    why = broken_term(plan, set(schedule.terms), puts_back=bool(schedule.ways_back))
    if why:
        return UnsentEnd(AuditEvent.MISSED, why)
    return None
