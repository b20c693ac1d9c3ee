"""OAuth clients: those that registered, and the last good copy of each metadata document.

Anyone can add one, so only the newest of those that the owner never allowed are kept.
"""

import sqlite3
import time
from dataclasses import asdict, dataclass, field

import orjson

from ambient_bridge.store.database import Database

MOST_UNUSED = 1000


@dataclass(frozen=True, slots=True)
class OAuthClient:
    id: str
    name: str
    redirect_uris: tuple[str, ...]
    secret_hash: str | None = None
    stored_at: float = field(default_factory=lambda: time.time())


class OAuthClients:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, client_id: str) -> OAuthClient | None:
        query = "SELECT * FROM oauth_clients WHERE id = ?"
        row = await self._database.read(lambda connection: connection.execute(query, (client_id,)).fetchone())
        if not row:
            return None
        uris = tuple(orjson.loads(row["redirect_uris"]))
        return OAuthClient(row["id"], row["name"], uris, row["secret_hash"], row["stored_at"])

    async def keep(self, client: OAuthClient) -> None:
        def store(connection: sqlite3.Connection) -> None:
            connection.execute(
                "INSERT OR REPLACE INTO oauth_clients VALUES (:id, :name, :redirect_uris, :secret_hash, :stored_at)",
                asdict(client) | {"redirect_uris": orjson.dumps(client.redirect_uris).decode()},
            )
            connection.execute(
                "DELETE FROM oauth_clients WHERE id IN (SELECT id FROM oauth_clients "
                "WHERE id NOT IN (SELECT client_id FROM callers WHERE client_id IS NOT NULL) "
                "ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                (MOST_UNUSED,),
            )

        await self._database.write(store)
