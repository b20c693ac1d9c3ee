"""Completing the arguments of prompts and resource templates, from the home that the caller may see."""

import mcp_types as types

from ambient_bridge.errors import BridgeError
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.mcp_server.peers import Context, Peers
from ambient_bridge.mcp_server.resource_table import RESOURCE_TYPES, SCHEME

_MOST_VALUES = 100
_WORDS = {"level": ("warning", "error", "critical"), "last": ("today", "yesterday", "24h", "7d", "30d")}
_TYPE_OF_ARGUMENT = {"entity_id": "entities", "automation": "automations"}


async def complete(peers: Peers, context: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
    try:
        choices = _choices(await peers.bridge.visible(peers.origin(context).caller), params)
    except BridgeError:
        choices = {}
    typed = fold(params.argument.value)
    found = [value for value, names in choices.items() if any(typed in name for name in (fold(value), *names))]
    found.sort(key=lambda value: (not fold(value).startswith(typed), value))
    completion = types.Completion(values=found[:_MOST_VALUES], total=len(found), has_more=len(found) > _MOST_VALUES)
    return types.CompleteResult(completion=completion)


def _choices(home: VisibleHome, params: types.CompleteRequestParams) -> dict[str, tuple[str, ...]]:
    """Each value, with the folded names that it also goes by."""
    argument = params.argument.name
    if argument == "area":
        return {area.id: area.names for area in home.areas.values()}
    if argument in _WORDS:
        return dict.fromkeys(_WORDS[argument], ())
    if isinstance(params.ref, types.ResourceTemplateReference):
        resource_type = RESOURCE_TYPES.get(params.ref.uri.removeprefix(SCHEME).partition("/")[0])
    else:
        resource_type = RESOURCE_TYPES.get(_TYPE_OF_ARGUMENT.get(argument, ""))
    return {entity.id: entity.names for entity in home if resource_type.holds(home, entity)} if resource_type else {}
