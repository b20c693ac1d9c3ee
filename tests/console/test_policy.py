"""Routes and Try: the loosest answer over all clients and all tools."""

import re
from dataclasses import replace

import pytest
from playwright.async_api import expect

from ambient_bridge.console.pages import policy as policy_pages
from ambient_bridge.home.caller import Scope
from tests.console.test_clients import guest
from tests.console.test_pages import words
from tests.realhub.install import OLDER_HUB

GARAGE = "Main Garage Door" if OLDER_HUB else "Garage Opener Main Garage Door"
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
        "target=cover.main_garage&action=open&client=kids": f"Denied. The policy does not let it open {GARAGE}",
        "target=lock.main_entrance&action=lock": "Allowed for kids and parents.",
        "target=lock.main_entrance&action=unlock": "Allowed for panel.",
        "target=Main+Entrance&action=unlock": "through a direct call, with lock.unlock",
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


async def test_a_client_that_only_its_preset_holds_back_is_not_named(served, sign_in):
    owner = await sign_in(served)
    await served.tokens.revoke("kids")
    for name in ("visitor", "kids"):
        assert (await owner.post("/clients/new", name=name, **guest())).status_code == 200

    answer = words(await owner.text("/policy/try?target=light.desk&action=turn_on"))
    assert ("Allowed for every client but kids." in answer, "preset may allow less" in answer) == (True, True)
    assert "is hidden from visitor" in await owner.text("/policy/try?target=light.desk&client=visitor", 404)
    assert not re.search("but [^.)]*visitor", words(await owner.text("/policy/routes")))


async def test_try_asks_whether_a_name_is_the_room_or_the_speaker(served, open_page):
    page = await open_page(served)
    await page.goto(f"{served.url}/policy/try?target=kitchen&action=turn_off&client=kids")
    answer = page.get_by_role("region", name="Answer")
    await expect(answer).not_to_contain_text("Allowed")
    await expect(answer.get_by_role("link")).to_have_text(["Kitchen (room)", "Kitchen (media player)"])
    await answer.get_by_role("link", name="Kitchen (room)").click()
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


async def test_try_offers_what_fits_the_target_and_says_what_it_set_aside(served, sign_in):
    owner = await sign_in(served)

    async def choices(query, field):
        select = re.search(f'name="{field}">(.*?)</select>', await owner.text(f"/policy/try?{query}"), re.DOTALL)
        return select and re.findall(r'value="(\w+)"( selected)?', select[1])

    assert await choices("target=Good+Morning", "action") == [("stop", ""), ("run", " selected")]
    assert await choices("target=Good+Morning", "value") is None
    assert await choices("target=Hallway+Light", "value") == [("brightness_percent", "")]
    assert "toggle" not in dict(await choices("target=switch.garage_relay", "action"))
    answers = {
        "target=Good+Morning&action=turn_on": "“Turn on” does not fit “Good Morning”, so this tries “Run”.",
        "target=area:hallway&action=unlock": "Would turn on Hallway Light",
        "target=Main+Entrance&value=position&amount=5": "“Main Entrance” has no position, so “5” is left out.",
        "target=Hallway+Light&amount=50%25": "Would set Hallway Light to brightness 50%",
        "target=climate.hvac&amount=21,5": "set Hvac to 21.5 °C",
        "target=light.hallway&amount=140": "“Hallway Light” takes a brightness from 0 up to 100 %",
        "target=light.desk&client=kids": "is hidden from kids",
        "target=light.hallway&at=dusk": "“dusk” is not a time of day.",
    }
    for query, answer in answers.items():
        assert answer in words((await owner.http.get(f"/policy/try?{query}")).text), query


async def test_try_answers_for_another_hour_and_as_if_control_were_on(hub, serve, sign_in):
    policy = """
    allow = [{ name = "Lights", kinds = "light" }]
    deny = [{ name = "Night", kinds = "light", between = "22:00-06:00" }]
    """
    owner = await sign_in(await serve(hub, policy=policy, read_only=True))

    by_day, by_night = [
        words(await owner.text(f"/policy/try?target=light.hallway&at={at}")) for at in ("12:00", "23:00")
    ]

    assert re.search("Allowed. .* Read-only mode would refuse it.* the answer at 12:00", by_day)
    assert re.search("Denied. .* Rule: “Night”", by_night)


async def test_with_a_name_gone_try_and_routes_say_that_every_change_is_refused(hub, serve, sign_in):
    policy = 'allow = [{ name = "All", kinds = ["light", "lock"] }]\ndeny = [{ name = "Cellar", areas = "Dungeon" }]'
    owner = await sign_in(await serve(hub, policy=policy))

    for path in ("/policy/try", "/policy/try?target=light.hallway", "/policy/routes"):
        page = await owner.text(path)
        assert re.search("Every change is refused until the policy is fixed. The rule .Cellar. .*Dungeon", words(page))
        assert 'href="/policy/repair"' in page
        assert not re.search("Allowed|without asking", words(page)), path


async def test_a_door_has_one_card_with_its_stand_ins_and_is_found_by_them_or_its_room(hub, serve, sign_in):
    owner = await sign_in(await serve(hub))

    async def cards(search):
        page = await owner.text(f"/policy/routes?search={search}")
        return re.findall(r'id="door-([^"]+)"', page), words(page)

    found, text = await cards("RELAY")
    assert found == ["cover.main_garage"]
    assert re.search(r"Turn on, turn off, pulse (Garage Opener )?Relay 1 Asks you", text)
    assert (await cards("hallw"))[0] == ["lock.main_entrance"]
    assert "Nothing matches" in (await cards("moat"))[1]
