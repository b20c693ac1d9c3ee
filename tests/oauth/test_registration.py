import base64

from ambient_bridge.access import oauth_clients
from ambient_bridge.oauth.routes import AUTHORIZATION_RATE, REGISTRATION_RATE
from tests.oauth.flow import REDIRECT, failure, register, registered


async def test_what_the_bridge_lacks_is_replaced_and_not_refused(served):
    response = await register(
        served,
        token_endpoint_auth_method="private_key_jwt",
        grant_types=["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
        scope="openid offline_access claudeai",
        client_name="Chat\n\u202eGPT" + "!" * 500,
        logo_uri=None,
    )
    client = response.json()
    assert (response.status_code, client["token_endpoint_auth_method"]) == (201, "none")
    assert client["grant_types"] == ["authorization_code", "refresh_token"]
    assert client["client_name"] == "Chat GPT" + "!" * 92
    assert "client_secret" not in client


async def test_bad_metadata_is_refused_with_its_cause(served):
    for uris in (["javascript:alert(1)"], [REDIRECT, "http://client.example/"], [], None, REDIRECT, [REDIRECT] * 11):
        assert failure(await register(served, redirect_uris=uris)) == (400, "invalid_redirect_uri")
    response = await register(served, client_name={"en": "Chat"})
    assert failure(response) == (400, "invalid_client_metadata")
    assert "client_name" in response.json()["error_description"]


async def test_a_client_with_a_secret_must_show_it_in_the_form_or_as_basic(served):
    flow = await registered(served, token_endpoint_auth_method=None)
    code = await flow.code()
    for wrong in (None, "abk_wrong"):
        assert failure(await flow.redeem(code, client_secret=wrong)) == (401, "invalid_client")
    tokens = (await flow.redeem(code)).json()
    flow.headers = {"Authorization": "Basic é".encode()}
    assert failure(await flow.refresh(tokens)) == (401, "invalid_client")
    flow.headers = {"Authorization": f"Basic {base64.b64encode(f'{flow.client_id}:{flow.secret}'.encode()).decode()}"}
    assert (await flow.refresh(tokens, client_id=None, client_secret=None)).status_code == 200


async def test_registration_and_authorization_are_rate_limited(served, flow):
    registering = [(await register(served)).status_code for _ in range(REGISTRATION_RATE[0])]
    assert registering == [201] * (REGISTRATION_RATE[0] - 1) + [429]
    asking = [(await flow.authorize()).status_code for _ in range(AUTHORIZATION_RATE[0] + 1)]
    assert asking == [302] * AUTHORIZATION_RATE[0] + [429]


async def test_a_flood_of_registrations_is_bounded_and_spares_clients_that_the_owner_allowed(served, flow, monkeypatch):
    monkeypatch.setattr(oauth_clients, "MOST_UNUSED", 2)
    await flow.sign_in()
    await served.tokens.revoke("my-chat")
    flood = [await registered(served) for _ in range(4)]
    assert [(await one.authorize()).status_code for one in [flow, *flood]] == [302, 400, 400, 302, 302]
