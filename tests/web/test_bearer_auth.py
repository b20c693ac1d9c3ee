import asyncio
import sqlite3
import time
from contextlib import closing
from datetime import timedelta

import pytest
import time_machine
from structlog.testing import capture_logs

from tests.fixtures.servers import until
from tests.web.wire import bearer, legacy_session, modern, open_stream, status_with

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture
async def served(serve, shared_hub):
    return await serve(shared_hub)


async def last_used(served):
    return (await served.tokens.list())[0].last_used_at


async def test_a_token_is_required_on_loopback_and_counts_only_in_the_header(served):
    token = await served.token()
    metadata = f'resource_metadata="{served.url}/.well-known/oauth-protected-resource/mcp"'
    missing, wrong = [await served.http.post("/mcp", **modern(given)) for given in (None, "abt_wrong")]
    assert (missing.status_code, missing.headers["WWW-Authenticate"]) == (401, f"Bearer {metadata}")
    assert (wrong.status_code, wrong.headers["WWW-Authenticate"]) == (401, f'Bearer error="invalid_token", {metadata}')
    assert "token create" in missing.json()["hint"]
    assert (await served.http.post(f"/mcp?access_token={token}", **modern(None))).status_code == 401
    for value, status in ((f"Basic {token}", 401), (token, 401), ("Bearer", 401), (f"bearer  {token}", 200)):
        assert await status_with(served, None, Authorization=value) == status
    assert (await served.http.post("/mcp/", **modern(token))).status_code == 200


async def test_a_legacy_session_belongs_to_the_caller_that_opened_it(served):
    session = await legacy_session(served, await served.token("first"))
    borrowed = session | bearer(await served.token("second"))
    assert (await served.http.post("/mcp", json=PING, headers=borrowed)).status_code == 404
    assert (await served.http.delete("/mcp", headers=borrowed)).status_code == 404
    assert (await served.http.post("/mcp", json=PING, headers=session)).status_code == 200
    await served.tokens.revoke("first")
    assert (await served.http.post("/mcp", json=PING, headers=session)).status_code == 401


@pytest.mark.parametrize("era", ["modern", "legacy"])
async def test_revocation_and_expiry_end_a_callers_streams_and_no_others(served, era):
    lives = {"revoked": None, "brief": timedelta(hours=1), "kept": None}
    streams = {name: await open_stream(served, await served.token(name, lifetime=lives[name]), era) for name in lives}
    reading = {name: asyncio.create_task(stream.aread()) for name, stream in streams.items()}
    async with asyncio.timeout(30):
        await served.tokens.revoke("revoked")
        await reading["revoked"]
        assert not reading["brief"].done()
        with time_machine.travel(time.time() + 3600):
            await reading["brief"]
        assert not reading["kept"].done()
        await served.stop()
        await reading["kept"]


async def test_revocation_ends_a_call_that_is_waiting(served):
    waiting = {"entity_id": "light.desk", "state": "off", "timeout_seconds": 45}
    request = modern(await served.token(), "tools/call", name="ha_wait_for", arguments=waiting)
    call = asyncio.create_task(served.http.post("/mcp", **request))
    await until(lambda: last_used(served))
    await served.tokens.revoke("tester")
    assert (await call).status_code == 401


async def test_last_use_is_recorded_at_most_once_a_minute(served):
    token = await served.token()
    assert await last_used(served) is None
    await status_with(served, token)
    first = await until(lambda: last_used(served))
    await status_with(served, token)
    await served.database.write(lambda _: None)
    assert await last_used(served) == first
    with time_machine.travel(first + 61):
        await status_with(served, token)
    await served.database.write(lambda _: None)
    assert await last_used(served) >= first + 61


async def test_reads_go_on_while_the_database_is_locked(served):
    token = await served.token()
    with closing(sqlite3.connect(served.database.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert await status_with(served, token) == 200
        assert await last_used(served) is None


async def test_reads_go_on_when_last_use_cannot_be_written(served):
    token = await served.token()
    full = "CREATE TRIGGER full BEFORE UPDATE ON callers BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
    await served.database.write(lambda connection: connection.execute(full))
    with capture_logs() as logs:
        assert [await status_with(served, token) for _ in range(2)] == [200, 200]
        await served.stop()
    assert sum("disk is full" in line["event"] for line in logs) == 1


async def test_a_token_that_cannot_be_checked_is_not_let_in(served):
    token = await served.token()
    await served.database.write(lambda connection: connection.execute("DROP TABLE bearers"))
    reply = await served.http.post("/mcp", **modern(token))
    assert (reply.status_code, reply.json()["error"]) == (503, "storage_error")
