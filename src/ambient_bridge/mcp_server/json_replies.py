"""Answer a client that does not say that it reads event streams, in plain JSON.

The SDK insists on both types in `Accept`, and fixes the form of its answers for a whole server. So it is told that the
client takes both, and a stream that it sends is cut down to the answer at its end.
"""

from collections.abc import Mapping

import orjson
from mcp.server.streamable_http import CONTENT_TYPE_JSON, CONTENT_TYPE_SSE
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ambient_bridge.errors import BridgeError
from ambient_bridge.web.refusals import refusal

_JSON_ONLY = "json_only"
_DATA = b"data: "


def takes_only_json(scope: Mapping[str, object]) -> bool:
    """Tell whether nothing but the answer reaches this request's client: no progress, and no prompt."""
    return _JSON_ONLY in scope


def reads_streams(headers: Headers) -> bool:
    """Tell whether a request's `Accept` header names event streams."""
    return CONTENT_TYPE_SSE in ",".join(headers.getlist("accept")).lower()


async def answer_as_accepted(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Run `app` for a POST that has one answer, whatever its `Accept` header says."""
    headers = MutableHeaders(scope=scope)
    takes_a_stream = reads_streams(headers)
    headers["accept"] = f"{CONTENT_TYPE_JSON}, {CONTENT_TYPE_SSE}"
    if takes_a_stream:
        await app(scope, receive, send)
        return
    scope[_JSON_ONLY] = True
    stream = _HeldStream(send)
    await app(scope, receive, stream.send)
    if stream.headers:
        await stream.as_json(stream.headers)(scope, receive, send)


class _HeldStream:
    """It keeps an event stream back, and lets any other response through."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._body = bytearray()
        self.headers: Headers | None = None

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = Headers(raw=message["headers"])
            if headers.get("content-type", "").startswith(CONTENT_TYPE_SSE):
                self.headers = headers
        if self.headers:
            self._body += message.get("body", b"")
        else:
            await self._send(message)

    def as_json(self, headers: Headers) -> Response:
        # The SDK writes each message on one line.
        lines = bytes(self._body).splitlines()
        messages = [line.removeprefix(_DATA) for line in lines if line.startswith(_DATA)]
        if not messages or not _is_answer(messages[-1]):
            hint = "Try again. ha_get_operations will say what became of a write."
            return refusal(503, BridgeError("The session ended before the call was answered.", hint))
        kept = {name: value for name, value in headers.items() if name.startswith("mcp-")}
        return Response(messages[-1], headers=kept, media_type=CONTENT_TYPE_JSON)


def _is_answer(message: bytes) -> bool:
    return bool(message) and "method" not in orjson.loads(message)
