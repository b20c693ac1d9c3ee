"""Every page follows the hub, the devices, the bridge and the queue, or says that it is out of date."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.async_api import expect

from ambient_bridge.errors import HubUnreachable

DOOR = "lock.main_entrance"
# A pulse every fifth of a second.
HURRY = "const wait = setTimeout; window.setTimeout = (work, time) => wait(work, time === 2000 ? 200 : time)"

NOTE_WHAT_COMES_UNDER = """([x, y]) => {
    const row = document.elementFromPoint(x, y).closest("a"), address = row.href;
    window.cameUnder = new Promise((tell) => new MutationObserver(() => {
        if (!row.isConnected || row.href !== address) tell(document.elementFromPoint(x, y).nodeName);
    }).observe(document.body, {childList: true, subtree: true, attributes: true}));
}"""


@pytest.fixture
async def served(hub, serve):
    return await serve(hub)


@pytest.fixture
async def page(served, open_page):
    page = await open_page(served)
    await page.add_init_script(HURRY)
    return page


async def ask(served, target=DOOR):
    assistant = await served.assistant(client="my-chatgpt")
    return (await assistant.call("ha_control_access", action="unlock", targets=[target]))["approval"]


async def decline(served, approval):
    await served.bridge.pipeline.answer(approval["id"], approve=False, approver="phone")


async def pulses(page, count):
    for _ in range(count):
        async with page.expect_response(re.compile("/pulse")):
            pass


async def test_a_page_follows_a_device_and_the_queue_and_keeps_what_is_typed(hub, served, page):
    await page.goto(f"{served.url}/policy/try?target={DOOR}&action=unlock")
    await expect(page.get_by_role("main")).to_contain_text("now locked")
    target = page.locator("[name=target]")
    await target.fill("half a na")

    hub.call("lock.unlock", entity_id=DOOR)
    await expect(page.get_by_role("main")).to_contain_text("now unlocked")
    await ask(served, "lock.workshop")

    await expect(page).to_have_title(re.compile(r"^\(1\) "))
    await expect(page.get_by_role("link", name="Approvals 1 waiting")).to_be_visible()
    await expect(page.locator("#announcement")).to_have_text("New request from my-chatgpt: Unlock Workshop?")
    await expect(target).to_be_focused()
    await expect(target).to_have_value("half a na")
    await expect(page.locator("#notice")).to_have_text("")


async def test_a_new_row_leaves_the_focus_and_an_open_panel_as_they_were(served, page):
    await ask(served)
    await page.goto(f"{served.url}/activity")
    await page.get_by_text("Filter").click()
    row = page.get_by_role("link", name="Unlock Main Entrance")
    await row.focus()

    await ask(served, "lock.workshop")

    await expect(page.get_by_role("link", name="Unlock Workshop")).to_be_visible()
    await expect(row).to_be_focused()
    await expect(page.get_by_role("button", name="Show")).to_be_visible()


async def test_a_request_that_takes_the_place_of_another_cannot_be_pressed_at_once(served, page):
    first = await ask(served)
    await ask(served, "lock.workshop")
    await page.goto(f"{served.url}/approvals")
    box = await page.get_by_role("link", name="Unlock Main Entrance?").bounding_box()
    await page.evaluate(NOTE_WHAT_COMES_UNDER, [box["x"] + 100, box["y"] + 20])

    await decline(served, first)

    assert await page.evaluate("cameUnder") == "LI"
    await page.get_by_role("link", name="Unlock Workshop?").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Unlock Workshop?")


async def test_a_typed_code_is_not_wiped_when_the_request_is_answered_elsewhere(served, page):
    approval = await ask(served, "lock.safe")
    await page.goto(approval["url"])
    await page.get_by_label("Code for Safe").fill("47")

    await decline(served, approval)

    await expect(page.locator("#notice")).to_contain_text("This page may be out of date.")
    await expect(page.get_by_label("Code for Safe")).to_have_value("47")
    await page.get_by_role("link", name="Refresh").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Declined")


async def test_a_new_token_stays_and_is_copied_without_the_clipboard_api(served, page):
    await page.add_init_script("delete Navigator.prototype.clipboard")
    await page.goto(f"{served.url}/clients/new")
    await page.get_by_role("textbox", name="Name").fill("laptop")
    await page.get_by_role("button", name="Create token").click()
    token = await page.locator("#token").text_content()

    await ask(served)
    await expect(page).to_have_title(re.compile(r"^\(1\) "))
    served.bridge.hub.problem = HubUnreachable("Home Assistant has stopped answering.")
    await expect(page.locator("#notice")).to_contain_text("Home Assistant is not connected.")
    await page.locator("[data-copy=token]").click()
    await expect(page.locator("[data-copy=token]")).to_have_text("Copied")

    await page.goto(f"{served.url}/clients/new")
    await page.get_by_role("textbox", name="Name").press("Control+V")
    await expect(page.get_by_role("textbox", name="Name")).to_have_value(token[:60])
    assert sorted(record.name for record in await served.tokens.list()) == ["laptop", "my-chatgpt"]


async def test_an_error_is_in_view_with_the_focus_and_outlasts_a_change(served, page):
    await served.token("laptop")
    await page.set_viewport_size({"width": 360, "height": 300})
    await page.goto(f"{served.url}/clients/new")
    await page.get_by_role("textbox", name="Name").fill("laptop")
    await page.get_by_role("button", name="Create token").click()
    await expect(page.get_by_role("alert")).to_be_in_viewport()

    await ask(served)
    await expect(page).to_have_title(re.compile(r"^\(1\) "))
    await pulses(page, 2)

    await expect(page.locator("[data-failure]")).to_be_focused()


async def test_a_page_says_when_the_hub_the_bridge_or_the_session_is_gone(hub, hub_down, served, serve, page):
    await page.goto(f"{served.url}/policy/try?target={DOOR}&action=unlock")
    await served.stop()
    await expect(page.locator("#notice")).to_contain_text("The bridge is not answering.")

    await serve(hub_down, mcp_port=urlsplit(served.url).port)
    await expect(page.get_by_role("main")).to_contain_text("Home Assistant is not connected.")
    await expect(page.get_by_role("main")).not_to_contain_text("now locked")
    await expect(page.locator("#notice")).to_have_text("")

    await page.context.clear_cookies()
    await expect(page.locator("#notice")).to_contain_text("You are signed out.")


async def test_a_costly_page_is_fetched_again_only_for_a_change_that_bears_on_it(hub, served, page):
    await page.goto(f"{served.url}/policy/routes")
    fetched = []
    page.on("request", lambda request: "/policy/routes" in request.url and fetched.append(request))

    for state in range(4):
        hub.set_state("sensor.house_energy", str(state))
        hub.call("light.toggle", entity_id="light.hallway")
        await pulses(page, 1)
    assert fetched == []

    hub.update_entity(DOOR, name="Portcullis")
    await expect(page.get_by_role("main")).to_contain_text("Portcullis")


async def test_a_page_follows_in_home_assistants_iframe(hub, start_app, open_page):
    app, page = await start_app(hub, read_only=False), await open_page()
    await page.add_init_script(HURRY)
    assistant = await app.assistant(await app.token())
    console = await app.open_panel(page, "/activity")
    await expect(console.get_by_role("heading", level=1)).to_have_text("Activity")

    await assistant.call("ha_control_access", action="unlock", targets=[DOOR])

    await expect(console.get_by_role("link", name="Unlock Main Entrance")).to_be_visible()
    await expect(console.get_by_role("link", name="Approvals 1 waiting")).to_be_visible()

    await console.get_by_role("link", name="Status").click()
    hub_state = console.locator("[data-hub-line] .tag")
    await expect(hub_state).to_have_text("Connected")
    await app.stop()
    await expect(console.locator("#notice")).to_contain_text("The bridge is not answering.")
    await expect(hub_state).to_have_text("Unknown")

    app.supervisor.core_is_running = False
    await app.start("degraded")
    await expect(console.locator("#notice")).to_contain_text("Home Assistant is not answering.")
    await expect(hub_state).to_have_text("Not answering")
    await console.get_by_role("link", name="Clients").click()
    await expect(console.get_by_role("heading", level=1)).to_have_text("Waiting for Home Assistant")
    app.supervisor.core_is_running = True
    await expect(console.get_by_role("heading", level=1)).to_have_text("Clients")
