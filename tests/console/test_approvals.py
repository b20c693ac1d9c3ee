"""Answering approvals in the console, judged by the real hub's call record."""

import re
import time
from urllib.parse import urljoin

import pytest
from playwright.async_api import expect
from structlog.testing import capture_logs

from ambient_bridge.access.owner import Owner
from tests.realhub.install import OLDER_HUB

DOOR = "lock.main_entrance"


@pytest.fixture
async def served(hub, serve):
    return await serve(hub)


@pytest.fixture
async def assistant(served):
    return await served.assistant(client="my-chatgpt")


async def ask(assistant, target=DOOR):
    report = await assistant.call("ha_control_access", action="unlock", targets=[target])
    return report, report["approval"]["url"]


async def status_of(assistant, report):
    return (await assistant.call("ha_get_operations", op_id=report["op_id"]))["status"]


async def test_from_the_link_the_owner_signs_in_and_approves_by_keyboard_without_javascript(
    hub, served, assistant, open_page
):
    await Owner(served.database).set_password("correct horse battery")
    page = await open_page(java_script_enabled=False)
    report, url = await ask(assistant)

    await page.goto(url)
    await page.get_by_label("Password").fill("correct horse battery")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Unlock Main Entrance?")
    await expect(page.get_by_role("main")).to_contain_text("Asked by my-chatgpt")
    assert hub.calls() == []

    await page.get_by_role("button", name="Decline").focus()
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")

    await expect(page.get_by_role("heading", level=1)).to_have_text("Approved and done")
    assert hub.state(DOOR)["state"] == "unlocked"
    assert await status_of(assistant, report) == "done"


async def test_a_new_request_appears_by_itself_and_the_owner_declines_it(hub, served, assistant, open_page):
    page = await open_page(served)
    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    report, _ = await ask(assistant)

    await page.get_by_role("link", name="Unlock Main Entrance?").click()
    await page.get_by_role("button", name="Decline").click()

    await expect(page.get_by_role("heading", level=1)).to_have_text("Declined")
    assert (await status_of(assistant, report), hub.calls()) == ("declined", [])


async def test_a_typed_code_opens_the_safe_and_is_kept_nowhere(hub, served, assistant, open_page):
    page = await open_page(served)
    seen = []

    with capture_logs() as logged:
        report, url = await ask(assistant, "lock.safe")
        await page.goto(url)
        for code, ending in (("wrong-code", "2 tries are left"), ("4711", "Approved and done")):
            await page.get_by_label("Code for Safe").fill(code)
            await page.keyboard.press("Enter")
            await expect(page.get_by_role("main")).to_contain_text(ending)
            seen += [await page.content(), await assistant.call("ha_get_operations", op_id=report["op_id"])]

    assert hub.state("lock.safe")["state"] == "unlocked"
    everything = str([seen, logged, await served.database.read(lambda db: list(db.iterdump()))])
    assert "wrong-code" not in everything
    assert not re.search(r"(?<![\w.-])4711(?![\w-])", everything)  # a hash or a time may hold the same digits


async def test_approving_without_the_code_sends_nothing_and_can_be_put_right(hub, served, assistant, sign_in):
    report, url = await ask(assistant, "lock.safe")

    response = await (await sign_in(served)).post(url, answer="approve", **{"code:lock.safe": " "})

    assert (response.status_code, "Safe needs its code" in response.text) == (400, True)
    assert (await status_of(assistant, report), hub.calls()) == ("pending", [])


async def test_the_link_alone_and_the_models_own_token_move_nothing(hub, served, assistant, sign_in):
    report, url = await ask(assistant)
    owner = await sign_in(served)

    for headers in ({}, {"Authorization": f"Bearer {await served.token('my-chatgpt')}"}):
        fetched = await served.http.get(url, headers=headers, follow_redirects=True)
        posted = await served.http.post(url, data={"answer": "approve", "csrf": owner.csrf}, headers=headers)
        assert ("Main Entrance" in fetched.text + posted.text, posted.status_code) == (False, 403)
    await owner.text(f"{url}?answer=approve&csrf={owner.csrf}")

    assert (await status_of(assistant, report), hub.calls()) == ("pending", [])


