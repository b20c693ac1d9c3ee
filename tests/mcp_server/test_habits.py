"""What ChatGPT and claude.ai are reported to send to /mcp, right or wrong."""

import asyncio

import pytest

from tests.fixtures.writes import HALLWAY_ON, UNLOCK, outcomes
from tests.web.wire import ACCEPT, LEGACY, MODERN, bearer, legacy_session, modern, result_of, rpc

HELLO = rpc("initialize", protocolVersion=LEGACY, capabilities={}, clientInfo={"name": "Hosted", "version": "1"})
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
STUDY = {"name": "ha_get_entity", "arguments": {"entity_id": "light.study"}}
READ = rpc("tools/call", **STUDY)


@pytest.fixture
async def served(serve, shared_hub):
    return await serve(shared_hub)


def is_the_study(response):
    return result_of(response)["structuredContent"]["entity_id"] == "light.study"


@pytest.mark.parametrize("version", [None, "2025-06-18", LEGACY, MODERN])
async def test_a_client_that_never_sends_its_session_id_is_served_whatever_version_it_names(served, version):
    headers = ACCEPT | bearer(await served.token()) | ({"Mcp-Protocol-Version": version} if version else {})

    async def post(body):
        return await served.http.post("/mcp", json=body, headers=headers)

    assert is_the_study(await post(READ))
    assert result_of(await post(HELLO))["protocolVersion"] == LEGACY
    assert (await post(INITIALIZED)).status_code == 202
    for kind in ("tools", "resources", "prompts"):
        assert result_of(await post(rpc(f"{kind}/list")))[kind]
    assert result_of(await post(rpc("logging/setLevel", level="error"))) == {}
    assert is_the_study(await post(READ))
    assert (await post(rpc("resources/subscribe", uri="home://entities"))).status_code == 400
    assert (await served.http.get("/mcp", headers=headers)).status_code == 405


async def test_a_write_without_a_session_meets_the_same_scope_and_policy(hub, serve):
    served = await serve(hub)

    async def call(token, name, arguments):
        body = rpc("tools/call", name=name, arguments=arguments)
        return result_of(await served.http.post("/mcp", json=body, headers=ACCEPT | bearer(token)))

    control, read = await served.token(trusts_prompts=True), await served.token("reader", "read")
    assert (await call(read, "ha_control", HALLWAY_ON))["isError"]
    assert (await call(control, "ha_control_access", UNLOCK))["structuredContent"]["status"] == "pending"
    assert hub.calls() == []
    report = (await call(control, "ha_control", HALLWAY_ON))["structuredContent"]
    assert outcomes(report) == {"light.hallway": "verified"}


@pytest.mark.parametrize("accept", ["application/json", "*/*", None])
async def test_a_client_that_does_not_name_streams_is_answered_in_json(served, accept):
    token = await served.token()

    async def post(json, headers):
        request = served.http.build_request("POST", "/mcp", json=json, headers=headers | {"Accept": accept or ""})
        if not accept:
            del request.headers["Accept"]
        response = await served.http.send(request)
        assert (response.headers["Content-Type"], response.json()["id"]) == ("application/json", 1)
        return response

    session = {"Mcp-Session-Id": (await post(HELLO, bearer(token))).headers["Mcp-Session-Id"]}
    assert is_the_study(await post(READ, bearer(token) | session))
    assert is_the_study(await post(READ, bearer(token)))
    assert is_the_study(await post(**modern(token, "tools/call", **STUDY)))
    assert (await post(rpc("no/such"), bearer(token) | session)).json()["error"]["code"] == -32601


async def test_a_call_answered_in_json_drops_its_progress_and_waits_for_no_prompt(hub, serve):
    served = await serve(hub)
    session = await legacy_session(served, await served.token(trusts_prompts=True), elicitation={})
    for name, arguments, status in (("ha_control_access", UNLOCK, "pending"), ("ha_control", HALLWAY_ON, "done")):
        body = rpc("tools/call", name=name, arguments=arguments, _meta={"progressToken": 1})
        response = await served.http.post("/mcp", json=body, headers=session | {"Accept": "application/json"})
        assert response.json()["result"]["structuredContent"]["status"] == status


