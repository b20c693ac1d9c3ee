"""Ask a running bridge about its database. Only it can tell that its own has been moved.

The bridge is found by its files in `DATA_DIR` or at `MCP_PORT`. So it is not found if all of `DATA_DIR` is gone and it
runs over stdio or with `MCP_PORT=0`.
"""

from contextlib import suppress

import httpx

from ambient_bridge.approvals.console_address import running_console
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.settings import Settings
from ambient_bridge.store.faults import DatabaseFault, DatabaseUnusable
from ambient_bridge.store.files import FILE_NAME
from ambient_bridge.web.addresses import EVERY_INTERFACE
from ambient_bridge.web.listener import bind

_HEALTH_SECONDS = 2


def fault_of_running_bridge(settings: Settings) -> DatabaseUnusable | None:
    """Return what a bridge that runs with these settings finds wrong with its database."""
    if not (settings.data_dir / FILE_NAME).exists() and Senders(settings.data_dir).any_alive():
        return DatabaseUnusable(DatabaseFault.GONE)
    if url := _address_in_use(settings):
        with suppress(httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
            reply = httpx.get(f"{url}/health", timeout=_HEALTH_SECONDS, trust_env=False)
            return DatabaseUnusable(DatabaseFault(reply.json()["storage"]))
    return None


def _address_in_use(settings: Settings) -> str | None:
    if not settings.mcp_port:
        # Looking for the console would create the folder. With PUBLIC_URL, it is not at a local address.
        return running_console(settings.data_dir) if settings.data_dir.is_dir() and not settings.public_url else None
    with suppress(ConfigurationError):
        bind(settings).close()
        return None
    host = settings.mcp_host
    if host in EVERY_INTERFACE:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{settings.mcp_port}" if ":" in host else f"http://{host}:{settings.mcp_port}"
