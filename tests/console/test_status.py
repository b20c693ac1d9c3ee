"""Status, when something is wrong."""

import asyncio
import re

import pytest

from ambient_bridge.access.callers import CallerKind, CallerRecord
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.home.caller import Scope
from ambient_bridge.hub import probe
from ambient_bridge.hub.transport import HEARTBEAT_SECONDS
from ambient_bridge.settings import Settings
from tests.console.test_setup import words


async def test_a_frozen_hub_is_reported_before_the_heartbeat_misses_it(hub, serve, sign_in):
    owner = await sign_in(await serve(hub, approval_notify_service="mobile_app_pixel"))
    hub.freeze()
    try:
        async with asyncio.timeout(HEARTBEAT_SECONDS - 1):
            pages = await asyncio.gather(owner.text("/status"), owner.text("/setup"))
    finally:
        hub.thaw()
    assert all("Home Assistant is not answering" in page for page in pages)
    assert "Connected" not in words(pages[0])


@pytest.mark.parametrize(
    ("public_url", "resource", "blames"),
    [
        ("", "http://127.0.0.1:8000/mcp", 0),
        ("https://192.168.1.4:8443", "https://192.168.1.4:8443/mcp", 0),
        ("https://home.tail1234.ts.net", "https://home.tail1234.ts.net/mcp", 0),
        ("https://bridge.example.com", "http://127.0.0.1:8000/mcp", 0),
        ("https://bridge.example.com", "https://bridge.example.com/mcp", 1),
    ],
)
async def test_a_cdn_is_blamed_once_and_only_where_there_can_be_one(
    hub_down, serve, sign_in, monkeypatch, public_url, resource, blames
):
    owner = await sign_in(await serve(hub_down, public_url=public_url))
    silent = {"trusts_prompts": False, "created_at": 1, "signed_in_at": 1, "resource": resource}

    async def two_silent_clients(_tokens):
        return [CallerRecord(id=id, kind=CallerKind.CONNECTION, name=id, scope=Scope.READ, **silent) for id in "ab"]

    monkeypatch.setattr(Tokens, "list", two_silent_clients)
    assert (await owner.text("/status")).count("CDN") == blames


async def test_each_problem_links_to_its_fix(hub, serve, sign_in, monkeypatch):
    monkeypatch.setattr(probe, "PROMPT_SECONDS", 30)  # a busy machine must not pass for a frozen hub
    page = await (await sign_in(await serve(hub, policy='[[deny]]\nareas = "Loft"'))).text("/status")
    assert "Your policy names the area “Loft”, which Home Assistant does not have." in words(page)
    assert {"/policy/repair", "/phone", "/password", "/setup/client"} <= set(re.findall(r'href="(.*?)"', page))


@pytest.mark.parametrize("hub_name", ["hub", "hub_down"])
async def test_the_app_is_told_of_no_command_or_setting(request, hub_name, serve, sign_in, monkeypatch):
    broken = {"read_only": True, "approval_notify_service": "gone", "policy": '[[allow]]\nkinds = "light"'}
    served = await serve(request.getfixturevalue(hub_name), **broken)
    owner = await sign_in(served)
    await owner.post("/password", password="a long password", again="a long password")
    served.settings.policy_file.write_text("[[alow]]")
    monkeypatch.setattr(Settings, "is_app", True)
    for path in ("/status", "/setup", "/setup/client", "/password"):
        assert re.findall(r"ambient-bridge |\.env|[A-Z]+_[A-Z]+|docs/", words(await owner.text(path))) == []
