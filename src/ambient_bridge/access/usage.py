"""When each caller was last seen. Best effort: no request waits on it, and none fails for a full disk or a lock."""

import asyncio
import time

import structlog

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database

PRECISION_SECONDS = 60

log = structlog.get_logger()


class Usage:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._noted: dict[str, float] = {}
        self._unsaved: dict[str, float] = {}
        self._saving: asyncio.Task[None] | None = None

    def note(self, record: CallerRecord) -> None:
        now = time.time()
        if abs(now - self._noted.get(record.id, 0)) < PRECISION_SECONDS:
            return
        self._noted[record.id] = self._unsaved[record.id] = now
        if not self._saving or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def settled(self) -> None:
        if self._saving:
            await self._saving

    async def _save(self) -> None:
        while self._unsaved:
            unsaved, self._unsaved = self._unsaved, {}
            await self._write(unsaved)

    async def _write(self, times: dict[str, float]) -> None:
        update = "UPDATE callers SET last_used_at = ? WHERE id = ?"
        rows = [(at, caller_id) for caller_id, at in times.items()]
        try:
            await self._database.write(lambda connection: connection.executemany(update, rows))
        except StorageError as error:
            log.warning(f"A client's last use was not recorded. {error.message}")
