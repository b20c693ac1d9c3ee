"""The owner lets a client in, changes what it may do, or ends it. Each of these is audited.

A new client's record comes first, so that the name is its own. Its secret is given out only once its rules are in
force, and if they cannot be, the record goes again.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ambient_bridge.access import callers
from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.access.consents import ConsentRequest, Consents
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.control.policy_edits.client_rules import ClientRules, WantedRules, WrittenRules
from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.errors import BridgeError, InvalidArgument, StorageError
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.names import fold
from ambient_bridge.policy.presets import Preset, PresetChoice
from ambient_bridge.policy.rules import Policy
from ambient_bridge.redaction import Json
from ambient_bridge.store.database import Database

_MAY = {Scope.READ: "may only read", Scope.CONTROL: "may control", Scope.MANAGE: "may control and manage"}


@dataclass(frozen=True, slots=True)
class Access:
    """What the owner has chosen for one client."""

    scope: Scope = Scope.READ
    choice: PresetChoice | None = None
    """None keeps the preset of a client that is changed or replaced, and is `full` for a new one."""
    ends_at: float | None = None


@dataclass(frozen=True, slots=True)
class NewToken:
    """A token that has just been made. This is the only time that its secret is known."""

    record: CallerRecord
    rules: WrittenRules
    secret: str = field(repr=False)


class ClientAccess:
    """Changes a client's record and its rules in the policy together."""

    def __init__(self, database: Database, editor: PolicyEditor, in_force: Callable[[], Policy], *, by: str) -> None:
        """Act as `by`, whom the audit log will name. `in_force` returns the policy in force."""
        self._database = database
        self._rules = ClientRules(editor, in_force)
        self._by = by

    async def create_token(self, name: str, access: Access, *, trusts_prompts: bool = False) -> NewToken:
        """Make a token. Raises `InvalidArgument`, or `ConfigurationError` if its rules cannot be put in force."""
        tokens = Tokens(self._database)
        record, secret = await tokens.create(name, access.scope, trusts_prompts, ends_at=access.ends_at)
        try:
            return NewToken(record, await self._admit(record, access.choice), secret)
        except BridgeError:
            await self._database.write(partial(callers.discard, caller_id=record.id))
            raise

    async def connect(self, request: ConsentRequest, name: str, access: Access, *, replace: bool = False) -> str:
        """Allow an app's request, and return the address that takes the browser back to it."""
        consents = Consents(self._database)
        address = await consents.grant(
            request.id, name=name, scope=access.scope, replace=replace, ends_at=access.ends_at
        )
        record = (await consents.outcome(request.id)).connection
        assert record
        try:
            await self._admit(record, access.choice)
        except BridgeError:
            await consents.reopen(request, record.id)
            raise
        return address

    async def change(self, record: CallerRecord, access: Access) -> None:
        """Give an active client other access, from its next request."""
        _require_active(record)
        changed = replace(record, scope=access.scope, ends_at=access.ends_at)
        before = self._rules.preset_of(record.name)
        choice = access.choice or before
        _require_sensible(changed, choice)
        wanted = WantedRules(record.name, access.choice, access.scope is Scope.MANAGE)
        await self._rules.write(wanted, by=self._by, summary=_rules_summary(changed, choice))
        if (changed, choice) == (record, before):
            return
        entry = self._entry(f"“{record.name}” now {_in_words(changed, choice)}.", changed, choice)

        def store(connection: sqlite3.Connection) -> None:
            _require_active(callers.find(connection, record.id) or record)
            callers.set_access(connection, record.id, access.scope, access.ends_at)
            callers.end_replacements(connection, record.id)
            journal.append(connection, entry)

        await self._database.write(store)

    async def allow_dashboards(self, record: CallerRecord) -> None:
        """Let a client that manages the home edit dashboards too."""
        _require_active(record)
        if record.scope is not Scope.MANAGE:
            raise InvalidArgument(f"“{record.name}” does not manage the home.", "Change its access first.")
        await self._rules.allow_dashboards(record.name, by=self._by)

    async def remove_rules(self, record: CallerRecord) -> None:
        """Remove what an ended client has left in the policy: its preset, its leave to manage and its trusts."""
        if await self._database.read(partial(callers.named, name=record.name)):
            raise InvalidArgument(f"A client named “{record.name}” is using those rules.", "Change its access instead.")
        wanted = WantedRules(record.name, PresetChoice(), manages=False, drops_every_trust=True)
        await self._rules.write(
            wanted, by=self._by, summary=f"The rules of the ended client “{record.name}” were removed."
        )

    async def _admit(self, record: CallerRecord, choice: PresetChoice | None) -> WrittenRules:
        """Write a new client's rules, and record it in the audit log. It may replace a client of the same name."""
        everyone = await self._database.read(callers.everyone)
        earlier = [other for other in everyone if other.id != record.id and fold(other.name) == fold(record.name)]
        old = next((other for other in earlier if other.id == record.replaces), None)
        if not old:
            choice = choice or PresetChoice()
        resulting = choice or self._rules.preset_of(record.name)
        _require_sensible(record, resulting)
        if old and self._rules.preset_of(record.name) not in (resulting, PresetChoice()):
            raise InvalidArgument(
                f"A replacement keeps the preset of “{old.name}”, as another would hold for the old connection too.",
                "Choose “As before”, and change it on its page afterwards. Or add this connection as new.",
            )
        wanted = WantedRules(
            record.name,
            choice,
            manages=record.scope is Scope.MANAGE,
            follows_an_ended_client=bool(earlier) and old is None,
        )
        summary = _rules_summary(record, resulting)
        if wanted.follows_an_ended_client:
            summary += " It gets no preset or remembered approval of the earlier client of that name."
        written = await self._rules.write(wanted, by=self._by, summary=summary)
        deed = "is to replace the one of that name" if old else "was let in"
        summary = f"The {record.kind} “{record.name}” {deed}. It {_in_words(record, resulting)}."
        await self._database.write(partial(journal.append, entry=self._entry(summary, record, resulting)))
        return written

    def _entry(self, summary: str, record: CallerRecord, choice: PresetChoice) -> Entry:
        request: dict[str, Json] = {
            "caller": record.id,
            "name": record.name,
            "scope": record.scope,
            "preset": choice.preset,
            "areas": list(choice.areas),
            "ends": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(record.ends_at)) if record.ends_at else None,
        }
        return journal.owner_entry(AuditEvent.ACCESS_CHANGED, self._by, summary, request)


