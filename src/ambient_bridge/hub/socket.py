"""One signed-in WebSocket.

A single task reads it and never waits on a consumer. When it closes, every waiting command fails at once.
"""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from socket import gaierror
from typing import Any, cast

import orjson
import structlog
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from ambient_bridge.errors import BridgeError, HubUnauthorized, HubUnreachable
from ambient_bridge.hub.connection import DirectConnect, MeteredConnection
from ambient_bridge.hub.errors import MessageTooLarge, NoReply, Refused
from ambient_bridge.settings import Settings

MOST_MESSAGE_BYTES = 128 * 2**20
REJECTED_TOKEN = "Home Assistant rejected the bridge's token."
STARTING = "Home Assistant is still starting, or has stopped: the proxy in front of it answered HTTP 502."
CLOSED = "The connection to Home Assistant was closed."
_PAUSE_IN_A_MESSAGE_SECONDS = 2

log = structlog.get_logger()


class Socket:
    """A signed-in WebSocket that matches each reply to its command and each event to its subscription."""

    def __init__(self, connection: MeteredConnection, timeout: float) -> None:
        self.connection, self._timeout = connection, timeout
        self._last_id = 0
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._handlers: dict[int, Callable[[Any], None]] = {}
        self._reading: asyncio.Task[None] | None = None
        self.closed: asyncio.Future[BridgeError] = asyncio.get_running_loop().create_future()
        """Done once the socket has closed, with the cause as its result."""
        self.messages_read = 0

    async def command(self, kind: str, fields: dict[str, Any] | None = None, timeout: float | None = None) -> Any:
        """Send a command of this type and return its result. `timeout` replaces the configured one.

        Raises `Refused` if the hub answers with an error, `NoReply` if the command may have left and no answer came,
        and `HubUnreachable` if the socket had closed before.
        """
        return await self._send({**(fields or {}), "type": kind}, timeout or self._timeout, None)

    async def subscribe(self, kind: str, fields: dict[str, Any], handler: Callable[[Any], None]) -> None:
        """Send a command that subscribes, and pass each of its events to `handler`.

        `handler` runs in the reading task, for as long as the socket lives, and must not block.
        """
        await self._send({**fields, "type": kind}, self._timeout, handler)

    async def _send(self, message: dict[str, Any], timeout: float, handler: Callable[[Any], None] | None) -> Any:
        if self.closed.done():
            raise HubUnreachable(self.closed.result().message)
        # IDs must reach the hub in rising order, so nothing may be awaited between here and the send.
        self._last_id += 1
        number = self._last_id
        frame = orjson.dumps(message | {"id": number})
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        if handler:
            self._handlers[number] = handler
        deadline = time.monotonic() + timeout
        try:
            async with asyncio.timeout(timeout):
                await self.connection.send(frame, text=True)
            answer = await self._wait(reply, deadline)
        except TimeoutError:
            raise NoReply(f"Home Assistant did not answer within {timeout:g} s.") from None
        except ConnectionClosed:
            raise NoReply("The connection to Home Assistant was lost.") from None
        finally:
            self._waiting.pop(number, None)
        if isinstance(answer, BridgeError):
            raise answer
        if error := answer.get("error"):
            raise Refused(str(error.get("code")), str(error.get("message")))
        return answer.get("result")

    async def _wait(self, reply: asyncio.Future[Any], deadline: float) -> Any:
        """Wait past the deadline for as long as a large message is arriving: it is the reply, or is ahead of it."""
        while not reply.done():
            left = max(deadline, self.connection.large_message_at + _PAUSE_IN_A_MESSAGE_SECONDS) - time.monotonic()
            if left <= 0:
                raise TimeoutError
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await asyncio.shield(reply)
        return reply.result()

    def close(self, cause: BridgeError) -> None:
        """Drop the connection with whatever it has not yet sent, so that nothing arrives late."""
        if self.closed.done():
            return
        self.closed.set_result(cause)
        self.connection.transport.abort()
        if self._reading:
            self._reading.cancel()
        failure = MessageTooLarge if isinstance(cause, MessageTooLarge) else NoReply
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_result(failure(cause.message, cause.hint))

    def start_reading(self) -> None:
        """Run `read` in a task, which ends when the socket closes."""
        self._reading = asyncio.create_task(self.read())

    async def read(self) -> None:
        """Hand each message to whoever waits for it, until the connection ends. Then close the socket."""
        try:
            while True:
                frame = orjson.loads(await self.connection.next_message())
                self.messages_read += 1
                self._dispatch_frame(frame)
                del frame  # a snapshot of many megabytes is not kept while the hub is quiet
        except ConnectionClosed as closed:
            self.close(_why_closed(closed))
        except Exception:  # past a message that could not be applied, the mirror is not to be trusted
            log.exception("A message from Home Assistant could not be read")
            self.close(HubUnreachable("Home Assistant sent a message that the bridge cannot read."))

    def _dispatch_frame(self, frame: Any) -> None:
        """Dispatch each message of a frame. The hub may put several into one, as a list."""
        messages = frame if isinstance(frame, list) else [frame]
        for message in messages:
            self._dispatch(message)

    def _dispatch(self, message: dict[str, Any]) -> None:
        number = message.get("id", 0)
        if message["type"] == "event":
            if handler := self._handlers.get(number):
                handler(message["event"])
            return
        reply = self._waiting.get(number)
        if reply and not reply.done():
            reply.set_result(message)


