"""Choosing and testing the phone for approvals in the console, with phones registered on the real hub."""

import html
import re
from types import SimpleNamespace

import pytest

from ambient_bridge.approvals.phone_check import PhoneStatus, check_phone
from ambient_bridge.hub.client import Hub
from tests.fixtures.bridges import settings_for
from tests.fixtures.servers import until
from tests.fixtures.writes import UNLOCK, audited


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page)).split())


@pytest.fixture
async def served(hub, serve):
    return await serve(hub)


@pytest.fixture
async def owner(served, sign_in):
    return await sign_in(served)


async def test_each_phone_is_listed_by_name_with_whose_it_is_and_what_it_would_get(hub, register_phone, owner):
    assert "No phone yet" in await owner.text("/phone")
    register_phone(hub.owner_token, "Jörg’s <b>iPhone")
    register_phone(hub.user_token, "Tablet", person=False)
    person = hub.command("person/list")["storage"][-1]

    page = await owner.text("/phone")

    assert "<b>" not in page
    assert f"Jörg’s <b>iPhone Belongs to {person['name']} Gets Approve and Decline buttons." in words(page)
    assert "Tablet Gets a link and no buttons, because Home Assistant does not say whose" in words(page)
    assert "Not an administrator" not in page


async def test_a_choice_holds_at_once_in_every_process_and_what_waits_moves_with_it(
    hub, register_phone, served, owner, connect
):
    old, new = register_phone(hub.owner_token, "Old"), register_phone(hub.user_token, "New")
    elsewhere = await connect(hub)
    report = await elsewhere.call("ha_control_access", **UNLOCK)

    assert (await owner.post("/phone", phone=old.service)).status_code == 303
    first = await old.push()
    saved = words(await owner.text((await owner.post("/phone", phone=new.service)).headers["location"]))
    assert "Saved. Requests go to New." in saved
    assert re.findall(r"(New|Old) Belongs to [^.]+\. Not an administrator", saved) == ["New"]
    second = await new.push()
    assert (first["title"], second["title"]) == ("Unlock Main Entrance?", "Unlock Main Entrance?")
    assert (await old.push())["message"] == "clear_notification"

    await elsewhere.call("ha_send_notification", message="The washing is done.")
    assert (await new.push())["message"] == "The washing is done."
    async with Hub(served.settings).running() as as_in_doctor:
        assert (await check_phone(as_in_doctor)).message == "New gets Approve and Decline buttons."

    old.tap(first, "Approve")
    new.tap(second, "Decline")
    assert (await elsewhere.call("ha_get_operations", op_id=report["op_id"], wait_seconds=30))["status"] == "declined"
    [declined] = [entry for entry in await audited(served.database) if entry.event == "declined"]
    assert (declined.approver, declined.approver_name.endswith(", on New")) == ("phone", True)
    await owner.post("/phone", phone="none")
    changes = [entry.summary for entry in await audited(served.database) if entry.event == "access_changed"]
    assert changes == ["Approvals now go to Old.", "Approvals now go to New.", "Approvals no longer go to a phone."]
    assert (await check_phone(served.bridge.hub)).reach is PhoneStatus.OFF


async def test_the_page_shows_when_the_tap_on_a_test_came_back_and_from_whom(hub, register_phone, owner):
    phone, another = register_phone(hub.owner_token), register_phone(hub.user_token, "Tablet")

    async def page_says(text):
        async def says():
            return text in words(await owner.text("/phone"))

        await until(says)

    await owner.post("/phone", phone=phone.service, test="yes")
    push = await phone.push()
    await page_says("A test is on its way.")
    another.tap(push, "It works")
    await page_says("A tap came back from another user")
    phone.tap(push, "It works")
    await page_says("Your tap came back just now.")

    await owner.post("/phone", phone=another.service)
    assert "came back" not in await owner.text("/phone")


async def test_a_test_that_cannot_be_sent_and_a_phone_that_is_not_there_say_so(hub, register_phone, served, owner):
    phone = register_phone(hub.owner_token, reachable=False)

    unchosen = await owner.post("/phone", phone="none", test="yes")
    unknown = await owner.post("/phone", phone="notify.persistent_notification")
    unreachable = await owner.post("/phone", phone=phone.service, test="yes")

    assert (unchosen.status_code, "No test was sent" in unchosen.text) == (400, True)
    assert (unknown.status_code, "no such phone" in unknown.text) == (400, True)
    assert "could not pass the test on" in unreachable.text
    assert phone.webhook_id not in unreachable.text
    assert "on its way" not in await owner.text("/phone")

    await served.database.write(lambda db: db.execute("UPDATE chosen_phone SET service = service || '_2'").close())
    assert "Home Assistant can no longer notify Pixel." in await owner.text("/phone")


async def test_the_setting_wins_and_the_page_says_so(hub, register_phone, owner, serve, sign_in):
    chosen, named = register_phone(hub.owner_token, "Chosen"), register_phone(hub.user_token, "Named")
    await owner.post("/phone", phone=chosen.service)
    with_setting = await sign_in(await serve(hub, approval_notify_service=named.service))

    page = await with_setting.text("/phone")
    refused = await with_setting.post("/phone", phone=chosen.service)
    await with_setting.post("/phone", test="yes")

    assert ("wins over any choice" in page, 'type="radio"' in page, refused.status_code) == (True, False, 400)
    assert ((await named.push())["title"], chosen.pushes.empty()) == ("A test from Ambient Bridge", True)


async def test_with_the_hub_down_the_phone_can_still_be_dropped(hub, hub_down, register_phone, owner, serve, sign_in):
    await owner.post("/phone", phone=register_phone(hub.owner_token).service)
    cut_off = await sign_in(await serve(hub_down))

    assert "Approvals go to Pixel." in words(await cut_off.text("/phone"))
    await cut_off.post("/phone", phone="none")

    assert "Approvals go to" not in words(await cut_off.text("/phone"))


async def test_the_check_makes_no_database_where_there_is_none(tmp_path, hub_down):
    settings = settings_for(hub_down, tmp_path)

    assert (await check_phone(SimpleNamespace(settings=settings))).reach is PhoneStatus.OFF
    assert not settings.data_dir.exists()
