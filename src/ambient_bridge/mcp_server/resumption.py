"""Resume a legacy stream from `Last-Event-ID`.

The SDK hands one store to every session and names streams by bare request IDs, so a shared store would replay one
caller's answers to another. Here each session has its own, and a session belongs to one caller.

Messages are kept packed, since the list of tools alone takes 600 KB as objects. Only bytes made here are unpickled.

A session keeps its last 100 events, up to 48 KiB when packed, for 5 minutes.
"""

import pickle
import time
import zlib
from collections import deque
from itertools import count
from typing import NamedTuple

from mcp.server.streamable_http import EventCallback, EventMessage, EventStore
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import JSONRPCMessage

MOST_EVENTS = 100
MOST_BYTES = 48 * 1024
KEPT_SECONDS = 300


class _Event(NamedTuple):
    id: str
    stream: str
    packed: bytes
    at: float


class SessionEvents(EventStore):
    def __init__(self) -> None:
        self._events: deque[_Event] = deque()
        self._bytes = 0
        self._numbers = count(1)

    async def store_event(self, stream_id: str, message: JSONRPCMessage | None) -> str:
        event = _Event(str(next(self._numbers)), stream_id, _packed(message), time.time())
        self._events.append(event)
        self._bytes += len(event.packed)
        self._forget_old()
        return event.id

    async def replay_events_after(self, last_event_id: str, send_callback: EventCallback) -> str | None:
        self._forget_old()
        last = next((event for event in self._events if event.id == last_event_id), None)
        if not last:
            return None
        for event in tuple(self._events):
            if event.stream == last.stream and int(event.id) > int(last.id) and event.packed:
                await send_callback(EventMessage(pickle.loads(zlib.decompress(event.packed)), event.id))
        return last.stream

    def _forget_old(self) -> None:
        """The oldest go first, so a stream is replayed whole or not at all."""
        while self._events and self._holds_too_much():
            self._bytes -= len(self._events.popleft().packed)

    def _holds_too_much(self) -> bool:
        is_full = len(self._events) > MOST_EVENTS or self._bytes > MOST_BYTES
        return is_full or self._events[0].at < time.time() - KEPT_SECONDS


def _packed(message: JSONRPCMessage | None) -> bytes:
    return zlib.compress(pickle.dumps(message), level=1) if message else b""


class ResumableSessions(StreamableHTTPSessionManager):
    @property
    def event_store(self) -> EventStore | None:
        """The SDK reads this once for each new session."""
        return SessionEvents()

    @event_store.setter
    def event_store(self, shared: EventStore | None) -> None:
        if shared:
            raise ValueError("Sessions must not share an event store")
