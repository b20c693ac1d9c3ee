import sqlite3
import stat
from contextlib import closing

import pytest

from ambient_bridge.errors import StorageError
from ambient_bridge.store import migrate
from ambient_bridge.store.database import Database

ADD = "INSERT INTO audit (at, entry, previous_hash, hash) VALUES (0, '', '', '')"


def count(connection):
    return connection.execute("SELECT count(*) FROM audit").fetchone()[0]


async def test_the_file_and_its_journal_are_the_owners_alone(tmp_path):
    with Database(tmp_path / "data") as database:
        await database.write(lambda connection: connection.execute(ADD))

        assert {stat.S_IMODE(file.stat().st_mode) for file in database.path.parent.glob("bridge.db*")} == {0o600}


async def test_a_write_that_raises_keeps_nothing_and_a_read_cannot_write(tmp_path):
    with Database(tmp_path) as database:
        with pytest.raises(ZeroDivisionError):
            await database.write(lambda connection: (connection.execute(ADD), 1 / 0))
        with pytest.raises(StorageError):
            await database.read(lambda connection: connection.execute(ADD))

        assert await database.read(count) == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"not a database" * 100,
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:100] + b"\xff" * (len(whole) - 100),
        lambda whole: whole[:4096] + b"\xff" * 4096 + whole[8192:],
    ],
    ids=["another file", "cut short", "overwritten", "one bad page"],
)
def test_a_damaged_file_gives_a_clear_error_and_is_left_as_it_is(tmp_path, damage):
    with Database(tmp_path) as database:
        path = database.path
    path.write_bytes(damaged := damage(path.read_bytes()))

    with pytest.raises(StorageError, match="damaged"):
        Database(tmp_path)

    assert path.read_bytes() == damaged


def test_a_file_from_a_later_release_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "bridge.db")) as connection:
        connection.execute("PRAGMA user_version = 999")

    with pytest.raises(StorageError, match="format 999"):
        Database(tmp_path)


async def test_a_migration_keeps_the_data_and_one_that_fails_changes_nothing(tmp_path, monkeypatch):
    with Database(tmp_path) as database:
        await database.write(lambda connection: connection.execute(ADD))
    known = migrate.migrations()

    monkeypatch.setattr(migrate, "migrations", lambda: known | {900: "DELETE FROM audit; NOT SQL"})
    with pytest.raises(StorageError):
        Database(tmp_path)
    monkeypatch.setattr(migrate, "migrations", lambda: known | {900: "ALTER TABLE audit ADD extra"})

    with Database(tmp_path) as database:
        assert (
            await database.read(lambda connection: len(connection.execute("SELECT extra FROM audit").fetchall())) == 1
        )


async def test_one_that_is_opened_read_only_takes_writes_once_the_file_alone_is_made_writable(tmp_path):
    with Database(tmp_path) as database:
        database.path.chmod(0o400)
    with Database(tmp_path) as database:
        with pytest.raises(StorageError, match="read-only"):
            await database.probe()
        database.path.chmod(0o600)
        await database.write(lambda connection: connection.execute(ADD))

        assert (await database.read(count), database.problem) == (1, None)
