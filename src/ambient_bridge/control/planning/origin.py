"""Where a request came from."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from ambient_bridge.home.caller import Caller


@dataclass(frozen=True, slots=True)
class Origin:
    """Who makes a request, with its trace ID and the ways to reach the client and the console."""

    caller: Caller
    trace_id: str | None = None
    console_url: str | None = None
    """The console's address as this caller reaches it, with no trailing slash."""
    progress: Callable[[int, int, str], Awaitable[None]] | None = None
    """Sends the client a progress notification. It takes how many are done, the total and a message."""

    async def tell(self, done: int, total: int) -> None:
        """Report progress to the client. One that is slow or gone loses the report, and the write goes on."""
        if self.progress:
            with suppress(Exception):
                async with asyncio.timeout(0.5):
                    await self.progress(done, total, f"{done} of {total} settled")
