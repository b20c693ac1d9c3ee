"""The database: whether it can be written."""

from ambient_bridge.cli.checks.finding import CheckResult, Health
from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database
from ambient_bridge.store.files import free_bytes

_LITTLE_SPACE = 50 * 2**20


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
