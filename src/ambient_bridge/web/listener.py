"""The listening socket, and the HTTP server on it."""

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
from ambient_bridge.web.addresses import EVERY_INTERFACE

# Longer than proxies and clients keep an idle connection, so that none sends a request into one that is closing.
_KEEP_ALIVE_SECONDS = 130
_LAST_RESORT_SECONDS = 7


def bind(settings: Settings) -> socket.socket:
    host, port = settings.mcp_host, settings.mcp_port
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise _explained(getattr(error, "errno", None), host, port) from None
    # Connections inherit it. Without it, a reply's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _explained(number: int | None, host: str, port: int) -> ConfigurationError:
    if number == errno.EADDRINUSE:
        return ConfigurationError(
            f"Port {port} on {host} is already in use.", "Stop the program that has it, or set MCP_PORT to another."
        )
    if number == errno.EACCES:
        return ConfigurationError(f"This user may not listen on port {port}.", "Set MCP_PORT to one above 1023.")
    cause = os.strerror(number) if number and number > 0 else "no such address"
    return ConfigurationError(
        f"The bridge cannot listen on {host!r}: {cause}.",
        "Set MCP_HOST to an address of this machine with no port, such as 127.0.0.1.",
    )


def local_url(listener: socket.socket, settings: Settings) -> str:
    host = settings.mcp_host
    if host in EVERY_INTERFACE:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are for whoever owns the process."""
        yield


@asynccontextmanager
async def listening(app: ASGIApp, listener: socket.socket, settings: Settings) -> AsyncIterator[None]:
    """On leaving, it takes no new request and waits for those that are open."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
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
