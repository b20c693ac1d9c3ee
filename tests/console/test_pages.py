"""Consent, Clients, Activity, Policy and Status."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.async_api import expect

from ambient_bridge.access.consents import ConsentRequest, Consents
from ambient_bridge.console.pages import activity
from ambient_bridge.home.caller import Scope

POLICY = """
version = 1
[[allow]]
name = "Comfort"
kinds = ["light", "lock", "script", "climate"]
[[confirm]]
name = "Ask at the door"
actions = ["unlock"]
kinds = ["lock"]
[[limit]]
name = "Not too warm"
kinds = ["climate"]
temperature = { min = 16, max = 24, unit = "C" }
[[deny]]
name = "Not for the guest"
kinds = ["light"]
clients = ["guest"]
"""


def words(page):
    main = page[page.index("<main") :]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", re.sub("</?bdi>", "", main))).split())


async def consent_for(served, redirect_uri="https://chatgpt.com/callback", name="ChatGPT"):
    request = ConsentRequest("client-1", name, redirect_uri, "xyz", "challenge", Scope.MANAGE, served.url)
    await Consents(served.database).ask(request)
    return f"/consent/{request.id}"


async def test_consent_is_read_only_by_default_and_leads_back_to_the_client(hub_down, serve, open_page):
    served, client = await serve(hub_down), await serve(hub_down)
    page = await open_page(served)
    await page.goto(served.url + await consent_for(served, f"{client.url}/health", "<i>Your bank</i>\u202e"))

    await expect(page.get_by_role("main")).to_contain_text(f"{client.url}/health")
    await expect(page.get_by_role("main")).to_contain_text(r"<i>Your bank</i>\u202e")
    await expect(page.get_by_label("Name this connection")).to_have_value("Local app")
    await page.get_by_label("Name this connection").fill("my-chatgpt")
    await page.keyboard.press("Enter")
    await expect(page).to_have_url(re.compile(re.escape(f"{client.url}/health?")))

    assert parse_qs(urlsplit(page.url).query).keys() == {"code", "state", "iss"}
    assert [(record.name, record.scope) for record in await served.tokens.list()] == [("my-chatgpt", "read")]


async def test_consent_can_be_cancelled_and_is_answered_once(hub_down, serve, sign_in):
    served = await serve(hub_down)
    owner, path = await sign_in(served), await consent_for(served)

    assert "https://chatgpt.com/callback?error=access_denied" in (await owner.post(path, answer="deny")).text
    assert (await owner.post(path, answer="allow", name="late")).status_code == 404
    assert await served.tokens.list() == []


async def test_a_name_in_use_is_refused_until_the_owner_says_to_replace_it(hub_down, serve, sign_in):
    served = await serve(hub_down)
    owner, form = await sign_in(served), {"answer": "allow", "name": "my-chatgpt", "scope": "control"}
    await owner.post(await consent_for(served), **form)
    path = await consent_for(served)

    refused = await owner.post(path, **form)
    assert (refused.status_code, "already named" in refused.text) == (400, True)
    assert 'value="control" checked' in refused.text
    replacing = await owner.post(path, replace="on", **form)

    assert "https://chatgpt.com/callback?code=" in replacing.text


async def test_a_token_is_shown_once_works_and_is_revoked(hub, serve, open_page):
    served = await serve(hub)
    page = await open_page(served)
    await page.get_by_role("link", name="Clients").click()
    await page.get_by_role("link", name="New token").click()
    await page.get_by_role("textbox", name="Name").fill("laptop")
    await page.get_by_role("radio", name="Control").check()
    await page.get_by_label("Expires").select_option("In 30 days")
    await page.get_by_role("button", name="Create token").click()
    token = await page.locator("#token").text_content()

    record = await served.tokens.verify(token)
    assert (record.scope, record.trusts_prompts, round(record.expires_at - record.created_at)) == (
        "control",
        False,
        2592000,
    )
    await (await served.assistant(token=token)).call("ha_get_entity", entity_id="light.hallway")

    await page.get_by_role("link", name="Done").click()
    await page.get_by_role("link", name=re.compile("laptop.*last used just now")).click()
    assert token not in await page.content()
    await page.get_by_role("button", name="Revoke").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Revoke laptop?")
    await page.get_by_role("button", name="Revoke").click()
    await expect(page.get_by_text("It can no longer connect")).to_be_visible()
    assert await served.tokens.verify(token) is None


@pytest.mark.parametrize("form", [{"name": " "}, {"name": "a", "scope": "root"}, {"name": "a", "expires": "soon"}])
async def test_a_bad_token_form_says_why_and_makes_nothing(hub_down, serve, sign_in, form):
    served = await serve(hub_down)
    response = await (await sign_in(served)).post("/clients/new", **form)

    assert (response.status_code, 'role="alert"' in response.text, await served.tokens.list()) == (400, True, [])


async def test_activity_is_filtered_and_paged_and_opens_an_entry(hub, serve, connect, sign_in, monkeypatch):
    monkeypatch.setattr(activity, "PAGE_SIZE", 2)
    served = await serve(hub, policy=POLICY)
    mine, guest = [await connect(served.bridge, client=name) for name in ("mine", "guest")]
    for light in ("light.hallway", "light.study", "light.shed"):
        await guest.call("ha_control", action="turn_on", targets=[light])
        await mine.call("ha_control", action="turn_on", targets=[light], dry_run=True)
    owner = await sign_in(served)

    async def entries(query):
        page = await owner.text(f"/activity?{query}")
        older = re.search(r'href="/activity\?([^"]+)" rel="next"', page)
        return re.findall(r'href="/activity/(\d+)', page), older and html.unescape(older[1])

    first, older = await entries("client=guest&last=1h")
    assert (first, await entries(older)) == (["5", "3"], (["1"], None))
    assert await entries("event=dry_run&entity=hallway+light") == (["2"], None)
    assert "Nothing matches" in await owner.text("/activity?client=nobody")
    assert "Turn on Hallway Light Denied" in (entry := words(await owner.text("/activity/1")))
    assert "Not for the guest" in entry
    for path, status in (("/activity/7", 404), (f"/activity?before={'9' * 30}", 400), ("/activity?last=x", 400)):
        await owner.text(path, status)


async def test_activity_does_not_name_a_lock_that_was_left_out_as_acted_on(hub, serve, connect, sign_in):
    served = await serve(hub)
    assistant, owner = await connect(served.bridge), await sign_in(served)
    for dry_run in (True, False):
        await assistant.call("ha_control", action="turn_off", area="Hallway", dry_run=dry_run)

    assert re.findall(r'"clamped"><bdi>(.*?)<', await owner.text("/activity")) == ["Turn off Hallway Light"] * 2
    assert "Main Entrance Skipped" in words(await owner.text("/activity/1"))


async def test_policy_shows_the_rules_in_force_and_what_is_wrong_with_the_file(hub, serve, sign_in):
    served = await serve(hub, policy=POLICY)
    owner = await sign_in(served)
    page = words(await owner.text("/policy"))
    assert "Ask at the door" in page
    assert 'names the client "guest", and no token or connection is called that' in page
    assert "Policy In force" in words(await owner.text("/status"))

    served.settings.policy_file.write_text(POLICY.replace('"unlock"', '"unlok"').replace("Ask at", "New"))
    page = words(await owner.text("/policy"))
    assert all(text in page for text in ("Your last edit is not in force", "unlok", "Ask at the door"))
    assert "Policy Edit not loaded" in words(await owner.text("/status"))

    served.settings.policy_file.write_text(POLICY + '[[deny]]\nname = "Gone"\nentities = ["lock.main_entrence"]\n')
    assert re.search("Every change is refused.*lock.main_entrence", words(await owner.text("/policy")))
    assert "Policy Refusing changes" in words(await owner.text("/status"))


async def test_policy_lists_routes_and_tries_requests_without_sending_or_recording(hub, serve, sign_in):
    served = await serve(hub, policy=POLICY)
    await served.token("guest")
    owner = await sign_in(served)
    answers = {
        "target=Main+Entrance&action=unlock": "Asks you. Would ask the owner",
        "target=Good+Morning&action=run": "Through Good Morning → Let In",
        "target=light.hallway&action=turn_on": "Allowed for every client but guest. Would turn on Hallway Light",
        "target=light.hallway&action=turn_on&client=guest": "Rule: “Not for the guest”",
        "target=climate.hvac&action=set&value=temperature&amount=28": "Denied. The policy does not let it",
        "target=halway+light&action=turn_on": "Did you mean",
        "target=sensor.house_energy&action=turn_on": "cannot be controlled",
    }

    for query, answer in answers.items():
        assert answer in words((await owner.http.get(f"/policy/try?{query}")).text), query
    assert "Run Good Morning Asks you" in words(await owner.text("/policy/routes"))
    assert ("Nothing yet" in await owner.text("/activity"), hub.calls()) == (True, [])
