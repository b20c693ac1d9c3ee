"""Letting a client in, changing its access and ending it."""

import asyncio
import html
import re
import time
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from playwright.async_api import expect

from ambient_bridge.access import consents
from ambient_bridge.access.recipes import RECIPES, ServerAddress
from ambient_bridge.policy.presets import Preset, PresetChoice, may_manage, preset_of
from tests.console.test_pages import words
from tests.fixtures.writes import audited
from tests.mcp_server.test_subscriptions import notices
from tests.oauth.flow import query_of, registered
from tests.web.wire import status_with

POLICY = '# Mine.\n[[allow]]\nkinds = ["light", "lock"]\n\n[[confirm]]\nkinds = ["lock"]\n'
TRUSTS = """
[[trust]]
name = "Alone (approved always)"
clients = ["Chat"]
kinds = ["light"]

[[trust]]
name = "By hand"
clients = ["chat"]
kinds = ["fan"]

[[trust]]
name = "Shared"
clients = ["chat", "other"]
kinds = ["light"]

[[deny]]
name = "Mine"
clients = ["chat"]
kinds = ["fan"]
"""


def in_days(count):
    return str(datetime.now(UTC).date() + timedelta(days=count))


def guest(**changes):
    return {"scope": "control", "preset": "guest", "room": ["bedroom"], "last_day": in_days(3)} | changes


def secret_in(response):
    return re.search(r'id="token">([^<]+)<', response.text)[1]


def preset(served, name):
    return preset_of(served.bridge.policy.current(), name)


def rule_names(served):
    return {rule.name for rule in served.bridge.policy.current().rules if rule.clients}


async def newest(served):
    return (await served.tokens.list())[0]


async def allow(owner, flow, **form):
    """Answer a new request on the consent page, and return its code."""
    response = await owner.post(f"/consent/{(await flow.ask()).id}", answer="allow", **form)
    assert response.status_code == 200, response.text
    return query_of(html.unescape(re.search(r'url=([^"]+)"', response.text)[1]))["code"]


@pytest.fixture
async def served(shared_hub, serve):
    return await serve(shared_hub, policy=POLICY)


@pytest.fixture
async def owner(served, sign_in):
    return await sign_in(served)


async def test_access_is_changed_in_place_audited_and_read_back_from_the_rules(served, owner, tmp_path):
    token = secret_in(await owner.post("/clients/new", name="Anna & Ben"))
    path, file = f"/clients/{(await newest(served)).id}", tmp_path / "policy.toml"

    assert (await owner.post(f"{path}/access", **guest(room=["kitchen", "bedroom"]))).status_code == 303
    assert preset(served, "anna & ben") == PresetChoice(Preset.GUEST, ("bedroom", "kitchen"))
    assert 'value="kitchen" checked' in await owner.text(path)
    assert len((await (await served.assistant(client="Anna")).call("ha_list_areas"))["areas"]) == 9

    file.write_text(file.read_text().replace("history = true", 'history = true\nkinds = ["light"]'))
    assert 'value="keep" checked' in await owner.text(path)
    await owner.post(f"{path}/access", scope="read", preset="keep")
    assert preset(served, "Anna & Ben").preset is Preset.CUSTOM

    await owner.post(f"{path}/access", scope="manage", preset="full", last_day="")
    record = await served.tokens.verify(token)
    assert (record.scope, record.valid_until, rule_names(served)) == ("manage", None, {"Preset: may manage the home"})
    await owner.post(f"{path}/access", scope="control")
    assert file.read_text().strip() == POLICY.strip()
    await owner.post(path)
    assert [entry.event for entry in await audited(served.database)].count("access_changed") == 6


async def test_a_form_is_refused_once_someone_else_has_changed_the_client(served, owner):
    await owner.post("/clients/new", name="anna", scope="control")
    path = f"/clients/{(await newest(served)).id}"

    def based_on(page):
        return re.search(r'name="based_on" value="(\w+)"', page)[1]

    mine = {"scope": "control", "preset": "full", "last_day": in_days(5)}
    for theirs in ({"scope": "read"}, {"preset": "everyday"}, {"last_day": in_days(1)}, guest(), guest(room="kitchen")):
        opened = await owner.text(path)
        await owner.post(f"{path}/access", **theirs)
        present = (await newest(served), preset(served, "anna"))
        refused = await owner.post(f"{path}/access", based_on=based_on(opened), **mine)
        assert (refused.status_code, await newest(served), preset(served, "anna")) == (400, *present)
    assert 'value="full" checked' in refused.text and f'value="{in_days(5)}"' in refused.text
    assert "Preset Guest: Kitchen" in words(refused.text).replace(" :", ":")

    twice = [owner.post(f"{path}/access", based_on=based_on(refused.text), **mine) for _ in range(2)]
    assert sorted(response.status_code for response in await asyncio.gather(*twice)) == [303, 400]
    assert preset(served, "anna").preset is Preset.FULL


