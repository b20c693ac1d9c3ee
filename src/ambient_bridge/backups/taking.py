"""Write a backup. The file appears whole and checked, or not at all, and never in the place of another."""

import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ambient_bridge.access import callers
from ambient_bridge.access.revocation_marks import marks_folder
from ambient_bridge.audit.chain import Verification, verify
from ambient_bridge.backups.copies import checked_copy, not_written, pack_policy
from ambient_bridge.errors import InvalidArgument, StorageError
from ambient_bridge.settings import Settings
from ambient_bridge.store.database_file import DatabaseFile
from ambient_bridge.store.files import FILE_NAME, journal_files, sync
from ambient_bridge.store.opening import BACKUP_MARK


@dataclass(frozen=True, slots=True)
class Backup:
    log: Verification
    has_policy: bool
    """It holds the data folder's policy.toml."""


def take_backup(settings: Settings, file: Path) -> Backup:
    """Copy the database as it is at one moment to `file`. A running bridge is not held up."""
    _require_free_name(settings, file)
    policy = _policy_in(settings)
    with DatabaseFile(settings.data_dir / FILE_NAME, is_live=True) as live:
        try:
            with TemporaryDirectory(prefix=".backup-", dir=file.parent) as folder:
                draft = Path(folder, FILE_NAME)
                log = _write(live, draft, policy)
                sync(draft)
                # This takes the name or fails. A hard link would too, but not every backup disk has them.
                file.touch(mode=0o600, exist_ok=False)
                draft.replace(file)
            sync(file.parent)
        except (OSError, sqlite3.Error) as error:
            raise not_written(file.parent, error) from error
    return Backup(log, policy is not None)


def _write(live: DatabaseFile, draft: Path, policy: bytes | None) -> Verification:
    with checked_copy(live, draft) as copy:
        callers.record_marked(copy, live.read(marks_folder))
        if policy is not None:
            pack_policy(copy, policy)
        copy.execute(f"PRAGMA application_id = {BACKUP_MARK}")
        return verify(copy)


def _require_free_name(settings: Settings, file: Path) -> None:
    live = settings.data_dir / FILE_NAME
    own = (live, *journal_files(live), Path(f"{live}-journal"), settings.default_policy_file)
    if os.path.realpath(file) in [os.path.realpath(path) for path in own]:
        raise InvalidArgument(f"{file} is one of the bridge's own files.", "Name a new file, best on another disk.")
    for taken in (file, journal_files(file)[0]):
        if os.path.lexists(taken):
            raise InvalidArgument(f"{taken} already exists, and a backup never overwrites.", "Name a new file.")


def _policy_in(settings: Settings) -> bytes | None:
    try:
        return settings.default_policy_file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StorageError(f"{settings.default_policy_file} cannot be read: {error.strerror}.") from error
