import asyncio
import sqlite3
import time
from contextlib import closing
from datetime import timedelta

import pytest
import time_machine

from ambient_bridge.access.callers import is_active
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.redaction import REDACTED, redact
from ambient_bridge.store.database import Database


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "data") as database:
        yield database


@pytest.fixture
def tokens(database):
    return Tokens(database)


async def test_a_token_is_read_only_and_untrusted_unless_the_owner_says_otherwise(tokens):
    plain, plain_secret = await tokens.create("  my   laptop ")
    wide, wide_secret = await tokens.create("Küche", Scope.MANAGE, True)
    assert (await tokens.verify(plain_secret)).caller == Caller(plain.id, "my laptop", Scope.READ, False)
    assert (await tokens.verify(wide_secret)).caller == Caller(wide.id, "Küche", Scope.MANAGE, True)
    assert await tokens.list() == [wide, plain]


async def test_a_secret_is_never_stored_and_the_redactor_knows_its_shape(tokens, database):
    record, secret = await tokens.create("laptop")
    stored = b"".join(file.read_bytes() for file in database.path.parent.iterdir())
    assert record.id.encode() in stored
    assert secret[4:].encode() not in stored
    assert redact(f"got {secret} here") == f"got {REDACTED} here"


async def test_only_the_secret_itself_is_accepted(tokens, database):
    record, secret = await tokens.create("laptop")
    (hashed,) = await database.read(lambda connection: connection.execute("SELECT hash FROM bearers").fetchone())
    for wrong in ("", secret[:-1], secret + "x", secret.swapcase(), record.id, hashed, "\ud800"):
        assert await tokens.verify(wrong) is None


async def test_a_token_ends_when_its_life_does(tokens, database):
    record, secret = await tokens.create("guest", lifetime=timedelta(days=2))
    with time_machine.travel(time.time() + 2 * 86_400 - 60):
        assert await tokens.verify(secret) == record
    with time_machine.travel(time.time() + 2 * 86_400):
        assert await tokens.verify(secret) is None
        assert record.status == "expired"
        assert not await database.read(lambda connection: is_active(connection, record.id))


@pytest.mark.parametrize("lifetime", [timedelta(0), timedelta(days=-1), timedelta.max])
async def test_an_impossible_life_is_refused(tokens, lifetime):
    with pytest.raises(InvalidArgument, match="life"):
        await tokens.create("guest", lifetime=lifetime)


async def test_a_revocation_through_another_connection_holds_at_once(tokens, database):
    record, secret = await tokens.create("laptop")
    assert await tokens.verify(secret)
    with Database(database.path.parent) as other:
        revoked = await Tokens(other).revoke(record.id)
    assert await tokens.verify(secret) is None
    assert revoked.status == "revoked"
    assert await tokens.revoke(record.id) == revoked


async def test_a_token_is_revoked_by_its_name_too_which_is_then_free(tokens):
    old, _ = await tokens.create("Büro")
    assert (await tokens.revoke(" buro ")).id == old.id
    _, secret = await tokens.create("Büro")
    assert await tokens.verify(secret)
    with pytest.raises(NotFound, match="nobody"):
        await tokens.revoke("nobody")


@pytest.mark.parametrize(
    "name", ["stdio", " CLI ", "ｃｌｉ", "çli", "cli_", "", " _ ", "a\x1b[2J", "a\u202eb", "x" * 61]
)
async def test_a_reserved_or_unreadable_name_is_refused(tokens, name):
    with pytest.raises(InvalidArgument):
        await tokens.create(name)
    assert await tokens.list() == []


async def test_two_active_callers_never_share_a_name(tokens):
    made = await asyncio.gather(*map(tokens.create, ["My Phone", "my_phone", "MY  PHÖNE"]), return_exceptions=True)
    assert [type(result) for result in made] == [tuple, InvalidArgument, InvalidArgument]


def test_callers_on_this_machine_are_always_active(database):
    with closing(sqlite3.connect(database.path)) as connection:
        assert is_active(connection, "stdio")
        assert is_active(connection, "cli")
