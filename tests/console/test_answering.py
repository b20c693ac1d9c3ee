"""The approval page: approving for longer, a refused code, and buttons that stay in view."""

import html
import re
import tomllib
from unittest.mock import AsyncMock

import pytest
from playwright.async_api import expect

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.policy.loader import shipped
from ambient_bridge.settings import Settings
from tests.fixtures.writes import UNLOCK, sent

COFFEE = {"action": "turn_on", "targets": ["switch.coffee_maker"]}


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def lines_on(page):
    listing = re.search(r'<div class="listing"[^>]*>(.*?)</div>', page, re.DOTALL)[1]
    return "\n".join(map(html.unescape, re.findall(r"<span>(.*?)</span>", listing)))


@pytest.fixture
async def served(hub, serve):
    return await serve(hub, policy=shipped("everyday").read_text(encoding="utf-8"))


@pytest.fixture
async def assistant(served, connect):
    return await connect(served.bridge, client="my-chatgpt")


@pytest.fixture
async def owner(served, sign_in):
    return await sign_in(served)


async def test_the_page_says_what_always_would_trust_and_then_what_it_did(assistant, owner):
    url = (await assistant.call("ha_control", **COFFEE))["approval"]["url"]
    before = await owner.text(url)

    assert "my-chatgpt alone may then do this without asking: Turn on Coffee Maker" in words(before)
    assert re.findall(r'name="remember" value="(\w+)" checked', before) == ["once"]
    assert (await owner.post(url, answer="approve", remember="always")).status_code == 303

    after = await owner.text(url)
    assert "Remembered This answer let my-chatgpt do this without asking: Turn on Coffee Maker" in words(after)
    assert ("Answered by You" in words(after), "ambient-bridge " in before + after) == (True, False)
    assert "my-chatgpt may turn on Coffee Maker (approved always)" in await owner.text("/policy")
    assert (await assistant.call("ha_control", **COFFEE))["status"] == "done"


async def test_in_the_app_an_assistant_is_told_of_no_shell_command(assistant, monkeypatch):
    assert "ambient-bridge policy trust" in str(await assistant.call("ha_control", **COFFEE, dry_run=True))
    monkeypatch.setattr(Settings, "is_app", True)
    report = await assistant.call("ha_control", **COFFEE)
    assert "ambient-bridge " not in str(report)
    assert "choose “Always”" in report["notes"][-1]

    monkeypatch.setattr(assistant.bridge.pipeline, "submit", AsyncMock(side_effect=ConfigurationError("It is wrong.")))
    assert "Only the owner" in (await assistant.error("ha_control", **COFFEE))["hint"]


async def test_the_landing_page_says_when_the_policy_refuses_everything_or_did_not_load(served, owner):
    file = served.settings.policy_file
    assert "banner bad" not in await owner.text("/approvals")
    file.write_text("version = ")
    assert "did not load" in await owner.text("/approvals")
    file.write_text('version = 1\n[[deny]]\nentities = "switch.gone"')
    page = await owner.text("/approvals")
    assert ("Every change is refused" in page, 'href="/policy/repair"' in page) == (True, True)
    assert "did not load" not in page


async def test_a_short_request_shows_its_terms_and_choice_or_its_code_field_above_the_buttons(
    served, assistant, open_page
):
    page = await open_page(served, viewport={"width": 360, "height": 640})
    plug = await assistant.call("ha_control", **COFFEE)
    safe = await assistant.call("ha_control_access", action="unlock", targets=["lock.safe"])
    for report, parts in ((plug, (".terms", ".spans")), (safe, (".field",))):
        await page.goto(report["approval"]["url"])
        buttons = await page.locator(".answer > .choices").bounding_box()
        for part in parts:
            box = await page.locator(part).bounding_box()
            assert 0 < box["y"] <= buttons["y"] - box["height"]


async def test_a_span_that_is_not_offered_or_not_known_is_refused_and_a_decline_still_counts(hub, assistant, owner):
    door = (await assistant.call("ha_control_access", **UNLOCK))["approval"]["url"]
    plug = (await assistant.call("ha_control", **COFFEE))["approval"]["url"]

    assert 'name="remember"' not in await owner.text(door)
    forced = await owner.post(door, answer="approve", remember="always")
    unknown = await owner.post(plug, answer="approve", remember="week")
    await owner.post(door, answer="decline", remember="always")

    assert (forced.status_code, "approved only once" in forced.text, unknown.status_code) == (400, True, 400)
    assert ("<h1>Declined</h1>" in await owner.text(door), hub.calls()) == (True, [])


async def test_with_a_read_only_file_it_approves_once_and_gives_lines_that_work(hub, served, assistant, owner):
    file = served.settings.policy_file
    url = (await assistant.call("ha_control", **COFFEE))["approval"]["url"]
    file.chmod(0o444)
    before = await owner.text(url)

    await owner.post(url, answer="approve", remember="hour")

    after = await owner.text(url)
    assert ('name="remember"' in before, "until" in tomllib.loads(lines_on(before))["trust"][0]) == (False, False)
    assert "This was approved only once. The policy file is read-only." in words(after)
    assert (len(sent(hub)), (await assistant.call("ha_control", **COFFEE))["status"]) == (1, "pending")
    file.chmod(0o644)
    file.write_text(f"{file.read_text()}\n{lines_on(after)}\n")
    assert (await assistant.call("ha_control", **COFFEE))["status"] == "done"


async def test_the_page_counts_the_tries_for_a_code(assistant, owner):
    url = (await assistant.call("ha_control_access", action="unlock", targets=["lock.safe"]))["approval"]["url"]

    pages = []
    for _ in range(3):
        assert (await owner.post(url, answer="approve", **{"code:lock.safe": "1111"})).status_code == 303
        pages.append(words(await owner.text(url)))

    assert "The code was refused by Safe. 2 tries are left." in pages[0]
    assert "One try is left." in pages[1]
    assert ("Approved, but it failed" in pages[2], "The code was refused." in pages[2]) == (True, True)


async def test_the_buttons_of_a_long_request_are_in_view_and_uncovered_on_a_small_phone(
    hub, served, assistant, open_page
):
    steps = [{"action": f"mqtt.service_{number}"} for number in range(8)]
    report = await assistant.call("ha_run_routine", routine=hub.save_script("long", {"sequence": steps}))
    page = await open_page(served, viewport={"width": 360, "height": 640})
    await page.goto(report["approval"]["url"])
    assert await page.evaluate("document.documentElement.scrollHeight") > 1500

    for top in (0, 700, 10_000):
        await page.evaluate("top => scrollTo(0, top)", top)
        tabs = await page.get_by_role("navigation", name="Console").bounding_box()
        for name in ("Approve", "Decline"):
            box = await page.get_by_role("button", name=name).bounding_box()
            assert 0 <= box["y"] <= tabs["y"] - box["height"]

    await page.get_by_label("For an hour").check()
    await page.get_by_role("button", name="Approve").click()
    await expect(page.get_by_role("heading", name="Remembered until")).to_be_visible()
