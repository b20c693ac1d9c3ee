"""Asking Home Assistant's recorder about a period."""

from datetime import UTC, datetime
from typing import Any

from ambient_bridge.errors import Unsupported
from ambient_bridge.home.periods import Period
from ambient_bridge.hub.client import Hub


async def ask_recorder(hub: Hub, command: str, period: Period | None = None, /, **fields: object) -> Any:
    """The raw result, for this package alone."""
    if period:
        fields |= {"start_time": _iso(period.start), "end_time": _iso(period.end)}
    try:
        return await hub.query(command, **fields)
    except Unsupported:
        if "recorder" in hub.home.info.components:
            raise
        raise Unsupported(
            "Home Assistant's recorder is not running, so it keeps no history, logbook or statistics.",
            "Enable its recorder integration. Tools about the present are not affected.",
        ) from None


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()
