"""Tools about Home Assistant itself and the bridge's link to it."""

import asyncio

from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import NoArguments
from ambient_bridge.hub import health
from ambient_bridge.hub.probe import probe
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.gaps import Gaps
from ambient_bridge.views.health import SystemHealth, system_health
from ambient_bridge.views.logs import LogFilter, Logs, logs


class ConnectionStatus(Answer):
    connected: bool
    reachable: bool
    authenticated: bool | None = None
    admin: bool | None = None
    message: str | None = None
    hint: str | None = None


class ServerInfo(Answer):
    version: str
    time_zone: str
    units: dict[str, str]


@read_tool("Connection status")
async def ha_connection_status(call: ToolCall, _: NoArguments) -> ConnectionStatus:
    """Whether Home Assistant is reachable and accepts the bridge's token. Use it when other tools fail."""
    found = await probe(call.bridge.hub)
    return ConnectionStatus(
        connected=found.connected,
        reachable=found.reachable,
        authenticated=found.authenticated,
        admin=found.admin,
        message=found.problem.message if found.problem else None,
        hint=found.problem.hint if found.problem else None,
    )


@read_tool("Server info")
async def ha_server_info(call: ToolCall, _: NoArguments) -> ServerInfo:
    """Home Assistant's version, time zone and units."""
    info = (await call.home()).whole.info
    return ServerInfo(version=info.version, time_zone=str(info.zone), units=dict(info.units))


@read_tool("System health")
async def ha_get_system_health(call: ToolCall, _: NoArguments) -> SystemHealth:
    """Home Assistant's integrations, repairs, updates, counts, people, sun times, CPU and memory."""
    hub, gaps = call.bridge.hub, Gaps()
    integrations, repairs = await asyncio.gather(
        gaps.attempt("Integrations", health.integrations(hub)), gaps.attempt("Repairs", health.repairs(hub))
    )
    return system_health(await call.home(), integrations, repairs, sorted(gaps.not_checked))


@read_tool("Hub log", looks_back=True)
async def ha_get_logs(call: ToolCall, asked: LogFilter) -> Logs:
    """Home Assistant's recent warnings and errors, newest first. level is the lowest to show."""
    entries = await health.log_entries(call.bridge.hub)
    return logs(await call.past(), entries, asked)
