"""The clients that have no record: the local ones, and no client in particular, about which the console asks."""

from dataclasses import replace

from ambient_bridge.bridge import Bridge
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.caller import CLI, STDIO, Caller, Scope
from ambient_bridge.settings import Settings

ANY_CLIENT = Caller("", "", Scope.CONTROL)


def local_clients(settings: Settings) -> tuple[str, ...]:
    """Return the names of the clients on the bridge's own machine. The app has no shell, and so has none."""
    return () if settings.is_app else (STDIO, CLI)


async def owners_context(bridge: Bridge) -> PlanContext:
    """Return the context of a client that no rule names, as if control were on."""
    return replace(await bridge.pipeline.plan_context(ANY_CLIENT), read_only=False)
