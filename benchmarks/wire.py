"""A bare MCP client on one kept-alive connection, so that the time measured is the server's."""

import http.client
import json
import socket
from itertools import count
from urllib.parse import urlsplit

MODERN, LEGACY = "2026-07-28", "2025-11-25"
_CLIENT = {"name": "benchmark", "version": "1"}


class Wire:
    def __init__(self, url, token, version):
        address = urlsplit(url)
        self._path, self._version, self._ids = address.path, version, count()
        self._connection = http.client.HTTPConnection(address.netloc, timeout=120)
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": version,
        }
        if version == LEGACY:
            self.request("initialize", {"protocolVersion": version, "capabilities": {}, "clientInfo": _CLIENT})
            self._post({"method": "notifications/initialized"}, {})

    def call(self, tool, arguments):
        """The text of a call that must succeed."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {result['content'][0]['text'][:300]}")
        return result["content"][0]["text"]

    def request(self, method, params):
        headers = {}
        if self._version == MODERN:
            headers = {"Mcp-Method": method} | ({"Mcp-Name": params["name"]} if "name" in params else {})
            meta = {"protocolVersion": MODERN, "clientCapabilities": {}, "clientInfo": _CLIENT}
            params = params | {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}
        body = self._post({"id": next(self._ids), "method": method, "params": params}, headers)
        events = [line[5:] for line in body.splitlines() if line.startswith(b"data:")]
        message = json.loads(events[-1] if events else body)
        if "error" in message:
            raise RuntimeError(f"{method} failed: {message['error']}")
        return message["result"]

    def wake(self):
        """A server drops a connection that has been idle for a few seconds."""
        self._connection.close()
        self._connection.connect()
        self._connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _post(self, message, headers):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._connection.request("POST", self._path, body, self._headers | headers)
        response = self._connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        return response.read()
