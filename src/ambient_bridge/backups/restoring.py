"""Put a backup in place. It is copied, checked and brought up to date first, and the old files are kept."""

import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp

from ambient_bridge.audit.chain import Verification, verify
from ambient_bridge.backups.carrying_over import CarriedOver, carry_over
from ambient_bridge.backups.copies import checked_copy, not_written, unpack_policy
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.errors import InvalidArgument, StorageError
from ambient_bridge.settings import Settings
from ambient_bridge.store.database_file import DatabaseFile
from ambient_bridge.store.files import FILE_NAME, changing_lock, file_id, set_aside, sync
from ambient_bridge.store.migrate import migrate
from ambient_bridge.store.opening import OpenMode, connect


@dataclass(frozen=True, slots=True)
class Restoration:
    log: Verification
    """The audit log as the backup holds it."""
    newest_row_at: float | None
    carried_over: CarriedOver
    set_aside: Path | None
    """The folder that now holds the old files, if there were any."""
    policy_file: Path | None
    """Where the backup's policy.toml was written: in its place if that was empty, and beside one that differs."""


def restore_backup(settings: Settings, file: Path, *, accept_faults: bool = False) -> Restoration:
    """Replace the database with `file`. `accept_faults` takes a backup whose audit chain is broken."""
    path = settings.data_dir / FILE_NAME
    live = Path(os.path.realpath(path))
    _require_stopped(settings)
    with DatabaseFile(file) as backup:
        if file_id(file) == file_id(live):
            raise InvalidArgument(f"{file} is the database itself.", "Name the backup, under a name of its own.")
        try:
            live.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".restore-", dir=live.parent) as folder:
                draft = Path(folder, FILE_NAME)
                with checked_copy(backup, draft) as copy:
                    log, policy = verify(copy), unpack_policy(copy)
                    newest_row_at = copy.execute("SELECT max(at) FROM audit").fetchone()[0]
                    if log.faults and not accept_faults:
                        raise _not_whole(file, log)
                    migrate(copy, draft)
                with changing_lock(path):
                    _require_stopped(settings)
                    carried_over = _carry_over(draft, live)
                    policy_file = _put_policy(policy, settings.default_policy_file, Path(folder))
                    aside = set_aside(live)
                    draft.replace(live)
                    sync(live.parent)
        except (OSError, sqlite3.Error) as error:
            raise not_written(live.parent, error) from error
    return Restoration(log, newest_row_at, carried_over, aside, policy_file)


def _require_stopped(settings: Settings) -> None:
    if Senders(settings.data_dir).any_alive():
        raise StorageError(
            "A bridge is running on this DATA_DIR, so nothing was restored.",
            "Stop it first, and any that a client has started with --stdio.",
        )


def _not_whole(file: Path, log: Verification) -> InvalidArgument:
    return InvalidArgument(
        f"The audit log in {file} is not whole, so nothing was restored. {log.faults[0]}",
        "Use another backup, or add --accept-faults to restore this one as it is.",
    )


def _carry_over(draft: Path, live: Path) -> CarriedOver:
    with closing(connect(draft, OpenMode.WRITE)) as connection:
        # Only the file itself is moved into place, so nothing may be left in a log.
        connection.execute("PRAGMA journal_mode = DELETE")
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            carried_over = carry_over(connection, live)
        connection.execute("PRAGMA journal_mode = WAL")
    return carried_over


def _put_policy(content: bytes | None, in_force: Path, scratch: Path) -> Path | None:
    """The owner's present policy is never replaced, since the backup's may be looser."""
    if content is None or (in_force.is_file() and in_force.read_bytes() == content):
        return None
    target = in_force
    if os.path.lexists(in_force):
        descriptor, name = mkstemp(prefix="policy-from-backup-", suffix=".toml", dir=in_force.parent)
        os.close(descriptor)
        target = Path(name)
    # Whole or not at all: the start of a policy may be a looser policy.
    draft = scratch / in_force.name
    draft.touch(mode=0o600)
    draft.write_bytes(content)
    sync(draft)
    shutil.move(draft, target)
    return target
