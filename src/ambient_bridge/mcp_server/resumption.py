"""Resume a legacy stream from `Last-Event-ID`.

The SDK hands one store to every session and names streams by bare request IDs, so a shared store would replay one
caller's answers to another. Here each session has its own, and a session belongs to one caller.
"""

import time
from collections import deque
from itertools import count
from typing import NamedTuple

from mcp.server.streamable_http import EventCallback, EventMessage, EventStore
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import JSONRPCMessage

MOST_EVENTS = 100
KEPT_SECONDS = 300


class _Event(NamedTuple):
    id: str
    stream: str
    message: JSONRPCMessage | None
    at: float


class SessionEvents(EventStore):
    def __init__(self) -> None:
        self._events: deque[_Event] = deque(maxlen=MOST_EVENTS)
        self._numbers = count(1)

    async def store_event(self, stream_id: str, message: JSONRPCMessage | None) -> str:
        self._forget_old()
        self._events.append(_Event(str(next(self._numbers)), stream_id, message, time.time()))
        return self._events[-1].id

    async def replay_events_after(self, last_event_id: str, send_callback: EventCallback) -> str | None:
        self._forget_old()
        last = next((event for event in self._events if event.id == last_event_id), None)
        if not last:
            return None
        for event in tuple(self._events):
            if event.stream == last.stream and int(event.id) > int(last.id) and event.message:
                await send_callback(EventMessage(event.message, event.id))
        return last.stream

    def _forget_old(self) -> None:
        while self._events and self._events[0].at < time.time() - KEPT_SECONDS:
            self._events.popleft()


class ResumableSessions(StreamableHTTPSessionManager):
    @property
    def event_store(self) -> EventStore | None:
        """The SDK reads this once for each new session."""
        return SessionEvents()

    @event_store.setter
    def event_store(self, shared: EventStore | None) -> None:
        if shared:
            raise ValueError("Sessions must not share an event store")
