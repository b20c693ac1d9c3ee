"""Writes take turns: within a process by locks, and between processes by knowing which senders are alive."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from filelock import FileLock, Timeout

from ambient_bridge.errors import RateLimited, StorageError

MOST_WAIT_SECONDS = 30


def still_busy() -> RateLimited:
    return RateLimited(
        f"Earlier writes to the same entity have taken {MOST_WAIT_SECONDS} s, so this one was not sent.",
        "Check its state, then ask again.",
    )


class Turns:
    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def on(self, keys: Iterable[str]) -> AsyncIterator[bool]:
        """Hold all of these. Yields whether it had to wait, in which case the home may have changed meanwhile."""
        ordered = sorted(keys)
        waited = any(key in self._locks for key in ordered)
        locks = [self._locks.setdefault(key, asyncio.Lock()) for key in ordered]
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(MOST_WAIT_SECONDS):
                    for lock in locks:
                        await held.enter_async_context(lock)
            except TimeoutError:
                raise still_busy() from None
            yield waited


class Senders:
    """Each process holds a file lock in its own name, which the system drops however the process ends."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "senders"
        self.own = secrets.token_hex(8)

    @contextmanager
    def present(self) -> Iterator[None]:
        lock = FileLock(self._folder / self.own, thread_local=False)
        try:
            lock.acquire()
        except OSError as error:
            raise StorageError(f"DATA_DIR cannot be written to: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()
            (self._folder / self.own).unlink(missing_ok=True)

    def is_alive(self, sender: str | None) -> bool:
        file = self._folder / str(sender)
        if not file.exists():
            return False
        try:
            with FileLock(file, blocking=False):
                file.unlink(missing_ok=True)
        except Timeout:
            return True
        return False
