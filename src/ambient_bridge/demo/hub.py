"""Serve the demo home on loopback, for as long as a `with` block lasts. Each start is a fresh home."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from ambient_bridge.demo.connection import Connection
from ambient_bridge.demo.house import House
from ambient_bridge.demo.recording import load_recording
from ambient_bridge.demo.rest import respond


@dataclass(frozen=True)
class DemoHub:
    url: str
    token: str = field(repr=False)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the program that embeds the demo."""
        yield


@asynccontextmanager
async def demo_hub(port: int = 0) -> AsyncIterator[DemoHub]:
    house, token = House(load_recording()), secrets.token_urlsafe(32)

    async def websocket(socket: WebSocket) -> None:
        await Connection(house, socket).serve(token)

    async def rest(request: Request) -> Response:
        return respond(house, token, request)

    routes = [
        WebSocketRoute("/api/websocket", websocket),
        Route("/api/{path:path}", rest, methods=["GET", "POST", "DELETE"]),
    ]
    # At a lower level uvicorn would log each frame, the token among them.
    config = uvicorn.Config(
        Starlette(routes=routes), ws="websockets-sansio", lifespan="off", log_config=None, log_level="warning"
    )
    server = _Server(config)
    # The port listens from here on, so a client that comes before the server's first turn simply waits.
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield DemoHub(url, token)
        finally:
            server.should_exit = True
            await serving
