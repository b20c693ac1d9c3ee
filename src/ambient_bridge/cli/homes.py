"""Keep homes apart. A data folder remembers the hub that it last served, since its tokens would open any other."""

import hashlib
from contextlib import suppress
from pathlib import Path

from ambient_bridge.settings import Settings

SHARED_DATA = "This data folder last served a hub at another address."
SHARED_DATA_FIX = "If that is another home, give each its own DATA_DIR, or they share tokens and approvals."


def serves_another_hub(data_dir: Path, hub_url: str) -> bool:
    with suppress(OSError):
        return (data_dir / "hub.id").read_bytes() != _mark(hub_url)
    return False


def remember_hub(settings: Settings) -> None:
    with suppress(OSError):  # a full disk must not stop a bridge that can still read
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (settings.data_dir / "hub.id").write_bytes(_mark(settings.home_assistant_url))


def _mark(hub_url: str) -> bytes:
    return hashlib.sha256(hub_url.encode()).hexdigest().encode()
