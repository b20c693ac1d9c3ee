"""What sending needs from whatever follows an operation's calls through the hub. `control/following` provides it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol, TypeAlias

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.home.changes import ServiceCall


class CallTracker(Protocol):
    """For one operation. A step is given by the position of its own effect in the owner's report."""

    @property
    def roots(self) -> Mapping[str, int]:
        """By the context of each of its calls, the step."""

    def expect(self, step: int, call: ServiceCall) -> ServiceCall:
        """Take note that a call is about to be sent, and return it as it is to go: marked, if there is a guard."""

    def sent(self, step: int, context_id: str | None) -> None:
        """Take note of the hub's reply to that call."""

    async def settle(self) -> None:
        """Wait a moment for what follows at once."""

    def add_to(self, report: OperationReport) -> OperationReport:
        """Return the owner's report with all that has been seen to follow."""


TrackCalls: TypeAlias = Callable[[Plan, Operation], AbstractAsyncContextManager[CallTracker]]
"""Gives the tracker of an operation for as long as that is being sent."""
