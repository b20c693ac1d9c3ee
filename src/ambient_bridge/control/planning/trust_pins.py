"""Keeps each `[[trust]]` with `in` to the definitions that its owner knew.

A rule that gives no `definitions` is pinned when the bridge first sees it. Its pins stay in the database until the
rule is removed, so no restart and no edit elsewhere in the file renews them.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import orjson
import structlog
import tomlkit

from ambient_bridge.errors import BridgeError, HubAdminRequired, Unsupported
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.model import By, Routine
from ambient_bridge.home.routines.naming import entity_id_of, script_with_key
from ambient_bridge.home.routines.walk import Role, mentions
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions, Unreadable
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.reloader import PolicyReloader
from ambient_bridge.policy.rules import Policy, Rule, RuleType
from ambient_bridge.policy.trust import Pins, unpinned_rules, with_pins
from ambient_bridge.store.database import Database

log = structlog.get_logger()


class _StoredPins(NamedTuple):
    """The table of pins, by the key of each rule."""

    files: dict[str, str]
    """The policy file that last held the rule."""
    pins: Pins


class TrustPins:
    """Stores the fingerprints of the routines that each trust rule names, so that editing one ends the trust."""

    def __init__(self, database: Database, hub: Hub, policy: PolicyReloader, definitions: Definitions) -> None:
        self._database = database
        self._hub = hub
        self._policy = policy
        self._definitions = definitions

    async def update(self) -> None:
        """Pin the rules that are new, forget those that are gone, and hand the pins to the policy.

        If the hub or the database fails, a new rule stays unpinned until the next call, and matches nothing.
        """
        try:
            await self._update()
        except BridgeError as error:
            log.debug("The trust rules could not be pinned", problem=error.message)

    async def fingerprints(self, routine_ids: Iterable[str]) -> dict[str, str]:
        """Return the `definitions` for a rule with these routines in its `in`, as they are now.

        They cover the scripts and scenes that the routines call by name, at any depth. What cannot be read is left out.
        """
        home = await self._hub.current()
        fingerprints = {}
        queue = list(dict.fromkeys(routine_ids))
        for routine_id in queue:  # The queue grows as the loop finds what each routine calls.
            routine = await self._read(home, routine_id)
            if routine:
                fingerprints[routine_id] = routine.fingerprint
                queue += sorted(set(_called_by(home, routine)).difference(queue))
        return fingerprints

    async def bound_draft(self, draft: Policy, home: Home) -> Policy:
        """Return a policy that is not in force as it would decide once saved. Nothing is stored."""
        pins = dict(self._database.glance(_stored).pins)
        for key, rule in unpinned_rules(draft).items():
            if key not in pins:
                pins[key] = await self.fingerprints(rule.routines or ())
        return bind(with_pins(draft, pins), home)

    async def lapses(self) -> list[str]:
        """Return a warning for the owner on each rule that no longer holds for all that its `in` names."""
        await self.update()
        home = await self._hub.current()
        warnings = []
        for rule in self._policy.bound(home).of_type(RuleType.TRUST):
            if rule.routines and not rule.has_expired(home.now()):
                warnings += await self._lapse(home, rule)
        return warnings

    async def _update(self) -> None:
        policy = self._policy.current()
        wanted = unpinned_rules(policy)
        files, pins = self._database.glance(_stored)
        self._policy.pin(pins)
        gone = [key for key, file in files.items() if file == policy.source and key not in wanted]
        if gone and not self._policy.is_draft and not self._policy.problem:
            await self._database.write(partial(_forget, keys=gone))

        new = {}
        for key, rule in wanted.items():
            if key not in pins:
                await self._hub.current()
                self._hub.require_admin("its configuration")
                new[key] = await self.fingerprints(rule.routines or ())
            elif files[key] != policy.source:
                new[key] = dict(pins[key])
        if new and self._policy.is_draft:
            self._policy.pin({**pins, **new})
        elif new:
            self._policy.pin(await self._database.write(partial(_store, file=policy.source, pins=new)))

    async def _lapse(self, home: Home, rule: Rule) -> list[str]:
        """Return the warning on one rule, in a list that is empty if the rule still holds."""
        pinned = rule.definitions or {}
        present = await self.fingerprints(rule.routines or ())
        causes = []
        for routine_id in rule.routines or ():
            if routine_id in home.entities and routine_id not in present:
                causes.append(f"{routine_id} cannot be read")
        for routine_id, fingerprint in present.items():
            if routine_id in pinned and pinned[routine_id] != fingerprint:
                causes.append(f"{routine_id} has been edited")
            elif routine_id not in pinned and routine_id in (rule.routines or ()):
                causes.append(f"{routine_id} is not pinned")
        if not causes:
            return []
        advice = f". To trust what is there now, give the rule {_as_toml_line(present)}" if present else ""
        return [f"{rule} has lapsed: {', '.join(causes)}{advice}"]

    async def _read(self, home: Home, routine_id: str) -> Routine | None:
        with suppress(HubAdminRequired, Unsupported, Unreadable):
            entity = home.entities.get(routine_id)
            if entity:
                return await self._definitions.read(entity)
        return None


def _called_by(home: Home, routine: Routine) -> Iterator[str]:
    """Yield the IDs of the scripts and scenes that the routine's steps name."""
    for mention in mentions(routine):
        name = mention.name
        if mention.role is not Role.ACTION:
            continue
        if name.by is By.SCRIPT_KEY:
            script = script_with_key(home, name.value)
            if script:
                yield script.id
        elif name.by is By.ID:
            entity_id = entity_id_of(home, name.value)
            if entity_id.startswith(("script.", "scene.")):
                yield entity_id


def _as_toml_line(definitions: Mapping[str, str]) -> str:
    table = tomlkit.inline_table()
    table.update(definitions)
    return f"definitions = {table.as_string()}"


def _stored(connection: sqlite3.Connection) -> _StoredPins:
    rows = connection.execute("SELECT rule, policy_file, definitions FROM trust_pins").fetchall()
    files = {row["rule"]: row["policy_file"] for row in rows}
    pins = {row["rule"]: orjson.loads(row["definitions"]) for row in rows}
    return _StoredPins(files, pins)


def _store(connection: sqlite3.Connection, file: str, pins: Pins) -> Pins:
    """Return all the pins afterwards. A rule that another process has just pinned keeps those pins."""
    connection.executemany(
        "INSERT INTO trust_pins VALUES (?, ?, ?) ON CONFLICT (rule) DO UPDATE SET policy_file = excluded.policy_file",
        [(key, file, orjson.dumps(definitions).decode()) for key, definitions in pins.items()],
    )
    return _stored(connection).pins


def _forget(connection: sqlite3.Connection, keys: Iterable[str]) -> None:
    connection.executemany("DELETE FROM trust_pins WHERE rule = ?", [(key,) for key in keys])
