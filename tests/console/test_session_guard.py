"""Who gets into the console, and what every page carries."""

import asyncio
import re
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from starlette.responses import PlainTextResponse

from ambient_bridge.access.owner import Owner
from ambient_bridge.console.pages import sign_in as signing_in
from ambient_bridge.console.routes import console_routes
from ambient_bridge.console.session_guard import LARGE_FORM_BYTES, SessionGuard
from ambient_bridge.policy.loader import MOST_BYTES
from ambient_bridge.web.site import routed
from tests.fixtures.servers import http_client
from tests.oauth.flow import registered

PASSWORD = "correct horse battery"
OPEN = {"/sign-in", "/sign-in/link", "/static/{name}"}


@pytest.fixture
async def served(hub_down, serve):
    return await serve(hub_down)


async def link_for(served):
    link = await Owner(served.database).sign_in_link(served.url)
    return link, parse_qs(urlsplit(link).query)


async def test_without_a_session_every_route_is_closed_whatever_token_is_shown(served):
    token = await served.token(scope="manage", trusts_prompts=True)
    cookie = f"ambient_session{urlsplit(served.url).port}={token}"
    routes = [route for route in console_routes(served.bridge) if route.path not in OPEN]
    assert len(routes) > 10

    for headers in ({}, {"Authorization": f"Bearer {token}"}, {"Cookie": cookie}):
        for route in routes:
            for method in route.methods:
                response = await served.http.request(method, re.sub(r"\{\w+}", "1", route.path), headers=headers)
                seen = (response.status_code, urlsplit(response.headers.get("location", "")).path)
                assert seen == ((403, "") if method == "POST" else (303, "/sign-in")), (method, route.path)


async def test_a_fresh_console_cannot_be_claimed(served):
    page = await served.http.get("/sign-in")
    tried = await served.http.post("/sign-in", data={"password": PASSWORD})

    assert "ambient-bridge owner password" in page.text
    assert "<form" not in page.text
    assert (tried.status_code, dict(served.http.cookies)) == (403, {})


async def test_fetching_a_link_does_not_use_it_up_and_its_button_works_once(served):
    link, form = await link_for(served)

    previews = [await served.http.request(method, link) for method in ("HEAD", "GET", "GET")]
    assert [preview.status_code for preview in previews] == [200] * 3
    assert not served.http.cookies

    assert (await served.http.post("/sign-in/link", data=form)).headers["location"] == "/approvals"
    served.http.cookies.clear()
    assert (await served.http.post("/sign-in/link", data=form)).status_code == 403
    assert "has been used" in (await served.http.get(link)).text


@pytest.mark.parametrize(
    ("headers", "secure"),
    [({}, False), ({"X-Forwarded-Proto": "https"}, True), ({"Origin": "https://bridge.example.com"}, True)],
)
async def test_the_cookie_is_kept_from_scripts_and_other_sites_and_is_secure_behind_https(
    hub_down, serve, headers, secure
):
    served = await serve(hub_down, public_url="https://bridge.example.com")
    response = await served.http.post("/sign-in/link", data=(await link_for(served))[1], headers=headers)

    attributes = set(response.headers["set-cookie"].split("; "))
    assert {"HttpOnly", "SameSite=lax"} <= attributes
    assert ("Secure" in attributes) is secure


async def test_a_session_survives_a_restart_and_ends_with_signing_out(hub_down, served, serve, sign_in):
    owner = await sign_in(served)
    await served.stop()
    await serve(hub_down, mcp_port=urlsplit(served.url).port)
    await owner.text("/clients")

    kept = dict(owner.http.cookies)
    await owner.post("/sign-out")
    assert not owner.http.cookies
    owner.http.cookies = kept
    await owner.text("/clients", 303)


async def test_next_leads_only_to_the_consoles_own_pages(served, sign_in):
    owner = await sign_in(served)
    foreign = ["//evil.example", "https://evil.example", "/\\evil.example", "/approvals//evil.example", "/authorize"]
    foreign += ["/approvals/../token", "/approvals\r\nX: y", "javascript:alert(1)", "/\t/evil.example"]
    own = ["/approvals/0a1b", "/consent/a-_Z", "/activity?client=my+app&last=7d", "/policy/try?target=K%C3%BCche"]
    pages = [route.path for route in console_routes(served.bridge) if "GET" in route.methods]
    own += [re.sub(r"\{.*?}", "1", path) for path in pages if path not in OPEN]

    for wanted in foreign + own:
        response = await owner.http.get("/sign-in", params={"next": wanted})
        assert response.headers["location"] == (wanted if wanted in own else "/approvals")


async def test_signing_in_leads_to_the_consent_page_that_this_browser_brought_and_to_no_other(served, held):
    await Owner(served.database).set_password(PASSWORD)
    flow = await registered(served)
    own = await flow.ask()
    await served.http.get(f"/consent/{own.id}")
    await flow.ask()  # a stranger's, and the newest
    another_browser = await held.enter(http_client(base_url=served.url))

    async def after_link(browser):
        return (await browser.post("/sign-in/link", data=(await link_for(served))[1])).headers["location"]

    async def after_password(wanted):
        return (await served.http.post("/sign-in", data={"password": PASSWORD, "next": wanted})).headers["location"]

    assert await after_link(another_browser) == "/approvals"
    assert await after_link(served.http) == await after_password("/") == f"/consent/{own.id}"
    assert await after_password("/clients") == "/clients"
    await flow.consents.deny(own.id)
    assert await after_link(served.http) == "/approvals"