async def test_a_client_that_names_only_streams_is_answered(served):
    headers = bearer(await served.token()) | {"Accept": "text/event-stream"}
    assert is_the_study(await served.http.post("/mcp", json=READ, headers=headers))


@pytest.mark.parametrize("hangs_up", [False, True])
async def test_calls_that_overlap_in_one_session_under_one_request_id_each_get_their_own_answer(hub, serve, hangs_up):
    served = await serve(hub)
    session = await legacy_session(served, await served.token())

    def wait_for(entity_id):
        call = rpc("tools/call", name="ha_wait_for", arguments={"entity_id": entity_id, "state": "on"})
        return served.http.stream("POST", "/mcp", json=call, headers=session)

    async def answer_of(call):
        await call.aread()
        return result_of(call)["structuredContent"]["entity_id"]

    hub.set_state("light.study", "off")
    async with asyncio.timeout(30), wait_for("light.hallway") as first:
        if hangs_up:
            await first.aclose()
        assert is_the_study(await served.http.post("/mcp", json=READ, headers=session))
        async with wait_for("light.study") as second:
            hub.set_state("light.hallway", "on")
            await served.bridge.hub.barrier()
            hub.set_state("light.study", "on")
            assert await answer_of(second) == "light.study"
        assert hangs_up or await answer_of(first) == "light.hallway"


async def test_a_session_id_from_before_a_restart_goes_on_working(served, serve, shared_hub):
    stale = await legacy_session(served, await served.token())
    prompted = await legacy_session(served, await served.token("editor", trusts_prompts=True))
    await served.stop()
    http = (await serve(shared_hub)).http

    assert is_the_study(await http.post("/mcp", json=READ, headers=stale))
    assert (await http.post("/mcp", json=HELLO, headers=stale)).headers["Mcp-Session-Id"] != stale["Mcp-Session-Id"]
    # Whoever needs a session, to listen or to be prompted, is told to open a new one.
    subscribe = rpc("resources/subscribe", uri="home://entities")
    assert (await http.get("/mcp", headers=stale)).status_code == 404
    assert (await http.post("/mcp", json=subscribe, headers=stale)).status_code == 404
    assert (await http.post("/mcp", json=READ, headers=prompted)).status_code == 404


async def test_a_session_that_its_client_ended_stays_ended_and_does_not_bar_a_new_one(served):
    session = await legacy_session(served, await served.token())
    assert (await served.http.delete("/mcp", headers=session)).status_code == 200
    assert (await served.http.post("/mcp", json=READ, headers=session)).status_code == 404
    assert result_of(await served.http.post("/mcp", json=HELLO, headers=session))["protocolVersion"] == LEGACY


async def test_a_session_is_served_under_a_version_header_that_it_did_not_agree_on(served):
    session = await legacy_session(served, await served.token())
    for version in ("2025-03-26", MODERN):
        headers = session | {"Mcp-Protocol-Version": version}
        assert is_the_study(await served.http.post("/mcp", json=READ, headers=headers))


async def test_a_modern_request_is_served_under_a_legacy_version_header(served):
    call = modern(await served.token(), "tools/call", {"Mcp-Protocol-Version": LEGACY}, **STUDY)
    assert result_of(await served.http.post("/mcp", **call))["resultType"] == "complete"
    assert (await served.http.post("/mcp", json=call["json"], headers=call["headers"] | {"Mcp-Name": "x"})).is_error
    del call["headers"]["Mcp-Method"], call["headers"]["Mcp-Name"]
    assert is_the_study(await served.http.post("/mcp", **call))


async def test_any_probe_without_a_token_learns_where_to_sign_in(served):
    for method, path, headers in (
        ("POST", "/mcp", {"Content-Type": "application/octet-stream"}),
        ("POST", "/mcp/", {"Origin": "https://claude.ai"}),
        ("GET", "/mcp", {"Accept": "text/event-stream", "Mcp-Session-Id": "forgotten"}),
    ):
        response = await served.http.request(method, path, headers=headers)
        assert response.status_code == 401
        assert "`Authorization: Bearer TOKEN`" in response.json()["hint"]
        metadata = await served.http.get(response.headers["WWW-Authenticate"].split('"')[1], headers=headers)
        assert metadata.json()["resource"] == served.url + path
