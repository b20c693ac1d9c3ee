"""Listing and calling the tools."""

import base64
from functools import cache
from typing import Any

import mcp_types as types

from ambient_bridge.contract.schemas import input_schema, output_schema
from ambient_bridge.mcp_server.chart import CHART_RESULT_KEY, CHART_TOOL_META
from ambient_bridge.mcp_server.elicitation import Elicitation
from ambient_bridge.mcp_server.hub_log import tell_failure
from ambient_bridge.mcp_server.peers import Context, Peers
from ambient_bridge.tools.catalogue import Reply, all_tools, invoke, tools_for
from ambient_bridge.tools.tool import Tool


class Tools:
    def __init__(self, peers: Peers) -> None:
        self._peers, self._bridge = peers, peers.bridge
        self._elicitation = Elicitation(peers.bridge)

    async def list(self, context: Context, _: object) -> types.ListToolsResult:
        caller = self._peers.origin(context).caller
        return types.ListToolsResult(tools=[listing(tool) for tool in tools_for(self._bridge, caller)])

    async def call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        origin = self._peers.origin(context)
        if params.request_state is not None:
            return _result(await self._elicitation.resume(origin, params.request_state, params.input_responses or {}))
        reply = await invoke(self._bridge, origin, params.name, params.arguments or {})
        if reply.is_error:
            await tell_failure(context, reply.data)
        elif reply.data.get("status") == "pending" and all_tools()[params.name].writes:
            asked = await self._elicitation.ask(context, origin, reply)
            return _result(asked) if isinstance(asked, Reply) else asked
        return _result(reply)


@cache
def listing(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool.arguments),
        output_schema=output_schema(tool.answer),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes, destructive_hint=tool.destructive, open_world_hint=tool.open_world
        ),
        _meta=CHART_TOOL_META if tool.charted else None,
    )


def schema_of(name: str) -> dict[str, Any] | None:
    return listing(tool).input_schema if (tool := all_tools().get(name)) else None


def _result(reply: Reply) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=reply.text)]
    if reply.picture:
        data = base64.b64encode(reply.picture.content).decode()
        content.append(types.ImageContent(data=data, mime_type=reply.picture.media_type))
    return types.CallToolResult(
        content=content,
        structured_content=None if reply.is_error else reply.data,
        is_error=reply.is_error,
        _meta={CHART_RESULT_KEY: reply.chart} if reply.chart else None,
    )
