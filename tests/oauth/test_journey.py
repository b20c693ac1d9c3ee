"""The SDK's own OAuth client, through nginx with TLS, and the owner's consent in a browser at phone size."""

import asyncio
import re
import ssl
import subprocess
import textwrap
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth, OAuthError
from mcp.client.streamable_http import streamable_http_client

from ambient_bridge.access.owner import Owner
from tests.fixtures.bridges import Assistant
from tests.fixtures.servers import MODES, http_client, until
from tests.oauth.flow import REDIRECT, Flow, query_of
from tests.realhub.install import free_port
from tests.web.wire import bearer, modern, result_of, rpc

PASSWORD = "correct horse battery"
MANUAL = Path(__file__).parents[2] / "docs" / "chatgpt.md"


@asynccontextmanager
async def nginx(program, folder, certificate, port, bridge_port):
    """Its `location` block is the one in the manual."""
    location = re.search(r"location / \{.*?}", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[0]
    scratch = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    configuration = f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {scratch}
            server {{
                listen 127.0.0.1:{port} ssl;
                ssl_certificate {certificate.file}; ssl_certificate_key {certificate.key};
                {location.replace(":8000", f":{bridge_port}")}
            }}
        }}"""
    (folder / "nginx.conf").write_text(textwrap.dedent(configuration))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def proxy(held, certificate, nginx_path, tmp_path):
    """`await proxy(port, bridge)` gives an HTTP client that reaches the bridge through nginx on that port."""

    async def proxy(port, bridge):
        process = await held.enter(nginx(nginx_path, tmp_path, certificate, port, urlsplit(bridge.url).port))
        trust = ssl.create_default_context(cafile=certificate.file)
        outside = await held.enter(http_client(verify=trust, base_url=f"https://127.0.0.1:{port}"))

        async def answers():
            assert process.poll() is None
            with suppress(httpx2.ConnectError):
                return (await outside.get("/health")).is_success

        await until(answers)
        return outside

    return proxy


@pytest.mark.parametrize(("era", "has_public_url"), [("modern", True), ("legacy", False)])
async def test_register_consent_call_refresh_restart_call_revoke(
    era, has_public_url, hub, spawn, proxy, open_page, certificate
):
    port, bridge_port = free_port(), free_port()
    public = f"https://127.0.0.1:{port}"
    settings = {"mcp_port": bridge_port, "log_level": "DEBUG", "public_url": f"{public}/mcp" if has_public_url else ""}
    bridge = await spawn(hub, **settings)
    await Owner(bridge.database).set_password(PASSWORD)
    trust = ssl.create_default_context(cafile=certificate.file)
    outside = await proxy(port, bridge)
    page, links = await open_page(ignore_https_errors=True), asyncio.Queue()
    auth = BrowserAuth("<b>Chat</b>", open_url=links.put, http_client_factory=lambda: http_client(verify=trust))
    signed_in = auth.for_server(f"{public}/mcp")

    async def switch(action):
        async with (
            http_client(verify=trust, auth=auth) as http,
            Client(streamable_http_client(f"{public}/mcp", http_client=http), mode=MODES[era]) as client,
        ):
            return await Assistant(client).call("ha_control", action=action, targets=["light.desk"])

    async with asyncio.TaskGroup() as group:
        first_call = group.create_task(switch("turn_off"))
        await page.goto(await links.get())
        await page.get_by_label("Password").fill(PASSWORD)
        await page.get_by_role("button", name="Sign in").click()
        await page.get_by_text("<b>Chat</b>").wait_for()
        await page.get_by_label("Name this connection").fill("my-chatgpt")
        await page.get_by_role("radio", name="Control").check()
        await page.get_by_role("button", name="Connect").click()
    assert first_call.result()["effects"][0]["outcome"] == "verified"

    before, after = await signed_in.get_tokens(), await signed_in.refresh()
    assert (before.access_token, before.refresh_token) != (after.access_token, after.refresh_token)
    assert await bridge.stop() == 0
    first_log, bridge = bridge.log(), await spawn(hub, **settings)
    assert (await switch("turn_on"))["effects"][0]["outcome"] == "verified"
    assert [call["service"] for call in hub.calls()] == ["turn_off", "turn_on"]
    assert links.empty()

    (connection,) = await bridge.tokens.list()
    assert (connection.name, connection.scope, connection.never_called) == ("my-chatgpt", "control", False)
    assert (await outside.post("/mcp", **modern(after.access_token))).status_code == 200
    await bridge.tokens.revoke(connection.id)
    assert (await outside.post("/mcp", **modern(after.access_token))).status_code == 401
    with pytest.raises(OAuthError, match="invalid_grant"):
        await signed_in.refresh()
    assert not re.search(rf"ab[a-z]_[\w-]{{20}}|{PASSWORD}|Traceback", first_log + bridge.log())


async def test_a_hosted_client_connects_by_its_metadata_document_and_calls_in_its_own_way(
    shared_hub, serve, proxy, publisher, open_page
):
    port = free_port()
    public, origin = f"https://127.0.0.1:{port}", {"Origin": "https://chatgpt.com"}
    served = await serve(shared_hub, public_url=public, oauth_client_hosts=publisher.host)
    await Owner(served.database).set_password(PASSWORD)
    outside = await proxy(port, served)
    outside.headers.update(origin)
    # The browser is sent back to the publisher's own server, so that it never leaves loopback.
    callback = f"https://{publisher.host}/callback"
    publisher.document["redirect_uris"] = [REDIRECT, callback]
    flow = Flow(replace(served, http=outside), publisher.url, callback)

    server = (await outside.get("/.well-known/openid-configuration")).json()
    assert (server["issuer"], server["client_id_metadata_document_supported"]) == (public, True)
    page = await open_page(ignore_https_errors=True)
    await page.goto((await flow.authorize(scope="openid read offline_access", ui_locales="en-US")).headers["Location"])
    await page.get_by_label("Password").fill(PASSWORD)
    await page.get_by_role("button", name="Sign in").click()
    await page.get_by_text("Published by 127.0.0.1").wait_for()
    await page.get_by_label("Name this connection").fill("my-chatgpt")
    async with page.expect_request(f"{callback}?*") as returned:
        await page.get_by_role("button", name="Connect").click()
    answer = query_of((await returned.value).url)
    assert (answer["state"], answer["iss"]) == ("a b&c=é", public)

    signed = {
        "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        "client_assertion": "x",
    }
    first = (await flow.redeem(answer["code"], resource=f"{public}/mcp/", **signed)).json()
    read = rpc("tools/call", name="ha_get_entity", arguments={"entity_id": "light.study"})
    for refreshed in await asyncio.gather(flow.refresh(first), flow.refresh(first, scope="read offline_access")):
        reply = await outside.post("/mcp", json=read, headers=bearer(refreshed.json()["access_token"]))
        assert result_of(reply)["structuredContent"]["entity_id"] == "light.study"
    (connection,) = await served.tokens.list()
    assert (connection.name, connection.scope, connection.client_id) == ("my-chatgpt", "read", publisher.url)


@pytest.mark.parametrize("trusted_proxies", ["127.0.0.1", "192.0.2.0/24"])
async def test_the_owners_cookie_is_secure_behind_the_proxy_and_of_no_use_to_a_hosted_clients_site(
    shared_hub, serve, proxy, open_page, trusted_proxies
):
    port = free_port()
    public = f"https://127.0.0.1:{port}"
    served = await serve(shared_hub, public_url=public, trusted_proxies=trusted_proxies)
    await Owner(served.database).set_password(PASSWORD)
    outside, page = await proxy(port, served), await open_page(ignore_https_errors=True)

    await page.goto(f"{public}/clients")
    await page.get_by_label("Password").fill(PASSWORD)
    await page.get_by_role("button", name="Sign in").click()
    await page.get_by_role("button", name="Sign out").wait_for()

    (cookie,) = await page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")
    signed_in = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert (await outside.get("/clients", headers=signed_in)).status_code == 200
    assert (await outside.get("/clients", headers=signed_in | {"Origin": "https://claude.ai"})).status_code == 403
    assert (await outside.post("/mcp", headers=signed_in | {"Origin": "https://claude.ai"})).status_code == 401
    await page.get_by_role("button", name="Sign out").click()
    await page.get_by_label("Password").wait_for()
    assert await page.context.cookies() == []
