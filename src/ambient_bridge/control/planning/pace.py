"""Long work on the event loop, done in slices so that it holds up no other request.

All such work shares one slice for each turn of the loop, so a hundred plans at once stall it no longer than one.
"""

import asyncio
import time

_WORK_SECONDS = 0.003
_REST_SHARE = 1 / 3
_LONGEST_REST_SECONDS = 0.02

_slice_began: dict[asyncio.AbstractEventLoop, float] = {}


async def give_way() -> None:
    """Let other tasks run if this turn's slice is used up, and for longer after one that overran.

    Short work never sleeps. A request takes dozens of turns of the loop, and after a mere `sleep(0)` each of those
    would wait for a slice of its own.
    """
    loop = asyncio.get_running_loop()
    while loop in _slice_began:
        worked = time.monotonic() - _slice_began[loop]
        if worked < _WORK_SECONDS:
            return
        await asyncio.sleep(min(worked * _REST_SHARE, _LONGEST_REST_SECONDS))
    _slice_began[loop] = time.monotonic()
    loop.call_soon(_slice_began.pop, loop)
