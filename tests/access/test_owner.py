"""The owner's password, links and sessions."""

import asyncio
import time
from urllib.parse import parse_qs, urlsplit

import pytest
import time_machine

from ambient_bridge.access.owner import LINK_SECONDS, SESSION_SECONDS, Owner
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.store.database import Database


@pytest.fixture
def owner(tmp_path):
    with Database(tmp_path) as database:
        yield Owner(database)


async def link_key(owner):
    return parse_qs(urlsplit(await owner.sign_in_link("http://localhost/")).query)["key"][0]


async def test_with_no_password_set_none_signs_in(owner):
    assert not await owner.has_password()
    assert [await owner.sign_in(guess) for guess in ("", "anything at all")] == [None, None]


async def test_a_password_works_however_a_keyboard_spells_it_and_only_hashes_are_kept(owner, tmp_path):
    await owner.set_password("grüne Gartentür")
    session, key = await owner.sign_in("gru\u0308ne Gartentu\u0308r "), await link_key(owner)

    assert await owner.is_session(session)
    assert await owner.sign_in("Grüne Gartentür") is None
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("bridge.db*"))
    assert b"$argon2id$" in stored
    assert not any(secret.encode() in stored for secret in ("Gartent", session, key))


@pytest.mark.parametrize("password", ["", "nine char", " " * 20, "x" * 1025])
async def test_a_password_of_a_bad_length_is_refused(owner, password):
    with pytest.raises(InvalidArgument, match="10 to 1024 characters"):
        await owner.set_password(password)


async def test_a_new_password_ends_sessions_and_links(owner):
    session, key = await owner.redeem(await link_key(owner)), await link_key(owner)

    await owner.set_password("a new long password")

    assert not await owner.is_session(session)
    assert await owner.redeem(key) is None


async def test_a_link_opens_one_session_and_is_not_one_itself(owner):
    key = await link_key(owner)
    assert not await owner.is_session(key)

    (session,) = filter(None, await asyncio.gather(*(owner.redeem(key) for _ in range(10))))

    assert await owner.redeem(session) is None


async def test_links_and_sessions_expire(owner):
    session, key = await owner.redeem(await link_key(owner)), await link_key(owner)

    with time_machine.travel(time.time() + LINK_SECONDS + 1):
        assert (await owner.redeem(key), await owner.is_session(session)) == (None, True)
    with time_machine.travel(time.time() + SESSION_SECONDS + 1):
        assert not await owner.is_session(session)