async def test_an_unknown_address_gets_the_consoles_own_page(served, sign_in):
    owner = await sign_in(served)

    for browser, sees_tabs in ((owner.http, True), (served.http, False)):
        for path in ("/nowhere", "/policy/no/such/page", "/sign-out"):
            response = await browser.get(path, headers={"Accept": "text/html"})
            assert (response.status_code, "There is no page at this address" in response.text) == (404, True)
            assert ('href="/clients"' in response.text, response.headers["x-frame-options"]) == (sees_tabs, "DENY")
    assert (await served.http.get("/token")).status_code == 405


async def test_only_the_owner_may_post_a_whole_policy_file_and_only_to_its_page(served, sign_in):
    async def length(browser):
        return PlainTextResponse(str(len(browser.form["text"])))

    async def never_read():
        raise AssertionError("A stranger's form was read")
        yield

    owner, guard = await sign_in(served), SessionGuard(served.bridge)
    transport = httpx2.ASGITransport(
        routed([guard.route(path, length, "POST", is_large=path != "/a") for path in ("/policy/file", "/a")], None)
    )
    form = {"csrf": owner.csrf, "text": "\r\n" * MOST_BYTES}
    async with http_client(base_url=served.url, transport=transport) as http:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        assert (await http.post("/policy/file", content=never_read(), headers=headers)).status_code == 403
        http.cookies = owner.http.cookies
        assert (await http.post("/policy/file", data=form)).text == str(2 * MOST_BYTES)
        assert (await http.post("/policy/file", data=form | {"text": "a" * LARGE_FORM_BYTES})).status_code == 413
        assert (await http.post("/a", data=form)).status_code == 413


async def test_guessing_is_limited_by_address_and_overall_and_a_link_still_works(hub_down, serve, sign_in, monkeypatch):
    monkeypatch.setattr(signing_in, "OVERALL_RATE", (6, 600))
    served = await serve(hub_down)

    async def guess(address):
        headers = {"X-Forwarded-For": address}
        return (await served.http.post("/sign-in", data={"password": PASSWORD}, headers=headers)).status_code

    assert [await guess("192.0.2.1") for _ in range(6)] == [403] * 5 + [429]
    await Owner(served.database).set_password(PASSWORD)
    assert [await guess(f"192.0.2.{n}") for n in (1, 2, 3)] == [429, 303, 429]
    await (await sign_in(served)).text("/approvals")


async def test_a_form_needs_this_sessions_token_and_the_consoles_own_origin(hub_down, serve, sign_in):
    served = await serve(hub_down, mcp_allowed_origins="https://app.example.com")
    owner, other = await sign_in(served), await sign_in(served)
    origins = ("https://evil.example", "https://app.example.com", "http://127.0.0.1:1", "null")
    forged = [{"headers": {"Origin": origin}} for origin in origins] + [{"headers": {"Sec-Fetch-Site": "same-site"}}]

    for forgery in [*forged, {"csrf": ""}, {"csrf": "ü"}, {"csrf": other.csrf}]:
        assert (await owner.post("/clients/new", name="intruder", **forgery)).status_code == 403, forgery
    assert await served.tokens.list() == []
    assert (await owner.post("/clients/new", {"Origin": served.url}, name="mine")).status_code == 200


async def test_every_page_works_with_the_hub_down_and_is_locked_down(served, sign_in):
    owner = await sign_in(served)
    pages = [
        "/approvals",
        "/activity",
        "/clients",
        "/clients/new",
        "/policy",
        "/policy/routes",
        "/policy/try",
        "/status",
    ]

    for path, status in dict.fromkeys(pages, 200).items() | {("/approvals/none", 404), ("/activity/x", 400)}:
        response = await owner.http.get(path)
        policy = response.headers["content-security-policy"]
        assert response.status_code == status, path
        assert "not connected" in response.text.lower()
        assert all(part in policy for part in ("default-src 'none'", "frame-ancestors 'none'", "form-action 'self'"))
        assert "unsafe" not in policy
        assert (response.headers["cache-control"], response.headers["referrer-policy"]) == ("no-store", "same-origin")


async def test_links_follow_a_public_address_with_a_path(hub_down, serve):
    served = await serve(hub_down, public_url="https://example.com/bridge")
    proxied = {"Host": "example.com"}

    assert (await served.http.get("/", headers=proxied)).headers["location"].startswith("/bridge/sign-in")
    assert 'href="/bridge/static/' in (await served.http.get("/sign-in", headers=proxied)).text
    assert 'href="/static/' in (await served.http.get("/sign-in")).text


async def test_a_browser_that_leaves_in_the_middle_of_a_form_causes_no_traceback(served, caplog):
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(served.url).port)
    writer.write(
        b"POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded\r\n"
        b"Content-Length: 50\r\nExpect: 100-continue\r\n\r\n"
    )
    assert b"100 Continue" in await reader.readline()
    writer.close()
    await writer.wait_closed()
    await served.stop()
    assert not [record for record in caplog.records if record.exc_info]
