import asyncio
import time

import time_machine

from ambient_bridge.access.callers import CallerKind
from ambient_bridge.access.consents import CODE_SECONDS
from ambient_bridge.access.grants import IDLE_SECONDS
from ambient_bridge.home.caller import Scope
from ambient_bridge.redaction import REDACTED, redact
from tests.fixtures.servers import until
from tests.oauth.flow import failure, query_of, registered
from tests.web.wire import bearer, legacy_session, open_stream, status_with

INVALID_GRANT = (400, "invalid_grant")


async def test_a_connection_is_a_caller_with_the_name_and_scope_that_the_owner_chose(served, flow):
    asked = await flow.ask(scope="read control manage")
    code = query_of(await flow.consents.grant(asked.id, name="my-chat", scope=Scope.READ))["code"]
    response = await flow.redeem(code, scope="manage")
    tokens = response.json()
    assert (tokens["token_type"], tokens["expires_in"], tokens["scope"]) == ("Bearer", 3600, "read")
    assert response.headers["Cache-Control"] == "no-store"
    widened = (await flow.refresh(tokens, scope="manage")).json()
    assistant = await served.assistant(token=widened["access_token"])
    assert (await assistant.error("ha_control", action="turn_on", targets=["light.desk"]))["error"] == "forbidden"
    (record,) = await served.tokens.list()
    assert (record.kind, record.name, record.trusts_prompts) == (CallerKind.CONNECTION, "my-chat", False)
    assert (record.client_name, record.destination) == ("Chat", "client.example")


async def test_a_connection_that_signed_in_and_never_called_can_be_told(served, flow):
    async def has_called():
        return not (await served.tokens.list())[0].never_called

    code = await flow.code()
    assert not (await served.tokens.list())[0].never_called
    tokens = (await flow.redeem(code)).json()
    assert (await served.tokens.list())[0].never_called
    await status_with(served, tokens["access_token"])
    await until(has_called, 30)


async def test_no_secret_is_stored_and_each_does_only_its_own_job(served):
    flow = await registered(served, token_endpoint_auth_method="client_secret_post")
    code = await flow.code()
    tokens = (await flow.redeem(code)).json()
    secrets = [flow.secret, code, tokens["refresh_token"], tokens["access_token"]]
    stored = b"".join(file.read_bytes() for file in served.settings.data_dir.glob("bridge.db*"))
    assert flow.client_id.encode() in stored
    assert not [secret for secret in secrets if secret[4:].encode() in stored]
    assert redact(secrets) == [REDACTED] * 4
    assert [await status_with(served, secret) for secret in secrets] == [401, 401, 401, 200]
    assert failure(await flow.refresh({"refresh_token": tokens["access_token"]})) == INVALID_GRANT


async def test_a_code_needs_its_verifier_its_client_its_redirect_and_its_resource(served, flow):
    code, other = await flow.code(), await registered(served)
    for changes, expected in (
        ({"code_verifier": "w" * 43}, INVALID_GRANT),
        ({"code_verifier": None}, (400, "invalid_request")),
        ({"client_id": other.client_id}, INVALID_GRANT),
        ({"client_id": "unknown"}, (401, "invalid_client")),
        ({"redirect_uri": "https://client.example/other"}, INVALID_GRANT),
        ({"resource": "https://other.example/mcp"}, (400, "invalid_target")),
        ({"grant_type": "client_credentials"}, (400, "unsupported_grant_type")),
    ):
        assert failure(await flow.redeem(code, **changes)) == expected, changes
    assert failure(await served.http.post("/token", json={"code": code})) == (400, "invalid_request")
    with time_machine.travel(time.time() + CODE_SECONDS):
        assert failure(await flow.redeem(code)) == INVALID_GRANT
    assert (await flow.redeem(code)).status_code == 200


