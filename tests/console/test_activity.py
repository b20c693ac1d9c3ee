"""Finding things in Activity, and what its rows say."""

import html
import re

import pytest

from ambient_bridge.audit.journal import AuditEvent, append, owner_entry
from ambient_bridge.console.pages import activity
from ambient_bridge.console.plain_words import plain_words
from tests.console.test_clients import guest
from tests.console.test_pages import words


@pytest.fixture
async def served(hub, serve):
    return await serve(hub)


@pytest.fixture
async def owner(served, sign_in):
    return await sign_in(served)


async def titles(owner, query=""):
    return re.findall(r'<h3 class="clamped"><bdi>(.*?)<', html.unescape(await owner.text(f"/activity?{query}")))


async def test_part_of_a_name_or_a_room_finds_what_was_asked_of_it(hub, served, owner, connect):
    assistant = await connect(served.bridge)
    await assistant.call("ha_control_access", action="unlock", targets=["lock.main_entrance"])
    await assistant.call("ha_control", action="turn_on", targets=["light.hallway"], dry_run=True)
    await assistant.error("ha_control", action="turn_on", targets=["Große Lampe"])
    door, lamp, unknown = "Unlock Main Entrance", "Turn on Hallway Light", "Turn on Große Lampe"

    found = {
        "ENTRANCE": [door],
        "entrance main": [door],
        "lock.main": [door],
        "hallway": [lamp, door],
        "ground floor": [lamp, door],
        "light.hallway": [lamp],
        "grosse": [unknown],
        "turn_on": [],
        "*": [],
    }
    assert {text: await titles(owner, f"entity={text}") for text in found} == found


async def test_outcomes_are_filtered_and_paged_and_an_entry_leads_back(served, owner, connect, monkeypatch):
    monkeypatch.setattr(activity, "PAGE_SIZE", 2)
    monkeypatch.setattr("ambient_bridge.console.activity_rows._ROWS_A_STEP", 2)
    assistant = await connect(served.bridge)
    for action in ("turn_on", "turn_off", "turn_on"):
        await assistant.call("ha_control", action=action, targets=["light.hallway"])
        with monkeypatch.context() as impatient:
            impatient.setattr("ambient_bridge.control.execution.executor.VERIFY_SECONDS", 0.1)
            await assistant.call("ha_control", action="turn_on", targets=["light.pond"])

    assert await titles(owner, "event=worked") == ["Turn on Hallway Light", "Turn off Hallway Light"]
    assert await titles(owner, "event=failed") == ["Turn on Pond Light"] * 2
    older = html.unescape(re.search(r'href="([^"]+)" rel="next"', await owner.text("/activity?event=failed"))[1])
    last_page = await owner.text(older)
    [entry] = re.findall(r'href="(/activity/\d[^"]+)"', html.unescape(last_page))
    assert 'rel="next"' not in last_page
    assert f'class="back" href="{older}#entry-4"' in html.unescape(await owner.text(entry))


async def test_one_token_is_told_from_an_earlier_one_of_its_name(served, owner):
    for light in ("light.hallway", "light.shed"):
        record, secret = await served.tokens.create("laptop", "control")
        assistant = await served.assistant(token=secret)
        await assistant.call("ha_control", action="turn_on", targets=[light], dry_run=True)
        await served.tokens.revoke(record.id)

    assert await titles(owner, "client=laptop") == ["Turn on Shed Light", "Turn on Hallway Light"]
    assert await titles(owner, f"caller={record.id}") == ["Turn on Shed Light"]


async def test_a_refused_row_says_what_was_asked_and_why_not(served, owner, connect):
    assistant = await connect(served.bridge)
    await assistant.error("ha_control", action="turn_on", targets=["light.hallway"], brightness_percent=140)
    await assistant.error("ha_control", action="dim", area="hallway", kind="light")
    await assistant.error("ha_run_routine", routine={"no": ["name"]})

    assert await titles(owner) == [
        "Run a routine",
        "Dim every light in Hallway",
        "Turn on Hallway Light, brightness 140%",
    ]
    page = words(await owner.text("/activity"))
    assert "“Hallway Light” takes a brightness from 0 up to 100 %" in page
    assert "Input should be" not in page


async def test_a_refused_row_tells_what_is_hidden_from_what_does_not_exist(served, owner, connect):
    await owner.post("/clients/new", name="visitor", **guest())
    visitor = await connect(served.bridge, client="visitor")
    for target in ("lock.main_entrance", "Nowhere"):
        await visitor.error("ha_control_access", action="unlock", targets=[target])
    await visitor.error("ha_control", action="turn_on", area="kitchen", kind="light")

    reasons = re.findall(r'<p class="small clamped"><bdi>(.*?)<', await owner.text("/activity"))
    hidden = "is hidden from this client, which was told that it does not exist."
    assert reasons == [f"“Kitchen” {hidden}", "Nothing is called “Nowhere”.", f"“Main Entrance” {hidden}"]
    assert plain_words("Not 'light.hallway'.", served.bridge.hub.home) == "Not “Hallway Light”."


async def test_the_owners_own_changes_say_who_made_them(served, owner):
    edited = owner_entry(AuditEvent.POLICY_EDITED, "Ada (Home Assistant)", "Hid the porch.", {"edit": "e1"})
    changed = owner_entry(AuditEvent.ACCESS_CHANGED, "console", "Revoked laptop.", {})
    await served.database.write(lambda connection: [append(connection, entry) for entry in (edited, changed)])

    listed = "Revoked laptop Access changed .* You, in the console Hid the porch Policy changed .* Ada"
    assert re.search(listed, words(await owner.text("/activity")))
    assert 'href="/policy/edits/e1"' in await owner.text("/activity/1")
    assert await titles(owner, "entity=porch") == ["Hid the porch"]
