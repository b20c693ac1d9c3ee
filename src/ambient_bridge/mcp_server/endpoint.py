"""/mcp behind the bearer token check. It takes what hosted clients send, where the SDK alone would refuse it.

They leave out the session ID, keep one that the bridge has forgotten, and name one era in the version header while
they speak the other. None of that bears on what a caller may do, which only its token and the policy decide.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import orjson
from mcp.server.lowlevel import Server
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp.shared.inbound import MCP_METHOD_HEADER, MCP_PROTOCOL_VERSION_HEADER
from mcp_types import PROTOCOL_VERSION_META_KEY
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ambient_bridge.bridge import Bridge
from ambient_bridge.mcp_server.json_replies import answer_as_accepted
from ambient_bridge.mcp_server.quick_reads import QuickReads
from ambient_bridge.mcp_server.sessions import CALL_ID, BoundedSessions
from ambient_bridge.web.site import MCP_BODY_BYTES

_NEWEST_LEGACY_VERSION = max(HANDSHAKE_PROTOCOL_VERSIONS)


class McpEndpoint:
    def __init__(self, server: Server[Any], bridge: Bridge) -> None:
        # Only in a session can a legacy client be prompted, or subscribe. Either of the two serves the modern era.
        self._sessions = BoundedSessions(server, bridge.database)
        self._quick_reads = QuickReads(bridge, server)
        self._sessionless = StreamableHTTPSessionManager(server, stateless=True)
        self._limited = RequestBodyLimitMiddleware(self._serve, MCP_BODY_BYTES)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Take requests until leaving, which ends every session."""
        async with self._sessions.run(), self._sessionless.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._limited(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        message, headers = _message_in(body), MutableHeaders(scope=scope)
        _correct_version(headers, message)
        method = message.get("method")
        if method == "initialize":
            del headers[MCP_SESSION_ID_HEADER]
        if method and "id" in message and method not in ("resources/subscribe", "resources/unsubscribe"):
            scope[CALL_ID] = str(message["id"])
        needs_session = self._needs_session(scope, headers.get(MCP_SESSION_ID_HEADER), method)
        app: ASGIApp = (self._sessions if needs_session else self._sessionless).handle_request
        events = self._sessions.use(scope) if needs_session else None
        if (events or not needs_session) and (response := await self._quick_reads.answer(scope, message, events)):
            await response(scope, receive, send)
        elif scope["method"] == "POST" and method != "subscriptions/listen":
            await answer_as_accepted(app, scope, _again(body, receive), send)
        else:
            headers.setdefault("accept", "*/*")
            await app(scope, _again(body, receive), send)

    def _needs_session(self, scope: Scope, session_id: str | None, method: object) -> bool:
        """Such a request is refused when it has none. Any other is answered without one."""
        if method in ("initialize", "resources/subscribe"):
            return True
        if not session_id:
            return False
        # A 404 tells a client to open a new session. Many never do, so it is kept for those that have a use for one.
        return self._sessions.knows(session_id) or scope["method"] != "POST" or scope["caller"].trusts_prompts


def _message_in(body: bytes) -> dict[str, Any]:
    """It is empty for a body that is no JSON object, which is the SDK's to refuse."""
    try:
        message = orjson.loads(body)
    except orjson.JSONDecodeError:
        return {}
    return message if isinstance(message, dict) else {}


def _version_in(message: dict[str, Any]) -> object:
    """Only a modern request names its version in the body."""
    try:
        return message["params"]["_meta"][PROTOCOL_VERSION_META_KEY]
    except (KeyError, TypeError):
        return None


def _correct_version(headers: MutableHeaders, message: dict[str, Any]) -> None:
    """The SDK picks the era by the version header. Where all else in a request is of the other era, that one holds."""
    in_header, in_body = headers.get(MCP_PROTOCOL_VERSION_HEADER), _version_in(message)
    if MCP_METHOD_HEADER in headers:
        if in_body in MODERN_PROTOCOL_VERSIONS and in_header in HANDSHAKE_PROTOCOL_VERSIONS:
            headers[MCP_PROTOCOL_VERSION_HEADER] = str(in_body)
    elif in_body is None and in_header in MODERN_PROTOCOL_VERSIONS:
        headers[MCP_PROTOCOL_VERSION_HEADER] = _NEWEST_LEGACY_VERSION


def _again(body: bytes, receive: Receive) -> Receive:
    """The body that has been read, and then whatever else the client's connection has to say."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again
