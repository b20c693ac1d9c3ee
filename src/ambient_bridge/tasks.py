"""Run coroutines in the background, and stop them again. Nothing here raises the error of a task that failed."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import Any


@asynccontextmanager
async def in_background(
    *jobs: Coroutine[Any, Any, Any], insist: bool = False
) -> AsyncIterator[list[asyncio.Task[Any]]]:
    """Run each job as a task while the block lasts, and yield the tasks in the order of the jobs.

    However the block ends, the tasks are then stopped by `cancel_and_wait`, which explains `insist`.
    """
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        yield tasks
    finally:
        await cancel_and_wait(tasks, insist=insist)


async def cancel_and_wait(tasks: Iterable[asyncio.Task[Any]], *, insist: bool = False) -> None:
    """Cancel the tasks, and wait until all have ended.

    A caller that is itself cancelled meanwhile stops waiting, and leaves the tasks to finish cleaning up. With
    `insist` it cancels them again and still waits, and asyncio does not log an error that one raises on its way out.
    """
    stopping = list(tasks)
    for task in stopping:
        task.cancel()
    if insist:
        await asyncio.gather(*stopping, return_exceptions=True)
    elif stopping:
        await asyncio.wait(stopping)
