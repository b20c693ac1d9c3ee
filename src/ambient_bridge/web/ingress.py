"""The first thing that a request meets on the ingress listener, through which Home Assistant shows the console.

The Supervisor says in headers who is signed in. That is worth something only from its own address, so every other
socket peer is refused, and no other listener reads these headers. Any Host is answered: it is Home Assistant's.
"""

import hmac
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import structlog
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ambient_bridge.errors import Forbidden, InvalidArgument
from ambient_bridge.host_names import as_ip_address
from ambient_bridge.settings import Settings
from ambient_bridge.web.addresses import Addresses
from ambient_bridge.web.host_check import header
from ambient_bridge.web.rates import Rate, address_of
from ambient_bridge.web.refusals import refusal

KEY_FILE = "ingress.key"
_KEY_BYTES = 32
_PREFIX = re.compile(r"(/[\w-]{1,200}){1,8}", re.ASCII)
_OPEN_IT_THERE = "Open Ambient Bridge in Home Assistant."

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class IngressRequest:
    """What the Supervisor says about a request. It does not say whether the user is an administrator."""

    root: str
    """The path under which Home Assistant serves the console."""
    user_id: str
    """Empty when the Supervisor names no user."""
    session: str = field(repr=False)
    """This user's secret, from which their CSRF token is made. No browser ever holds it."""


class IngressMiddleware:
    """Puts `ingress` in the scope, and as `base_url` the address of the other listener, whose port is `mcp_port`."""

    def __init__(self, app: ASGIApp, settings: Settings, mcp_port: int) -> None:
        self._app, self._mcp_port = app, mcp_port
        self._addresses = Addresses(settings)
        self._peer = as_ip_address(settings.ingress_peer)
        self._key = _lasting_key(settings.data_dir / KEY_FILE)
        self._warnings = Rate(5, 60)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refused := self._refusal(scope):
            await refused(scope, receive, send)
            return
        user_id = header(scope, b"x-remote-user-id")
        session = hmac.new(self._key, user_id.encode(), "sha256").hexdigest()
        scope["ingress"] = IngressRequest(header(scope, b"x-ingress-path"), user_id, session)
        scope["base_url"] = self._addresses.url_for_clients(header(scope, b"host"), self._mcp_port)
        await self._app(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        peer = address_of(scope)
        if as_ip_address(peer) != self._peer:
            if self._warnings.admits(""):
                log.warning("A request to the ingress port did not come from the Supervisor", address=peer)
            return refusal(403, Forbidden("This port answers only Home Assistant's Supervisor.", _OPEN_IT_THERE))
        if not _PREFIX.fullmatch(header(scope, b"x-ingress-path")):
            return refusal(400, InvalidArgument("X-Ingress-Path is missing, or is not a plain path.", _OPEN_IT_THERE))
        return None


def _lasting_key(file: Path) -> bytes:
    """Where the key cannot be kept, a restart only makes the forms that are open out of date."""
    with suppress(OSError):
        kept = file.read_bytes()
        if len(kept) == _KEY_BYTES:
            return kept
    key = secrets.token_bytes(_KEY_BYTES)
    with suppress(OSError), os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
        stream.write(key)
    return key
