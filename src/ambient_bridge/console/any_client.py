"""The context in which the console asks the policy about no client in particular."""

from dataclasses import replace

from ambient_bridge.bridge import Bridge
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.caller import Caller, Scope

ANY_CLIENT = Caller("", "", Scope.CONTROL)


async def owners_context(bridge: Bridge) -> PlanContext:
    """Return the context of a client that no rule names, as if control were on."""
    return replace(await bridge.pipeline.plan_context(ANY_CLIENT), read_only=False)
