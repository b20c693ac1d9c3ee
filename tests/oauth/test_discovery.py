import pytest

from tests.oauth.flow import registered
from tests.web.wire import status_with


async def test_discovery_answers_at_every_path_that_clients_try(served):
    async def documents(*names):
        places = ("/.well-known/{}", "/.well-known/{}/mcp", "/mcp/.well-known/{}", "/token/.well-known/{}")
        return [(await served.http.get(place.format(name))).json() for name in names for place in places]

    resource, *same = await documents("oauth-protected-resource")
    assert same == [resource] * 3
    assert (resource["resource"], resource["authorization_servers"]) == (served.mcp_url, [served.url])
    server, *same = await documents("oauth-authorization-server", "openid-configuration")
    assert same == [server] * 7
    assert server["issuer"] == served.url
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["client_id_metadata_document_supported"] is True
    assert server["authorization_response_iss_parameter_supported"] is True
    assert "none" in server["token_endpoint_auth_methods_supported"]
    assert "private_key_jwt" not in server["token_endpoint_auth_methods_supported"]
    assert "openid" not in server["scopes_supported"]


async def test_the_resource_is_the_address_as_it_was_typed(served):
    for path in ("/mcp", "/mcp/"):
        metadata = (await served.http.post(path)).headers["WWW-Authenticate"].split('"')[1]
        assert (await served.http.get(metadata)).json()["resource"] == served.url + path


@pytest.mark.parametrize("typed", ["https://Bridge.example/", "https://bridge.example/mcp/"])
async def test_discovery_leads_to_the_public_address_however_it_was_set(serve, shared_hub, typed):
    served = await serve(shared_hub, public_url=typed)
    # A proxy may pass the public Host on, or put the bridge's own in its place.
    for headers in ({"Host": "bridge.example"}, {}):
        challenge = (await served.http.post("/mcp", headers=headers)).headers["WWW-Authenticate"]
        assert challenge == 'Bearer resource_metadata="https://bridge.example/.well-known/oauth-protected-resource/mcp"'
        resource = (await served.http.get("/.well-known/oauth-protected-resource/mcp", headers=headers)).json()
        server = (await served.http.get("/.well-known/oauth-authorization-server", headers=headers)).json()
        assert resource["resource"] == "https://bridge.example/mcp"
        assert resource["authorization_servers"] == [server["issuer"]] == ["https://bridge.example"]
        assert server["token_endpoint"] == "https://bridge.example/token"
    tokens = await (await registered(served)).sign_in()
    assert await status_with(served, tokens["access_token"], Host="bridge.example") == 200
