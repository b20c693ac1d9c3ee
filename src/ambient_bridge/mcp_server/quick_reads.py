"""Answer the commonest reads in one write, just as the SDK would answer them.

They come from the mirror, with no progress, prompt or picture, and the SDK's tasks and streams would cost more than
they do. Only a well-formed call that succeeds is answered here. Any other is the SDK's, which may safely read again.
"""

from itertools import count
from typing import Any

import mcp_types as types
import orjson
from mcp.server.lowlevel import Server
from mcp.server.streamable_http import CONTENT_TYPE_JSON, CONTENT_TYPE_SSE, MCP_SESSION_ID_HEADER, EventStore
from mcp.shared.inbound import (
    MCP_PROTOCOL_VERSION_HEADER,
    InboundLadderRejection,
    classify_inbound_request,
    find_duplicated_routing_header,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Scope

from ambient_bridge.bridge import Bridge
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.mcp_server.json_replies import reads_streams
from ambient_bridge.tools.catalogue import invoke

QUICK_TOOLS = ("ha_get_entity", "ha_search_entities", "ha_get_home_summary")
_VERSION_WITH_PRIMING = "2025-11-25"
# Earlier versions have no structured content.
_LEGACY_VERSIONS = ("2025-06-18", _VERSION_WITH_PRIMING)


class QuickReads:
    """The short way round the SDK, for `QUICK_TOOLS` over HTTP."""

    def __init__(self, bridge: Bridge, server: Server[Any]) -> None:
        self._bridge, self._numbers = bridge, count()
        self._modern_fields = {
            "resultType": "complete",
            "_meta": {types.SERVER_INFO_META_KEY: server.server_info_stamp},
        }

    async def answer(self, scope: Scope, message: dict[str, Any], events: EventStore | None) -> Response | None:
        """Return the response to this message, or None if it is no quick read. `events` are those of its session."""
        headers = Headers(scope=scope)
        is_modern = headers.get(MCP_PROTOCOL_VERSION_HEADER) in MODERN_PROTOCOL_VERSIONS
        call = _quick_call(message) if scope["method"] == "POST" else None
        if call is None or not _headers_fit(headers, message, is_modern):
            return None
        origin = Origin(scope["caller"], None, scope["base_url"])
        reply = await invoke(self._bridge, origin, call.name, call.arguments or {})
        if reply.is_error:
            return None
        result = {"content": [{"type": "text", "text": reply.text}], "structuredContent": reply.data, "isError": False}
        answer = {
            "jsonrpc": "2.0",
            "id": message["id"],
            "result": result | self._modern_fields if is_modern else result,
        }
        if is_modern or not reads_streams(headers):
            return Response(orjson.dumps(answer), media_type=CONTENT_TYPE_JSON)
        return await self._as_stream(answer, headers, events)

    async def _as_stream(self, answer: dict[str, Any], asked: Headers, events: EventStore | None) -> Response:
        """In a session the answer is stored too, so that a client whose connection drops can resume."""
        headers, start = {"cache-control": "no-cache, no-transform", "x-accel-buffering": "no"}, ""
        if events:
            headers[MCP_SESSION_ID_HEADER] = asked[MCP_SESSION_ID_HEADER]
            # Not named by the call's ID, which another call under way may share.
            stream = f"quick read {next(self._numbers)}"
            if asked[MCP_PROTOCOL_VERSION_HEADER] == _VERSION_WITH_PRIMING:
                start = f"id: {await events.store_event(stream, None)}\r\ndata: \r\n\r\n"
            start += f"id: {await events.store_event(stream, types.JSONRPCResponse(**answer))}\r\n"
        body = start.encode() + b"event: message\r\ndata: " + orjson.dumps(answer) + b"\r\n\r\n"
        return Response(body, headers=headers, media_type=CONTENT_TYPE_SSE)


def _quick_call(message: dict[str, Any]) -> types.CallToolRequestParams | None:
    params = message.get("params")
    if message.get("method") != "tools/call" or not isinstance(params, dict) or params.get("name") not in QUICK_TOOLS:
        return None
    try:
        types.JSONRPCRequest.model_validate(message)
        call = types.CallToolRequestParams.model_validate(params, by_name=False)
    except ValidationError:
        return None
    is_plain = params.keys() <= {"name", "arguments", "_meta"} and "trace_id" not in (call.meta or {})
    return call if is_plain else None


def _headers_fit(headers: Headers, message: dict[str, Any], is_modern: bool) -> bool:
    if headers.get("content-type", "").partition(";")[0] != CONTENT_TYPE_JSON:
        return False
    if find_duplicated_routing_header(headers.items()):
        return False
    if is_modern:
        return not isinstance(classify_inbound_request(message, headers=headers), InboundLadderRejection)
    has_modern_envelope = types.PROTOCOL_VERSION_META_KEY in (message["params"].get("_meta") or {})
    return headers.get(MCP_PROTOCOL_VERSION_HEADER) in _LEGACY_VERSIONS and not has_modern_envelope
