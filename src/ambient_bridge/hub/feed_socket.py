"""The main socket as the feed gets it: it takes only the commands that fill the mirror."""

from collections.abc import Callable
from typing import Any

from ambient_bridge.hub import commands
from ambient_bridge.hub.socket import Socket


class FeedSocket:
    """Wraps a `Socket`, and raises `ValueError` for a command that `commands` does not list for the feed."""

    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self.closed = socket.closed

    async def command(self, kind: str, fields: dict[str, Any] | None = None, timeout: float | None = None) -> Any:
        """Send a command and return its result, as `Socket.command` does."""
        commands.require_feed_command(kind)
        return await self._socket.command(kind, fields, timeout)

    async def subscribe(self, kind: str, fields: dict[str, Any], handler: Callable[[Any], None]) -> None:
        """Start a subscription, as `Socket.subscribe` does."""
        commands.require_feed_command(kind)
        await self._socket.subscribe(kind, fields, handler)
