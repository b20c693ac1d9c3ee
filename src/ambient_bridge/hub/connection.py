"""The WebSocket connection under a `Socket`. It notes bytes as they come: on a slow link, one message takes long."""

import time

from websockets.asyncio.client import ClientConnection, connect

_LARGE_MESSAGE_BYTES = 32 * 2**10


class MeteredConnection(ClientConnection):
    """A connection that counts the bytes it reads and notes when they came, by `time.monotonic()`."""

    bytes_read = 0
    heard_at = 0.0
    large_message_at = 0.0
    """When a part of a large message last came."""
    _bytes_before_message = 0

    def data_received(self, data: bytes) -> None:
        """Count the bytes, and pass them on."""
        self.bytes_read += len(data)
        self.heard_at = time.monotonic()
        if self.bytes_read - self._bytes_before_message > _LARGE_MESSAGE_BYTES:
            self.large_message_at = self.heard_at
        super().data_received(data)

    async def next_message(self) -> bytes:
        """Return the next whole message, undecoded."""
        message = await self.recv(decode=False)
        self._bytes_before_message = self.bytes_read
        return message


class DirectConnect(connect):
    """Opens a WebSocket as `websockets.connect` does, but follows no redirect."""

    def process_redirect(self, exc: Exception) -> Exception:
        """Follow no redirect: the token goes to the configured address and to no other."""
        return exc
