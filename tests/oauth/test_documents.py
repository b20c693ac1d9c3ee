"""Metadata documents, from an HTTPS server of the test's own on loopback: the only host that the bridge may ask."""

import time

import pytest
import time_machine

from ambient_bridge.oauth import documents
from tests.oauth.flow import Flow
from tests.web.wire import status_with


@pytest.fixture
async def flow(serve, shared_hub, publisher):
    return Flow(await serve(shared_hub, oauth_client_hosts=publisher.host), publisher.url)


async def test_a_client_signs_in_by_its_document_which_is_fetched_once(flow, publisher):
    asked = await flow.ask(redirect_uri="http://localhost:4242/callback")
    assert (asked.client_name, asked.vouched_by) == ("Chat", "127.0.0.1")
    tokens = (await flow.refresh(await flow.sign_in())).json()
    assert await status_with(flow.served, tokens["access_token"]) == 200
    for unsafe in ("javascript:alert(1)", "https://evil.example/"):
        assert (await flow.authorize(redirect_uri=unsafe)).status_code == 400
    assert publisher.asked == ["/oauth/client.json"]


async def test_an_address_that_is_not_plainly_on_a_listed_host_is_never_fetched(flow, publisher):
    host, port = publisher.host, publisher.server_port
    for client_id in (
        f"https://localhost:{port}/oauth/client.json",
        f"https://{host}@localhost:{port}/oauth/client.json",
        f"https://user@{host}/oauth/client.json",
        f"http://{host}/oauth/client.json",
        f"https://{host}/oauth/../client.json",
        f"https://{host}/oauth/client.json#part",
        f"https://{host}/",
    ):
        response = await flow.authorize(client_id=client_id)
        assert response.status_code == 400
        assert "OAUTH_CLIENT_HOSTS" in response.text or "plain https address" in response.text
    assert publisher.asked == []


async def test_a_document_that_cannot_be_used_is_refused_with_the_cause(flow, publisher, monkeypatch):
    good = publisher.document
    for status, document, cause in (
        (302, good, "answered 302"),
        (404, good, "answered 404"),
        (200, good | {"padding": "x" * documents.LARGEST_BYTES}, "larger than"),
        (200, good | {"client_id": f"{publisher.url}2"}, "another client"),
        (200, good | {"token_endpoint_auth_methods_supported": None}, "method none"),
        (200, good | {"redirect_uris": ["http://client.example/"]}, "no safe redirect"),
        (200, "<html>", "not valid"),
    ):
        publisher.status, publisher.document = status, document
        response = await flow.authorize()
        assert response.status_code == 400
        assert cause in response.text
    assert "/moved.json" not in publisher.asked
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "CERTIFICATE_VERIFY_FAILED" in (await flow.authorize()).text


async def test_a_host_that_never_answers_is_given_up_on(flow, publisher, monkeypatch):
    monkeypatch.setattr(documents, "FETCH_SECONDS", 0.3)
    publisher.status = None
    assert "did not answer in time" in (await flow.authorize()).text


async def test_the_last_good_copy_serves_across_a_restart_while_its_host_is_listed(flow, publisher, serve, shared_hub):
    await flow.ask()
    await flow.served.stop()
    flow.served = await serve(shared_hub, oauth_client_hosts=publisher.host)
    publisher.status, publisher.document["client_name"] = 404, "Renamed"
    with time_machine.travel(time.time() + documents.FRESH_SECONDS):
        assert (await flow.ask()).client_name == "Chat"
        publisher.status = 200
        assert (await flow.ask()).client_name == "Renamed"
    assert len(publisher.asked) == 3
    flow.served = await serve(shared_hub, oauth_client_hosts="127.0.0.1:1")
    assert "OAUTH_CLIENT_HOSTS" in (await flow.authorize()).text
