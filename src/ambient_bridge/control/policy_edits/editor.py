"""The one way in which the bridge changes the policy file.

A save is atomic, is checked as a file at start-up is, and is made only together with its row in the audit log. The
database's write lock keeps the saves of all processes apart.
"""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.control.policy_edits import history
from ambient_bridge.control.policy_edits.history import PolicyEdit
from ambient_bridge.control.policy_edits.lost_file import require_no_lost_limits
from ambient_bridge.errors import ChangedMeanwhile, ConfigurationError, ReadOnlyPolicy, StorageError
from ambient_bridge.home.home import Home
from ambient_bridge.policy import saving
from ambient_bridge.policy.editing import RuleChange, changed_text, checked_policy, lines_to_add
from ambient_bridge.policy.loader import read_as_saved, shipped
from ambient_bridge.policy.rules import Policy
from ambient_bridge.settings import Settings
from ambient_bridge.store.database import Database

_TRIES = 10


@dataclass(frozen=True, slots=True)
class Draft:
    """A valid policy that is not saved, with the file's text from which it was made."""

    old_text: str = field(repr=False)
    new_text: str = field(repr=False)
    policy: Policy = field(repr=False)
    """The new policy. It must be bound to a home before it can decide anything."""


def version_of(text: str) -> str:
    """Return a hash of the file's text, by which a form can tell that the file has changed since it was shown."""
    return hashlib.sha256(text.encode()).hexdigest()


class PolicyEditor:
    """Reads the policy file, makes drafts of changes to it, and saves them."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        home: Callable[[], Home],
        follows_a_file: Callable[[], bool] = lambda: False,
    ) -> None:
        """Edit the file that the settings name. `follows_a_file` tells whether the policy in force came from a file."""
        self._settings = settings
        self._database = database
        self._home = home
        self._follows_a_file = follows_a_file

    @property
    def file(self) -> Path:
        """Where a save goes. While the packaged policy is in force, there is no file there yet."""
        return self._settings.policy_file or self._settings.default_policy_file

    def is_writable(self) -> bool:
        """Tell whether a save can be expected to work."""
        return saving.is_writable(self.file)

    def read(self) -> str:
        """Return the file's text exactly, or the packaged policy's. Raises `ConfigurationError`."""
        if self._should_exist():
            return read_as_saved(self.file)
        return read_as_saved(shipped("everyday"))

    def read_if_there(self) -> str:
        """Return what `read` does, or no text if the file has gone, so that the owner can write it anew."""
        if self._should_exist() and not self.file.exists():
            return ""
        return self.read()

    def draft(self, change: RuleChange) -> Draft:
        """Return what the change would make of the file. Raises `ConfigurationError` if that is no good policy."""
        old_text = self.read()
        return self.draft_text(old_text, changed_text(old_text, change, self.file.name, self._home()))

    def draft_text(self, old_text: str, new_text: str) -> Draft:
        """Return the draft for a whole new text. Raises `ConfigurationError` if that is no good policy."""
        return Draft(old_text, new_text, checked_policy(new_text, self.file.name, self._home()))

    async def apply(self, change: RuleChange, *, by: str, summary: str) -> PolicyEdit | None:
        """Make the change to the file as it is at that moment. Return None if it changes nothing.

        Raises `ConfigurationError`, and for a file that cannot be written `ReadOnlyPolicy`, with the lines to add.
        """
        try:
            for _ in range(_TRIES - 1):
                with suppress(ChangedMeanwhile):
                    return await self.save(self.draft(change), by=by, summary=summary)
            return await self.save(self.draft(change), by=by, summary=summary)
        except ReadOnlyPolicy as error:
            if lines := lines_to_add(change):
                hint = "Make the file and its folder writable, or add these lines to the policy yourself:"
                raise ReadOnlyPolicy(error.message, hint, lines=lines) from None
            raise
        except ChangedMeanwhile:
            raise
        except ConfigurationError as error:
            raise ConfigurationError(f"Nothing was written. {error.message}", error.hint) from None

    async def save(self, draft: Draft, *, by: str, summary: str) -> PolicyEdit | None:
        """Write the draft, unless the file has changed since it was made. Return None if it changes nothing."""
        if draft.new_text == draft.old_text:
            return None
        edit = PolicyEdit(by, summary, draft.old_text, draft.new_text)
        is_swapped = False

        def write(connection: sqlite3.Connection) -> None:
            nonlocal is_swapped
            if not self._should_exist():
                require_no_lost_limits(connection, self.file)
            history.store(connection, edit)
            request = {"edit": edit.id, "policy_hash": draft.policy.digest}
            journal.append(connection, journal.owner_entry(AuditEvent.POLICY_EDITED, by, summary, request))
            self._swap(edit.old_text, edit.new_text)
            is_swapped = True

        try:
            await self._database.write(write)
        except StorageError:
            if is_swapped:  # and then the database refused to commit
                self._swap(edit.new_text, edit.old_text)
            raise
        return edit

    def _should_exist(self) -> bool:
        """Tell whether there ought to be a file. The packaged policy must never take the place of one that has gone."""
        return bool(self._settings.policy_in_force) or self._follows_a_file()

    def _swap(self, old_text: str, new_text: str) -> None:
        if self.read_if_there() != old_text:
            raise ChangedMeanwhile("The policy file has changed meanwhile, so nothing was saved.")
        try:
            saving.replace_file(self.file, new_text)
        except OSError as error:
            raise ReadOnlyPolicy(f"{self.file} cannot be written: {error.strerror or error}.") from None
