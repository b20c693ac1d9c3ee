"""The signed-in connections to Home Assistant: the main socket, a pool of further sockets, and the REST client.

They carry any command, so whoever holds a `Transport` can change the home. An import contract in `pyproject.toml`
names the few modules that may. All others hold a `Hub`, which only reads.
"""

import asyncio
import ssl
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any, Protocol

import structlog

from ambient_bridge.errors import BridgeError, ConfigurationError, HubUnauthorized, HubUnreachable
from ambient_bridge.hub import commands
from ambient_bridge.hub.errors import NoReply
from ambient_bridge.hub.feed import Feed
from ambient_bridge.hub.feed_socket import FeedSocket
from ambient_bridge.hub.mirror import Mirror
from ambient_bridge.hub.pool import MOST_REPLY_BYTES, SocketPool
from ambient_bridge.hub.rest import Rest
from ambient_bridge.hub.socket import CLOSED, REJECTED_TOKEN, Socket, connect_socket, open_socket
from ambient_bridge.hub.status import HubStatus
from ambient_bridge.settings import Settings
from ambient_bridge.tasks import cancel_and_wait, in_background

HEARTBEAT_SECONDS = 5
_RETRY_SECONDS = (0.1, 0.5, 1, 2)

log = structlog.get_logger()


class Transport:
    """Stays connected to Home Assistant, and keeps `status` and the home in it up to date from the main socket."""

    def __init__(self, settings: Settings, status: HubStatus) -> None:
        self._settings, self._status = settings, status
        self._tls = cache(lambda: _trust(settings))
        if settings.home_assistant_ca_file:
            self._tls()  # so that a bad file is reported at the start
        self.rest = Rest(settings, self._tls)
        self.pool = SocketPool(self._connect_apart)
        self._mirror = Mirror(status.home)
        self._live: tuple[Socket, Feed] | None = None
        self._tried = asyncio.Event()
        self._handlers: dict[str, list[Callable[[Any], None]]] = defaultdict(list)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Connect, and connect again after every loss, until the block ends. Then close every connection."""
        task = asyncio.create_task(self._stay_connected())
        try:
            yield
        finally:
            await cancel_and_wait([task])
            await self.pool.close(HubUnreachable(CLOSED))
            await self.rest.close()

    async def first_attempt(self) -> None:
        """Wait until the first try at connecting has ended, either way."""
        await self._tried.wait()

    async def socket(self) -> Socket:
        """Return the main socket, once the mirror has caught up with the changes that were announced on it.

        Raises `HubUnauthorized` if the token was rejected, and `HubUnreachable` if the socket is down otherwise.
        """
        await self._tried.wait()
        if self._live:
            socket, feed = self._live
            await feed.settled()
            if not socket.closed.done():
                return socket
        problem = self._status.problem or HubUnreachable("The connection to Home Assistant was lost.")
        if isinstance(problem, HubUnauthorized):
            raise HubUnauthorized(problem.message, problem.hint)
        raise HubUnreachable(problem.message, problem.hint)

    async def catch_up(self) -> None:
        """Ping the hub, and have the next `socket()` wait for everything that the hub announced before it answered."""
        socket = await self.socket()
        await socket.command("ping", timeout=HEARTBEAT_SECONDS)
        if self._live:
            _, feed = self._live
            feed.hurry()

    def closed(self) -> "asyncio.Future[Any]":
        """Return a future that is done once the present main socket has closed, or at once if there is none."""
        if self._live:
            socket, _ = self._live
            return socket.closed
        closed = asyncio.get_running_loop().create_future()
        closed.set_result(self._status.problem)
        return closed

    def on_event(self, event_type: str, handler: Callable[[Any], None]) -> None:
        """Call `handler` with each event of this type that the main socket is subscribed to."""
        self._handlers[event_type].append(handler)

    async def _connect_apart(self) -> Socket:
        await self.socket()  # the hub may have gone while this waited for its turn
        if self.rest.rejected:
            raise HubUnauthorized(REJECTED_TOKEN)
        try:
            return await connect_socket(self._settings, self._tls, MOST_REPLY_BYTES)
        except HubUnauthorized:
            self.rest.rejected = True
            raise

    async def _stay_connected(self) -> None:
        failures = 0
        while True:
            connections = self._status.connections
            try:
                problem = await self._session()
            except BridgeError as error:
                problem = error
            except Exception:  # whatever the hub sent, the bridge lives on and tries again
                log.exception("Home Assistant's data could not be loaded")
                problem = HubUnreachable("Home Assistant sent data that the bridge cannot read.")
            earlier = self._status.problem
            is_news = earlier is None or earlier.message != problem.message
            if self._tried.is_set() and is_news:
                log.warning(f"{problem.message} {problem.hint}")
            self._live, self._status.problem = None, problem
            self._tried.set()
            await self.pool.close(problem)
            if isinstance(problem, HubUnauthorized):
                self.rest.rejected = True
                return
            was_connected = self._status.connections > connections
            failures = 0 if was_connected else min(failures + 1, len(_RETRY_SECONDS) - 1)
            await asyncio.sleep(_RETRY_SECONDS[failures])

    async def _session(self) -> BridgeError:
        """Open the main socket, load the mirror, and follow the hub. Return or raise what ended the connection."""
        if self.rest.rejected:
            raise HubUnauthorized(REJECTED_TOKEN)
        async with open_socket(self._settings, self._tls) as socket:
            user = await socket.command("auth/current_user")
            self._status.is_admin, self._status.user_id = bool(user["is_admin"]), user["id"]
            feed = Feed(FeedSocket(socket), self._mirror)
            await feed.load()
            if self._status.is_admin:
                for event_type in dict.fromkeys((*commands.EVENTS, *self._handlers)):
                    await socket.subscribe("subscribe_events", {"event_type": event_type}, self._tell)
            if self._tried.is_set():
                log.info("Connected to Home Assistant", entities=len(self._status.home.entities))
            self._live, self._status.problem = (socket, feed), None
            self._status.connections += 1
            self._tried.set()
            async with in_background(feed.follow(), _heartbeat(socket), insist=True) as tasks:
                try:
                    await asyncio.wait([*tasks, socket.closed], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    self._live = None
            if socket.closed.done():
                return socket.closed.result()
            errors = [task.exception() for task in tasks if not task.cancelled()]
            raise next(error for error in errors if isinstance(error, Exception))

    def _tell(self, event: dict[str, Any]) -> None:
        for handler in self._handlers.get(event["event_type"], ()):
            handler(event)


class _HasTransport(Protocol):
    _transport: Transport


def transport_of(hub: _HasTransport) -> Transport:
    """Return the transport behind a `Hub`. This is the bridge's only way from reading the home to changing it.

    `Hub.socket` and `Hub.rest` lead there too, but `moved` keeps those for programs written against 0.1.0.
    """
    return hub._transport


async def _heartbeat(socket: Socket) -> None:
    """Raise once the hub has sent no byte for two beats."""
    connection = socket.connection
    while True:
        await asyncio.sleep(connection.heard_at + HEARTBEAT_SECONDS - time.monotonic())
        heard = connection.bytes_read
        # A hub that is busy sending is alive, even with the answer to the ping stuck behind all that.
        with suppress(NoReply):
            await socket.command("ping", timeout=HEARTBEAT_SECONDS)
        if connection.bytes_read == heard:
            raise HubUnreachable("Home Assistant has stopped answering.")


def _trust(settings: Settings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.home_assistant_ca_file)
    except OSError as error:
        raise ConfigurationError(
            f"HOME_ASSISTANT_CA_FILE cannot be used: {error.strerror or error}.", "Point it at a PEM certificate."
        ) from None
