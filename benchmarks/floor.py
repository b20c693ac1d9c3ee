"""The floor: a tool that does nothing, on the same SDK. Its argument is the port."""

import sys

import mcp_types as types
import uvicorn
from mcp.server.lowlevel import Server


async def list_tools(context, params):
    return types.ListToolsResult(tools=[types.Tool(name="nothing", input_schema={"type": "object"})])


async def call_tool(context, params):
    return types.CallToolResult(content=[types.TextContent(text="{}")])


if __name__ == "__main__":
    server = Server("floor", on_list_tools=list_tools, on_call_tool=call_tool)
    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
