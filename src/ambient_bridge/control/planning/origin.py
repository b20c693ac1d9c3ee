"""Where a request came from."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from ambient_bridge.home.caller import Caller


@dataclass(frozen=True, slots=True)
class Origin:
    caller: Caller
    trace_id: str | None = None
    console_url: str | None = None
    """The console's address as this caller reaches it, with no trailing slash."""
    progress: Callable[[int, int, str], Awaitable[None]] | None = None
    """Told (done, total, message)."""

    async def tell(self, done: int, total: int) -> None:
        """A client that is slow or gone loses its progress, and the write goes on."""
        if self.progress:
            with suppress(Exception):
                async with asyncio.timeout(0.5):
                    await self.progress(done, total, f"{done} of {total} settled")
