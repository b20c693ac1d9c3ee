"""The table of remembered routes. Each plan reads it, so what one process remembers or forgets holds for all."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from pydantic import TypeAdapter

from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.errors import NotFound, StorageError
from ambient_bridge.home.remembered import RememberedRoute, RememberedRoutes
from ambient_bridge.store.database import Database

_STORED = TypeAdapter(RememberedRoute)


@dataclass(frozen=True, slots=True)
class RouteRecord:
    """A route, and the last time that it was taken."""

    route: RememberedRoute
    client: str
    seen_at: float
    stopped: bool


class RouteMemory:
    """Reads and forgets the routes by which requests were seen to reach a device that their plans did not show."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._latest: RememberedRoutes = {}

    def current(self) -> RememberedRoutes:
        """Return the routes by their entry. While the database fails, no write is sent, and they are as last read."""
        with suppress(StorageError):
            by_entry = defaultdict(list)
            for record in self._database.glance(_records):
                by_entry[record.route.entry].append(record.route)
            self._latest = dict(by_entry)
        return self._latest

    async def records(self) -> list[RouteRecord]:
        """Return every route, the newest first."""
        return sorted(await self._database.read(_records), key=lambda record: -record.seen_at)

    async def forget(self, route_id: str, by: str) -> RememberedRoute:
        """Forget a route, and put that on record. `by` says where the owner asked for it."""
        (route,) = await self.forget_all([route_id], by)
        return route

    async def forget_all(self, route_ids: Sequence[str], by: str) -> list[RememberedRoute]:
        """Forget these routes, each with its row in the audit log. If one ID is unknown, none is forgotten."""
        wanted = list(dict.fromkeys(route_id.strip().lower() for route_id in route_ids))

        def remove(connection: sqlite3.Connection) -> list[RememberedRoute]:
            known = {record.route.id: record.route for record in _records(connection)}
            unknown = [repr(route_id) for route_id in wanted if route_id not in known]
            if unknown:
                message = f"No remembered route has the ID {' or '.join(unknown)}, so nothing was forgotten."
                raise NotFound(message, "`ambient-bridge policy routes` lists them.")
            routes = [known[route_id] for route_id in wanted]
            for route in routes:
                connection.execute("DELETE FROM remembered_routes WHERE id = ?", (route.id,))
                journal.append(connection, _forgotten_entry(route, by))
            return routes

        return await self._database.write(remove)


def remember(connection: sqlite3.Connection, record: RouteRecord) -> None:
    """Store a route, in the caller's transaction. It replaces an earlier sighting of the same way."""
    row = (record.route.id, _STORED.dump_json(record.route).decode(), record.client, record.seen_at, record.stopped)
    connection.execute("INSERT OR REPLACE INTO remembered_routes VALUES (?, ?, ?, ?, ?)", row)


def _forgotten_entry(route: RememberedRoute, by: str) -> Entry:
    request = {"id": route.id, "entry": route.entry, "device": route.entity_id}
    summary = f"The route from {route.entry} to {route.entity_id} was forgotten."
    return Entry(AuditEvent.FORGOTTEN, by, by, "", "policy forget", request, summary)


def _records(connection: sqlite3.Connection) -> list[RouteRecord]:
    rows = connection.execute("SELECT * FROM remembered_routes ORDER BY id")
    return [RouteRecord(_parsed(row["route"]), row["client"], row["seen_at"], bool(row["stopped"])) for row in rows]


@lru_cache(maxsize=1024)
def _parsed(text: str) -> RememberedRoute:
    return _STORED.validate_json(text)
