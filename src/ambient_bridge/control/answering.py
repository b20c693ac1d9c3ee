"""The owner's answer to a request that waits for approval.

A yes never sends the stored plan, because the home may have changed since. The request is planned again, and it is
sent only if the new plan is the one that the owner was shown. Otherwise the approval expires and nothing is sent.
"""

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
    """Who answered an approval."""

    recorded_as: str
    """What the operation and the audit log say, which may be only where the answer was given."""
    name: str | None = None
    """The person, where `recorded_as` is only a place."""


class Answering:
    """Takes the owner's answers. `plan_again` plans a stored request afresh, with the times that it was first given."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        dispatcher: Dispatcher,
        policy_editor: PolicyEditor,
        plan_again: Callable[[Caller, Request, Timing | None], Awaitable[Plan]],
        timekeeper: Timekeeper,
    ) -> None:
        self._settings = settings
        self._database = database
        self._dispatcher = dispatcher
        self._policy_editor = policy_editor
        self._plan_again = plan_again
        self._timekeeper = timekeeper

    async def offer_for(self, plan: Plan) -> TrustOffer | None:
        """Return what approving this plan for an hour or for always would trust, or None if it is for once only."""
        if plan.timing:
            return None
        offer = await offer_for(plan)
        if offer is None:
            return None
        try:
            warnings = await relay_warnings(plan, self._database)
        except BridgeError:
            return None  # No offer is made without its warnings. The request can still be approved once.
        return replace(offer, was_writable=self._policy_editor.is_writable(), warnings=warnings)

    async def answer(
        self, approval_id: str, approve: bool, approver: Approver, codes: Mapping[str, str], remember: Remember
    ) -> Operation:
        """Record the answer, send or schedule the request if it is a yes, and return the operation as it then stands.

        `codes` are those that the owner typed, by entity ID. Raises if the approval is no longer open.
        """
        # Repeats of a request share its approval. The first of them is the one that raised it.
        pending, *_ = await self._database.read(lambda db: ledger.open_approval(db, approval_id))
        if not approve:
            return await self._close(approval_id, approver, Status.DECLINED)
        self._require_approvable(pending, remember)

        make_plan = await self._planner_for(pending)
        try:
            plan: Plan | None = await make_plan()
        except (NotFound, Ambiguous, Unsupported, InvalidArgument):
            plan = None  # The request no longer makes sense, as when its target is gone.
        if pending.schedule and pending.schedule.is_overdue:
            return await self._close(approval_id, approver, Status.EXPIRED, _TOO_LATE)

        if plan and plan.is_for_later:
            if is_as_shown(plan, pending):
                return await self._schedule_approved(pending, approver, plan)
        elif plan:
            send = partial(self._send_approved, pending, approver, codes, remember)
            sent_or_plan = await self._dispatcher.in_turn(make_plan, partial(is_as_shown, pending=pending), send, plan)
            if isinstance(sent_or_plan, Operation):
                return sent_or_plan
        return await self._close(approval_id, approver, Status.EXPIRED, ledger.PLAN_CHANGED)

    def _require_approvable(self, pending: Operation, remember: Remember) -> None:
        """Raise if this bridge cannot act on such a yes. The approval then stays open."""
        if self._settings.read_only:
            fix = "Turn it off on the app's Configuration tab." if self._settings.is_app else "Set READ_ONLY=false."
            raise Forbidden("The bridge is in read-only mode, which no approval overrides.", fix)
        if pending.schedule:
            self._timekeeper.require_running()
        if remember is not Remember.ONCE and not _offer_of(pending):
            raise InvalidArgument(
                "This request can be approved only once, so nothing was sent or remembered.",
                "Opening a door, typing a code, managing the home and whatever no trust covers ask every time.",
            )

    async def _planner_for(self, pending: Operation) -> Callable[[], Awaitable[Plan]]:
        """Return a function that plans the stored request again, with the scope that its caller has now."""
        caller = await self._database.read(partial(ledger.with_present_scope, caller=pending.caller))
        request = request_types()[pending.tool].parse(pending.arguments or {})
        timing = pending.schedule.timing if pending.schedule else None
        return partial(self._plan_again, caller, request, timing)

    async def _close(self, approval_id: str, approver: Approver, status: Status, why: str | None = None) -> Operation:
        """End every operation that waits on the approval, without sending anything."""

        def close(connection: sqlite3.Connection) -> Operation:
            waiting = ledger.open_approval(connection, approval_id)
            return ledger.close(connection, waiting, status, approver.recorded_as, why, approver_name=approver.name)

        return await self._database.write(close)

    async def _schedule_approved(self, pending: Operation, approver: Approver, plan: Plan) -> Operation:
        """Store an approved request until its time or its state comes."""
        origin = Origin(pending.caller, pending.trace_id)
        waiting, entry = records.as_unsent(origin, plan, pending.op_id, records.waiting_stage(plan))
        waiting = records.approved(waiting, pending, approver.recorded_as, approver.name)
        entry = audit_entries.approved(entry, waiting)
        return await self._database.write(lambda db: schedule_ledger.enter_approved(db, waiting, entry))

    async def _send_approved(
        self, pending: Operation, approver: Approver, codes: Mapping[str, str], remember: Remember, plan: Plan
    ) -> Operation:
        """Send an approved plan. After a refused code, the steps that the earlier try sent are not sent again."""
        plan = code_tries.resumed(plan, pending)
        typed_codes = _required_codes(plan, codes)
        approval = Approval(code_tries.earlier_results(plan, pending))
        offer = _offer_of(pending)
        if remember is not Remember.ONCE and offer:
            approved_by = approver.name or approver.recorded_as
            save_trust = partial(remember_approval, self._policy_editor, plan, offer, remember, approved_by)
            approval = replace(approval, remember=save_trust)

        origin = Origin(pending.caller, pending.trace_id)
        sending = records.new_operation(origin, plan, pending.op_id, Stage.SENDING)
        sending = records.approved(sending, pending, approver.recorded_as, approver.name)
        return await self._dispatcher.send(origin, plan, sending, typed_codes, approval)


def _offer_of(pending: Operation) -> TrustOffer | None:
    return pending.question.offer if pending.question else None


def _required_codes(plan: Plan, typed: Mapping[str, str]) -> dict[str, str]:
    """Return the typed codes that the plan needs, by entity ID. Raises if one of them was left blank."""
    codes = {}
    lacking = []
    for entity_id, name in plan.missing_codes.items():
        codes[entity_id] = typed.get(entity_id, "").strip()
        if not codes[entity_id]:
            lacking.append(name)
    if lacking:
        raise InvalidArgument(f"{' and '.join(lacking)} needs its code.", "Type it, and approve again.")
    return codes