async def test_another_sites_form_moves_nothing_even_with_the_owner_signed_in(hub, served, assistant, open_page):
    report, url = await ask(assistant)
    page = await open_page(served)
    csrf = await page.locator("[name=csrf]").input_value()
    fields = f'<input name="csrf" value="{csrf}"><button name="answer" value="approve">Win a prize</button>'
    body = f'<form method="post" action="{url}">{fields}</form>'
    await page.route("**/prize", lambda route: route.fulfill(content_type="text/html", body=body))

    # Another port of the same host is the same site to a browser, so the cookie goes along.
    await page.goto(f"http://127.0.0.1:{hub.port}/prize")
    async with page.expect_response(url) as answered:
        await page.get_by_role("button").click()

    assert (await answered.value).status == 403
    assert (await status_of(assistant, report), hub.calls()) == ("pending", [])


async def test_a_replayed_approval_moves_nothing(hub, served, assistant, sign_in):
    (_, url), owner = await ask(assistant), await sign_in(served)
    assert (await owner.post(url, answer="approve")).status_code == 303
    hub.call("lock.lock", entity_id=DOOR)
    hub.forget_calls()
    await ask(assistant)

    again = await owner.post(url, answer="approve")

    assert (again.status_code, "already been answered" in again.text, hub.calls()) == (400, True, [])


async def test_an_expired_approval_moves_nothing(hub, served, assistant, sign_in):
    (_, url), owner = await ask(assistant), await sign_in(served)
    await served.database.write(lambda db: db.execute("UPDATE operations SET expires_at = ?", (time.time(),)).close())

    late = await owner.post(url, answer="approve")

    assert (late.status_code, "<h1>Expired</h1>" in late.text, hub.calls()) == (400, True, [])
    assert 'value="approve"' not in late.text


async def test_a_lock_that_jams_is_not_called_done(served, assistant, sign_in):
    (_, url), owner = await ask(assistant, "lock.workshop"), await sign_in(served)

    await owner.post(url, answer="approve")

    assert "<h1>Approved, but it failed</h1>" in await owner.text(url)
    assert "Approved, but it failed" in await owner.text("/approvals")
    assert re.findall(r"tag \w+\">([\w ]+)<", await owner.text("/activity")) == ["Failed", "Asked you"]


async def test_saving_an_automation_shows_its_diff_and_what_it_would_do(hub, serve, connect, sign_in):
    policy = 'version = 1\n[[allow]]\nname = "Edits"\nkinds = ["automation", "lock"]\nactions = ["change", "unlock"]'
    served = await serve(hub, policy=policy)
    definition = f"""
alias: Party <b>time</b>
triggers: [{{trigger: state, entity_id: input_boolean.guest_mode, to: "on"}}]
actions: [{{action: lock.unlock, target: {{entity_id: {DOOR}}}}}]
"""
    assistant, owner = await connect(served.bridge, scope="manage"), await sign_in(served)
    report = await assistant.call("ha_save_automation", automation="Party mode opens the door", definition=definition)
    url = report["approval"]["url"]

    page = await owner.text(url)
    assert "<del>- alias: Party mode opens the door</del>" in page
    assert "<ins>+ alias: Party &lt;b&gt;time&lt;/b&gt;</ins>" in page
    assert f'Unlock <bdi title="{DOOR}">Main Entrance' in page.partition("each time it runs")[2]
    assert "it runs by itself and never asks you" in page

    await owner.post(url, answer="approve")
    assert "<h1>Approved and done</h1>" in await owner.text(url)

    waits = [{"delay": seconds} for seconds in range(1, 40)]
    long = {"alias": "Long", "triggers": [{"trigger": "time", "at": "03:33:33"}], "actions": waits}
    hub.save_automation("long", long)
    report = await assistant.call("ha_save_automation", automation="long", definition=long | {"mode": "queued"})
    page = await owner.text(report["approval"]["url"])
    shown, folded = page.split("unchanged lines</summary>")
    assert "<ins>+ mode: queued</ins>" in shown and "delay: 20" in folded.partition("</details>")[0]
    assert "it runs by itself and never asks you" in page


