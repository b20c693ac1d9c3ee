"""A running bridge, through the MCP SDK's client. It answers no prompt, so it can approve nothing."""

import base64
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import cast
from urllib.parse import urlsplit

import httpx2
import mcp_types as types
import orjson
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import Subscription, SubscriptionLost

from ambient_bridge.access.recipes import TOKEN_VARIABLE
from ambient_bridge.cli.invocation import invocation
from ambient_bridge.cli.shell.client import Data, ToolClient, ToolResult, failure
from ambient_bridge.errors import BridgeError, ConfigurationError, Forbidden, InvalidArgument, RateLimited
from ambient_bridge.host_names import with_scheme
from ambient_bridge.mcp_server.chart import CHART_RESULT_KEY
from ambient_bridge.redaction import remember_secret

_CHANGES = "home://changes"
_CALL_SECONDS = 120


class BridgeUnreachable(BridgeError):
    code = "bridge_unreachable"
    default_hint = "Check --url, and that `ambient-bridge serve` is running. A write that was sent may have happened."


@dataclass(frozen=True, slots=True)
class RemoteClient:
    client: Client

    async def call(self, tool: str, arguments: Mapping[str, object]) -> ToolResult:
        trace_id = invocation.get().trace_id
        meta = cast("types.RequestParamsMeta", {"trace_id": trace_id}) if trace_id else None
        result = await self.client.call_tool(tool, dict(arguments), meta=meta)
        if result.is_error:
            raise failure(orjson.loads(next(p.text for p in result.content if isinstance(p, types.TextContent))))
        image = next((base64.b64decode(p.data) for p in result.content if isinstance(p, types.ImageContent)), None)
        return ToolResult(result.structured_content, (result.meta or {}).get(CHART_RESULT_KEY), image)

    async def tools(self) -> list[Data]:
        kept = {"name", "title", "description", "input_schema", "output_schema"}
        return [tool.model_dump(by_alias=True, include=kept) for tool in (await self.client.list_tools()).tools]

    @asynccontextmanager
    async def changes(self) -> AsyncIterator[AsyncIterator[Data]]:
        async with self.client.listen(resource_subscriptions=[_CHANGES]) as notices:
            yield self._readings(notices, (await self._read(_CHANGES))["cursor"])

    async def _readings(self, notices: Subscription, cursor: str) -> AsyncIterator[Data]:
        async for _ in notices:
            more = True
            while more:
                reading = await self._read(f"{_CHANGES}/{cursor}")
                cursor, more = reading["cursor"], reading.get("more", False)
                yield reading
        raise SubscriptionLost

    async def _read(self, uri: str) -> Data:
        (content,) = (await self.client.read_resource(uri)).contents
        assert isinstance(content, types.TextResourceContents)
        return cast("Data", orjson.loads(content.text))


@asynccontextmanager
async def remote_client(url: str) -> AsyncIterator[ToolClient]:
    statuses: list[int] = []

    async def keep_status(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    address, headers = _endpoint(url), {"Authorization": f"Bearer {_token()}"}
    timeout = httpx2.Timeout(10, read=None)
    try:
        async with (
            httpx2.AsyncClient(
                headers=headers, timeout=timeout, trust_env=False, event_hooks={"response": [keep_status]}
            ) as http,
            Client(streamable_http_client(address, http_client=http), read_timeout_seconds=_CALL_SECONDS) as client,
        ):
            yield RemoteClient(client)
    except Exception as error:  # noqa: BLE001 - the SDK wraps every failure, ours too, in its task groups
        raise _explained(error, address, statuses[-1] if statuses else None) from None


def _endpoint(url: str) -> str:
    try:
        parts = urlsplit(with_scheme(url.strip()))
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        usable = False
    if not usable:
        raise InvalidArgument("--url is not the address of a bridge.", "Write it as http://127.0.0.1:8000")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/mcp')}/mcp"


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise ConfigurationError(
            f"--url needs a token in {TOKEN_VARIABLE}.", "Make one there with `ambient-bridge token create NAME`."
        )
    remember_secret(token)
    return token


def _explained(error: Exception, address: str, status: int | None) -> Exception:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if not isinstance(error, MCPError | SubscriptionLost | httpx2.HTTPError | TimeoutError):
        return error
    if status == 401:
        return Forbidden(
            f"The bridge rejected the token in {TOKEN_VARIABLE}.", "It is wrong, expired or revoked. Make a new one."
        )
    if status == 429:
        return RateLimited("The bridge has had too many requests.")
    if status and status >= 300:
        return BridgeUnreachable(
            f"{address} answered HTTP {status}.", "Check --url, and that MCP_ALLOWED_HOSTS there has its host name."
        )
    if isinstance(error, MCPError) and isinstance(error.data, dict) and "message" in error.data:
        return failure(error.data)
    if isinstance(error, SubscriptionLost):
        return BridgeUnreachable("The bridge ended the stream.", "It has stopped, or the token is no longer good.")
    return BridgeUnreachable(f"No bridge answers at {address}: {str(error).rstrip('.') or type(error).__name__}.")
