import re

import pytest
from starlette.responses import Response

from ambient_bridge.app import build_site
from ambient_bridge.console.routes import console_routes
from ambient_bridge.web import bearer_auth, site
from tests.realhub.install import free_port
from tests.web.wire import ACCEPT, bearer, modern, status_with

OPEN = {"/health", "/authorize", "/register", "/sign-in", "/static/{name}"}
DISCOVERY = re.compile(r"(/mcp|/token)?/\.well-known/(oauth-|openid-)")


def every_route(bridge):
    for route in build_site(bridge, Response()).routes:
        for method in sorted(set(route.methods or ["GET", "POST", "DELETE"]) - {"HEAD", "OPTIONS"}):
            yield route.path, method, re.sub(r"\{.*?}", "1", route.path)


def is_closed(response):
    return response.status_code in (401, 403) or response.headers.get("Location", "").startswith("/sign-in")


async def test_every_route_is_closed_but_a_listed_few_and_a_token_opens_only_mcp(serve, shared_hub):
    served = await serve(shared_hub)
    token = await served.token(scope="manage")

    async def open_with(headers):
        return {
            route
            for route, method, path in every_route(served.bridge)
            if not DISCOVERY.match(route)
            and not is_closed(await served.http.request(method, path, headers=headers, data={"field": "1"}))
        }

    assert await open_with({}) == OPEN
    assert await open_with(bearer(token)) == OPEN | {"/mcp", "/mcp/"}


async def test_host_and_origin_are_checked_on_every_route(serve, shared_hub):
    served = await serve(shared_hub)
    token = bearer(await served.token())
    for _, method, path in [*every_route(served.bridge), ("", "GET", "/no-such-page")]:
        rebound = await served.http.request(method, path, headers=token | {"Host": "evil.example"})
        foreign = await served.http.request(method, path, headers=token | {"Origin": "https://evil.example"})
        assert (rebound.status_code, foreign.status_code) == (421, 403), path
        assert "PUBLIC_URL" in rebound.json()["hint"]
        assert "MCP_ALLOWED_ORIGINS" in foreign.json()["hint"]


@pytest.mark.parametrize("origin", ["https://claude.ai", "https://chatgpt.com"])
async def test_a_hosted_clients_origin_is_admitted_everywhere_but_on_the_console(serve, shared_hub, origin):
    served = await serve(shared_hub)
    console = {route.path for route in console_routes(served.bridge)}
    for route, method, path in every_route(served.bridge):
        response = await served.http.request(method, path, headers={"Origin": origin})
        assert (response.status_code == 403) == (route in console), path
        assert not {"Set-Cookie", "Access-Control-Allow-Credentials"} & {name.title() for name in response.headers}
    token = await served.token()
    assert await status_with(served, token, Origin=origin) == 200
    for lookalike in (f"{origin}.example", f"{origin}:8443", origin.replace("https", "http"), "null"):
        assert await status_with(served, token, Origin=lookalike) == 403


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"mcp_allowed_hosts": "bridge.example"}, "https://bridge.example"),
        ({"mcp_allowed_hosts": "bridge.example", "trusted_proxies": "192.0.2.0/24"}, "http://bridge.example"),
    ],
)
async def test_addresses_follow_the_host_and_only_a_trusted_proxys_scheme(serve, shared_hub, settings, expected):
    served = await serve(shared_hub, **settings)
    headers = {"Host": "Bridge.Example", "X-Forwarded-Proto": "https", "X-Forwarded-Host": "evil.example"}
    assert (await served.http.get("/.well-known/oauth-authorization-server", headers=headers)).json()[
        "issuer"
    ] == expected


async def test_a_page_from_an_allowed_origin_may_read_mcp_but_never_the_console(serve, shared_hub):
    served = await serve(shared_hub, mcp_allowed_origins="https://app.example")
    origin = {"Origin": "https://app.example"}
    asking = origin | {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    for path in ("/mcp", "/token", "/register"):
        preflight = await served.http.options(path, headers=asking)
        assert (preflight.status_code, preflight.headers["Access-Control-Allow-Headers"]) == (200, "authorization")
    challenge = await served.http.post("/mcp", headers=origin)
    assert "WWW-Authenticate" in challenge.headers["Access-Control-Expose-Headers"]
    assert "Access-Control-Allow-Credentials" not in challenge.headers
    assert "Access-Control-Allow-Origin" not in (await served.http.get("/sign-in", headers=origin)).headers


async def test_health_needs_no_token_and_says_only_whether_the_mirror_is_loaded(serve, shared_hub):
    up, down = await serve(shared_hub), await serve(shared_hub, home_assistant_url=f"http://127.0.0.1:{free_port()}")
    replies = [await served.http.get("/health") for served in (up, down)]
    assert [(reply.status_code, reply.json()) for reply in replies] == [
        (200, {"status": "ok"}),
        (200, {"status": "degraded"}),
    ]


async def test_a_body_past_the_limit_is_refused_whether_or_not_it_declares_its_length(serve, shared_hub):
    served = await serve(shared_hub)
    headers = modern(await served.token())["headers"] | {"Content-Type": "application/json"}

    async def in_pieces(size):
        yield b" " * size
        yield b" "

    for path, limit in (("/mcp", site.MCP_BODY_BYTES), ("/register", site.OTHER_BODY_BYTES)):
        assert (await served.http.post(path, headers=headers, content=b" " * limit)).status_code == 400
        for content in (b" " * (limit + 1), in_pieces(limit)):
            assert (await served.http.post(path, headers=headers, content=content)).status_code == 413


async def test_malformed_and_deeply_nested_bodies_are_refused_without_a_traceback(serve, shared_hub, caplog):
    served = await serve(shared_hub)
    token, json = await served.token(), {"Content-Type": "application/json"}
    for path, headers in (("/mcp", modern(token)["headers"]), ("/mcp", ACCEPT | bearer(token)), ("/register", {})):
        for body in (b"[" * 30_000 + b"]" * 30_000, b'{"a":' * 10_000, b"\xff\xfe", b"", b"null", b"1" * 10_000):
            assert (await served.http.post(path, headers=headers | json, content=body)).status_code == 400, body[:9]
    assert not [record for record in caplog.records if record.exc_info]


async def test_strangers_are_limited_by_address_and_take_nothing_from_callers(serve, shared_hub, monkeypatch):
    monkeypatch.setattr(site, "STRANGER_RATE", (3, 600))
    served = await serve(shared_hub)
    assert [await status_with(served, "guess") for _ in range(4)] == [401, 401, 401, 429]
    page = await served.http.get("/sign-in")
    assert (page.status_code, page.headers["Retry-After"], page.json()["error"]) == (429, "600", "rate_limited")
    assert (await served.http.get("/sign-in", headers={"X-Forwarded-For": "192.0.2.7"})).status_code == 200
    assert (await served.http.get("/health")).status_code == 200
    assert await status_with(served, await served.token()) == 200


async def test_each_caller_has_a_rate_of_its_own(serve, shared_hub, monkeypatch):
    monkeypatch.setattr(bearer_auth, "CALLER_RATE", (2, 600))
    served = await serve(shared_hub)
    assert [await status_with(served, await served.token("busy")) for _ in range(3)] == [200, 200, 429]
    assert await status_with(served, await served.token("calm")) == 200
