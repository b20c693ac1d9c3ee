"""Playing media and announcing."""

from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.requests.announce import AnnounceRequest
from ambient_bridge.control.requests.play_media import PlayMediaRequest
from ambient_bridge.tools.tool import ToolCall, write_tool


@write_tool("Play media", destructive=False, open_world=True)
async def ha_play_media(call: ToolCall, request: PlayMediaRequest) -> OperationReport:
    """Play the first match for query, or a media_id, on a player or in a room."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Announce a message", destructive=True, open_world=True)
async def ha_announce(call: ToolCall, request: AnnounceRequest) -> OperationReport:
    """Say a message aloud on speakers, in a place or, with neither, through the home."""
    return await call.bridge.pipeline.submit(call.origin, request)
