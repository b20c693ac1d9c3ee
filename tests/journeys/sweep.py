"""Call every read tool on everything that it can be asked about. A new tool is swept up by its arguments."""

import asyncio
import json
from dataclasses import dataclass

from ambient_bridge.tools.catalogue import all_tools

# What a tool needs beside its subject, or says more with.
EXTRAS = {
    "ha_wait_for": {"state": "never", "timeout_seconds": 0},
    "ha_get_area": {"include_entities": True},
    "ha_get_openings": {"state": "any"},
    "ha_find_low_batteries": {"threshold": 100},
}
_AT_ONCE = 16


@dataclass(frozen=True)
class Exchange:
    tool: str
    arguments: dict
    data: dict
    failed: bool
    whole: str
    """All that the client received, chart points included, but for a picture's bytes."""


async def ask(assistant, tool, arguments):
    result = await assistant.client.call_tool(tool, arguments)
    whole = json.dumps([result.content[0].text, result.structured_content, result.meta], ensure_ascii=False)
    return Exchange(
        tool, arguments, result.structured_content or json.loads(result.content[0].text), result.is_error, whole
    )


async def pages(assistant, tool, arguments):
    fields = all_tools()[tool].arguments.model_fields
    paged = "cursor" in fields
    found = [
        await ask(assistant, tool, arguments | EXTRAS.get(tool, {}) | ({"limit": 100} if "limit" in fields else {}))
    ]
    while paged and (cursor := found[-1].data.get("next_cursor")):
        found.append(await ask(assistant, tool, found[-1].arguments | {"cursor": cursor}))
    return found


async def sweep(assistant):
    await assistant.bridge.hub.barrier()
    home = await assistant.bridge.visible(assistant.caller)
    ids = sorted(entity.id for entity in home)
    subjects = {
        "entity_id": ids,
        "automation": [id for id in ids if id.startswith("automation.")],
        "routine": [id for id in ids if id.startswith(("automation.", "script.", "scene."))],
        "device": sorted({entity.device_id for entity in home} - {None}),
        "area": sorted(home.whole.areas),
        "floor": sorted(home.whole.floors),
        "domain": sorted({entity.domain for entity in home}),
    }
    calls = []
    for tool in (tool for tool in all_tools().values() if not tool.writes):
        fields = tool.arguments.model_fields
        required = {name for name, field in fields.items() if field.is_required()}
        assert required <= subjects.keys(), f"The sweep cannot fill in {tool.name}'s {required}"
        calls += [] if required else [(tool.name, {})]
        calls += [(tool.name, {name: value}) for name in required or fields for value in subjects.get(name, ())]
    exchanges = await _all(assistant, calls)
    dashboards = [
        ("ha_get_dashboard", {"dashboard": dashboard["url_path"]})
        for listed in exchanges
        for dashboard in (listed.data.get("dashboards", ()) if listed.tool == "ha_get_dashboard" else ())
    ]
    runs = [
        ("ha_get_automation_trace", {"automation": listed.arguments["automation"], "run_id": run["run_id"]})
        for listed in exchanges
        if listed.tool == "ha_get_automation_traces"
        for run in listed.data.get("runs", ())
    ]
    return exchanges + await _all(assistant, runs + dashboards)


async def _all(assistant, calls):
    turn = asyncio.Semaphore(_AT_ONCE)

    async def in_turn(tool, arguments):
        async with turn:
            return await pages(assistant, tool, arguments)

    return [exchange for found in await asyncio.gather(*(in_turn(*call) for call in calls)) for exchange in found]


def faults(exchanges):
    """The bridge's own errors, and the read tools that never once gave an answer."""
    crashed = {(e.tool, str(e.arguments)) for e in exchanges if e.failed and e.data["error"] == "internal_error"}
    reads = {name for name, tool in all_tools().items() if not tool.writes}
    return sorted(crashed) + sorted(reads - {exchange.tool for exchange in exchanges if not exchange.failed})