async def test_a_manager_that_has_only_the_owners_rule_says_so(served, owner, tmp_path):
    narrow = '[[allow]]\nname = "Helpers"\nactions = ["create"]\nkinds = ["helper"]\nclients = ["anna"]\n'
    (tmp_path / "policy.toml").write_text(POLICY + narrow)
    for name, has_only_that in (("anna", True), ("ben", False)):
        await owner.post("/clients/new", name=name, scope="manage")
        page = await owner.text(f"/clients/{(await newest(served)).id}")
        assert ("Only what your own rule allows" in page, "Helpers" in page) == (has_only_that, has_only_that)


async def test_consent_offers_an_unused_name_that_the_app_cannot_choose(served, owner, tmp_path):
    (tmp_path / "policy.toml").write_text(POLICY + '[[allow]]\nkinds = ["gate"]\nclients = ["chatgpt"]\n')
    await served.tokens.revoke((await served.tokens.create("ChatGPT 2"))[0].id)
    for redirect, offered in (
        ("https://parents/back", "Web app"),
        ("http://127.0.0.1:4000/back", "Local app"),
        ("https://App.Example:8443/back", "app.example"),
        ("https://chatgpt.com/back", "ChatGPT 3"),
    ):
        flow = await registered(served, client_name="parents", redirect_uris=[redirect])
        assert f'name="name" value="{offered}"' in await owner.text(f"/consent/{(await flow.ask()).id}")

    await flow.redeem(await allow(owner, flow, name="", offered_name=offered))
    await allow(owner, flow, replace=(await newest(served)).id, name="ChatGPT 4", offered_name="ChatGPT 4")
    assert [record.name for record in await served.tokens.list()] == ["ChatGPT 3", "ChatGPT 3", "ChatGPT 2"]


async def test_a_guest_that_makes_no_sense_is_not_made(served, owner):
    for changes, cause in (
        ({"room": []}, "at least one room"),
        ({"room": ["attic"]}, "no longer in Home Assistant"),
        ({"last_day": ""}, "needs an end date"),
        ({"last_day": "2020-01-01"}, "has passed"),
        ({"last_day": "9999-12-31"}, "years away"),
        ({"last_day": "Friday"}, "not a date"),
        ({"scope": "manage"}, "cannot manage"),
        ({"trusts_prompts": "on"}, "cannot approve its own"),
        ({"preset": "custom"}, "not a preset"),
    ):
        response = await owner.post("/clients/new", name="visitor", **guest(**changes))
        assert (response.status_code, cause in response.text, 'value="visitor"' in response.text) == (400, True, True)
    assert (await served.tokens.list(), rule_names(served)) == ([], set())


async def test_an_ended_clients_rules_can_be_removed_unless_its_name_is_in_use(served, owner):
    await owner.post("/clients/new", name="visitor", **guest())
    first = f"/clients/{(await served.tokens.revoke('visitor')).id}"
    await owner.post("/clients/new", name="visitor", **guest())

    assert (await owner.post(f"{first}/remove-rules")).status_code == 400
    await served.tokens.revoke("visitor")
    assert "still has 6 rules" in await owner.text(first)
    await owner.post(f"{first}/remove-rules")
    assert rule_names(served) == set()


async def test_a_read_only_policy_makes_no_guest_until_its_lines_are_added(served, owner, tmp_path):
    file, flow = tmp_path / "policy.toml", await registered(served)
    path, form = f"/consent/{(await flow.ask()).id}", guest(answer="allow", name="visitor")
    file.chmod(0o400)

    refused = await owner.post(path, **form)
    assert ("code=" in refused.text, await served.tokens.list()) == (False, [])
    listing = re.search(r'id="lines-to-copy".*?</div>', refused.text, re.DOTALL)[0]
    file.chmod(0o600)
    file.write_text("\n".join([POLICY, *map(html.unescape, re.findall("<span>(.*?)</span>", listing))]))
    file.chmod(0o400)
    assert "code=" in (await owner.post(path, **form)).text

    assert "It cannot manage yet" in (await owner.post("/clients/new", name="boss", scope="manage")).text
    boss = f"/clients/{(await newest(served)).id}"
    assert "[[allow]]" in await owner.text(boss)
    await owner.post(f"{boss}/access", scope="read", preset="full")
    assert (await newest(served)).scope == "read"


