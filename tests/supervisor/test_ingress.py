"""Who gets what from the ingress listener, and that its headers mean nothing anywhere else."""

import re
from dataclasses import replace

import httpx2
import pytest

from ambient_bridge.approvals.console_address import owner_link
from ambient_bridge.console import ingress_user
from ambient_bridge.console.routes import console_routes
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.settings import InstalledApp, settings_from
from ambient_bridge.web.addresses import Addresses
from tests.fixtures.servers import http_client
from tests.realhub.install import free_port
from tests.supervisor.stand_in import HOSTNAME, PREFIX, SLUG

INSTALLED = InstalledApp(SLUG, HOSTNAME, (f"{HOSTNAME}.local.hass.io",), 18000, "cabin")


def user_id(hub, name):
    return next(user["id"] for user in hub.command("config/auth/list") if user["name"] == name)


def as_user(id):
    return {"Host": "home.example.com", "X-Ingress-Path": PREFIX, "X-Remote-User-Id": id}


def csrf_in(response):
    return re.search(r'name="csrf" value="(\w+)"', response.text)[1]


def every_page(bridge):
    for route in console_routes(bridge):
        for method in sorted(route.methods - {"HEAD"}):
            if not route.path.startswith("/static/"):
                yield method, re.sub(r"\{.*?}", "1", route.path)


@pytest.fixture
def serve_ingress(serve, shared_hub, held):
    """Gives a `Served`, and plain HTTP on its ingress listener."""

    async def serve_ingress(peer="127.0.0.1", **settings):
        port = free_port()
        served = await serve(shared_hub, ingress_port=port, ingress_peer=peer, **settings)
        return served, await held.enter(http_client(base_url=f"http://127.0.0.1:{port}"))

    return serve_ingress


async def test_an_administrator_gets_pages_under_the_prefix_that_home_assistant_may_frame(serve_ingress, shared_hub):
    _, ingress = await serve_ingress()
    ingress.headers.update(as_user(user_id(shared_hub, "Owner")) | {"X-Remote-User-Display-Name": "Someone else"})

    page = await ingress.get("/clients")
    assert (page.status_code, "Owner" in page.text, "Someone else" in page.text) == (200, True, False)
    assert all(link.startswith(f"{PREFIX}/") for link in re.findall(r'(?:href|src|action)="(/[^"]*)"', page.text))
    assert "frame-ancestors 'self'" in page.headers["content-security-policy"]
    assert page.headers["x-frame-options"] == "SAMEORIGIN"
    assert (await ingress.get("/sign-in")).headers["location"] == f"{PREFIX}/approvals"
    for path in ("/mcp", "/health", "/authorize", "/.well-known/oauth-authorization-server", "/clients/", "/nowhere"):
        response = await ingress.get(path)
        assert (response.status_code, "There is no page at this address" in response.text) == (404, True), path
    for prefix in ("", "/", "//evil.example", "https://evil.example", '/a"b', "/a/../b", "/a; Domain=b"):
        assert (await ingress.get("/", headers={"X-Ingress-Path": prefix})).status_code == 400, prefix


async def test_a_member_a_stranger_and_a_clients_token_get_nothing(serve_ingress, shared_hub, sign_in):
    served, ingress = await serve_ingress()
    token, owner = await served.token("private client", scope="manage"), await sign_in(served)
    member, admin = user_id(shared_hub, "Member"), user_id(shared_hub, "Owner")
    credentials = {"Authorization": f"Bearer {token}", "X-Hass-Is-Admin": "1"}
    ingress.cookies = dict(owner.http.cookies)

    for headers in (as_user(member) | credentials, as_user("nobody"), {"X-Ingress-Path": PREFIX} | credentials):
        for method, path in [*every_page(served.bridge), ("POST", "/mcp")]:
            response = await ingress.request(method, path, headers=headers, data={"csrf": owner.csrf, "name": "x"})
            assert (response.status_code, "private client" in response.text) == (403, False), (method, path)
    twice = [*as_user(member).items(), ("x-remote-user-id", admin)]
    for headers in (twice, twice[::-1]):
        assert (await ingress.get("/clients", headers=headers)).status_code == 403
    assert [record.name for record in await served.tokens.list()] == ["private client"]


