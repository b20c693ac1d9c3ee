"""Give up root. The Supervisor starts an app as root, and only root can read its options or hand over its data."""

import os
from pathlib import Path

from ambient_bridge.errors import ConfigurationError

USER_ID = 10001
"""The user and the group `bridge` of the Dockerfile."""


def drop_root(data_dir: Path) -> None:
    """Hand the data folder to the bridge's user, and become that user for good. Any other user stays who it is."""
    if os.geteuid() != 0:
        return
    try:
        _hand_over(data_dir)
        os.setgroups([])
        os.setgid(USER_ID)
        os.setuid(USER_ID)
    except OSError as error:
        raise ConfigurationError(
            f"The app cannot hand over {data_dir} and give up root: {error.strerror}.",
            "It does not run as root. Check that Home Assistant's disk is sound, and start the app again.",
        ) from None


def _hand_over(data_dir: Path) -> None:
    """Every start does this, as a restored backup may bring other owners. No link is followed out of the folder."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.chown(data_dir, USER_ID, USER_ID)
    for _, folders, files, parent in os.fwalk(data_dir.resolve()):
        for name in (*folders, *files):
            os.chown(name, USER_ID, USER_ID, dir_fd=parent, follow_symlinks=False)
