"""Routes and Try: the loosest answer over all clients and all tools."""

from dataclasses import replace

import pytest
from playwright.async_api import expect

from ambient_bridge.console.pages import policy as policy_pages
from ambient_bridge.home.caller import Scope
from tests.console.test_pages import words

POLICY = """
allow = [
    { name = "Comfort", kinds = ["light", "media"] },
    { name = "Gates", kinds = "gate", clients = "parents" },
    { name = "Locks", kinds = "lock", clients = ["parents", "kids", "viewer"] },
    { name = "By service", services = "lock.unlock", clients = "panel" },
]
confirm = [{ name = "Children ask", actions = "unlock", clients = ["kids", "parents"] }]
deny = [{ name = "Not the kitchen", areas = "Kitchen", clients = "kids" }]
hide = [{ entities = "light.desk", clients = "kids" }]
"""


@pytest.fixture
async def served(hub, serve):
    served = await serve(hub, policy=POLICY)
    await served.token("kids")
    await served.token("viewer", Scope.READ)
    return served


async def test_try_gives_the_loosest_answer_and_says_whose(served, sign_in):
    owner = await sign_in(served)
    answers = {
        "target=cover.main_garage&action=open": "Allowed for parents.",
        "target=cover.main_garage&action=open&client=kids": "Denied. ",
        "target=lock.main_entrance&action=lock": "Allowed for kids and parents.",
        "target=lock.main_entrance&action=unlock": "Allowed for panel.",
        "target=Main+Entrance&action=unlock": "through ha_call_action, with lock.unlock",
        "target=lock.main_entrance&action=unlock&client=kids": "Asks you. ",
        "target=light.desk&action=turn_on": "Allowed for every client but kids.",
        "target=light.hallway&action=turn_on": "Allowed. ",
        "target=switch.freezer&action=turn_off": "Denied. ",
        "target=area:kitchen&action=turn_off": "Allowed for every client but kids.",
        "target=Küche&action=turn_off&client=kids": "Denied. ",
        "target=ground+floor&action=turn_off": "Allowed for every client but kids.",
    }
    for query, answer in answers.items():
        assert answer in words(await owner.text(f"/policy/try?{query}")), query


async def test_try_asks_whether_a_name_is_the_room_or_the_speaker(served, open_page):
    page = await open_page(served)
    await page.goto(f"{served.url}/policy/try?target=kitchen&action=turn_off&client=kids")
    answer = page.get_by_role("region", name="Answer")
    await expect(answer).not_to_contain_text("Allowed")
    await expect(answer.get_by_role("link")).to_have_text(
        ["area:kitchen (the area Kitchen)", "media_player.kitchen (Kitchen)"]
    )
    await answer.get_by_role("link", name="the area Kitchen").click()
    await expect(answer).to_contain_text("Denied.")


async def test_routes_give_the_loosest_answer_and_say_whose(served, sign_in):
    owner = await sign_in(served)
    page = words(await owner.text("/policy/routes"))
    assert "without asking: open, close, stop (for parents)" in page
    assert "Unlock Main Entrance Allowed For panel. By calling lock.unlock" in page
    assert "Unlock, open Main Entrance Asks you For kids and parents." in page
    assert "For parents" not in words(await owner.text("/policy/routes?client=kids"))


async def test_many_notes_are_folded_so_that_a_phone_shows_the_first_route(served, open_page, monkeypatch):
    real = policy_pages.loosest_routes

    async def with_notes(classes):
        return replace(await real(classes), notes=[f"Fan {n} runs actions of its own. " * 4 for n in range(6)])

    monkeypatch.setattr(policy_pages, "loosest_routes", with_notes)
    page = await open_page(served)
    await page.set_viewport_size({"width": 390, "height": 844})
    await page.goto(f"{served.url}/policy/routes")
    await expect(page.get_by_role("region", name="Devices").locator("summary").first).to_be_in_viewport()
    await page.get_by_text("6 notes on these routes").click()
    await expect(page.get_by_text("Fan 5 runs actions")).to_be_visible()
