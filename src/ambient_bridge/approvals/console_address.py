"""Let other processes on the same data folder know where the console is, for as long as it runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ambient_bridge.settings import InstalledApp, Settings


@contextmanager
def announce_console(data_dir: Path, url: str) -> Iterator[None]:
    """Publish the console's address in the data folder. It counts while this process holds the lock beside it."""
    lock = FileLock(data_dir / "console.lock", timeout=1)
    # With a second server on the same data, either console will do.
    with suppress(Timeout):
        lock.acquire()
        (data_dir / "console.url").write_text(url, encoding="utf-8")
    try:
        yield
    finally:
        lock.release()


def running_console(data_dir: Path) -> str | None:
    """Return the address of the console that runs on this data folder, or None if none does."""
    # Taking the lock would make a data folder that has been removed.
    if not (data_dir / "console.url").exists():
        return None
    with suppress(OSError):
        try:
            with FileLock(data_dir / "console.lock", blocking=False):
                return None
        except Timeout:
            return (data_dir / "console.url").read_text(encoding="utf-8") or None
    return None


def panel_path(app: InstalledApp) -> str:
    """Return where Home Assistant shows the app. Unlike `/SLUG`, it works whether or not the sidebar lists it."""
    return f"/app/{app.slug}"


def owner_link(settings: Settings, path: str) -> str | None:
    """Return the address of a page of the console for a notification, or None while no console runs.

    For the app it is a path in Home Assistant, which a phone opens at whichever address it has, already signed in.
    """
    if settings.installed_app:
        return f"{panel_path(settings.installed_app)}{path}"
    console = running_console(settings.data_dir)
    if console is None:
        return None
    return f"{settings.public_url or console}{path}"
