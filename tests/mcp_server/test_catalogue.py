import asyncio
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.mcp_server.tools import listing
from ambient_bridge.tools.catalogue import all_tools, invoke

NAMES_SERVICES = 'version = 1\n[[allow]]\nname = "One service"\nservices = ["light.turn_on"]'
PORTABLE = {"type", "description", "enum", "minimum", "maximum", "maxItems", "default"}
PORTABLE |= {"items", "properties", "required", "additionalProperties"}
TYPES = ("object", "array", "string", "number", "integer", "boolean")


def faults(schema, path):
    yield from (f"{path} uses {key}" for key in schema.keys() - PORTABLE)
    if schema.get("type") not in TYPES:
        yield f"{path} has not one type"
    if schema.get("type") == "array":
        yield from faults(schema.get("items", {}), f"{path}[]")
    yield from (
        f"{path} requires a missing {name}" for name in schema.get("required", ()) if name not in schema["properties"]
    )
    for name, part in schema.get("properties", {}).items():
        yield from faults(part, f"{path}.{name}")


def test_the_lint_finds_what_clients_choke_on():
    schema = {
        "type": "object",
        "properties": {"a": {"$ref": "#"}, "b": {"type": ["string", "null"]}, "c": {"type": "array"}},
    }

    assert {fault.split()[0] for fault in faults(schema, "")} == {".a", ".b", ".c[]"}


@pytest.mark.parametrize("name", all_tools())
def test_every_schema_is_portable_and_every_hint_is_set(name):
    tool = listing(all_tools()[name])

    assert [*faults(tool.input_schema, "input"), *faults(tool.output_schema, "output")] == []
    assert (tool.input_schema["type"], tool.input_schema["additionalProperties"]) == ("object", False)
    hints = tool.annotations
    assert None not in (hints.read_only_hint, hints.destructive_hint, hints.open_world_hint)
    assert hints.read_only_hint or {"dry_run", "op_id"} <= tool.input_schema["properties"].keys()
    assert set(re.findall(r"\bha_\w+", tool.description)) <= all_tools().keys()


def test_hints_follow_openais_definitions():
    hints = {name: listing(tool).annotations for name, tool in all_tools().items()}

    harmless = {name for name, hint in hints.items() if not hint.read_only_hint and not hint.destructive_hint}
    assert harmless == {"ha_add_note", "ha_control", "ha_play_media"}
    assert not [name for name, hint in hints.items() if hint.read_only_hint and hint.destructive_hint]
    assert {name for name, hint in hints.items() if hint.open_world_hint} == {
        "ha_send_notification",
        "ha_notify_when",
        "ha_announce",
        "ha_play_media",
        "ha_call_action",
        "ha_run_routine",
        "ha_run_batch",
        "ha_save_automation",
        "ha_save_script",
        "ha_edit_dashboard",
    }


async def test_the_whole_catalogue_fits_in_32000_bytes(demo, connect):
    tools = (await (await connect(demo, policy=NAMES_SERVICES, scope="manage")).client.list_tools()).tools

    listed = [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools]
    assert len(tools) == len(all_tools())
    assert len(json.dumps(listed, separators=(",", ":"), ensure_ascii=False).encode()) <= 32_000


async def test_a_caller_can_call_only_what_it_lists(hub, connect):
    bridge = (await connect(hub)).bridge
    for scope, writes in (("read", 0), ("control", 13), ("manage", 22)):
        assistant = await connect(bridge, client=scope, scope=scope)
        tools = (await assistant.client.list_tools()).tools

        assert sum(not tool.annotations.read_only_hint for tool in tools) == writes
        for name in all_tools().keys() - {tool.name for tool in tools}:
            assert (await assistant.error(name))["error"] == "forbidden"


WORDS = st.sampled_from(
    [
        *("light.hallway", "lock.main_entrance", "automation.doorbell_notice", "sensor.house_energy", "scene.evening"),
        *("Kitchen", "todo.shopping_list", "24h", "9" * 30 + "d", "0001-01-01T00:00", "9999-12-31T23:59:59-23:00"),
        *("{{ 1 }}", "../..", "\ud800", "light.turn_on", "[[", "a: &a [*a]", "\x00", "-1", "1e400", "%s{0}"),
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=10) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


def nearly(schema):
    """Mostly of the declared shape, so that it gets past the first check."""
    if "properties" in schema:
        parts = {name: nearly(part) for name, part in schema["properties"].items() if not name.endswith("_seconds")}
        required = {name: parts.pop(name) for name in schema.get("required", ())}
        few = st.lists(st.sampled_from(sorted(parts)), max_size=3) if parts else st.just([])
        return few.flatmap(lambda names: st.fixed_dictionaries(required | {name: parts[name] for name in names}))
    shaped = {
        "string": WORDS,
        "integer": st.integers(),
        "number": st.floats(),
        "boolean": st.booleans(),
        "object": JUNK,
    }
    likely = st.lists(nearly(schema["items"]), max_size=2) if "items" in schema else shaped[schema["type"]]
    likely = st.sampled_from(schema["enum"]) if "enum" in schema else likely
    return st.sampled_from([likely] * 4 + [JUNK]).flatmap(lambda chosen: chosen)


async def test_malformed_arguments_give_no_traceback_and_no_write(hub, connect):
    assistant = await connect(
        hub, scope="manage", policy=NAMES_SERVICES + '\n[[confirm]]\nname = "Ask"\nkinds = ["light"]'
    )
    loop = asyncio.get_running_loop()

    def fuzz(name):
        @settings(max_examples=30)
        @given(nearly(listing(all_tools()[name]).input_schema))
        def check(arguments):
            arguments |= {"timeout_seconds": 0.01} if name == "ha_wait_for" else {}
            call = invoke(assistant.bridge, Origin(assistant.caller), name, arguments)
            reply = asyncio.run_coroutine_threadsafe(call, loop).result()
            assert reply.data.get("error") != "internal_error", name
            assert reply.text.encode()

        check()

    for name in all_tools():
        await asyncio.to_thread(fuzz, name)
    reading = {"get_forecasts", "get_events", "get_items"}
    assert [call for call in hub.calls() if call["service"] not in reading] == []
