"""Metadata documents, from an HTTPS server of the test's own on loopback: the only host that the bridge may ask."""

import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import time_machine

from ambient_bridge.oauth import documents
from tests.oauth.flow import REDIRECT, Flow
from tests.web.wire import status_with


class Publishing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.status is None:
            self.server.closing.wait()
            return
        body = json.dumps(self.server.document).encode()
        self.send_response(self.server.status)
        self.send_header("Location", "/moved.json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(certificate, monkeypatch):
    """It publishes a document in the shape of ChatGPT's, with the grant that Claude's lists."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.file))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate.file, certificate.key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Publishing) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"https://{server.host}/oauth/client.json"
        server.asked, server.status, server.closing = [], 200, threading.Event()
        server.document = {
            "client_id": server.url,
            "client_name": "Chat",
            "redirect_uris": [REDIRECT, "http://localhost/callback", "javascript:alert(1)"],
            "grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
            "token_endpoint_auth_method": "private_key_jwt",
            "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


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
