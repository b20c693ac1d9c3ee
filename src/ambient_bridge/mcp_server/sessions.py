"""Legacy sessions, bounded for each caller, so that one caller can never lock out another.

Hosted clients open a session for each call and never end it. A caller at its bound is therefore not refused: its
idlest session goes. The SDK has no public way to list sessions or to end one, so this extends its private steps.

The SDK's own default also ends a session after 30 idle minutes.
"""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from cachetools import LRUCache
from mcp.server.lowlevel import Server
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, EventStore, StreamableHTTPServerTransport
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from ambient_bridge.access.callers import is_active
from ambient_bridge.errors import StorageError
from ambient_bridge.mcp_server.resumption import ResumableSessions
from ambient_bridge.store.database import Database
from ambient_bridge.web.exchanges import MOST_OPEN_REQUESTS

MOST_SESSIONS = 64
"""For each token or connection."""
MOST_IDLE_SESSIONS = 200
"""For all callers, at some 80 KB each. Past it, whoever has the most of them loses one."""
CALL_ID = "call_id"
"""The scope's key for the JSON-RPC ID of a request that can be answered without its session, if it must be."""
_MOST_DELETED = 1000
_CHECK_SECONDS = 0.5


@dataclass(eq=False, slots=True)
class _Session:
    caller_id: str
    transport: StreamableHTTPServerTransport
    open_requests: list[str] = field(default_factory=list)
    """The HTTP method of each: POST for a call, and GET for a stream."""
    unanswered: deque[int] = field(default_factory=lambda: deque(maxlen=MOST_OPEN_REQUESTS))
    """A hash of each call's ID. A call whose client hung up stays, since it may still be running."""
    used_at: float = field(default_factory=time.monotonic)

    @contextmanager
    def serving(self, method: str) -> Iterator[None]:
        self.open_requests.append(method)
        try:
            yield
        finally:
            self.open_requests.remove(method)
            self.used_at = time.monotonic()


class BoundedSessions(ResumableSessions):
    def __init__(self, server: Server[Any], database: Database) -> None:
        super().__init__(server, max_sessions=None)
        self._database = database
        self._sessions: dict[str, _Session] = {}
        self._deleted: LRUCache[str, bool] = LRUCache(_MOST_DELETED)

    def knows(self, session_id: str) -> bool:
        """Tell whether this session is open, or was lately ended by its own client."""
        return session_id in self._sessions or session_id in self._deleted

    def use(self, scope: Scope) -> EventStore | None:
        """Count a request as a use of its session, whoever answers it. Return its events, if it is the caller's."""
        session = self._sessions.get(Headers(scope=scope).get(MCP_SESSION_ID_HEADER, ""))
        if not session or session.caller_id != scope["caller"].id:
            return None
        session.used_at = time.monotonic()
        # While a request is open there is no deadline, and the SDK sets the next one.
        if self.session_idle_timeout and session.transport.idle_scope and not session.open_requests:
            session.transport.idle_scope.deadline = anyio.current_time() + self.session_idle_timeout
        return session.transport._event_store

    @asynccontextmanager
    async def run(self) -> AsyncIterator[None]:
        """Serve sessions, and meanwhile end those of a caller that is revoked or expires."""
        async with super().run():
            assert self._task_group
            self._task_group.start_soon(self._watch_callers)
            yield

    async def _handle_stateful_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        session_id = Headers(scope=scope).get(MCP_SESSION_ID_HEADER, "")
        session = self._sessions.get(session_id)
        if not session or session.caller_id != scope["caller"].id:
            await super()._handle_stateful_request(scope, receive, send)
            return
        if scope["method"] == "DELETE":
            self._deleted[session_id] = True
        with session.serving(scope["method"]):
            if CALL_ID in scope:
                await self._handle_call(session, scope, receive, send)
            else:
                await super()._handle_stateful_request(scope, receive, send)

    async def _handle_call(self, session: _Session, scope: Scope, receive: Receive, send: Send) -> None:
        """claude.ai gives every call the same ID, and a session would hand one call's answer to another."""
        call, is_answered = hash(scope[CALL_ID]), False
        if call in session.unanswered:
            version = Headers(scope=scope).get(MCP_PROTOCOL_VERSION_HEADER)
            await self._handle_stateless_request(version, scope, receive, send)
            return

        async def send_and_note_the_end(message: Message) -> None:
            nonlocal is_answered
            is_answered = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        session.unanswered.append(call)
        await super()._handle_stateful_request(scope, receive, send_and_note_the_end)
        if is_answered and call in session.unanswered:
            session.unanswered.remove(call)

    async def _serve_opening_request(
        self, http_transport: StreamableHTTPServerTransport, scope: Scope, receive: Receive, send: Send
    ) -> None:
        session = _Session(scope["caller"].id, http_transport)
        self._sessions[str(http_transport.mcp_session_id)] = session
        with session.serving(scope["method"]):
            await super()._serve_opening_request(http_transport, scope, receive, send)
            while idlest := self._past_own_bound(session.caller_id) or self._past_idle_bound():
                await self._end(idlest)

    async def _discard_session(self, session_id: str, transport: StreamableHTTPServerTransport) -> None:
        self._sessions.pop(session_id, None)
        await super()._discard_session(session_id, transport)

    def _past_own_bound(self, caller_id: str) -> _Session | None:
        """A session with a call under way is spared, and one with a stream open goes last."""
        own = [session for session in self._sessions.values() if session.caller_id == caller_id]
        if len(own) <= MOST_SESSIONS:
            return None
        idle = [session for session in own if "POST" not in session.open_requests]
        return min(idle, key=lambda session: ("GET" in session.open_requests, session.used_at), default=None)

    def _past_idle_bound(self) -> _Session | None:
        idle = [session for session in self._sessions.values() if not session.open_requests]
        if len(idle) <= MOST_IDLE_SESSIONS:
            return None
        held = Counter(session.caller_id for session in idle)
        return min(idle, key=lambda session: (-held[session.caller_id], session.used_at))

    async def _end(self, session: _Session) -> None:
        await self._discard_session(str(session.transport.mcp_session_id), session.transport)

    async def _watch_callers(self) -> None:
        """Another process may revoke, and says nothing of it."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            caller_ids = {session.caller_id for session in self._sessions.values()}
            ended = set(filter(self._has_ended, caller_ids))
            for session in list(self._sessions.values()):
                # The bearer token check ends open requests, with an answer that says why.
                if session.caller_id in ended and not session.open_requests:
                    await self._end(session)

    def _has_ended(self, caller_id: str) -> bool:
        with suppress(StorageError):  # every request is refused meanwhile
            return not self._database.glance(lambda connection: is_active(connection, caller_id))
        return False
