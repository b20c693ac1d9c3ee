"""Who is at the other end of a request."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ambient_bridge.bridge import Bridge
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.home.caller import Caller

Context: TypeAlias = ServerRequestContext[Any]

_TRACE_ID = re.compile(r"[^\x00-\x1f\x7f]{1,128}")


@dataclass(frozen=True, slots=True)
class Peers:
    bridge: Bridge
    local_caller: Caller | None
    """Over HTTP there is none: the bearer token check puts `caller` and `base_url` in the request's scope."""

    def origin(self, context: Context) -> Origin:
        meta: dict[str, Any] = dict(context.meta or {})
        trace_id = meta.get("trace_id")
        trace_id = trace_id if isinstance(trace_id, str) and _TRACE_ID.fullmatch(trace_id) else None
        progress = context.session.report_progress
        if self.local_caller:
            return Origin(self.local_caller, trace_id, None, progress)
        assert context.request is not None
        return Origin(context.request.scope["caller"], trace_id, context.request.scope["base_url"], progress)


def is_modern(context: Context) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS
