"""Where a request came from."""

from collections.abc import Awaitable, Callable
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
