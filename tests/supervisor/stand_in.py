"""What an app meets of the Supervisor and of Home Assistant's ingress, on one loopback port, in front of a real hub.

Ingress has no sign-in here: the cookie `USER_COOKIE` names the user. Like a Supervisor whose sessions are not bound to
an app, it lets every user through.
"""

import asyncio
import json
import re
import secrets
import socket
from contextlib import asynccontextmanager, contextmanager, suppress

import httpx2
import uvicorn
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocketDisconnect
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from tests.fixtures.servers import http_client

SLUG = "0a1b2c3d_ambient_bridge"
HOSTNAME = SLUG.replace("_", "-")
PREFIX = "/api/hassio_ingress/Zm9y-the_tests"
USER_COOKIE = "ingress_session"

_MOST_MESSAGE_BYTES = 64 * 2**20
_FILTERED = re.compile(r"\.\./|<script>|concat\(|union.*select.*\(", re.IGNORECASE)
_NOT_PASSED_ON = {"content-length", "content-encoding", "transfer-encoding", "connection", "date"}
_USER_HEADERS = {"x-remote-user-id", "x-remote-user-name", "x-remote-user-display-name"}
# Home Assistant sets these on every reply, over an app's own.
_CORE_HEADERS = {"Referrer-Policy": "no-referrer", "X-Frame-Options": "SAMEORIGIN", "X-Content-Type-Options": "nosniff"}
_PANEL = f"""<!doctype html>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="same-origin">
<link rel="icon" href="data:,">
<title>Home Assistant</title>
<body style="margin: 0">
<iframe name="app" title="Ambient Bridge" src="{PREFIX}/" style="display: block; border: 0; width: 100%; height: 100vh">
</iframe>
"""


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self):
        yield


