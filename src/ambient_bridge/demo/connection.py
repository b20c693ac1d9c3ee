"""One WebSocket connection to the demo hub: sign-in, commands and subscriptions."""

import asyncio
import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from ambient_bridge.demo import commands
from ambient_bridge.demo.house import USER_ID, House, LogbookCause, Refusal, State
from ambient_bridge.demo.recording import Json, iso
from ambient_bridge.demo.services import Services
from ambient_bridge.tasks import in_background


class Connection:
    def __init__(self, house: House, socket: WebSocket) -> None:
        self._house, self._socket = house, socket
        self._outbox: asyncio.Queue[str] = asyncio.Queue()
        self._subscriptions: dict[int, Callable[[State, State], Json | None]] = {}

    async def serve(self, token: str) -> None:
        with suppress(WebSocketDisconnect):
            if await self._sign_in(token):
                await self._converse()

    async def _sign_in(self, token: str) -> bool:
        version = {"ha_version": self._house.recording["replies"]["get_config"]["version"]}
        await self._socket.accept()
        await self._socket.send_json({"type": "auth_required", **version})
        offered = json.loads(await self._receive()).get("access_token")
        if secrets.compare_digest(str(offered).encode(), token.encode()):
            await self._socket.send_json({"type": "auth_ok", **version})
            return True
        await self._socket.send_json({"type": "auth_invalid", "message": "Invalid access token or password"})
        await self._socket.close()
        return False

    async def _receive(self) -> str:
        frame = await self._socket.receive()
        if frame["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        return str(frame["text"])

    async def _converse(self) -> None:
        async with in_background(self._write()):
            self._house.listeners.append(self._announce)
            try:
                while True:
                    self._handle(json.loads(await self._receive()))
            finally:
                self._house.listeners.remove(self._announce)

    async def _write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # the reader notices the close too, and ends the connection
            while True:
                await self._socket.send_text(await self._outbox.get())

    def _send(self, id: int, type: str, **fields: Any) -> None:
        self._outbox.put_nowait(json.dumps({"id": id, "type": type, **fields}))

    def _handle(self, message: Json) -> None:
        id = message["id"]
        if message["type"] == "ping":
            self._send(id, "pong")
            return
        try:
            self._send(id, "result", success=True, result=self._result(message))
        except Refusal as error:
            self._send(id, "result", success=False, error={"code": error.code, "message": str(error)})
        except (KeyError, TypeError, ValueError) as error:
            reason = f"A field is missing or not valid: {error}"
            self._send(id, "result", success=False, error={"code": "invalid_format", "message": reason})
        if message["type"] == "subscribe_entities":
            wanted = message.get("entity_ids") or self._house.states
            snapshot = {key: state.compressed() for key, state in self._house.states.items() if key in wanted}
            self._send(id, "event", event={"a": snapshot})

    def _result(self, message: Json) -> Any:
        match message["type"]:
            case "call_service":
                return self._call(message)
            case "subscribe_entities":
                wanted = message.get("entity_ids") or self._house.states
                self._subscriptions[message["id"]] = lambda old, new: (
                    _diff(old, new) if new.entity_id in wanted else None
                )
            case "subscribe_events":
                if message.get("event_type") in (None, "state_changed"):  # nothing else happens in the demo home
                    self._subscriptions[message["id"]] = _state_changed
            case "unsubscribe_events":
                self._subscriptions.pop(message["subscription"], None)
            case _:
                return commands.answer(self._house, message)
        return None

    def _call(self, message: Json) -> Json:
        domain, service = message["domain"], message["service"]
        explained = {"user_id": USER_ID, "domain": domain, "service": service, "event_type": "call_service"}
        cause = LogbookCause({f"context_{key}": value for key, value in explained.items()}, user_id=USER_ID)
        data = (message.get("service_data") or {}) | (message.get("target") or {})
        wanted = bool(message.get("return_response"))
        response = Services(self._house).call(f"{domain}.{service}", data, cause, wants_response=wanted)
        return {"context": cause.context} | ({"response": response} if wanted else {})

    def _announce(self, old: State, new: State) -> None:
        for id, describe in self._subscriptions.items():
            if event := describe(old, new):
                self._send(id, "event", event=event)


def _diff(old: State, new: State) -> Json:
    added: Json = {"lu": new.updated} if old.state == new.state else {"s": new.state, "lc": new.changed}
    if attributes := {k: v for k, v in new.attributes.items() if k not in old.attributes or old.attributes[k] != v}:
        added["a"] = attributes
    return {"c": {new.entity_id: {"+": added | {"c": new.context}}}}


def _state_changed(old: State, new: State) -> Json:
    data = {"entity_id": new.entity_id, "old_state": old.whole(), "new_state": new.whole()}
    fired = {"origin": "LOCAL", "time_fired": iso(new.updated), "context": new.context}
    return {"event_type": "state_changed", "data": data, **fired}
