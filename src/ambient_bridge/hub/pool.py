"""Sockets for the recorder's replies, which would hold up states and writes on the socket that feeds the mirror.

Each carries one command at a time, since a reply over the size limit ends its connection.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from ambient_bridge.errors import BridgeError, HubUnreachable
from ambient_bridge.hub.socket import CLOSED, Socket

MOST_SOCKETS = 4
"""The hub reads its database in as many threads."""
MOST_REPLY_BYTES = 2 * 2**20
"""Parsing cannot be interrupted, and this much takes about 15 ms."""
_IDLE_SECONDS = 30


class SocketPool:
    """Lends up to `MOST_SOCKETS` sockets, which it opens on demand and closes when they have been idle a while."""

    def __init__(self, connect: Callable[[], Awaitable[Socket]]) -> None:
        self._connect = connect
        self._free = asyncio.Semaphore(MOST_SOCKETS)
        self._idle: dict[Socket, asyncio.TimerHandle] = {}
        self._open: set[Socket] = set()

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Socket]:
        """Lend a socket, in the order of asking. After a failure it is closed, as its reply may yet come."""
        async with self._free:
            socket = self._take_idle() or await self._open_another()
            try:
                yield socket
            except BaseException:
                socket.close(HubUnreachable(CLOSED))
                raise
            loop = asyncio.get_running_loop()
            self._idle[socket] = loop.call_later(_IDLE_SECONDS, socket.close, HubUnreachable(CLOSED))

    async def close(self, cause: BridgeError) -> None:
        """Close every socket, failing the commands that wait on them. The pool can be used again."""
        sockets = list(self._open)
        for socket in sockets:
            socket.close(cause)
        for socket in sockets:
            await socket.connection.wait_closed()

    def _take_idle(self) -> Socket | None:
        while self._idle:
            socket, expiry = self._idle.popitem()
            expiry.cancel()
            if not socket.closed.done():
                return socket
        return None

    async def _open_another(self) -> Socket:
        socket = await self._connect()
        self._open.add(socket)
        socket.closed.add_done_callback(lambda _: self._open.discard(socket))
        return socket
