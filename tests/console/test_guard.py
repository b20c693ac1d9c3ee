"""The guard and remembered routes, as the console shows them."""

import re

import pytest
from playwright.async_api import expect

from ambient_bridge.console.pages import approvals
from ambient_bridge.control.analysis.remembered import check_routes
from tests.console.test_pages import words
from tests.guard.words import CHOSEN, NOOK_LIT, by_hand, choose, once_told
from tests.planner.cases.owner import ALLOW, ASK
from tests.planner.house import LOCK, UNLOCK, House


@pytest.fixture
async def served(murky_hub, serve):
    return await serve(murky_hub)


@pytest.fixture
async def house(murky_hub, served, connect):
    return House(murky_hub, await connect(served.bridge, client="<i>tablet</i>"))


async def take_a_route(house):
    automation = house.automation(NOOK_LIT, UNLOCK, alias="Let <b>them</b> in")
    await once_told(house.assistant, await house.control("turn_on", "light.nook"), LOCK, "verified")
    return automation


async def latest_entry(owner, event):
    return words(await owner.text(re.search(r"/activity/\d+", await owner.text(f"/activity?event={event}"))[0]))


async def test_status_says_whether_the_guard_can_be_used(murky_hub, served, serve, hub_down, sign_in, monkeypatch):
    owner = await sign_in(served)
    assert "Guard Off The guard is not installed" in words(await owner.text("/status"))
    entry = murky_hub.add_guard()
    assert "Guard Running" in words(await owner.text("/status"))
    monkeypatch.setattr("ambient_bridge.hub.guard.PROTOCOL", 99)
    assert "Guard Other version" in words(await owner.text("/status"))
    murky_hub.command("config_entries/disable", entry_id=entry, disabled_by="user")
    assert re.search("Guard Not running .* enable or reload", words(await owner.text("/status")))

    owner = await sign_in(await serve(murky_hub, token=murky_hub.user_token, read_only=True))
    assert re.search("Guard Not used .* not needed in read-only mode", words(await owner.text("/status")))
    owner = await sign_in(await serve(hub_down))
    assert "Guard Unknown" in words(await owner.text("/status"))


async def test_the_banner_leads_to_a_route_whose_button_forgets_it(served, house, open_page):
    await take_a_route(house)
    page = await open_page(served, viewport={"width": 360, "height": 740})
    await page.get_by_role("link", name="See the remembered routes").click()
    listed = page.get_by_role("region", name="Remembered routes")
    for text in ("Turn on Nook", "Holds", "Let <b>them</b> in", "<i>tablet</i>", "not stopped", "without asking again"):
        await expect(listed).to_contain_text(text)
    assert await page.evaluate("document.documentElement.scrollWidth") == 360

    await listed.get_by_role("button", name="Forget").click()
    await expect(page.get_by_text("The route is forgotten.")).to_be_visible()
    await expect(listed).to_have_count(0)
    assert await house.decision("turn_on", "light.nook") == ALLOW


async def test_only_the_owner_forgets_a_route_and_needs_no_hub(served, house, serve, hub_down, sign_in, monkeypatch):
    await take_a_route(house)
    down = await serve(hub_down)
    owner = await sign_in(down)
    assert "A request took a route that no plan showed" in await owner.text("/approvals")
    monkeypatch.setattr(approvals, "_RECENT_SECONDS", 0)
    assert "no plan showed" not in await owner.text("/approvals")
    assert "Unlock Main Entrance Not stopped" in await latest_entry(owner, "unplanned")

    page = await owner.text("/policy/routes")
    assert "cannot be told without Home Assistant" in page
    forget = re.search(r"/policy/routes/\w+/forget", page)[0]
    as_a_client = {"Authorization": f"Bearer {await down.token(scope='manage')}"}
    assert (await down.http.post(forget, data={"csrf": owner.csrf}, headers=as_a_client)).status_code == 403
    assert (await owner.post(forget, csrf="stale")).status_code == 403
    assert await house.decision("turn_on", "light.nook") == ASK
    assert [(await owner.post(forget)).status_code for _ in range(2)] == [303, 404]
    assert re.search("Route forgotten .* By You, in the console", await latest_entry(owner, "forgotten"))


async def test_a_route_is_said_to_hold_exactly_while_its_request_asks(served, house):
    automation, pipeline = await take_a_route(house), served.bridge.pipeline

    async def standing():
        decision = await house.decision("turn_on", "light.nook")
        context = await pipeline.plan_context(house.assistant.caller)
        (checked,) = await check_routes(await pipeline.route_memory.records(), context)
        return decision, checked.why_not

    assert await standing() == (ASK, None)
    await by_hand(house.hub, "automation.turn_off", automation)
    assert await standing() == (ALLOW, f"{automation} is disabled")
    house.automation(NOOK_LIT, {"delay": 1})
    assert await standing() == (ALLOW, f"{automation} was edited")
    house.hub.command("config/entity_registry/update", entity_id=automation, new_entity_id="automation.renamed")
    assert await standing() == (ALLOW, f"{automation} is gone")


async def test_what_is_left_to_the_guard_is_marked_before_and_after_it_is_stopped(served, house, sign_in):
    house.hub.add_guard()
    choose(house.hub, "switch.turn_on", "switch.boiler")
    owner, script = await sign_in(served), house.script(CHOSEN, key="chosen", alias="Chosen")
    assert "Part of it is left to the guard." in await owner.text(f"/policy/try?target={script}&action=run")
    routes = words(await owner.text("/policy/routes"))
    assert re.search(r"\d+ left to the guard · no other without asking .*Run Chosen Left to the guard", routes)

    pending = await house.run(house.script(UNLOCK, CHOSEN))
    path = f"/approvals/{pending['approval']['id']}"
    assert "Left to the guard No plan can tell" in words(await owner.text(path))
    await house.assistant.approve(pending)
    after = words(await owner.text(path))
    assert ("Turn on Boiler Stopped" in after, "Not seen to happen" in after) == (True, False)
    assert "Turn on Boiler Stopped by the guard" in words(await owner.text("/activity"))
    assert "This was not in the plan." in await latest_entry(owner, "stopped")
