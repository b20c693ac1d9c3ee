import sqlite3
from contextlib import closing
from functools import partial

import pytest

from ambient_bridge.audit.journal import AuditEvent, Entry, append
from ambient_bridge.store.database import Database


class Log:
    def __init__(self, database):
        self.database = database

    async def add(self, count=1, **fields):
        usual = {
            "event": AuditEvent.DONE,
            "client": "tester",
            "caller_id": "c1",
            "scope": "control",
            "tool": "ha_control",
        }
        entry = Entry(**usual | {"request": {}, "summary": "Done."} | fields)
        await self.database.write(partial(_append_many, entry=entry, count=count))

    def edit(self, statement, *parameters):
        """As someone with the file and `sqlite3` would."""
        with closing(sqlite3.connect(self.database.path)) as connection, connection:
            return connection.execute(statement, parameters).fetchall()


def _append_many(connection, entry, count):
    for _ in range(count):
        append(connection, entry)


@pytest.fixture
def log(tmp_path):
    with Database(tmp_path / "data") as database:
        yield Log(database)