class StandInSupervisor:
    """Set `core_is_running` to False for the 502 of a Core that is starting, and `published_port` before a start."""

    def __init__(self, hub, mcp_port, ingress_port):
        self.hub, self.mcp_port, self.ingress_port = hub, mcp_port, ingress_port
        self.published_port, self.core_is_running = mcp_port, True
        self.url = self.token = self._http = None
        self._users = {}

    def new_token(self):
        """The app's token is made anew at each start."""
        self.token = secrets.token_hex(56)
        return self.token

    def user_id(self, name):
        """The ID of the hub's user of this name. Like a session, it is remembered when the user is gone."""
        if name not in self._users:
            self._users |= {user["name"]: user["id"] for user in self.hub.command("config/auth/list")}
        return self._users[name]

    @asynccontextmanager
    async def running(self):
        routes = [
            Route("/info", self._info),
            Route("/addons/self/info", self._app_info),
            WebSocketRoute("/core/websocket", self._core_socket),
            WebSocketRoute("/core/api/websocket", self._core_socket),
            Route("/core/api/{path:path}", self._core_rest, methods=["GET", "POST", "DELETE"]),
            Route(f"/app/{SLUG}{{page:path}}", self._panel),
            Route(f"{PREFIX}/{{path:path}}", self._ingress, methods=["GET", "POST", "DELETE"]),
        ]
        options = {"log_config": None, "log_level": "critical", "access_log": False, "proxy_headers": False}
        options |= {"lifespan": "off", "ws": "websockets-sansio", "ws_max_size": 4 * 2**20}
        options |= {"ws_per_message_deflate": False, "timeout_keep_alive": 300}
        server = _Server(uvicorn.Config(Starlette(routes=routes), **options))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            async with http_client(limits=httpx2.Limits(max_keepalive_connections=0)) as self._http:
                task = asyncio.create_task(server.serve([listener]))
                try:
                    yield self
                finally:
                    server.should_exit = True
                    await task

    def _has_token(self, request):
        return request.headers.get("authorization") == f"Bearer {self.token}"

    def _answer(self, request, data):
        return JSONResponse({"result": "ok", "data": data}) if self._has_token(request) else Response(status_code=401)

    async def _info(self, request):
        return self._answer(request, {"hostname": "homeassistant"})

    async def _app_info(self, request):
        names = {"slug": SLUG, "hostname": HOSTNAME, "dns": [f"{HOSTNAME}.local.hass.io"]}
        return self._answer(request, names | {"network": {f"{self.mcp_port}/tcp": self.published_port}})

    async def _core_rest(self, request):
        path = request.path_params["path"]
        if _FILTERED.search(f"{path}?{request.url.query}"):
            return Response(status_code=400)
        if not self._has_token(request):
            return Response(status_code=401)
        if path.startswith(("hassio/", "hassio_")):
            return Response(status_code=403)
        if not self.core_is_running:
            return Response(status_code=502)
        headers = {name: value for name, value in request.headers.items() if name in ("content-type", "accept")}
        headers["authorization"] = f"Bearer {self.hub.admin_token}"
        url = self.hub.url + _target(request).removeprefix("/core")
        try:
            reply = await self._http.request(request.method, url, headers=headers, content=await request.body())
        except httpx2.TransportError:
            return Response(status_code=502)
        return Response(reply.content, reply.status_code, media_type=reply.headers.get("content-type"))

    async def _core_socket(self, app):
        if not self.core_is_running or not self.hub.running:
            await app.send_denial_response(Response(status_code=502))
            return
        await app.accept()
        with suppress(WebSocketDisconnect, ConnectionClosed, OSError):
            await app.send_json({"type": "auth_required"})
            if (await app.receive_json()).get("access_token") != self.token:
                await app.send_json({"type": "auth_invalid", "message": "Invalid access"})
                return
            await app.send_json({"type": "auth_ok"})  # before Core has been reached
            address = f"{self.hub.url.replace('http', 'ws', 1)}/api/websocket"
            async with connect(address, proxy=None, compression=None, max_size=_MOST_MESSAGE_BYTES) as core:
                await core.recv()
                await core.send(json.dumps({"type": "auth", "access_token": self.hub.admin_token}))
                await core.recv()
                directions = [asyncio.create_task(relay(app, core)) for relay in (_to_core, _to_app)]
                await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
                for task in directions:
                    task.cancel()
                await asyncio.gather(*directions, return_exceptions=True)

    async def _panel(self, _):
        return HTMLResponse(_PANEL, headers=_CORE_HEADERS)

    async def _ingress(self, request):
        if not (user := request.cookies.get(USER_COOKIE)):
            return Response(status_code=401)
        if _FILTERED.search(f"{request.url.path}?{request.url.query}"):
            return Response(status_code=400)
        dropped = _NOT_PASSED_ON | _USER_HEADERS
        headers = {name: value for name, value in request.headers.items() if name not in dropped}
        headers |= {
            "x-ingress-path": PREFIX,
            "x-forwarded-prefix": PREFIX,
            "x-hass-source": "core.ingress",
            "X-Forwarded-For": "192.0.2.7, 172.30.32.1",
            "x-forwarded-host": request.headers["host"],
            "x-forwarded-proto": "http",
            "X-Remote-User-Id": self.user_id(user),
            "x-remote-user-display-name": user,
        }
        url = f"http://127.0.0.1:{self.ingress_port}{_target(request).removeprefix(PREFIX)}"
        try:
            reply = await self._http.send(
                httpx2.Request(request.method, url, headers=headers, content=await request.body())
            )
        except httpx2.TransportError:
            return Response("502: Bad Gateway", 502, _CORE_HEADERS)
        response = Response(reply.content, reply.status_code)
        for name, value in reply.headers.multi_items():
            if name not in _NOT_PASSED_ON:
                response.headers.append(name, value)
        response.headers.update(_CORE_HEADERS)
        return response


def _target(request):
    """The path and query as they were sent."""
    query = request.scope["query_string"]
    return (request.scope["raw_path"] + (b"?" + query if query else b"")).decode()


async def _to_core(app, core):
    async for text in app.iter_text():
        message = json.loads(text)
        if message["type"].startswith(("supervisor/", "hassio/")):
            error = {"code": "unauthorized", "message": "Unauthorized"}
            await app.send_json({"id": message["id"], "type": "result", "success": False, "error": error})
        else:
            await core.send(text)


async def _to_app(app, core):
    async for text in core:
        await app.send_text(text)
