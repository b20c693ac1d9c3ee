"""The hub's errors as MCP log messages.

A legacy client that sets a logging level gets new warnings and errors within about 3 s, and is told when the hub goes
and comes back. Reading the hub's log needs an administrator's token.
"""

import time
from collections.abc import Mapping
from typing import Any, get_args

import mcp_types as types
from mcp.server.connection import allowed_log_levels

from ambient_bridge.bridge import Bridge
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.home.caller import Caller
from ambient_bridge.mcp_server.peers import Context, is_modern
from ambient_bridge.redaction import Json
from ambient_bridge.tools.catalogue import invoke

LEVELS: tuple[types.LoggingLevel, ...] = get_args(types.LoggingLevel)
# The hub announces no new log entry unless its owner has turned that on.
LOOK_SECONDS = 3


class HubLog:
    """One reader's place in the hub's log, and in the link's comings and goings."""

    def __init__(self, bridge: Bridge, caller: Caller) -> None:
        self._bridge, self._origin = bridge, Origin(caller)
        self._seen: list[Any] | None = None
        self._looked = -float(LOOK_SECONDS)
        self._was_down = False

    async def news(self) -> list[tuple[types.LoggingLevel, Json]]:
        """What is new since the last look. The first look only finds its place."""
        if time.monotonic() - self._looked < LOOK_SECONDS:
            return []
        self._looked = time.monotonic()
        problem = self._bridge.hub.problem
        was_down, self._was_down = self._was_down, problem is not None
        if problem:
            return [] if was_down else [("error", problem.as_json())]
        news: list[tuple[types.LoggingLevel, Json]] = [("notice", "Home Assistant is back.")] if was_down else []
        reply = await invoke(self._bridge, self._origin, "ha_get_logs", {"limit": 50})
        if not reply.is_error:
            entries: Any = reply.data["entries"]
            fresh = [entry for entry in reversed(entries) if self._seen is not None and entry not in self._seen]
            news += [(next((level for level in LEVELS if level == e["level"]), "error"), e) for e in fresh]
            self._seen = entries
        return news


def message(level: types.LoggingLevel, data: Json) -> types.LoggingMessageNotification:
    params = types.LoggingMessageNotificationParams(level=level, logger="home-assistant", data=data)
    return types.LoggingMessageNotification(params=params)


async def tell_failure(context: Context, error: Mapping[str, Json]) -> None:
    """The modern era has log messages only within a request, at the level that the request names."""
    asked = is_modern(context) and "error" in allowed_log_levels(context.protocol_version, context.meta)
    if asked and str(error["error"]).startswith("hub_"):
        await context.session.send_notification(message("error", dict(error)), context.request_id)
