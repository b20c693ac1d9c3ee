import time

import pytest
import time_machine

from ambient_bridge.access import consents
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.caller import Scope
from tests.oauth.flow import REDIRECT, query_of, registered
from tests.web.wire import status_with


async def test_asking_grants_nothing_and_the_owner_sees_who_asks_and_where_it_leads(served, flow):
    asked = await flow.ask(scope="openid read control offline_access")
    assert (asked.client_name, asked.destination, asked.requested_scope) == ("Chat", "client.example", Scope.CONTROL)
    assert (asked.is_local, asked.vouched_by) == (False, None)
    assert (await flow.ask(scope="claudeai")).requested_scope == Scope.READ
    assert await served.tokens.list() == []


async def test_a_grant_and_a_denial_both_carry_state_and_issuer_and_keep_the_redirects_query(served):
    flow = await registered(served, redirect_uris=[f"{REDIRECT}?tenant=1"])
    granted = query_of(await flow.consents.grant((await flow.ask()).id, name="chat", scope=Scope.READ))
    denied = query_of(await flow.consents.deny((await flow.ask()).id))
    always = {"tenant": "1", "state": "a b&c=é", "iss": served.url}
    assert granted == always | {"code": granted["code"]}
    assert denied == always | {"error": "access_denied"}


async def test_nothing_is_sent_to_an_address_that_the_client_did_not_register(flow):
    for changes in (
        {"redirect_uri": "https://evil.example/callback"},
        {"redirect_uri": f"{REDIRECT}/more", "response_type": "token"},
        {"redirect_uri": [REDIRECT, "https://evil.example/"]},
        {"client_id": "<script>"},
        {"client_id": None},
    ):
        response = await flow.authorize(**changes)
        assert (response.status_code, response.headers.get("Location")) == (400, None), changes
        assert "cannot connect this app" in response.text
        assert "<script>" not in response.text


async def test_other_faults_go_back_to_the_client_with_state_and_issuer(served, flow):
    for changes, error in (
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"resource": [served.mcp_url, f"{served.url}/clients"]}, "invalid_target"),
        ({"resource": "not an address"}, "invalid_target"),
    ):
        location = (await flow.authorize(**changes)).headers["Location"]
        answer = query_of(location)
        assert location.startswith(f"{REDIRECT}?")
        assert (answer["error"], answer["state"], answer["iss"]) == (error, "a b&c=é", served.url), changes


async def test_the_resource_may_be_left_out_or_spelt_another_way(served, flow):
    for number, resource in enumerate(
        [None, "", served.url, f"{served.mcp_url}/", served.mcp_url.replace("http", "HTTP")]
    ):
        code = await flow.code(f"chat {number}", resource=resource)
        assert await status_with(served, (await flow.redeem(code, resource=resource)).json()["access_token"]) == 200


async def test_a_program_on_the_device_may_pick_any_port(served):
    flow = await registered(served, redirect_uris=["http://localhost/callback"])
    flow.redirect_uri = "http://localhost:53682/callback"
    asked = await flow.ask()
    assert (asked.destination, asked.is_local) == ("localhost:53682", True)
    assert await flow.sign_in()


async def test_a_request_is_answered_once_and_does_not_wait_for_ever(flow, monkeypatch):
    monkeypatch.setattr(consents, "MOST_REQUESTS", 3)
    crowded_out, granted, denied, late = [await flow.ask() for _ in range(4)]
    await flow.consents.grant(granted.id, name="chat", scope=Scope.READ)
    await flow.consents.deny(denied.id)
    for request in (crowded_out, granted, denied):
        with pytest.raises(NotFound):
            await flow.consents.grant(request.id, name="again", scope=Scope.READ)
    with time_machine.travel(time.time() + consents.REQUEST_SECONDS), pytest.raises(NotFound):
        await flow.consents.grant(late.id, name="late", scope=Scope.READ)


async def test_a_taken_name_leaves_the_request_open_and_replaces_only_a_connection_when_asked(served, flow):
    token, old = await served.token("laptop"), await flow.sign_in()
    asked = await flow.ask()
    for name, replace in (("My-Chat", False), ("laptop", True), ("stdio", True)):
        with pytest.raises(InvalidArgument):
            await flow.consents.grant(asked.id, name=name, scope=Scope.READ, replace=replace)
    assert await status_with(served, old["access_token"]) == 200
    code = query_of(await flow.consents.grant(asked.id, name="my-chat", scope=Scope.READ, replace=True))["code"]
    assert await status_with(served, old["access_token"]) == 200
    await flow.redeem(code)
    assert [await status_with(served, secret) for secret in (old["access_token"], token)] == [401, 200]
