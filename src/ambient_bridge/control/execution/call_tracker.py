"""What sending needs in order to follow an operation's calls through the hub. `following/tracking.py` provides it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol, TypeAlias

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.home.changes import ServiceCall


class CallTracker(Protocol):
    """Follows the calls of one operation. A `step` is the position of the step's own effect in the owner's report."""

    @property
    def roots(self) -> Mapping[str, int]:
        """The step that each call belongs to, by the ID of the call's context."""

    def expect(self, step: int, call: ServiceCall) -> ServiceCall:
        """Take note that a call is about to be sent, and return it as it is to go: marked, if there is a guard."""

    def sent(self, step: int, context_id: str | None) -> None:
        """Take note of the context that the hub's reply to that call names, if it names one."""

    async def settle(self) -> None:
        """Wait a moment for whatever the calls set off at once."""

    def add_to(self, report: OperationReport) -> OperationReport:
        """Return the owner's report with all that has been seen to follow."""


TrackCalls: TypeAlias = Callable[[Plan, Operation], AbstractAsyncContextManager[CallTracker]]
"""Gives the tracker of an operation for as long as that is being sent."""
