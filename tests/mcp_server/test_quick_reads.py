"""A quick read is answered exactly as the SDK would answer it, and all that the SDK would refuse is still refused."""

import json

import pytest

from ambient_bridge.mcp_server import quick_reads

MODERN, LEGACY = "2026-07-28", "2025-11-25"
ENVELOPE = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
DESK = {"name": "ha_get_entity", "arguments": {"entity_id": "light.desk"}}
HELLO = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


async def post(served, version, params, headers=(), client="tester", **fields):
    sent = {
        "Authorization": f"Bearer {await served.token(client)}",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": version,
    }
    if version == MODERN:
        sent |= {"Mcp-Method": "tools/call", "Mcp-Name": params["name"]}
        params = {"_meta": ENVELOPE} | params
    message = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params} | fields
    return await served.http.post("/mcp", json=message, headers=sent | dict(headers))


def outcome(response):
    events = [line.removeprefix("data: ") for line in response.text.splitlines() if line.startswith("data: {")]
    body = events[-1] if events else response.text
    return (
        response.status_code,
        response.headers.get("content-type", "").partition(";")[0],
        body.startswith("{") and json.loads(body),
    )


async def test_each_call_gets_what_the_sdk_alone_would_give(serve, still_hub, monkeypatch):
    served = await serve(still_hub)
    calls = [
        (DESK, {}, {}),
        (DESK, {}, {"id": "a"}),
        ({"name": "ha_search_entities", "arguments": {"query": "书房"}}, {}, {}),
        ({"name": "ha_search_entities", "arguments": {"query": "xyzzy"}}, {}, {}),
        (DESK | {"arguments": {"entity_id": "light.none"}}, {}, {}),
        (DESK | {"arguments": []}, {}, {}),
        (DESK | {"_meta": 3}, {}, {}),
        (DESK | {"_meta": ENVELOPE}, {}, {}),
        (DESK, {"Mcp-Name": "ha_control"}, {}),
        (DESK, {"Content-Type": "text/plain"}, {}),
        (DESK, {"Accept": "application/json"}, {}),
        (DESK, {}, {"id": True}),
        (DESK, {}, {"id": None}),
        (DESK, {}, {"jsonrpc": "1.0"}),
    ]

    async def outcomes():
        return [
            outcome(await post(served, version, params, headers, **fields))
            for version in (MODERN, LEGACY, "2025-06-18", "2025-03-26", "1999-01-01")
            for params, headers, fields in calls
        ]

    quick = await outcomes()
    assert "content-length" in (await post(served, LEGACY, DESK)).headers
    monkeypatch.setattr(quick_reads, "QUICK_TOOLS", ())
    assert "content-length" not in (await post(served, LEGACY, DESK)).headers
    assert quick == await outcomes()


@pytest.mark.parametrize(("client", "status"), [("tester", 200), ("another", 404)])
async def test_a_session_serves_quick_reads_to_its_own_caller_alone(serve, still_hub, client, status):
    served = await serve(still_hub)
    opened = await post(served, LEGACY, HELLO, method="initialize")
    session = {"Mcp-Session-Id": opened.headers["mcp-session-id"]}
    assert (await post(served, LEGACY, DESK, session, client)).status_code == status


@pytest.mark.parametrize("version", ["2025-06-18", LEGACY])
async def test_in_a_session_the_stream_has_the_events_that_the_sdk_would_send(serve, still_hub, monkeypatch, version):
    served = await serve(still_hub)

    async def stream():
        opened = await post(served, version, HELLO | {"protocolVersion": version}, method="initialize")
        response = await post(served, version, DESK, {"Mcp-Session-Id": opened.headers["mcp-session-id"]})
        assert response.headers["mcp-session-id"] == opened.headers["mcp-session-id"]
        return [line for line in response.text.splitlines() if not line.startswith("data: {")], outcome(response)

    quick = await stream()
    monkeypatch.setattr(quick_reads, "QUICK_TOOLS", ())
    assert quick == await stream()
