"""Tell which of the processes that share a data folder are still alive, and so may still be sending."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ambient_bridge.errors import StorageError


class Senders:
    """The processes on one data folder.

    Each holds a file lock in its own name, which the system drops however the process ends.
    """

    def __init__(self, data_dir: Path, folder: str = "senders") -> None:
        self._folder = data_dir / folder
        self.own = secrets.token_hex(8)
        """The name of this process, which is stored as the `sender` of its operations."""

    @contextmanager
    def present(self) -> Iterator[None]:
        """Count this process as alive until the block ends."""
        lock = FileLock(self._folder / self.own, thread_local=False)
        try:
            lock.acquire()
        except OSError as error:
            raise StorageError(f"DATA_DIR cannot be written to: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()
            with suppress(OSError):
                (self._folder / self.own).unlink()

    def any_alive(self) -> bool:
        """Tell whether any bridge is running on the data folder."""
        return any(self.is_alive(file.name) for file in self._folder.glob("*"))

    def is_alive(self, sender: str | None) -> bool:
        """Tell whether that process is running. One whose lock cannot be tried counts as running."""
        if sender == self.own:
            return True
        file = self._folder / str(sender)
        if not file.exists():
            return False
        try:
            with FileLock(file, blocking=False):
                file.unlink(missing_ok=True)
        except OSError:  # filelock's Timeout is one
            return True
        return False
