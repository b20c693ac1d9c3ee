"""Refresh tokens, as hosted clients use them: repeated, side by side and from several machines."""

import asyncio
import time

import time_machine

from ambient_bridge.access import grants
from ambient_bridge.access.grants import ACCESS_SECONDS, GRACE_SECONDS, IDLE_SECONDS, MOST_PAIRS_FOR_A_TOKEN
from tests.oauth.flow import failure, registered
from tests.web.wire import status_with

INVALID_GRANT = (400, "invalid_grant")


async def refreshed(flow, tokens):
    response = await flow.refresh(tokens)
    assert response.status_code == 200, response.text
    return response.json()


async def rows(served, table):
    return await served.database.read(lambda db: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


async def test_every_holder_of_a_repeated_refresh_keeps_working_after_the_grace(served, flow):
    first, start = await flow.sign_in(), time.time()
    with time_machine.travel(start, tick=False) as clock:
        holders = await asyncio.gather(*(refreshed(flow, first) for _ in range(3)))
        holders[0] = await refreshed(flow, holders[0])
        for seconds in (1, 76, GRACE_SECONDS):
            clock.move_to(start + seconds)
            holders.append(await refreshed(flow, first))
        for tokens in holders:
            clock.shift(GRACE_SECONDS + 1)
            assert await status_with(served, tokens["access_token"]) == 200
            assert await status_with(served, (await refreshed(flow, tokens))["access_token"]) == 200
    stored = b"".join(file.read_bytes() for file in served.settings.data_dir.glob("bridge.db*"))
    secrets = [tokens[kind] for tokens in holders for kind in ("access_token", "refresh_token")]
    assert not [secret for secret in secrets if secret[4:].encode() in stored]


async def test_reuse_after_the_grace_ends_the_connection_and_repeats_do_not_extend_the_grace(served, flow):
    first, bystander, start = await flow.sign_in(), await flow.sign_in(name="other"), time.time()
    with time_machine.travel(start, tick=False) as clock:
        third = await refreshed(flow, await refreshed(flow, first))
        clock.shift(GRACE_SECONDS - 1)
        sibling = await refreshed(flow, first)
        clock.shift(2)
        assert failure(await (await registered(served)).refresh(first)) == INVALID_GRANT
        assert await status_with(served, third["access_token"]) == 200
        for tokens in (first, third, sibling):
            assert failure(await flow.refresh(tokens)) == INVALID_GRANT
            assert await status_with(served, tokens["access_token"]) == 401
        assert await status_with(served, bystander["access_token"]) == 200
    assert (await served.tokens.list())[1].revoked_reason == "its refresh token was used twice"


async def test_the_grace_is_only_for_the_same_client_and_ends_with_a_revocation(served, flow):
    first = await flow.sign_in()
    await refreshed(flow, first)
    assert failure(await (await registered(served)).refresh(first)) == INVALID_GRANT
    await served.tokens.revoke("my-chat")
    assert failure(await flow.refresh(first)) == INVALID_GRANT


async def test_the_grace_outlasts_a_restart(serve, shared_hub):
    flow = await registered(await serve(shared_hub, public_url="https://bridge.example"))
    first = await flow.sign_in()
    lost = await refreshed(flow, first)
    await flow.served.stop()
    flow.served = await serve(shared_hub, public_url="https://bridge.example")
    for tokens in (lost, await refreshed(flow, first)):
        assert await status_with(flow.served, tokens["access_token"]) == 200


async def test_a_client_that_repeats_in_a_loop_is_answered_and_adds_no_more_rows(served, flow):
    first = await flow.sign_in()
    replies = [await refreshed(flow, first) for _ in range(MOST_PAIRS_FOR_A_TOKEN + 10)]
    assert await rows(served, "bearers") == await rows(served, "oauth_refresh_tokens") == 1 + MOST_PAIRS_FOR_A_TOKEN
    await refreshed(flow, replies[-1])
    latest = await refreshed(flow, first)
    with time_machine.travel(time.time() + GRACE_SECONDS + 1):
        for tokens in (replies[0], latest):
            assert await status_with(served, (await refreshed(flow, tokens))["access_token"]) == 200


async def test_too_many_refreshes_in_an_hour_are_put_off_and_spend_nothing(served, flow, monkeypatch):
    monkeypatch.setattr(grants, "MOST_PAIRS_AN_HOUR", 2)
    tokens = await refreshed(flow, await flow.sign_in())
    assert failure(await flow.refresh(tokens)) == (503, "temporarily_unavailable")
    assert await status_with(served, tokens["access_token"]) == 200
    with time_machine.travel(time.time() + ACCESS_SECONDS):
        await refreshed(flow, tokens)


async def test_replies_that_nobody_kept_are_forgotten_in_time(served, flow):
    first, start = await flow.sign_in(), time.time()
    tokens, *_ = [await refreshed(flow, first) for _ in range(5)]
    for later in (0.6, 1.2):
        with time_machine.travel(start + later * IDLE_SECONDS):
            tokens = await refreshed(flow, tokens)
    assert (await rows(served, "bearers"), await rows(served, "oauth_refresh_tokens")) == (1, 3)
