"""An owner with a phone and Home Assistant's sidebar, from an empty data folder to a home that is set up."""

import re
from datetime import datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from playwright.async_api import expect

from tests.fixtures.servers import http_client
from tests.fixtures.writes import sent
from tests.oauth.flow import REDIRECT, query_of, registered

SMALL_PHONE = {"viewport": {"width": 360, "height": 640}}
PASSWORD = "three unrelated words"
PLUG_ON = {"action": "turn_on", "targets": ["switch.coffee_maker"]}
BEDROOM_ON = {"action": "turn_on", "targets": ["light.bedroom_ceiling"]}


def at_home(**from_now):
    return datetime.now(ZoneInfo("Europe/Berlin")) + timedelta(**from_now)


async def press(page, name, role="button"):
    """Press, and wait for the next page. A click that lands while a frame changes its page is lost."""
    control = page.get_by_role(role, name=name).first
    await control.evaluate("control => control.ownerDocument.documentElement.dataset.left = ''")
    await control.click()
    await expect(page.locator("html:not([data-left])")).to_be_attached(timeout=30_000)


async def go(console, *links):
    for name in links:
        await press(console, name, "link")


async def work_through_the_checklist(console, phone):
    await expect(console.get_by_role("heading", name="Set up")).to_be_visible()
    await go(console, "Your doors")
    await expect(console.get_by_role("main")).to_contain_text("Main Entrance")

    await go(console, "Set up", "Password")
    await console.get_by_label("New password").fill(PASSWORD)
    await console.get_by_label("The same again").fill(PASSWORD)
    await press(console, "Save password")
    await expect(console.get_by_text("The password is saved.")).to_be_visible()

    await go(console, "Set up", "Your phone")
    await console.get_by_role("radio", name="Pixel").check()
    await press(console, "Send a test")
    phone.tap(await phone.push(), "It works")
    await expect(console.get_by_text("Your tap came back")).to_be_visible()


async def connect_an_app(app, page, held):
    """The app opens the bridge's own address, where the owner signs in with the password and agrees."""
    http = await held.enter(http_client(base_url=app.url))
    flow = await registered(SimpleNamespace(http=http, url=app.url, settings=SimpleNamespace(public_url="")))
    await page.route(f"{REDIRECT}*", lambda route: route.fulfill(body="Connected"))
    await page.goto(str((await flow.authorize()).next_request.url))
    await page.get_by_label("Password").fill(PASSWORD)
    await press(page, "Sign in")
    await page.get_by_label("Name this connection").fill("chat")
    await page.get_by_role("radio", name=re.compile("^Control")).check()
    await press(page, "Connect")
    await page.wait_for_url(f"{REDIRECT}*")
    return (await flow.redeem(query_of(page.url)["code"])).json()["access_token"]


async def make_a_token(console, name, room=None):
    await go(console, "Clients", "New token")
    await console.get_by_role("textbox", name="Name").fill(name)
    await console.get_by_role("radio", name=re.compile("^Control")).check()
    if room:
        await console.get_by_role("radio", name=re.compile("^Guest")).check()
        await console.get_by_role("checkbox", name=room).check()
        await console.get_by_label("Last day").fill(f"{at_home(days=3):%Y-%m-%d}")
    await press(console, "Create token")
    return await console.locator("#token").inner_text()


async def close_the_bedroom_for_the_night(console):
    """The app has the real clock, so the night is the two hours around now."""
    await go(console, "Policy", "New rule")
    await console.get_by_text("Rooms", exact=True).click()
    await go(console, "Bedroom")
    await console.get_by_role("radio", name=re.compile("^Never")).check()
    await console.get_by_label("From", exact=True).fill(f"{at_home(hours=-1):%H:%M}")
    await console.get_by_label("Until").fill(f"{at_home(hours=1):%H:%M}")
    await press(console, "See what would change")
    await expect(console.get_by_role("listitem").filter(has_text="Bedroom Blind")).to_contain_text("Never")
    await press(console, "Save")
    await expect(console.get_by_text("Saved.")).to_be_visible()


async def check_all_of_it(hub, app, tokens):
    chat, other, guest = [await app.assistant(token) for token in tokens]
    hub.call("switch.turn_off", entity_id="switch.coffee_maker")
    hub.forget_calls()

    assert (await other.call("ha_control", **PLUG_ON, dry_run=True))["decision"] == "confirm_required"
    assert (await chat.call("ha_control", **BEDROOM_ON))["status"] == "denied"
    assert (await chat.call("ha_control", **PLUG_ON))["status"] == "done"
    assert sent(hub) == [("switch.turn_on", "switch.coffee_maker")]
    by_day = f"/policy/try?target=light.bedroom_ceiling&action=turn_on&at={at_home(hours=12):%H:%M}"
    assert "Allowed" in await (await app.sign_in()).text(f"{by_day}&client=chat")

    assert [area["name"] for area in (await guest.call("ha_list_areas"))["areas"]] == ["Büro"]
    assert (await guest.call("ha_control", action="turn_off", targets=["light.desk"]))["status"] == "done"
    for elsewhere in ("light.hallway", "lock.main_entrance"):
        assert (await guest.error("ha_get_entity", entity_id=elsewhere))["error"] == "not_found"
    assert (await guest.error("ha_get_entity_history", entity_id="light.desk"))["error"] == "forbidden"


async def test_from_an_empty_folder_to_a_home_that_outlasts_a_restart(hub, start_app, open_page, register_phone, held):
    phone = register_phone(hub.owner_token)
    app, page = await start_app(hub, read_only=False), await open_page(**SMALL_PHONE)
    await work_through_the_checklist(await app.open_panel(page), phone)

    tokens = [await connect_an_app(app, page, held)]
    console = await app.open_panel(page)
    await expect(console.get_by_role("main")).to_contain_text("Let in: chat")
    await press(console, re.compile("Finish|Skip the rest"))
    tokens += [await make_a_token(console, "other"), await make_a_token(console, "visitor", room="Büro")]

    chat = await app.assistant(tokens[0])
    asked = await chat.call("ha_control", **PLUG_ON)
    link = (await phone.push())["data"]["url"]
    console = await app.open_panel(page, link[link.index("/approvals/") :])
    await console.get_by_role("radio", name="Always").check()
    await press(console, "Approve")
    await expect(console.get_by_role("heading", name="Remembered")).to_be_visible()
    assert (await chat.call("ha_get_operations", op_id=asked["op_id"]))["status"] == "done"

    await close_the_bedroom_for_the_night(console)
    await check_all_of_it(hub, app, tokens)

    await app.restart()
    await check_all_of_it(hub, app, tokens)
    console = await app.open_panel(page)
    await expect(console.get_by_role("heading", name="Approvals")).to_be_visible()
    await go(console, "Activity")
    await expect(console.get_by_role("listitem").filter(has_text="Bedroom: never")).to_contain_text("Owner")
