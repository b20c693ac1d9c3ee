"""Speak Home Assistant's raw protocol from a test: synchronous, and with none of the product's code."""

import json
import time
from contextlib import contextmanager

import httpx
from websockets.sync.client import connect

TIMEOUT = 60


class CommandError(Exception):
    """The hub answered a command with an error."""

    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.code, self.message = error["code"], error["message"]


class Socket:
    """One signed-in connection. Events that arrive before a result wait in `events`."""

    def __init__(self, connection):
        self.connection, self.events, self._id = connection, [], 0

    def command(self, type, /, **fields):
        self._id += 1
        self.connection.send(json.dumps({"id": self._id, "type": type, **fields}))
        while (message := json.loads(self.connection.recv(TIMEOUT)))["type"] == "event":
            self.events.append(message["event"])
        if "error" in message:
            raise CommandError(message["error"])
        return message.get("result")

    def event(self, timeout=5):
        return self.events.pop(0) if self.events else json.loads(self.connection.recv(timeout))["event"]


class HubClient:
    def __init__(self, url, token):
        self.url, self._token = url, token

    @contextmanager
    def socket(self, token=None):
        address = f"{self.url.replace('http', 'ws', 1)}/api/websocket"
        # No pings: while a test leaves events unread, the answer to one waits behind them, and the socket would close.
        options = {"proxy": None, "max_size": None, "compression": None, "ping_interval": None}
        with connect(address, open_timeout=TIMEOUT, **options) as connection:
            connection.recv(TIMEOUT)
            connection.send(json.dumps({"type": "auth", "access_token": token or self._token}))
            if (answer := json.loads(connection.recv(TIMEOUT)))["type"] != "auth_ok":
                raise CommandError({"code": answer["type"], "message": answer["message"]})
            yield Socket(connection)

    def command(self, type, /, **fields):
        """The result of one WebSocket command; a refusal raises `CommandError`."""
        with self.socket() as socket:
            return socket.command(type, **fields)

    def request(self, method, path, json=None):
        """The `httpx.Response` of a REST request, whatever its status."""
        headers = {"Authorization": f"Bearer {self._token}"}
        # Plain HTTP on loopback: loading the trust store would cost more than the request.
        options = {"timeout": TIMEOUT, "trust_env": False, "verify": False}
        return httpx.request(method, self.url + path, json=json, headers=headers, **options)

    def rest(self, method, path, json=None):
        """The JSON body of a REST request, such as `rest("GET", "/api/states")`; a failure raises."""
        response = self.request(method, path, json)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def call(self, service, /, **data):
        """Call `domain.service` and wait for it. `return_response=True` asks for its response."""
        domain, name = service.split(".")
        wanted = data.pop("return_response", False)
        return self.command("call_service", domain=domain, service=name, service_data=data, return_response=wanted)

    def add_guard(self):
        """Add the guard as an owner does, and return the ID of its entry."""
        flows = "/api/config/config_entries/flow"
        flow = self.rest("POST", flows, {"handler": "ambient_bridge"})
        return self.rest("POST", f"{flows}/{flow['flow_id']}", {})["result"]["entry_id"]

    def state(self, entity_id):
        """The whole state, or None for an entity that has none."""
        response = self.request("GET", f"/api/states/{entity_id}")
        return None if response.status_code == 404 else response.raise_for_status().json()

    def wait_for_state(self, entity_id, state, timeout=5):
        deadline = time.monotonic() + timeout
        with self.socket() as socket:
            socket.command("subscribe_entities", entity_ids=[entity_id])
            seen = None
            while seen != state:
                try:
                    event = socket.event(max(deadline - time.monotonic(), 0.05))
                except TimeoutError:
                    raise AssertionError(f"{entity_id} is {seen!r} after {timeout} s, not {state!r}") from None
                change = event.get("a", {}).get(entity_id) or event.get("c", {}).get(entity_id, {}).get("+", {})
                seen = change.get("s", seen)
        return self.state(entity_id)
