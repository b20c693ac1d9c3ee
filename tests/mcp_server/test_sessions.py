"""What one caller can hold, counted in the objects and tasks that are alive."""

import asyncio
import gc
import json
import socket
from contextlib import aclosing
from urllib.parse import urlsplit

import pytest
from mcp.server.streamable_http import StreamableHTTPServerTransport

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.mcp_server import sessions
from ambient_bridge.store.database import Database
from ambient_bridge.web import exchanges
from tests.fixtures.servers import until
from tests.web.wire import ACCEPT, bearer, legacy_session, open_stream, result_of, rpc, status_with

BOUND = 3


@pytest.fixture
async def served(serve, shared_hub, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_SESSIONS", BOUND)
    return await serve(shared_hub)


async def is_open(served, session):
    response = await served.http.post("/mcp", json=rpc("resources/subscribe", uri="home://areas"), headers=session)
    return response.status_code == 200


async def until_held(count, opened):
    """Wait until the process holds this many of these sessions, and this many tasks that serve subscribers."""
    ids = {session["Mcp-Session-Id"] for session in opened}

    async def holds_that_many():
        gc.collect()
        transports = [item for item in gc.get_objects() if type(item) is StreamableHTTPServerTransport]
        tasks = [task for task in asyncio.all_tasks() if task.get_coro().__name__ == "_forward"]
        return sum(transport.mcp_session_id in ids for transport in transports) == len(tasks) == count

    await until(holds_that_many)


async def test_a_caller_at_its_bound_loses_its_own_idlest_session_and_keeps_working(served):
    other = await legacy_session(served, await served.token("other"))
    token = await served.token()
    used, abandoned = await legacy_session(served, token), []
    for _ in range(10):
        abandoned.append(await legacy_session(served, token))
        assert await is_open(served, used)

    await until_held(BOUND + 1, [other, used, *abandoned])
    assert [await is_open(served, session) for session in abandoned] == [False] * 8 + [True] * 2
    assert await is_open(served, other)
    assert result_of(await served.http.post("/mcp", json=rpc("tools/list"), headers=abandoned[0]))["tools"]


async def test_idle_sessions_of_all_callers_are_bounded_at_the_cost_of_whoever_has_most(served, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_IDLE_SESSIONS", 4)
    opened = [await legacy_session(served, await served.token(name)) for name in "abbbccd"]

    await until_held(5, opened)
    assert [await is_open(served, session) for session in opened] == [True, False, False, True, True, True, True]


async def test_a_session_with_a_call_or_a_stream_open_outlasts_idle_ones(hub, serve, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_SESSIONS", BOUND)
    served = await serve(hub)
    token = await served.token()
    calling, listening = await legacy_session(served, token), await legacy_session(served, token)
    wait = rpc("tools/call", name="ha_wait_for", arguments={"entity_id": "light.hallway", "state": "on"})
    async with (
        served.http.stream("POST", "/mcp", json=wait, headers=calling) as call,
        served.http.stream("GET", "/mcp", headers=listening),
    ):
        for _ in range(BOUND + 1):
            await legacy_session(served, token)
        hub.set_state("light.hallway", "on")
        await call.aread()
        assert not result_of(call)["isError"]
        assert await is_open(served, listening)


async def test_a_burst_of_new_sessions_is_all_answered_and_settles_at_the_bound(served):
    token = await served.token()
    await until_held(BOUND, await asyncio.gather(*(legacy_session(served, token) for _ in range(20))))


async def test_revoking_from_another_process_frees_a_callers_sessions_and_no_others(served):
    opened = [await legacy_session(served, await served.token(name)) for name in ("kept", "gone", "gone")]
    async with served.http.stream("GET", "/mcp", headers=opened[1]):
        await until_held(3, opened)
        with Database(served.settings.data_dir) as elsewhere:
            await Tokens(elsewhere).revoke("gone")
        await until_held(1, opened)
    assert await is_open(served, opened[0])


async def test_requests_without_a_session_leave_nothing_behind(served):
    headers = ACCEPT | bearer(await served.token())
    for _ in range(5):
        await served.http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"}, headers=headers)
        await served.http.post("/mcp", json=rpc("resources/unsubscribe", uri="home://areas"), headers=headers)
    await until_held(0, [])


async def test_a_session_is_of_no_use_to_another_caller(served):
    session = await legacy_session(served, await served.token())
    stolen = session | bearer(await served.token("other"))
    for method in ("POST", "GET", "DELETE"):
        assert (await served.http.request(method, "/mcp", json=rpc("ping"), headers=stolen)).status_code == 404
    assert await is_open(served, session)


async def test_a_client_that_never_reads_its_answers_holds_up_nobody_and_is_let_go_when_revoked(served):
    session = await legacy_session(served, await served.token("deaf"))
    body = json.dumps(rpc("tools/list"))
    head = session | {"Host": "localhost", "Content-Type": "application/json", "Content-Length": len(body)}
    request = "POST /mcp HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in head.items()) + "\r\n" + body
    with socket.create_connection(("127.0.0.1", urlsplit(served.url).port)) as deaf:
        deaf.sendall(request.encode() * 200)  # far more answers than a socket's buffers hold
        other = await legacy_session(served, await served.token("other"))
        for _ in range(20):
            assert await is_open(served, other)
        await served.tokens.revoke("deaf")
        await until_held(1, [session, other])


async def test_a_caller_that_keeps_requests_open_uses_up_only_its_own_share(served, monkeypatch):
    monkeypatch.setattr(exchanges, "MOST_OPEN_REQUESTS", 2)
    token = await served.token()
    async with (
        aclosing(await open_stream(served, token, "legacy")),
        aclosing(await open_stream(served, token, "modern")),
    ):
        assert [await status_with(served, one) for one in (token, await served.token("other"))] == [429, 200]

    async def is_served_again():
        return await status_with(served, token) == 200

    await until(is_served_again)
