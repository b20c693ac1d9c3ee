"""Long work on the event loop, done in slices so that it holds up no other request."""

import asyncio
import time

_WORK_SECONDS = 0.003
_REST_SHARE = 1 / 3
_LONGEST_REST_SECONDS = 0.02


class Pace:
    """The clock of one piece of long work."""

    def __init__(self) -> None:
        self._rested_at = time.monotonic()

    async def give_way(self) -> None:
        """Rest if a slice is used up, and for longer after one that overran.

        A request takes dozens of turns of the loop. After `sleep(0)` each of those would wait for a slice of its own.
        """
        worked = time.monotonic() - self._rested_at
        if worked >= _WORK_SECONDS:
            await asyncio.sleep(min(worked * _REST_SHARE, _LONGEST_REST_SECONDS))
            self._rested_at = time.monotonic()
