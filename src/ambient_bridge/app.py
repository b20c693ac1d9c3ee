"""Serve a bridge over HTTP or stdio, with the tasks that live as long as it does.

On SIGTERM or SIGINT, streams end at once and calls get a few seconds to answer. A write outlives its call: leaving
`open_bridge` waits for it.
"""

import asyncio
import gc
import signal
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext, suppress

from starlette.types import ASGIApp

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.console_address import announce_console
from ambient_bridge.approvals.notifier import Notifier
from ambient_bridge.audit.retention import prune_daily
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.routes import routes_behind
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.analysis.warm_up import warm_up
from ambient_bridge.control.execution.wording import summary_for_the_owner
from ambient_bridge.control.policy_edits.watch import watch_policy
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.caller import CLI, Caller, Scope
from ambient_bridge.mcp_server.endpoint import McpEndpoint
from ambient_bridge.mcp_server.server import build_server
from ambient_bridge.oauth.routes import oauth_routes
from ambient_bridge.store.watch import watch_database
from ambient_bridge.tasks import in_background
from ambient_bridge.tools.catalogue import all_tools
from ambient_bridge.web.addresses import Addresses
from ambient_bridge.web.host_check import HostCheckMiddleware
from ambient_bridge.web.ingress import IngressMiddleware
from ambient_bridge.web.listener import bind, bind_port, listening, local_url
from ambient_bridge.web.site import Site, routed
from ambient_bridge.web.stdio import converse

# Long enough for a write to be verified, and short enough for the ten seconds that Docker allows.
GRACE_SECONDS = 4.0
WARM_UP_SECONDS = 8


async def serve_http(bridge: Bridge, on_ready: Callable[[str], object]) -> None:
    """Until a signal. `on_ready` is given the local address, without /mcp."""
    with _stop_signal() as stop:
        async with _warming_up(bridge), serving(bridge) as url:
            on_ready(url)
            await stop.wait()


async def serve_stdio(bridge: Bridge, caller: Caller) -> None:
    """Until a signal or the end of input. Meanwhile stray output goes to stderr."""
    with _stop_signal() as stop:
        async with _chores(bridge):
            await converse(build_server(bridge, caller), stop, GRACE_SECONDS)


@asynccontextmanager
async def serving(bridge: Bridge) -> AsyncIterator[str]:
    """/mcp, /health, OAuth and the console, at the local address that it yields. Ingress too, if it has a port."""
    settings = bridge.settings
    addresses = Addresses(settings)
    with bind(settings) as listener:
        url = local_url(listener, settings)
        mcp = McpEndpoint(build_server(bridge), bridge)
        site = build_site(bridge, mcp)
        with ExitStack() as announcement:
            with suppress(OSError):  # a full disk must not stop a bridge that can still read
                announcement.enter_context(announce_console(settings.data_dir, settings.public_url or url))
            http = listening(HostCheckMiddleware(site, addresses), listener, settings)
            ingress = _serving_ingress(bridge, listener.getsockname()[1])
            # A read-only server could send nothing, so it leaves what is scheduled to the next that can.
            keeping_time = nullcontext() if settings.read_only else bridge.pipeline.timekeeper.running()
            async with ingress, _chores(bridge), keeping_time, mcp.running(), site.running(), http:
                try:
                    yield url
                finally:
                    site.exchanges.stop(GRACE_SECONDS)


def build_site(bridge: Bridge, mcp: ASGIApp) -> Site:
    guard = SessionGuard(bridge)
    return Site(bridge, mcp, [*oauth_routes(bridge), *routes_behind(guard)], guard.not_found)


@asynccontextmanager
async def _serving_ingress(bridge: Bridge, mcp_port: int) -> AsyncIterator[None]:
    """The console alone, on a listener of its own."""
    settings = bridge.settings
    if settings.ingress_port is None:
        yield
        return
    guard = SessionGuard(bridge)
    console = routed(routes_behind(guard), guard.not_found)
    # Starlette's redirect from `/page/` to `/page` would lose Home Assistant's prefix.
    console.router.redirect_slashes = False
    with bind_port(settings.mcp_host, settings.ingress_port, "INGRESS_PORT") as listener:
        async with listening(IngressMiddleware(console, settings, mcp_port), listener, settings, is_ingress=True):
            yield


@asynccontextmanager
async def _warming_up(bridge: Bridge) -> AsyncIterator[None]:
    """Enter once plans will be quick, or after a few seconds. The work then goes on beside the server."""

    async def work() -> None:
        all_tools()  # importing them takes far longer than any plan
        with suppress(BridgeError):
            await warm_up(await bridge.pipeline.plan_context(Caller(CLI, CLI, Scope.CONTROL)))
        # The parsed templates of a large home would make each full collection a pause of a tenth of a second.
        gc.collect()
        gc.freeze()

    if bridge.settings.read_only:
        yield
        return
    async with in_background(work()) as tasks:
        await asyncio.wait(tasks, timeout=WARM_UP_SECONDS)
        yield


@asynccontextmanager
async def _chores(bridge: Bridge) -> AsyncIterator[None]:
    pipeline = bridge.pipeline
    notifier = Notifier(
        bridge.database,
        bridge.hub,
        pending=pipeline.pending,
        changed=pipeline.changed,
        answer=pipeline.answer,
        summarise=summary_for_the_owner,
    )
    chores = in_background(
        watch_database(bridge.database, Tokens(bridge.database).record_marked),
        prune_daily(bridge.database, bridge.settings.audit_retention_days),
        watch_policy(bridge.database, bridge.hub, bridge.policy),
    )
    async with chores, notifier.running():
        yield


@contextmanager
def _stop_signal() -> Iterator[asyncio.Event]:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
