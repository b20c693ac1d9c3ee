"""The bridge in this process, with no server and no MCP SDK. The caller is `cli`.

Each run loads the whole home from the hub, whereas `--url` uses the live copy of a running bridge.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from ambient_bridge.bridge import Bridge, open_bridge
from ambient_bridge.cli import context
from ambient_bridge.cli.invocation import invocation
from ambient_bridge.cli.shell.client import Data, ToolClient, ToolResult, failure
from ambient_bridge.contract.answers import render
from ambient_bridge.contract.schemas import input_schema, output_schema
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.errors import HubUnreachable
from ambient_bridge.home.caller import CLI, Caller, Scope
from ambient_bridge.mcp_server.changes import ChangeFeed
from ambient_bridge.tools.catalogue import invoke, tools_for

# A revoked token changes no state, so a quiet feed is looked at this often.
_LOOK_AGAIN_SECONDS = 1


@dataclass(frozen=True, slots=True)
class LocalClient:
    bridge: Bridge
    origin: Origin

    async def call(self, tool: str, arguments: Mapping[str, object]) -> ToolResult:
        reply = await invoke(self.bridge, self.origin, tool, arguments)
        if reply.is_error:
            raise failure(reply.data)
        return ToolResult(reply.data, reply.chart, reply.picture.content if reply.picture else None)

    async def tools(self) -> list[Data]:
        return [
            {"name": tool.name, "title": tool.title, "description": tool.description}
            | {"inputSchema": input_schema(tool.arguments), "outputSchema": output_schema(tool.answer)}
            for tool in tools_for(self.bridge, self.origin.caller)
        ]

    @asynccontextmanager
    async def changes(self) -> AsyncIterator[AsyncIterator[Data]]:
        home = await self.bridge.visible(self.origin.caller)
        feed, changed = ChangeFeed(home.whole), asyncio.Event()
        stop = home.whole.watch(lambda *_: changed.set())
        try:
            yield self._readings(feed, feed.since(home, None).cursor, changed)
        finally:
            stop()

    async def _readings(self, feed: ChangeFeed, cursor: str, changed: asyncio.Event) -> AsyncIterator[Data]:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_AGAIN_SECONDS):
                    await changed.wait()
            changed.clear()
            try:
                reading = feed.since(await self.bridge.visible(self.origin.caller), cursor)
            except HubUnreachable:  # the hub's client has logged it, and reconnects by itself
                continue
            cursor = reading.cursor
            if reading.more:
                changed.set()
            yield render(reading).data


@asynccontextmanager
async def local_client(scope: Scope) -> AsyncIterator[ToolClient]:
    async with open_bridge(context.settings_with_database()) as bridge:
        yield LocalClient(bridge, Origin(Caller(CLI, CLI, scope), invocation.get().trace_id))
