import json
import random
import time

import time_machine

from ambient_bridge.mcp_server.resumption import MOST_BYTES, SessionEvents

VERSION = "2025-11-25"


async def open_session(served, name):
    headers = {"Authorization": f"Bearer {await served.token(name)}", "Accept": "application/json, text/event-stream"}
    hello = {"protocolVersion": VERSION, "capabilities": {}, "clientInfo": {"name": name, "version": "1"}}
    reply = await served.http.post("/mcp", headers=headers, json=rpc("initialize", hello, id=0))
    headers |= {"Mcp-Session-Id": reply.headers["mcp-session-id"], "MCP-Protocol-Version": VERSION}
    await served.http.post("/mcp", headers=headers, json=rpc("notifications/initialized", {}))
    return headers


def rpc(method, params, **id):
    return {"jsonrpc": "2.0", "method": method, "params": params, **id}


async def first(served, field, method, headers, body=None):
    """Read a stream up to this field, and hang up."""
    async with served.http.stream(method, "/mcp", headers=headers, json=body) as stream:
        lines = stream.aiter_lines()
        async for line in lines:
            if line.startswith(field) and (value := line.removeprefix(field).strip()):
                await lines.aclose()
                return value
    return None


async def test_a_dropped_stream_resumes_with_its_own_answer_and_never_another_callers(hub, serve):
    served = await serve(hub)
    sessions = {id: await open_session(served, id) for id in ("light.hallway", "light.study")}
    marks = {}
    for id, headers in sessions.items():
        call = rpc("tools/call", {"name": "ha_get_entity", "arguments": {"entity_id": id}}, id=1)
        marks[id] = (await served.http.post("/mcp", headers=headers, json=call)).text.split("id: ")[1].split()[0]

    assert len(set(marks.values())) == 1
    for id, headers in sessions.items():
        replayed = await first(served, "data:", "GET", headers | {"Last-Event-ID": marks[id]})
        assert json.loads(replayed)["result"]["structuredContent"]["entity_id"] == id
    stolen = sessions["light.hallway"] | {
        "Authorization": sessions["light.study"]["Authorization"],
        "Last-Event-ID": "1",
    }
    assert (await served.http.get("/mcp", headers=stolen)).status_code == 404


async def test_a_session_keeps_only_so_many_bytes_and_replays_no_stream_with_a_gap():
    events, replayed = SessionEvents(), []

    async def take(event):
        replayed.append(event.message)

    start = await events.store_event("a", None)
    await events.store_event("a", "alike " * MOST_BYTES)
    assert (await events.replay_events_after(start, take), replayed) == ("a", ["alike " * MOST_BYTES])
    await events.store_event("a", random.Random(0).randbytes(MOST_BYTES))
    assert await events.replay_events_after(start, take) is None


async def test_a_session_keeps_100_events_for_5_minutes():
    events, replayed = SessionEvents(), []

    async def take(event):
        replayed.append(event.message)

    ids = [await events.store_event("a", f"message {number}") for number in range(101)]

    assert await events.replay_events_after(ids[0], take) is None
    assert (await events.replay_events_after(ids[1], take), len(replayed)) == ("a", 99)
    with time_machine.travel(time.time() + 301):
        assert await events.replay_events_after(ids[-1], take) is None