async def test_no_refresh_moves_the_end_date(served, owner):
    flow = await registered(served)
    tokens = (await flow.redeem(await allow(owner, flow, name="visitor", **guest()))).json()
    ends_at = (await newest(served)).ends_at
    assert served.bridge.hub.home.stamp(ends_at).startswith(f"{in_days(4)}T00:00:00")

    with time_machine.travel(ends_at - 60):
        tokens = (await flow.refresh(tokens)).json()
        assert await status_with(served, tokens["access_token"]) == 200
    with time_machine.travel(ends_at):
        assert await status_with(served, tokens["access_token"]) == 401
        assert (await flow.refresh(tokens)).status_code == 400


@pytest.mark.parametrize("era", ["modern", "legacy"])
async def test_a_new_scope_holds_on_an_open_session_and_for_what_waits(hub, served, owner, era):
    assistant = await served.assistant(era)
    pending = await assistant.call("ha_control_access", action="unlock", targets=["lock.main_entrance"])

    async with notices(served, era) as queue:
        await owner.post(f"/clients/{assistant.caller.id}/access", scope="read")
        assert await queue.get() == "tools"
    assert (await assistant.error("ha_control", action="turn_on", targets=["light.desk"]))["error"] == "forbidden"
    assert ((await assistant.approve(pending))["status"], hub.calls()) == ("expired", [])


async def test_a_replacement_keeps_the_rules_and_the_old_connection_works_until_the_new_one_does(served, owner):
    flow, anew, stranger = [await registered(served, client_name=name) for name in ("Chat", "Chat", "Other")]
    old = (await flow.redeem(await allow(owner, flow, name="chat", **guest()))).json()["access_token"]
    first = await newest(served)

    again = f"/consent/{(await anew.ask()).id}"
    assert 'name="replace" value="" checked' in await owner.text(again)
    loosening = await owner.post(again, answer="allow", replace=first.id, preset="full")
    assert (loosening.status_code, preset(served, "chat").preset) == (400, Preset.GUEST)
    path = f"/consent/{(await stranger.ask()).id}"
    assert 'name="replace" value="" checked' in await owner.text(path)
    for replace in ("on", first.id):
        assert (await owner.post(path, answer="allow", name="another", replace=replace)).status_code == 400

    uncollected = await allow(owner, anew, replace=first.id, preset="keep")
    code = await allow(owner, anew, replace="on", name="Chat", scope="control")
    assert (await status_with(served, old), "Waiting for the app" in await owner.text("/clients")) == (200, True)
    new = (await anew.redeem(code)).json()["access_token"]
    assert [await status_with(served, token) for token in (old, new)] == [401, 200]
    assert (await anew.redeem(uncollected)).status_code == 400
    assert (preset(served, "chat").preset, (await newest(served)).ends_at) == (Preset.GUEST, first.ends_at)


@pytest.mark.parametrize("path", ["", "/access"], ids=["revoked", "changed"])
async def test_a_replacement_is_offered_and_ends_with_a_change_to_what_it_replaces(served, owner, path):
    flow = await registered(served)
    await flow.redeem(await allow(owner, flow, name="chat", scope="manage"))
    first = await newest(served)
    offered = await owner.text(f"/consent/{(await flow.ask()).id}")
    assert f'value="{first.id}" checked' in offered and 'value="manage" checked' in offered

    code = await allow(owner, flow, replace=first.id, preset="keep", scope="manage")
    await owner.post(f"/clients/{first.id}{path}", **guest())
    assert (await flow.redeem(code)).status_code == 400


async def test_a_reused_name_inherits_no_preset_trust_or_activity(served, owner, tmp_path):
    file = tmp_path / "policy.toml"
    file.write_text(POLICY + TRUSTS)
    await owner.post("/clients/new", name="chat", scope="manage", preset="everyday")
    assert "Alone (approved always)" in rule_names(served)
    await owner.post(f"/clients/{(await newest(served)).id}")

    file.chmod(0o400)
    assert "“Alone (approved always)”" in (await owner.post("/clients/new", name="CHAT")).text
    assert len(await served.tokens.list()) == 1
    file.chmod(0o600)
    assert "An earlier client had this name" in (await owner.post("/clients/new", name="CHAT", scope="control")).text
    assert rule_names(served) == {"By hand", "Shared", "Mine"}
    record = await newest(served)
    assert f"/activity?caller={record.id}" in await owner.text(f"/clients/{record.id}")