async def test_forged_headers_get_nothing_on_the_public_port_or_from_another_peer(serve_ingress, shared_hub):
    served, from_elsewhere = await serve_ingress(peer="127.0.0.2")
    forged = as_user(user_id(shared_hub, "Owner")) | {"Host": "localhost", "X-Forwarded-For": "127.0.0.2"}

    public = await served.http.get("/clients", headers=forged)
    assert (public.headers["location"], public.headers["x-frame-options"]) == ("/sign-in?next=%2Fclients", "DENY")
    for path in ("/clients", "/static/base.css", "/nowhere"):
        refused = await from_elsewhere.get(path, headers=forged)
        assert (refused.status_code, refused.json()["error"]) == (403, "forbidden")
    transport = httpx2.AsyncHTTPTransport(local_address="127.0.0.2", verify=False)
    async with http_client(base_url=from_elsewhere.base_url, transport=transport) as supervisor:
        through_a_proxy = forged | {"X-Forwarded-For": "192.0.2.7"}
        assert (await supervisor.get("/clients", headers=through_a_proxy)).status_code == 200


async def test_access_ends_with_the_next_request_when_an_administrator_stops_being_one(serve_ingress, shared_hub):
    _, ingress = await serve_ingress()
    id = shared_hub.command("config/auth/create", name="<b>Zoë</b>", group_ids=["system-admin"])["user"]["id"]
    ingress.headers.update(as_user(id))

    async def status_after(**change):
        shared_hub.command("config/auth/update", user_id=id, **change)
        return (await ingress.get("/clients")).status_code

    try:
        assert "&lt;b&gt;Zoë&lt;/b&gt;" in (await ingress.get("/clients")).text
        assert await status_after(group_ids=["system-users"]) == 403
        assert await status_after(group_ids=["system-admin"]) == 200
        assert await status_after(is_active=False) == 403
    finally:
        shared_hub.command("config/auth/delete", user_id=id)
    assert (await ingress.get("/clients")).status_code == 403


async def test_nobody_gets_in_while_the_hub_cannot_say_who_is_an_administrator(serve_ingress, shared_hub, monkeypatch):
    headers = as_user(user_id(shared_hub, "Owner"))
    served, ingress = await serve_ingress(token=shared_hub.user_token)
    refused = await ingress.get("/clients", headers=headers)
    assert (refused.status_code, "token of a Home Assistant administrator" in refused.text) == (503, True)
    await served.stop()

    _, ingress = await serve_ingress()
    monkeypatch.setattr(ingress_user, "LOOKUP_SECONDS", 0.1)
    shared_hub.freeze()
    try:
        refused = await ingress.get("/clients", headers=headers)
    finally:
        shared_hub.thaw()
    assert (refused.status_code, "slow to answer" in refused.text) == (503, True)


async def test_a_form_needs_this_users_token_and_home_assistants_own_origin(serve_ingress, shared_hub):
    served, ingress = await serve_ingress(public_url="https://bridge.example.com")
    anothers = csrf_in(await ingress.get("/clients/new", headers=as_user(user_id(shared_hub, "Admin"))))
    ingress.headers.update(as_user(user_id(shared_hub, "Owner")))
    own = csrf_in(await ingress.get("/clients/new"))

    async def post(name, csrf=own, **headers):
        await ingress.post("/clients/new", data={"name": name, "csrf": csrf}, headers=headers)

    await post("no token", "")
    await post("another's token", anothers)
    await post("another site", Origin="https://evil.example")
    await post("the public address", Origin="https://bridge.example.com")
    await post("a sandboxed frame", **{"Origin": "null", "Sec-Fetch-Site": "cross-site"})
    await post("own", Origin="https://home.example.com")
    await post("no referrer", Origin="null")
    await post("proxied", **{"Origin": "https://outer.example.com", "X-Forwarded-Host": "outer.example.com"})
    assert {record.name for record in await served.tokens.list()} == {"own", "no referrer", "proxied"}


