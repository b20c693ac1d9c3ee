"""Keep an eye on the database of a running bridge, so that a fault is told of and its end is noticed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database
from ambient_bridge.store.faults import DatabaseFault

_CHECK_SECONDS = 0.5
_RETRY_SECONDS = 1.5

log = structlog.get_logger()


async def watch_database(database: Database, catch_up: Callable[[], Awaitable[object]]) -> None:
    """Run until cancelled. `catch_up` is called at the start, and whenever the database works again."""
    told: DatabaseFault | None = None
    behind = True
    while True:
        with suppress(StorageError):
            if database.problem:
                behind = True
                await database.probe()
            if behind:
                await catch_up()
                behind = False
        problem = database.problem
        if problem and problem.fault is not told:
            log.error(f"{problem.message} {problem.hint}")
        elif told and not problem:
            log.info("The database works again")
        told = problem.fault if problem else None
        await asyncio.sleep(_RETRY_SECONDS if problem else _CHECK_SECONDS)
