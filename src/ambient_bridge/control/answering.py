"""The owner's answer to a request that waits. A yes plans it again, and sends it only if it is as it was shown."""

import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.remembering import Remember, TrustOffer
from ambient_bridge.approvals.schedule import Timing
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.execution import audit_entries, code_tries, ledger, records, schedule_ledger
from ambient_bridge.control.execution.approved_plans import is_as_shown
from ambient_bridge.control.execution.dispatch import Approval, Dispatcher
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.control.policy_edits.remembering import remember_approval
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.control.scheduling.timekeeper import Timekeeper
from ambient_bridge.control.trust_items.offers import offer_for
from ambient_bridge.control.trust_items.suspected_relays import relay_warnings
from ambient_bridge.errors import (
    Ambiguous,
    BridgeError,
    Forbidden,
    InvalidArgument,
    NotFound,
    Unsupported,
)
from ambient_bridge.home.caller import Caller
from ambient_bridge.settings import Settings
from ambient_bridge.store.database import Database

_TOO_LATE = "its time had passed when the owner answered"


class Approver(NamedTuple):
    """Who answers."""

    recorded_as: str
    name: str | None = None
    """The person, where `recorded_as` is only a place."""


class Answering:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        dispatcher: Dispatcher,
        editor: PolicyEditor,
        plan: Callable[[Caller, Request, Timing | None], Awaitable[Plan]],
        timekeeper: Timekeeper,
    ) -> None:
        self._settings, self._database, self._dispatcher = settings, database, dispatcher
        self._editor, self._plan, self._timekeeper = editor, plan, timekeeper

    async def offer_for(self, plan: Plan) -> TrustOffer | None:
        """Return what an answer for an hour or for always would trust, if this request may have one."""
        offer = None if plan.timing else await offer_for(plan)
        if offer is None:
            return None
        try:
            warnings = await relay_warnings(plan, self._database)
        except BridgeError:
            return None  # it can still be approved once
        return replace(offer, was_writable=self._editor.is_writable(), warnings=warnings)

    async def answer(
        self, approval_id: str, approve: bool, approver: Approver, codes: Mapping[str, str], remember: Remember
    ) -> Operation:
        """Record the answer, and return the operation as it then stands."""

        def close(connection: sqlite3.Connection, status: Status, why: str | None) -> Operation:
            sharing = ledger.open_approval(connection, approval_id)
            return ledger.close(connection, sharing, status, approver.recorded_as, why, approver_name=approver.name)

        pending, *_ = await self._database.read(lambda db: ledger.open_approval(db, approval_id))
        if not approve:
            return await self._database.write(partial(close, status=Status.DECLINED, why=None))
        self._require_approvable(pending, remember)
        caller = await self._database.read(partial(ledger.with_present_scope, caller=pending.caller))
        request = request_types()[pending.tool].parse(pending.arguments or {})
        make = partial(self._plan, caller, request, pending.schedule.timing if pending.schedule else None)
        try:
            plan: Plan | None = await make()
        except (NotFound, Ambiguous, Unsupported, InvalidArgument):
            plan = None
        if pending.schedule and pending.schedule.is_overdue:
            return await self._database.write(partial(close, status=Status.EXPIRED, why=_TOO_LATE))
        if plan and plan.is_for_later and is_as_shown(plan, pending):
            return await self._schedule_approved(pending, approver, plan)
        if plan and not plan.is_for_later:
            send = partial(self._send_approved, pending, approver, codes, remember)
            sent = await self._dispatcher.in_turn(make, partial(is_as_shown, pending=pending), send, plan)
            if isinstance(sent, Operation):
                return sent
        return await self._database.write(partial(close, status=Status.EXPIRED, why=ledger.PLAN_CHANGED))

    def _require_approvable(self, pending: Operation, remember: Remember) -> None:
        if self._settings.read_only:
            fix = "Turn it off on the app's Configuration tab." if self._settings.is_app else "Set READ_ONLY=false."
            raise Forbidden("The bridge is in read-only mode, which no approval overrides.", fix)
        if pending.schedule:
            self._timekeeper.require_running()
        if remember is not Remember.ONCE and not (pending.question and pending.question.offer):
            raise InvalidArgument(
                "This request can be approved only once, so nothing was sent or remembered.",
                "Opening a door, typing a code, managing the home and whatever no trust covers ask every time.",
            )

    async def _schedule_approved(self, pending: Operation, approver: Approver, plan: Plan) -> Operation:
        origin = Origin(pending.caller, pending.trace_id)
        waiting, entry = records.as_unsent(origin, plan, pending.op_id, records.waiting_stage(plan))
        waiting = records.approved(waiting, pending, approver.recorded_as, approver.name)
        entry = audit_entries.approved(entry, waiting)
        return await self._database.write(lambda db: schedule_ledger.enter_approved(db, waiting, entry))

    async def _send_approved(
        self, pending: Operation, approver: Approver, codes: Mapping[str, str], remember: Remember, plan: Plan
    ) -> Operation:
        plan = code_tries.resumed(plan, pending)
        typed = {id: codes.get(id, "").strip() for id in plan.missing_codes}
        if lacking := [name for id, name in plan.missing_codes.items() if not typed[id]]:
            raise InvalidArgument(f"{' and '.join(lacking)} needs its code.", "Type it, and approve again.")
        approval = Approval(code_tries.earlier_results(plan, pending))
        if remember is not Remember.ONCE and pending.question and (offer := pending.question.offer):
            write = partial(
                remember_approval, self._editor, plan, offer, remember, approver.name or approver.recorded_as
            )
            approval = replace(approval, remember=write)
        origin = Origin(pending.caller, pending.trace_id)
        sending = records.new_operation(origin, plan, pending.op_id, Stage.SENDING)
        sending = records.approved(sending, pending, approver.recorded_as, approver.name)
        return await self._dispatcher.send(origin, plan, sending, typed, approval)