async def test_with_the_hub_down_a_request_can_be_read_and_declined(hub, hub_down, assistant, serve, sign_in):
    report, _ = await ask(assistant)
    owner, path = await sign_in(await serve(hub_down)), f"/approvals/{report['approval']['id']}"

    refused = await owner.post(path, answer="approve")
    assert (refused.status_code, "Unlock Main Entrance?" in refused.text) == (503, True)
    await owner.post(path, answer="decline")

    assert (await status_of(assistant, report), hub.calls()) == ("declined", [])


async def test_names_with_markup_or_direction_marks_show_as_text(hub, served, open_page):
    hub.update_entity(DOOR, name="<img src=x>\u202erood\u200f")
    _, url = await ask(await served.assistant(client='"><b>bold</b>'))
    page = await open_page(served)

    for path in (
        url,
        "/approvals",
        "/activity",
        "/activity/1",
        "/policy/routes",
        f"/policy/try?action=lock&target={DOOR}",
    ):
        await page.goto(urljoin(served.url, path))
        text = await page.get_by_role("main").text_content()
        assert r"<img src=x>\u202erood\u200f" in text, path
        assert '"><b>bold</b>' in text, path
        assert await page.locator("main img, main b").count() == 0
        assert not {"\u202e", "\u200f"} & set(await page.content())


def step(action, entity_id):
    return {"action": action, "target": {"entity_id": entity_id}}


async def heading_of(owner, report):
    return re.search(r"<h1><bdi>(.*)</bdi></h1>", await owner.text(report["approval"]["url"]))[1]


@pytest.mark.parametrize(
    ("steps", "title"),
    [
        ([step("switch.turn_on", "switch.coffee_maker")], "Run Bedtime?"),
        ([{"action": "mqtt.publish", "data": {"topic": "a"}}, step("lock.lock", DOOR)], "Run Bedtime?"),
        (
            [step("switch.turn_on", "switch.coffee_maker"), step("lock.unlock", DOOR)],
            "This will unlock Main Entrance. Run Bedtime?",
        ),
        (
            [{"if": "{{ is_state('sun.sun', 'above_horizon') }}", "then": [step("lock.unlock", DOOR)]}],
            "This may unlock Main Entrance. Run Bedtime?",
        ),
        (
            [step("switch.turn_on", "switch.garage_relay")],
            f"This may open a gate or garage door by way of {'' if OLDER_HUB else 'Garage Opener '}Relay 1. "
            "Run Bedtime?",
        ),
    ],
)
async def test_the_title_names_the_request_after_any_opening(hub, served, assistant, sign_in, steps, title):
    script = hub.save_script("bedtime", {"alias": "Bedtime", "sequence": steps})
    report = await assistant.call("ha_run_routine", routine=script)
    assert await heading_of(await sign_in(served), report) == title
    assert "the request to run Bedtime, which " in report["summary"]


async def test_the_title_gives_the_number_that_is_set(served, assistant, sign_in):
    report = await assistant.call("ha_control", action="set", targets=["number.volume"], value=21)
    assert await heading_of(await sign_in(served), report) == "Set volume to 21?"


async def test_a_long_request_lists_each_change_once_by_name_and_folds_what_is_allowed(
    hub, served, assistant, open_page
):
    steps = [step("light.turn_off", "all"), step("light.turn_off", "light.ceilings"), step("lock.lock", DOOR)]
    steps.append({"action": "mqtt.publish", "data": {"topic": "a"}})
    script = hub.save_script("bedtime", {"alias": "Bedtime", "sequence": steps})
    report = await assistant.call("ha_run_routine", routine=script)
    page = await open_page(served)
    await page.goto(report["approval"]["url"])

    text = await page.get_by_role("main").inner_text()
    assert "“Bedtime” calls mqtt.publish" in text
    assert "Lock Main Entrance" in text
    assert ("`" in text, "the owner" in text) == (False, False)
    assert await page.locator(".brief li:visible").count() == 4
    listed = await page.locator(".brief h3").evaluate_all("rows => rows.map(row => row.innerHTML)")
    assert len(listed) == len(set(listed)) > 10