async def test_a_code_works_once_and_its_reuse_ends_the_connection(served, flow):
    code = await flow.code()
    replies = await asyncio.gather(*(flow.redeem(code) for _ in range(5)))
    (tokens,) = [reply.json() for reply in replies if reply.status_code == 200]
    assert await status_with(served, tokens["access_token"]) == 401
    assert failure(await flow.refresh(tokens)) == INVALID_GRANT


async def test_a_spent_code_without_its_verifier_ends_nothing(served, flow):
    code = await flow.code()
    tokens = (await flow.redeem(code)).json()
    assert failure(await flow.redeem(code, code_verifier="w" * 43)) == INVALID_GRANT
    assert await status_with(served, tokens["access_token"]) == 200


async def test_an_access_token_and_its_streams_last_an_hour_and_a_session_outlasts_the_refresh(served, flow):
    old = await flow.sign_in()
    session = await legacy_session(served, old["access_token"])
    stream = await open_stream(served, old["access_token"], "legacy")
    with time_machine.travel(time.time() + 3600):
        assert await status_with(served, old["access_token"]) == 401
        await asyncio.wait_for(stream.aread(), 30)
        headers = session | bearer((await flow.refresh(old)).json()["access_token"])
        ping = await served.http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers)
        assert ping.status_code == 200


async def test_a_connection_lasts_while_it_is_used_and_expires_when_it_is_not(flow):
    tokens, now = await flow.sign_in(), time.time()
    for later in (0.9, 1.8):
        with time_machine.travel(now + later * IDLE_SECONDS):
            tokens = (await flow.refresh(tokens)).json()
            assert "refresh_token" in tokens
    with time_machine.travel(now + 2.9 * IDLE_SECONDS):
        assert failure(await flow.refresh(tokens)) == INVALID_GRANT


async def test_a_token_works_only_at_the_address_that_it_was_issued_for(served, flow):
    tokens = await flow.sign_in()
    flow.headers = {"Host": "localhost"}
    assert await status_with(served, tokens["access_token"], **flow.headers) == 401
    assert failure(await flow.refresh(tokens)) == INVALID_GRANT


async def test_a_client_can_give_up_its_own_connection_and_no_other(served, flow):
    stranger, pasted = await registered(served), await served.token()
    for kind in ("access_token", "refresh_token"):
        tokens = await flow.sign_in()
        for token in (tokens[kind], pasted, "unknown"):
            assert (await stranger.post("/revoke", token=token)).status_code == 200
        assert [await status_with(served, token) for token in (tokens["access_token"], pasted)] == [200, 200]
        assert (await flow.post("/revoke", token=tokens[kind])).status_code == 200
        assert await status_with(served, tokens["access_token"]) == 401
        assert failure(await flow.refresh(tokens)) == INVALID_GRANT


async def test_a_refresh_that_cannot_be_stored_spends_nothing_and_asks_for_a_retry(served, flow):
    tokens = await flow.sign_in()
    full = "CREATE TRIGGER full BEFORE INSERT ON bearers BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
    await served.database.write(lambda connection: connection.execute(full))
    assert failure(await flow.refresh(tokens)) == (503, "temporarily_unavailable")
    await served.database.write(lambda connection: connection.execute("DROP TRIGGER full"))
    assert (await flow.refresh(tokens)).status_code == 200


async def test_a_restart_between_any_two_steps_changes_nothing(serve, shared_hub):
    async def restarted(old=None):
        if old:
            await old.stop()
        return await serve(shared_hub, public_url="https://bridge.example")

    flow = await registered(await restarted())
    flow.served = await restarted(flow.served)
    asked = await flow.ask()
    flow.served = await restarted(flow.served)
    code = query_of(await flow.consents.grant(asked.id, name="my-chat", scope=Scope.CONTROL))["code"]
    flow.served = await restarted(flow.served)
    tokens = (await flow.redeem(code)).json()
    flow.served = await restarted(flow.served)
    assert await status_with(flow.served, tokens["access_token"]) == 200
    assert (await flow.refresh(tokens)).json()["scope"] == "read control"