async def revoke_client(database: Database, record: CallerRecord, *, by: str) -> CallerRecord:
    """End a client. That holds on a full disk too, where the log cannot take its entry."""
    revoked = await Tokens(database).revoke(record.id)
    if record.revoked_at is None:
        summary = f"The {record.kind} “{record.name}” was revoked."
        entry = journal.owner_entry(AuditEvent.ACCESS_CHANGED, by, summary, {"caller": record.id, "name": record.name})
        with suppress(StorageError):
            await database.write(partial(journal.append, entry=entry))
    return revoked


def _require_active(record: CallerRecord) -> None:
    if not record.active:
        raise InvalidArgument(
            f"“{record.name}” has ended, so nothing was changed.", "Connect it again as a new client."
        )


def _require_sensible(record: CallerRecord, choice: PresetChoice) -> None:
    if choice.preset is not Preset.GUEST:
        return
    if not choice.areas:
        raise InvalidArgument("A guest needs at least one room.", "Choose its rooms.")
    if record.ends_at is None:
        raise InvalidArgument("A guest needs an end date.", "Choose its last day.")
    if record.scope is Scope.MANAGE:
        raise InvalidArgument("A guest cannot manage the home.", "Let it only read or control, or make it no guest.")
    if record.trusts_prompts:
        raise InvalidArgument(
            "A guest cannot approve its own requests.", "Make it a token whose prompts are not trusted."
        )


def _in_words(record: CallerRecord, choice: PresetChoice) -> str:
    end = " and an end date" if record.ends_at else ""
    return f"{_MAY[record.scope]}, with the {choice.preset} preset{end}"


def _rules_summary(record: CallerRecord, choice: PresetChoice) -> str:
    return f"The rules for “{record.name}” were set: it {_MAY[record.scope]}, with the {choice.preset} preset."
