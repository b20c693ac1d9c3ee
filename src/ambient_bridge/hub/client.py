"""The read-only client of Home Assistant: a live `Home`, and the reads that the other modules here build on.

Nothing here can change the home. A command, service or path that the caller chooses must be listed in `commands`, or
`ValueError` is raised and nothing is sent. The other requests are fixed.

An old state is never served as current. While the socket is down, silent or still loading, `current()` raises.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

from ambient_bridge.errors import HubAdminRequired, HubError, Unsupported
from ambient_bridge.home.home import Home
from ambient_bridge.hub import commands
from ambient_bridge.hub.errors import Refused
from ambient_bridge.hub.rest import Response
from ambient_bridge.hub.socket import Socket
from ambient_bridge.hub.status import HubStatus
from ambient_bridge.hub.transport import Transport
from ambient_bridge.hub.wiring.integrations import WITH_OPTIONS
from ambient_bridge.redaction import Json
from ambient_bridge.settings import Settings

_OPTIONS_FLOWS = "/api/config/config_entries/options/flow"


class Hub(HubStatus):
    """Home Assistant as views, tools and plans hold it: they can read all of it, and change none of it.

    The methods that return raw replies are meant for this package, which turns those into the bridge's own types.
    """

    def __init__(self, settings: Settings) -> None:
        settings.require_hub()
        super().__init__()
        self.settings = settings
        self._transport = Transport(settings, status=self)
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Hub"]:
        """Stay connected until the block ends. The block starts at once, whether or not the hub can be reached."""
        async with self._transport.running():
            yield self

    async def first_attempt(self) -> None:
        """Wait until the first try at connecting has ended, either way."""
        await self._transport.first_attempt()

    async def current(self) -> Home:
        """Return the home as it is now, or raise `HubUnreachable` or `HubUnauthorized` if that is not known."""
        await self._transport.socket()
        return self.home

    async def barrier(self) -> Home:
        """Return `current()` once the hub has answered a ping, so that all that it did before now is in the mirror.

        A write waits on this, so it is never left in the buffer of a frozen hub to be carried out later.
        """
        await self._transport.catch_up()
        return await self.current()

    def link_lost(self) -> "asyncio.Future[Any]":
        """Return a future that is done once the present connection has ended.

        Wait on it with `asyncio.wait`, which does not cancel it.
        """
        return self._transport.closed()

    async def query(self, command: str, /, **fields: object) -> Any:
        """Send a WebSocket command that only reads, and return its raw result. Fields that are None are left out."""
        socket = await self._transport.socket()
        self._check_read(command)
        return await _read(socket, command, fields)

    async def query_apart(self, command: str, /, **fields: object) -> tuple[Any, int]:
        """Return what `query` would, and its size in bytes, from a socket that neither states nor writes use."""
        await self.current()
        self._check_read(command)
        async with self._transport.pool.borrow() as socket:
            before = socket.connection.bytes_read
            result = await _read(socket, command, fields)
            return result, socket.connection.bytes_read - before

    async def query_service(self, service: str, entity_id: str, data: Mapping[str, object]) -> Any:
        """Call a service that only returns data, such as a forecast, and return its raw response for the entity."""
        commands.require_reading_service(service)
        domain, name = service.split(".")
        fields = {"domain": domain, "service": name, "service_data": data, "target": {"entity_id": entity_id}}
        socket = await self._transport.socket()
        result = await _read(socket, "call_service", fields | {"return_response": True})
        return result["response"].get(entity_id)

    async def fetch(self, path: str) -> Response:
        """Return the response to a GET of a REST path that only reads. The caller quotes what goes into the path."""
        commands.require_reading_path(path)
        return await self._fetch_any(path)

    async def get_config(self) -> Response:
        """Return the response to a GET of `/api/config`. Unlike `fetch`, this asks while the socket is down too."""
        return await self._transport.rest.request("GET", "/api/config")

    async def slugify(self, name: str) -> str:
        """Return the ID that the hub makes of a name. It renders a fixed template, with the name as a variable."""
        self.require_admin("its configuration")
        body: dict[str, Json] = {"template": "[{{ name | slugify }}]", "variables": {"name": name}}
        response = await self._transport.rest.request("POST", "/api/template", body)
        if response.status_code != 200:
            raise HubError(f"Home Assistant did not say which ID a new name would get (HTTP {response.status_code}).")
        return response.text.strip("[]")

    async def first_options_step(self, entry_id: str) -> Any:
        """Open the options flow of a helper's config entry, close it again, and return its raw first step.

        No step is submitted. Another integration's flow might act on being opened, so it raises `HubError`.
        """
        # The socket refuses a user who has just lost their rights without counting a failed login, as a 401 would.
        entry = (await self.query("config_entries/get_single", entry_id=entry_id))["config_entry"]
        if entry["domain"] not in WITH_OPTIONS:
            raise HubError("The bridge opens the options of Home Assistant's own helpers only.")
        rest = self._transport.rest
        response = await rest.request("POST", _OPTIONS_FLOWS, {"handler": entry_id, "show_advanced_options": True})
        if response.status_code != 200:
            raise HubError(f"Home Assistant did not open a helper's options (HTTP {response.status_code}).")
        try:
            step = response.json()
            flow_id = quote(step["flow_id"], safe="")
        except (ValueError, LookupError, TypeError):
            raise HubError("Home Assistant's reply is not a step of a flow.") from None
        await rest.request("DELETE", f"{_OPTIONS_FLOWS}/{flow_id}")
        return step

    def require_admin(self, feature: str) -> None:
        """Raise `HubAdminRequired`, naming the feature, unless the token is an administrator's."""
        if not self.is_admin:
            raise HubAdminRequired(
                f"Home Assistant keeps {feature} for administrators, and the bridge's token is not one."
            )

    def on_event(self, event_type: str, handler: Callable[[Any], None]) -> None:
        """Call `handler` with each raw event of a type that `commands` lists, across reconnects.

        Without an administrator's token no event comes.
        """
        if event_type not in (*commands.EVENTS, *commands.BUSY_EVENTS):
            raise ValueError(f"The bridge does not subscribe to {event_type}")
        self._transport.on_event(event_type, handler)

    async def give_way(self) -> None:
        """Let other tasks run. However many replies are being worked on, only one goes on in each turn of the loop."""
        async with self._turn:
            await asyncio.sleep(0)

    async def _fetch_any(self, path: str) -> Response:
        await self.current()
        if path.startswith(commands.ADMIN_PATHS):
            self.require_admin("its configuration")
        return await self._transport.rest.request("GET", path)

    def _check_read(self, command: str) -> None:
        if commands.needs_admin(command):
            self.require_admin(command)


async def _read(socket: Socket, command: str, fields: Mapping[str, object]) -> Any:
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return await socket.command(command, given)
    except Refused as error:
        if error.reason == "unknown_command":
            raise Unsupported(
                f"This Home Assistant lacks the command {command}.",
                f"Enable its {command.partition('/')[0]} integration, or upgrade it. Other tools are not affected.",
            ) from None
        if error.reason == "unauthorized":
            raise HubAdminRequired(f"Home Assistant keeps {command} for administrators.") from None
        raise