async def test_what_an_administrator_does_is_in_the_audit_log_under_their_name(serve_ingress, shared_hub):
    served, ingress = await serve_ingress()
    ingress.headers.update(as_user(user_id(shared_hub, "Owner")))
    form = {
        "csrf": csrf_in(await ingress.get("/password")),
        "password": "a few more words",
        "again": "a few more words",
    }

    response = await ingress.post("/password", data=form)

    assert (response.status_code, "set-cookie" in response.headers) == (303, False)
    rows = await served.database.read(lambda connection: connection.execute("SELECT * FROM audit").fetchall())
    assert ["Owner (Home Assistant)" in str(tuple(row)) for row in rows] == [True]


async def test_a_taken_ingress_port_is_an_error_that_names_its_setting(serve, shared_hub):
    port = free_port()
    with pytest.raises(ConfigurationError) as raised:
        await serve(shared_hub, mcp_port=port, ingress_port=port)
    assert "INGRESS_PORT" in raised.value.hint


@pytest.mark.parametrize(
    ("public_url", "installed", "browsed", "expected"),
    [
        ("bridge.example.com", INSTALLED, "homeassistant.local:8123", "https://bridge.example.com"),
        ("", INSTALLED, "192.168.1.5:8123", "http://192.168.1.5:18000"),
        ("", INSTALLED, "[fd00::5]:8123", "http://[fd00::5]:18000"),
        ("", INSTALLED, "home.example.com", "http://cabin.local:18000"),
        ("", replace(INSTALLED, published_port=None), "192.168.1.5:8123", f"http://{HOSTNAME}:8000"),
        ("", None, "home.example.com", "http://127.0.0.1:8000"),
    ],
)
def test_under_ingress_a_client_is_given_an_address_of_the_other_listener(public_url, installed, browsed, expected):
    settings = settings_from({"public_url": public_url})
    if installed:
        settings = settings.as_app(installed)
    assert Addresses(settings).url_for_clients(browsed, 8000) == expected


def test_the_app_answers_under_local_names_and_under_no_name_that_a_stranger_can_register():
    plain = settings_from({"public_url": "https://bridge.example.com"})
    local = [f"{HOSTNAME}:8000", f"{HOSTNAME}.local.hass.io:8000", "homeassistant.local:18000", "192.168.1.5:18000"]
    foreign = ["evil.example", "local.evil.example", "192.168.1.5.evil.example", "other.local.hass.io", "evil.example."]

    def answered(settings):
        return [host for host in ("bridge.example.com", *local, *foreign) if Addresses(settings).answers_as(host)]

    assert answered(plain.as_app(INSTALLED)) == ["bridge.example.com", *local]
    assert answered(plain) == ["bridge.example.com"]


def test_a_notification_from_the_app_opens_home_assistants_own_panel():
    settings = settings_from({"public_url": "https://bridge.example.com"}).as_app(INSTALLED)
    assert owner_link(settings, "/approvals/0a1b") == f"/app/{SLUG}/approvals/0a1b"


async def test_a_user_header_that_the_supervisor_let_through_in_another_case_gets_nothing(serve_ingress, shared_hub):
    """The Supervisor passes such a header on as it was spelt, in the place of its own."""
    _, ingress = await serve_ingress()
    admin = user_id(shared_hub, "Owner")

    async def status(spelling, forwarded="X-Forwarded-For"):
        headers = {"X-Ingress-Path": PREFIX, spelling: admin, forwarded: "172.30.32.1"}
        return (await ingress.get("/clients/new", headers=headers)).status_code

    assert await status("X-Remote-User-Id") == 200
    for forged in ("x-remote-user-id", "X-Remote-User-ID", "X-REMOTE-USER-ID"):
        assert await status(forged) == 403
    assert await status("x-remote-user-id", "x-forwarded-for") == 200
