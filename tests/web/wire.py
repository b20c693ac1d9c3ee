"""MCP requests by hand, for tests that look at the HTTP around them."""

import json

ACCEPT = {"Accept": "application/json, text/event-stream"}
MODERN = "2026-07-28"
LEGACY = "2025-11-25"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def modern(token, method="tools/list", headers=None, **params):
    """Arguments for `http.post("/mcp", ...)`."""
    meta = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    routing = {"Mcp-Protocol-Version": MODERN, "Mcp-Method": method}
    routing |= {"Mcp-Name": params["name"]} if "name" in params else {}
    return {
        "json": {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": meta}},
        "headers": ACCEPT | routing | (bearer(token) if token else {}) | (headers or {}),
    }


async def status_with(served, token, **headers):
    return (await served.http.post("/mcp", **modern(token, headers=headers))).status_code


def rpc(method, **params):
    """The body of a legacy request."""
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def result_of(response):
    """The result in a reply, whether that is JSON or a stream."""
    assert response.status_code == 200, response.text
    return json.loads(response.text.rpartition("\ndata: ")[2])["result"]


async def legacy_session(served, token, **capabilities):
    """The headers that carry on a new legacy session."""
    hello = {"protocolVersion": LEGACY, "capabilities": capabilities, "clientInfo": {"name": "by hand", "version": "1"}}
    headers = ACCEPT | bearer(token)
    opened = await served.http.post(
        "/mcp", json={"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}, headers=headers
    )
    headers |= {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"], "Mcp-Protocol-Version": LEGACY}
    await served.http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"}, headers=headers)
    return headers


async def open_stream(served, token, era):
    """A response that has begun, and that the server has no reason to end."""
    if era == "legacy":
        request = served.http.build_request("GET", "/mcp", headers=await legacy_session(served, token))
    else:
        listen = modern(token, "subscriptions/listen", notifications={"toolsListChanged": True})
        request = served.http.build_request("POST", "/mcp", **listen)
    response = await served.http.send(request, stream=True)
    assert (response.status_code, response.headers["Content-Type"][:17]) == (200, "text/event-stream")
    return response
