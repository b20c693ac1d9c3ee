"""The facade on Home Assistant: a live `Home`, and the read commands that the other modules here build on.

An old state is never served as current. While the socket is down, silent or still loading, `current()` raises.
"""

import asyncio
import ssl
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any

import httpx
import structlog

from ambient_bridge.errors import (
    BridgeError,
    ConfigurationError,
    HubAdminRequired,
    HubUnauthorized,
    HubUnreachable,
    Unsupported,
)
from ambient_bridge.home.home import Home
from ambient_bridge.hub import commands
from ambient_bridge.hub.feed import Feed
from ambient_bridge.hub.mirror import Mirror
from ambient_bridge.hub.pool import MOST_REPLY_BYTES, SocketPool
from ambient_bridge.hub.rest import Rest
from ambient_bridge.hub.socket import CLOSED, REJECTED_TOKEN, NoReply, Refused, Socket, connect_socket, open_socket
from ambient_bridge.settings import Settings
from ambient_bridge.tasks import cancel_and_wait, in_background

HEARTBEAT_SECONDS = 5
_RETRY_SECONDS = (0.1, 0.5, 1, 2)

log = structlog.get_logger()


class Hub:
    def __init__(self, settings: Settings) -> None:
        settings.require_hub()
        self.settings = settings
        self.home = Home()
        """As last seen. Only what `current()` returns may be served."""
        self.problem: BridgeError | None = HubUnreachable("The bridge is still connecting to Home Assistant.")
        self.is_admin: bool | None = None
        self.user_id: str | None = None
        self.connections = 0
        """Rises with each new socket. Whatever was cached under an earlier one may have missed events."""
        self._tls = cache(lambda: _trust(settings))
        if settings.home_assistant_ca_file:
            self._tls()
        self.rest = Rest(settings, self._tls)
        self.pool = SocketPool(self._connect_apart)
        self._mirror = Mirror(self.home)
        self._live: tuple[Socket, Feed] | None = None
        self._tried = asyncio.Event()
        self._handlers: dict[str, list[Callable[[Any], None]]] = defaultdict(list)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Hub"]:
        task = asyncio.create_task(self._stay_connected())
        try:
            yield self
        finally:
            await cancel_and_wait([task])
            await self.pool.close(HubUnreachable(CLOSED))
            await self.rest.close()

    async def first_attempt(self) -> None:
        """Wait until the first try at connecting has ended, either way."""
        await self._tried.wait()

    async def current(self) -> Home:
        await self.socket()
        return self.home

    async def barrier(self) -> Home:
        """`current()`, once the hub has just answered: all that it did before now is in the mirror.

        A write waits on this, so it is never left in the buffer of a frozen hub to be carried out later.
        """
        await (await self.socket()).command("ping", timeout=HEARTBEAT_SECONDS)
        if self._live:
            self._live[1].hurry()
        return await self.current()

    def link_lost(self) -> "asyncio.Future[Any]":
        """Done once the present connection has ended. Wait on it with `asyncio.wait`, which does not cancel it."""
        if self._live:
            return self._live[0].closed
        lost = asyncio.get_running_loop().create_future()
        lost.set_result(self.problem)
        return lost

    async def socket(self) -> Socket:
        """For this package alone."""
        await self._tried.wait()
        if live := self._live:
            await live[1].settled()
            if not live[0].closed.done():
                return live[0]
        problem = self.problem or HubUnreachable("The connection to Home Assistant was lost.")
        raise (HubUnauthorized if isinstance(problem, HubUnauthorized) else HubUnreachable)(
            problem.message, problem.hint
        )

    async def query(self, command: str, /, **fields: object) -> Any:
        """The raw result of a read command, for this package alone. Fields that are None are left out."""
        socket = await self.socket()
        self._check_read(command)
        return await _read(socket, command, fields)

    async def query_apart(self, command: str, /, **fields: object) -> tuple[Any, int]:
        """Return what `query` would, and its size in bytes, from a socket that neither states nor writes use."""
        await self.socket()
        self._check_read(command)
        async with self.pool.borrow() as socket:
            before = socket.connection.bytes_read
            result = await _read(socket, command, fields)
            return result, socket.connection.bytes_read - before

    async def query_service(self, service: str, entity_id: str, data: Mapping[str, object]) -> Any:
        """The raw response of one of the three services that only read."""
        if service not in commands.READING_SERVICES:
            raise ValueError(f"{service} is not known to be a read")
        domain, name = service.split(".")
        fields = {"domain": domain, "service": name, "service_data": data, "target": {"entity_id": entity_id}}
        result = await _read(await self.socket(), "call_service", fields | {"return_response": True})
        return result["response"].get(entity_id)

    async def get(self, path: str) -> httpx.Response:
        """A REST read, for this package alone."""
        await self.socket()
        if path.startswith(commands.ADMIN_PATHS):
            self.require_admin("its configuration")
        return await self.rest.request("GET", path)

    def require_admin(self, feature: str) -> None:
        if not self.is_admin:
            raise HubAdminRequired(
                f"Home Assistant keeps {feature} for administrators, and the bridge's token is not one."
            )

    def on_event(self, event_type: str, handler: Callable[[Any], None]) -> None:
        """Hear an event of those in `commands`, raw, across reconnects. Without an admin token none comes."""
        if event_type not in (*commands.EVENTS, *commands.BUSY_EVENTS):
            raise ValueError(f"The bridge does not subscribe to {event_type}")
        self._handlers[event_type].append(handler)

    def _check_read(self, command: str) -> None:
        if commands.needs_admin(command):
            self.require_admin(command)

    async def _connect_apart(self) -> Socket:
        await self.socket()  # the hub may have gone while this waited for its turn
        if self.rest.rejected:
            raise HubUnauthorized(REJECTED_TOKEN)
        try:
            return await connect_socket(self.settings, self._tls, MOST_REPLY_BYTES)
        except HubUnauthorized:
            self.rest.rejected = True
            raise

    async def _stay_connected(self) -> None:
        failures = 0
        while True:
            connections = self.connections
            try:
                problem = await self._session()
            except BridgeError as error:
                problem = error
            except Exception:  # whatever the hub sent, the bridge lives on and tries again
                log.exception("Home Assistant's data could not be loaded")
                problem = HubUnreachable("Home Assistant sent data that the bridge cannot read.")
            if self._tried.is_set() and (self.problem is None or self.problem.message != problem.message):
                log.warning(f"{problem.message} {problem.hint}")
            self._live, self.problem = None, problem
            self._tried.set()
            await self.pool.close(problem)
            if isinstance(problem, HubUnauthorized):
                self.rest.rejected = True
                return
            failures = 0 if self.connections > connections else min(failures + 1, len(_RETRY_SECONDS) - 1)
            await asyncio.sleep(_RETRY_SECONDS[failures])

    async def _session(self) -> BridgeError:
        if self.rest.rejected:
            raise HubUnauthorized(REJECTED_TOKEN)
        async with open_socket(self.settings, self._tls) as socket:
            user = await socket.command("auth/current_user")
            self.is_admin, self.user_id = bool(user["is_admin"]), user["id"]
            feed = Feed(socket, self._mirror)
            await feed.load()
            for event_type in dict.fromkeys((*commands.EVENTS, *self._handlers)) if self.is_admin else ():
                await socket.subscribe("subscribe_events", {"event_type": event_type}, self._tell)
            if self._tried.is_set():
                log.info("Connected to Home Assistant", entities=len(self.home.entities))
            self._live, self.problem = (socket, feed), None
            self.connections += 1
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


async def _read(socket: Socket, command: str, fields: Mapping[str, object]) -> Any:
    try:
        return await socket.command(command, {name: value for name, value in fields.items() if value is not None})
    except Refused as error:
        if error.reason == "unknown_command":
            raise Unsupported(
                f"This Home Assistant lacks the command {command}.",
                f"Enable its {command.partition('/')[0]} integration, or upgrade it. Other tools are not affected.",
            ) from None
        if error.reason == "unauthorized":
            raise HubAdminRequired(f"Home Assistant keeps {command} for administrators.") from None
        raise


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
