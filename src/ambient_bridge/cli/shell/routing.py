"""Which write tool a `do` means. It only chooses: the tool resolves the names again, and judges and refuses."""

from collections.abc import Collection, Sequence

from ambient_bridge.cli.shell.client import Data, ToolClient
from ambient_bridge.errors import Ambiguous, BridgeError, InvalidArgument
from ambient_bridge.home.kinds import GUARDED, ROUTINES

CONTROL, ACCESS, ROUTINE = "ha_control", "ha_control_access", "ha_run_routine"
ANNOUNCE, PLAY_MEDIA = "ha_announce", "ha_play_media"

_ONLY = dict.fromkeys(("lock", "unlock", "arm_home", "arm_away", "arm_night", "disarm"), ACCESS)
_ONLY |= dict.fromkeys(("enable", "disable"), ROUTINE)


def media_tool_for(action: str, arguments: Collection[str]) -> str | None:
    """Return the tool for announcing, or for playing something in particular. A bare `play` only resumes."""
    if action == "play" and ("query" in arguments or "media_id" in arguments):
        return PLAY_MEDIA
    return ANNOUNCE if action == "announce" else None


async def tool_for(
    client: ToolClient, action: str, targets: Sequence[str], kind: str | None = None, place: Data | None = None
) -> str:
    """Return the tool for an action on these targets, or on the `area` and `floor` that `place` holds."""
    if action in _ONLY:
        return _ONLY[action]
    if kind and kind.strip().lower() in GUARDED:
        return ACCESS
    if action == "close" and place and not (targets or kind) and await _finds_only_gates(client, place):
        return ACCESS
    tools = {tool for target in targets if (tool := await _tool_for_one(client, action, target))}
    if len(tools) > 1:
        raise InvalidArgument(
            "These targets do not go in one request: everyday devices, guarded ones and routines each have their own.",
            "Run one command for each.",
        )
    return tools.pop() if tools else ROUTINE if action == "run" else CONTROL


async def _tool_for_one(client: ToolClient, action: str, target: str) -> str | None:
    try:
        found = [await _entity(client, target)]
    except Ambiguous as error:
        namesakes = [await _entity(client, candidate.split()[0]) for candidate in error.candidates]
        found = [entity for entity in namesakes if _takes(entity, action)]
    except BridgeError:
        found = []
    is_settled = any(_takes(entity, action) or entity.get("members") for entity in found)
    if action in ("open", "close") and not is_settled and await _finds_only_gates(client, {"query": target}):
        return ACCESS
    tools = {await _reached_by(client, entity, set()) for entity in found}
    return tools.pop() if len(tools) == 1 else None


def _takes(entity: Data, action: str) -> bool:
    return any(row["action"] == action for row in entity.get("actions", ()))


async def _finds_only_gates(client: ToolClient, search: Data) -> bool:
    """Of what opens and closes, a garage has only its door. Where there is a blind too, that is meant."""
    try:
        gates, blinds = [await client.call("ha_search_entities", {**search, "kind": one}) for one in ("gate", "blind")]
    except BridgeError:
        return False
    return bool(gates.data.get("entities")) and not blinds.data.get("entities")


async def _reached_by(client: ToolClient, entity: Data, seen: set[str]) -> str:
    """A group is guarded only when all of it is. Any other goes to the tool that leaves guarded members alone."""
    if entity.get("kind") in ROUTINES:
        return ROUTINE
    if not entity.get("members"):
        return ACCESS if entity.get("kind") in GUARDED else CONTROL
    seen.add(entity["entity_id"])
    for member in entity["members"]:
        # A long list ends in words, such as "and 20 more".
        if " " in member or (
            member not in seen and await _reached_by(client, await _entity(client, member), seen) != ACCESS
        ):
            return CONTROL
    return ACCESS


async def _entity(client: ToolClient, reference: str) -> Data:
    return (await client.call("ha_get_entity", {"entity_id": reference})).data