@asynccontextmanager
async def open_socket(settings: Settings, tls: Callable[[], ssl.SSLContext]) -> AsyncIterator[Socket]:
    """Yield a signed-in socket, and close it afterwards."""
    socket = await connect_socket(settings, tls, MOST_MESSAGE_BYTES)
    try:
        await socket.command("supported_features", {"features": {"coalesce_messages": 1}})
        yield socket
    finally:
        socket.close(HubUnreachable(CLOSED))
        await socket.connection.wait_closed()


async def connect_socket(settings: Settings, tls: Callable[[], ssl.SSLContext], most_bytes: int) -> Socket:
    """Return a signed-in socket that takes messages of up to `most_bytes`. The caller closes it."""
    timeout = settings.request_timeout_seconds
    try:
        async with asyncio.timeout(timeout):
            connection = await DirectConnect(
                settings.socket_url,
                ssl=tls() if settings.socket_url.startswith("wss:") else None,
                proxy=None,
                compression=None,
                max_size=most_bytes,
                ping_interval=None,
                open_timeout=None,
                create_connection=MeteredConnection,
            )
    except (OSError, WebSocketException) as error:
        raise why_unreachable(error, is_app=settings.is_app) from None
    socket = Socket(cast(MeteredConnection, connection), timeout)
    try:
        await _sign_in(socket.connection, settings)
    except BaseException:
        socket.close(HubUnreachable(CLOSED))
        raise
    socket.start_reading()
    return socket


async def _sign_in(connection: MeteredConnection, settings: Settings) -> None:
    try:
        async with asyncio.timeout(settings.request_timeout_seconds):
            if orjson.loads(await connection.recv())["type"] != "auth_required":
                raise ValueError
            token = settings.home_assistant_token.get_secret_value()
            await connection.send(orjson.dumps({"type": "auth", "access_token": token}), text=True)
            accepted = orjson.loads(await connection.recv())["type"] == "auth_ok"
    except (OSError, WebSocketException) as error:
        raise why_unreachable(error) from None
    except (ValueError, LookupError, TypeError):
        raise HubUnreachable("Something answers at HOME_ASSISTANT_URL, but it is not Home Assistant.") from None
    if not accepted:
        raise HubUnauthorized(REJECTED_TOKEN)


def why_unreachable(error: BaseException, *, is_app: bool = False) -> BridgeError:
    """Return the error to report for a failure to connect.

    It is in the bridge's own words, since a library's would carry the hub's address to the model.
    """
    if isinstance(error, InvalidStatus):
        status = error.response.status_code
        if status == 401:
            return HubUnauthorized(REJECTED_TOKEN)
        if status == 502:
            return HubUnreachable(STARTING, "Try again in a moment. The bridge connects by itself once it is up.")
        if is_app:
            return HubUnreachable(f"The Supervisor answered HTTP {status} where Home Assistant's WebSocket should be.")
        return HubUnreachable(
            f"The server at HOME_ASSISTANT_URL answered HTTP {status} where Home Assistant's WebSocket should be.",
            "Check HOME_ASSISTANT_URL, that a proxy in between passes WebSockets, and that the hub has not banned "
            "this address.",
        )
    if isinstance(error, ssl.SSLCertVerificationError):
        return HubUnreachable(
            "Home Assistant's TLS certificate is not trusted, has expired or is for another name.",
            "Use the name on the certificate in HOME_ASSISTANT_URL; for a private CA, set HOME_ASSISTANT_CA_FILE.",
        )
    causes: tuple[tuple[type[BaseException], str], ...] = (
        (ssl.SSLError, "it does not speak TLS there, so try http://"),
        (gaierror, "its host name does not resolve"),
        (TimeoutError, "it did not answer in time"),
        (ConnectionRefusedError, "nothing listens at that address"),
        (WebSocketException, "what answers there does not speak its protocol, so check http:// against https://"),
    )
    cause = next((text for kind, text in causes if isinstance(error, kind)), "the connection failed")
    return HubUnreachable(f"Home Assistant cannot be reached: {cause}.")


def _why_closed(closed: ConnectionClosed) -> BridgeError:
    if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
        return MessageTooLarge(
            f"Home Assistant sent a message over the limit of {MOST_MESSAGE_BYTES // 2**20} MiB: {closed.sent.reason}.",
            "Ask for less at a time, or remove unused entities from the hub.",
        )
    return HubUnreachable("The connection to Home Assistant was lost.")
