"""The listening sockets, and the HTTP server on each."""

import asyncio
import errno
import os
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.settings import Settings
from ambient_bridge.web.addresses import listener_url
from ambient_bridge.web.ingress_protocol import IngressProtocol

# Longer than proxies and clients keep an idle connection, so that none sends a request into one that is closing.
_KEEP_ALIVE_SECONDS = 130
_LAST_RESORT_SECONDS = 7


def bind(settings: Settings) -> socket.socket:
    """Open the port of /mcp, OAuth and the console."""
    return bind_port(settings.mcp_host, settings.mcp_port, "MCP_PORT")


def bind_port(host: str, port: int, setting: str) -> socket.socket:
    """Open a port. An error names the `setting` that chose it."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise _explained(getattr(error, "errno", None), host, port, setting) from None
    # Connections inherit it. Without it, a reply's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _explained(number: int | None, host: str, port: int, setting: str) -> ConfigurationError:
    if number == errno.EADDRINUSE:
        return ConfigurationError(
            f"Port {port} on {host} is already in use.", f"Stop the program that has it, or set {setting} to another."
        )
    if number == errno.EACCES:
        return ConfigurationError(f"This user may not listen on port {port}.", f"Set {setting} to one above 1023.")
    cause = os.strerror(number) if number and number > 0 else "no such address"
    return ConfigurationError(
        f"The bridge cannot listen on {host!r}: {cause}.",
        "Set MCP_HOST to an address of this machine with no port, such as 127.0.0.1.",
    )


def local_url(listener: socket.socket, settings: Settings) -> str:
    return listener_url(settings.mcp_host, listener.getsockname()[1])


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are for whoever owns the process."""
        yield


@asynccontextmanager
async def listening(
    app: ASGIApp, listener: socket.socket, settings: Settings, *, is_ingress: bool = False
) -> AsyncIterator[None]:
    """On leaving, it takes no new request and waits for those that are open.

    With `is_ingress`, a request's client is always the socket's peer, whatever `X-Forwarded-For` says.
    """
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        http=IngressProtocol if is_ingress else "auto",
        proxy_headers=not is_ingress,
        forwarded_allow_ips=list(settings.trusted_proxies),
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_LAST_RESORT_SECONDS,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task
