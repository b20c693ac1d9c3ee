"""One thread for computing that would hold up the event loop. What it is given must not change under it."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

# A request gives up the interpreter's lock dozens of times, and by default waits 5 ms to get it back each time.
_SWITCH_SECONDS = 0.0002
# Each further thread would take its own turns at that lock.
_thread = ThreadPoolExecutor(1, "worker")

T = TypeVar("T")


async def in_worker(work: Callable[[], T]) -> T:
    """Return the result of `work`, while the event loop goes on serving."""
    return await asyncio.wrap_future(_thread.submit(_sharing_the_interpreter, work))


def _sharing_the_interpreter(work: Callable[[], T]) -> T:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        return work()
    finally:
        sys.setswitchinterval(usual)