async def test_allowed_refused_and_expired_each_say_so(served, owner):
    flow = await registered(served)
    allowed, refused, late = [f"/consent/{(await flow.ask()).id}" for _ in range(3)]
    await owner.post(allowed, answer="allow", name="chat")
    await owner.post(refused, answer="deny")

    assert "You allowed this app" in (await owner.post(allowed, answer="deny")).text
    assert (await newest(served)).active
    with time_machine.travel(time.time() + consents.REQUEST_SECONDS):
        assert "never finished connecting" in await owner.text(allowed)
        assert "You refused this app" in await owner.text(refused)
        assert "This request has expired" in await owner.text(late, 404)


async def test_a_connection_made_for_another_address_is_marked(hub_down, serve, sign_in):
    await (await registered(await serve(hub_down))).sign_in()
    unmoved, moved = await serve(hub_down), await serve(hub_down, public_url="https://new.example")

    assert "Must connect again" not in await (await sign_in(unmoved)).text("/clients")
    owner = await sign_in(moved)
    assert "Must connect again" in await owner.text("/clients")
    assert "my-chat was connected at another address" in words(await owner.text("/status"))
    assert "https://new.example/mcp" in await owner.text(f"/clients/{(await newest(moved)).id}")


async def test_joiners_are_taken_and_make_no_second_client_of_a_name(served, owner):
    for name in ("کتاب\u200cخانه", "👩\u200d💻", "anna"):
        assert (await owner.post("/clients/new", name=name, preset="everyday")).status_code == 200
        assert ((await newest(served)).name, preset(served, name).preset) == (name, Preset.EVERYDAY)
    for name in ("an\u200dna", "anna\ufe0f", "c\u200cli", "\u200d", "\u3164", "a\u202eb"):
        response = await owner.post("/clients/new", name=name)
        assert (response.status_code, (await newest(served)).id in response.text) == (400, False), name


async def test_the_list_of_ended_clients_says_when_it_is_cut(served, owner):
    for record, _ in await asyncio.gather(*(served.tokens.create(f"old {number}") for number in range(21))):
        await served.tokens.revoke(record.id)

    assert "The latest 20 of 21" in await owner.text("/clients")
    assert (await owner.text("/clients?ended=all")).count("<bdi>old ") == 21


async def test_a_form_for_a_token_works_once(hub_down, serve, sign_in):
    served = await serve(hub_down, read_only=True)
    owner = await sign_in(served)
    page = await owner.text("/clients/new")
    form = {"name": "laptop", "scope": "manage", "form_id": re.search(r'name="form_id" value="(\w+)"', page)[1]}
    address = (await owner.post("/clients/new", **form)).headers["location"]

    assert 'id="token"' not in await (await sign_in(served)).text(address)
    shown = await owner.text(address)
    assert RECIPES["cursor"](ServerAddress(served.mcp_url, ())).snippet in html.unescape(shown)
    assert ("read-only mode" in page, "read-only mode" in shown) == (True, True)
    assert may_manage(served.bridge.policy.current(), "laptop")
    await served.tokens.revoke("laptop")
    assert "no token was made" in (await owner.post("/clients/new", **form)).text
    assert len(await served.tokens.list()) == 1


async def test_a_guest_is_made_and_revoked_in_a_browser_and_back_makes_no_token(served, open_page):
    page = await open_page(served)
    await page.goto(f"{served.url}/clients/new")
    await page.get_by_role("textbox", name="Name").fill("visitor")
    await expect(page.get_by_role("checkbox", name="Bedroom")).to_be_hidden()
    await page.get_by_role("radio", name="Guest").check()
    await page.get_by_role("button", name="Create token").click()
    await expect(page.get_by_role("alert")).to_be_in_viewport()
    await page.get_by_role("checkbox", name="Bedroom").check()
    await page.get_by_role("button", name="Create token").click()
    token = await page.locator("#token").text_content()

    await page.reload()
    await page.get_by_role("link", name="See the client").click()
    await page.get_by_role("button", name="Revoke").click()
    await expect(page.get_by_role("heading", name="Revoke visitor?")).to_be_visible()
    assert await served.tokens.verify(token)
    await page.get_by_role("button", name="Revoke").click()
    await expect(page.get_by_text("It can no longer connect")).to_be_visible()
    while not page.url.endswith("/token"):
        await page.go_back()
    await page.reload()
    assert [record.status for record in await served.tokens.list()] == ["revoked"]
