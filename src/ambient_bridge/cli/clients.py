"""How a client on this machine starts the bridge. `access.recipes` has what each client needs."""

import sys
from pathlib import Path

from ambient_bridge.access.recipes import NAME


def program() -> str:
    """By its whole path: a desktop client, or another terminal, has not activated this virtual environment."""
    beside_python = Path(sys.executable).with_name(NAME)
    return str(beside_python) if beside_python.exists() else NAME
