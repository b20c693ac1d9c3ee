"""The database: whether a running bridge still has it, and whether it can be written."""

from contextlib import suppress

import httpx2

from ambient_bridge.approvals.console_address import running_console
from ambient_bridge.cli.checks.finding import CheckResult, Health
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.errors import ConfigurationError, StorageError
from ambient_bridge.settings import Settings
from ambient_bridge.store.database import Database
from ambient_bridge.store.faults import DatabaseFault, DatabaseUnusable
from ambient_bridge.store.files import FILE_NAME, free_bytes
from ambient_bridge.web.addresses import EVERY_INTERFACE
from ambient_bridge.web.listener import bind

_LITTLE_SPACE = 50 * 2**20
_HEALTH_SECONDS = 2


async def fault_of_running_bridge(settings: Settings) -> DatabaseUnusable | None:
    """Return what a running bridge finds wrong with its database. Only it can tell that its own has been moved."""
    if not (settings.data_dir / FILE_NAME).exists() and Senders(settings.data_dir).any_alive():
        return DatabaseUnusable(DatabaseFault.GONE)
    if url := _address_in_use(settings):
        with suppress(httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError):
            async with httpx2.AsyncClient(timeout=_HEALTH_SECONDS, trust_env=False) as http:
                reply = await http.get(f"{url}/health")
            return DatabaseUnusable(DatabaseFault(reply.json()["storage"]))
    return None


async def check_writing(database: Database) -> list[CheckResult]:
    """Try a write, and return a finding if it fails or if space is running out."""
    try:
        await database.probe()
    except StorageError as error:
        problem = database.problem or error
        return [CheckResult("data", Health.PROBLEM, problem.message, problem.hint)]
    if fault := database.problem:
        return [CheckResult("data", Health.PROBLEM, fault.message, fault.hint)]
    if (free := free_bytes(database.path.parent)) < _LITTLE_SPACE:
        message = f"The disk that holds DATA_DIR has {free / 2**20:.1f} MB left. When it is full, nothing is sent."
        return [CheckResult("data", Health.WARNING, message, "Free some space, or lower AUDIT_RETENTION_DAYS.")]
    return []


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
