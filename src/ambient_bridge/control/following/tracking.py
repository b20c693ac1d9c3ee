"""Follow one operation while it is being sent. This is the `CallTracker` that the dispatcher is given."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.execution.verification import VERIFY_SECONDS
from ambient_bridge.control.following.aftermath import Aftermath
from ambient_bridge.control.following.fallback import fallback_for
from ambient_bridge.control.following.follower import Follower
from ambient_bridge.control.following.roots import Root
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.changes import Edit, ServiceCall
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.guard import Fallback, MarkedCall, Marking

_QUIET_SECONDS = 0.05
"""After so long with no news, whatever was to follow at once is taken to have come."""
_MOST_SETTLING_SECONDS = 1


class OperationTracker:
    """Ties each call of one operation to its step. `fallback` is the guard's list, or None if there is no guard."""

    def __init__(self, follower: Follower, hub: Hub, aftermath: Aftermath, fallback: Fallback | None) -> None:
        self._follower = follower
        self._hub = hub
        self._aftermath = aftermath
        self._fallback = fallback
        self.roots: dict[str, int] = {}

    def expect(self, step: int, call: ServiceCall) -> ServiceCall:
        """Look out for a call's context, and return the call marked for the guard. An edit is not followed."""
        if isinstance(call, Edit):
            return call
        root = Root(self._aftermath, step)
        self._follower.roots.expect(root, call, self.roots)
        if self._fallback is None:
            return call
        guard = self._follower.guard
        marking = Marking(guard.bridge, guard.sender, root.tag, self._fallback)
        return MarkedCall(call.service, call.entity_id, call.data, call.private, marking=marking)

    def sent(self, step: int, context_id: str | None) -> None:
        """Take note of the context that the hub's reply names, if it names one."""
        self._follower.roots.learn(Root(self._aftermath, step), context_id, self.roots)

    async def settle(self) -> None:
        """Wait until the hub has been quiet for a moment, and any incident is on record.

        A write that sets off no automation waits only for a ping or two.
        """
        aftermath = self._aftermath
        with suppress(TimeoutError, BridgeError):
            async with asyncio.timeout(_MOST_SETTLING_SECONDS):
                await self._hub.barrier()
                await self._follower.caught_up()
                seen = 0
                while aftermath.activity != seen:
                    seen = aftermath.activity
                    await asyncio.sleep(_QUIET_SECONDS if aftermath.has_reactions else 0)
                    await self._hub.barrier()
                    await self._follower.caught_up()
        if aftermath.recording:
            await asyncio.wait(aftermath.recording, timeout=VERIFY_SECONDS)

    def add_to(self, report: OperationReport) -> OperationReport:
        """Return the owner's report with all that has been seen to follow."""
        return self._aftermath.add_to(report, self._hub.home)


@asynccontextmanager
async def track_calls(follower: Follower, plan: Plan, operation: Operation) -> AsyncIterator[OperationTracker]:
    """Follow an operation from before its first call. What comes after the block is added to its record."""
    context = plan.context
    graph = await context.definitions.graph() if context.has_guard else None
    aftermath = follower.roots.aftermath_of(operation)
    fallback = None
    if graph:
        fallback = fallback_for(context, graph, aftermath.clearance)
    aftermath.is_being_sent = True
    try:
        yield OperationTracker(follower, context.hub, aftermath, fallback)
    finally:
        aftermath.is_being_sent = False
        follower.recorder.write_soon(aftermath)
