"""The first-run checklist and its pages."""

import asyncio
import html
import re
import sqlite3
from importlib.resources import files

import pytest

from ambient_bridge.access.owner import Owner
from ambient_bridge.approvals.phone_choice import PhoneChoice, store
from ambient_bridge.audit.reading import Filters, list_entries
from ambient_bridge.console.pages import setup
from ambient_bridge.hub import probe
from ambient_bridge.policy.loader import shipped
from tests.fixtures.servers import http_client
from tests.realhub.install import free_port
from tests.supervisor.test_ingress import as_user, csrf_in, user_id

EVERYDAY = shipped("everyday").read_text()
RELAY, CONTACT = "switch.shelly_1_channel_0", "binary_sensor.shelly_1_input"
PASSWORD = "correct horse battery"


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """A busy machine must not pass for a frozen hub."""
    monkeypatch.setattr(probe, "PROMPT_SECONDS", 30)
    monkeypatch.setattr(setup, "SEARCH_SECONDS", 30)


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split()).replace(" :", ":")


async def done(owner):
    return set(re.findall(r'<h2>([^<]+)<span class="unseen">: done', await owner.text("/setup")))


async def home_of(owner):
    return (await owner.http.get("/")).headers["location"]


async def audited(served):
    entries = [record.entry for record in (await list_entries(served.database, Filters(), limit=20)).records]
    return [(entry.event, entry.client, entry.summary) for entry in entries if entry.client == "console"]


async def decision(assistant, action, target, tool="ha_control"):
    return (await assistant.call(tool, action=action, targets=[target], dry_run=True))["decision"]


def wire_a_relay(hub):
    hub.set_state(CONTACT, "off", {"device_class": "garage_door", "friendly_name": "Input"})
    hub.set_state(RELAY, "off", {"friendly_name": "Shelly 1 channel 0"})
    on, off = ({"action": f"switch.turn_{way}", "target": {"entity_id": RELAY}} for way in ("on", "off"))
    is_open = {"condition": "state", "entity_id": CONTACT, "state": "on"}
    hub.save_script("shut", {"alias": "Shut", "sequence": [is_open, on, {"delay": "00:00:01"}, off]})


async def test_the_console_leads_to_the_checklist_until_it_is_dismissed(hub, serve, sign_in, connect):
    served = await serve(hub)
    owner = await sign_in(served)
    assert await home_of(owner) == "/setup"

    assistant = await connect(served.bridge)
    report = await assistant.call("ha_control_access", action="unlock", targets=["lock.main_entrance"])
    assert await home_of(owner) == "/approvals"
    await served.bridge.pipeline.answer(report["approval"]["id"], approve=False, approver="owner")
    await served.token()
    assert await home_of(owner) == "/setup"

    assert (await owner.post("/setup")).headers["location"] == "/approvals"
    await served.stop()
    owner = await sign_in(await serve(hub))
    assert await home_of(owner) == "/approvals"
    assert 'href="/setup"' in await owner.text("/status")
    assert await done(owner) == {"Relays", "Connect an assistant"}


@pytest.mark.parametrize(("clients", "closed"), [(0, 0), (1, 1)])
def test_an_upgraded_bridge_that_has_clients_is_past_the_checklist(clients, closed):
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE callers (id TEXT)")
    connection.executemany("INSERT INTO callers VALUES (?)", [("old",)] * clients)
    migrations = files("ambient_bridge.store").joinpath("migrations").iterdir()
    [script] = [text for file in migrations if "CREATE TABLE setup_progress" in (text := file.read_text())]
    connection.executescript(script[script.index("CREATE TABLE setup_progress") :])
    assert connection.execute("SELECT closed FROM setup_progress").fetchall() == [(closed,)]
    connection.close()


async def test_every_page_opens_with_the_hub_down_and_says_so(hub_down, serve, sign_in):
    owner = await sign_in(await serve(hub_down))
    for path in ("/setup", "/setup/doors", "/setup/relays", "/setup/questions"):
        assert "Home Assistant is not answering" in await owner.text(path)
    assert await done(owner) == set()
    assert "Nothing was saved" in (await owner.post("/setup/questions", yes="abcdef:0")).text


async def test_the_checklist_does_not_wait_for_a_slow_search(hub, serve, sign_in, monkeypatch):
    owner = await sign_in(await serve(hub))
    monkeypatch.setattr(setup, "suggested_relays", lambda _: asyncio.Event().wait())
    monkeypatch.setattr(setup, "SEARCH_SECONDS", 0.01)
    assert "Relays: to do. Check whether" in words(await owner.text("/setup"))


async def test_doors_are_named_with_what_opening_does_and_a_cover_can_be_a_blind(hub, serve, sign_in, connect):
    rules = EVERYDAY.replace('["unlock", "open", "disarm"]', '["unlock", "open", "disarm"]\nexcept = "lock.workshop"')
    rules += '[[deny]]\nentities = "lock.safe"\n[[confirm]]\nentities = "lock.workshop"\nclients = "kids"\n'
    served = await serve(hub, policy=rules)
    owner, assistant = await sign_in(served), await connect(served.bridge)
    page = await owner.text("/setup/doors")
    for row in (
        "Main Entrance Unlock Hallway Asks you",
        "Safe Unlock Never",
        "Relay 1 Open, as a relay Garage Asks you",
    ):
        assert row in words(page)
    assert "Workshop Unlock for every client but kids Runs at once" in words(page)
    assert "Your doors" not in await done(owner)

    shown = re.search(r'name="shown" value="(.*?)"', page)[1]
    assert (await owner.post("/setup/doors", shown=shown, blind="cover.main_garage")).status_code == 400
    assert served.settings.policy_file.read_text() == rules
    saved = await owner.post("/setup/doors", shown=shown, blind="cover.kitchen_window")
    assert "/policy/edits/" in await owner.text(saved.headers["location"])
    assert await decision(assistant, "open", "cover.kitchen_window") == "allow"
    assert "Your doors" in await done(owner)


async def test_a_no_to_a_relay_is_remembered_and_a_yes_guards_it(hub, serve, sign_in, connect):
    wire_a_relay(hub)
    served = await serve(hub, policy=f'{EVERYDAY}[[trust]]\nentities = "{RELAY}"')
    owner, assistant = await sign_in(served), await connect(served.bridge)
    assert "“Shut” looks at the contact “Input” and turns it on for a moment." in await owner.text("/setup/relays")
    assert "Relays" not in await done(owner)

    await owner.post("/setup/relays", entity=RELAY, kind="gate", answer="no")
    assert "You said no to 1" in await owner.text("/setup/relays")
    assert "Relays" in await done(owner)
    assert await decision(assistant, "turn_on", RELAY) == "allow"

    await owner.post("/setup/relays", entity=RELAY, kind="gate", answer="yes")
    assert await decision(assistant, "pulse", RELAY, "ha_control_access") == "confirm_required"
    assert await audited(served) == [
        ("policy_edited", "console", "“Shelly 1 channel 0” is guarded, as it works a gate or garage door.")
    ]
    assert "You said no" not in await owner.text("/setup/relays")


async def test_the_owner_can_name_a_relay_and_is_given_the_lines_for_a_read_only_file(hub, serve, sign_in):
    served = await serve(hub, policy=EVERYDAY)
    owner, file = await sign_in(served), served.settings.policy_file
    assert '<option value="light.shed">Shed Light · Garden' in await owner.text("/setup/relays")
    for entity, kind, status in (("lock.safe", "gate", 404), ("switch.none", "gate", 404), ("light.shed", "fan", 400)):
        assert (await owner.post("/setup/relays", entity=entity, kind=kind, answer="yes")).status_code == status

    file.chmod(0o444)
    refused = await owner.post("/setup/relays", entity="light.shed", kind="lock", answer="yes")
    assert '"light.shed" = "lock"' in words(refused.text)
    assert file.read_text() == EVERYDAY
    file.chmod(0o644)
    await owner.post("/setup/relays", entity="light.shed", kind="lock", answer="yes")
    assert "Shed Light Works a door lock" in words(await owner.text("/setup/relays"))


def script_that_switches(hub, key, entity_id):
    hub.save_script(key, {"sequence": [{"action": "switch.turn_on", "target": {"entity_id": entity_id}}]})


async def test_a_yes_ends_as_many_prompts_as_its_question_says(hub, serve, sign_in, connect):
    script_that_switches(hub, "brew", "switch.coffee_maker")
    served = await serve(hub)
    owner, assistant = await sign_in(served), await connect(served.bridge)

    def asking(page):
        return int(re.search(r"(\d+) would ask you first", page)[1])

    page = await owner.text("/setup/questions")
    [label] = [label for label in page.split("<label") if "Welcome Light" in label]
    answer, ends = re.search(r'(?s)value="(.*?)".*Ends (\d+) prompt', label).groups()
    shown = re.search(r'name="shown" value="(.*?)"', page)[1]
    assert "Fewer prompts" not in await done(owner)

    saved = await owner.post("/setup/questions", shown=shown, yes=answer)
    after = await owner.text(saved.headers["location"])
    assert asking(after) == asking(page) - int(ends)
    assert "You said no to 1" in after
    assert await decision(assistant, "turn_on", "light.welcome_light") == "allow"
    assert [event for event, *_ in await audited(served)] == ["policy_edited"]
    assert "Fewer prompts" in await done(owner)


async def test_a_suspected_relay_is_not_trusted_in_passing(hub, register_phone, serve, sign_in, connect):
    wire_a_relay(hub)
    script_that_switches(hub, "brew", "switch.coffee_maker")
    phone = register_phone(hub.owner_token)
    served = await serve(hub, approval_notify_service=phone.service)
    owner, assistant = await sign_in(served), await connect(served.bridge)

    page = await owner.text("/setup/questions")
    assert "“ Shelly 1 channel 0 ” may work a door" in words(page)
    assert "Routines that operate “Coffee Maker” May" in words(page)
    await owner.post("/setup/questions", yes=re.findall(r'name="yes" value="(.*?)"', page))
    assert RELAY not in served.settings.default_policy_file.read_text()
    await owner.text("/setup/questions")
    assert "Fewer prompts" not in await done(owner)

    warning = "“Shelly 1 channel 0” may work a gate or garage door."
    report = await assistant.call("ha_control", action="turn_on", targets=[RELAY])
    push = await phone.push()
    assert [action["title"] for action in push["data"]["actions"]] == ["Approve", "Decline"]
    assert warning in push["message"]
    assert warning in await owner.text(report["approval"]["url"])

    await owner.post("/setup/relays", entity=RELAY, kind="gate", answer="no")
    assert "Routines that operate “Shelly 1 channel 0”" in await owner.text("/setup/questions")
    await assistant.call("ha_control", action="turn_off", targets=[RELAY])
    assert "Always" in [action["title"] for action in (await phone.push())["data"]["actions"]]


async def test_each_step_leads_on_to_the_next_and_back_to_the_list(hub_down, serve, sign_in):
    owner = await sign_in(await serve(hub_down))
    steps = re.findall(r'class="row" href="(.*?)"', await owner.text("/setup"))
    assert len(steps) == 6
    for step, following in zip(steps, [*steps[1:], "/setup"], strict=True):
        page = await owner.text(step)
        assert 'class="back" href="/setup"' in page
        assert f'href="{following}">Next: ' in page


async def test_a_yes_does_not_cover_what_came_after_the_question_was_read(hub, serve, sign_in):
    script_that_switches(hub, "brew", "switch.coffee_maker")
    served = await serve(hub)
    owner = await sign_in(served)
    page = await owner.text("/setup/questions")
    answers = re.findall(r'name="yes" value="(.*?)"', page)
    script_that_switches(hub, "chill", "switch.freezer")
    refused = await owner.post("/setup/questions", yes=answers)
    assert (refused.status_code, "has changed since you read it" in refused.text) == (400, True)
    assert not served.settings.default_policy_file.exists()


async def test_connecting_gives_the_address_or_says_what_is_missing(hub_down, serve, sign_in, tmp_path):
    page = words(await (await sign_in(await serve(hub_down, read_only=True))).text("/setup/client"))
    assert all(missing in page for missing in ("READ_ONLY=false", "PUBLIC_URL", "Set a password"))

    served = await serve(hub_down, folder=tmp_path / "ready", public_url="https://bridge.example.com")
    await Owner(served.database).set_password(PASSWORD)
    page = words(await (await sign_in(served)).text("/setup/client"))
    assert "https://bridge.example.com/mcp" in page
    assert not any(missing in page for missing in ("READ_ONLY", "PUBLIC_URL", "Set a password"))


async def test_the_password_is_set_and_changed_without_signing_this_browser_out(hub_down, serve, sign_in):
    served = await serve(hub_down)
    owner, keys, new = await sign_in(served), Owner(served.database), "another long one"
    assert (await owner.post("/password", password=PASSWORD, again="a slip of the hand")).status_code == 400
    assert (await owner.post("/password", password="short", again="short")).status_code == 400
    assert (await owner.post("/password", password=PASSWORD, again=PASSWORD)).status_code == 303
    assert await done(owner) == {"Password"}

    other = await sign_in(served)
    assert (await owner.post("/password", password=new, again=new)).status_code == 403
    assert (await owner.post("/password", current=PASSWORD, password=new, again=new)).status_code == 303
    assert (await keys.is_password(new), await keys.is_password(PASSWORD)) == (True, False)
    assert [(await each.http.get("/password")).status_code for each in (owner, other)] == [200, 303]
    assert await audited(served) == [
        ("access_changed", "console", "Changed the console's password."),
        ("access_changed", "console", "Set the console's password."),
    ]
    guesses = [await owner.post("/password", current="a guess", password=new, again=new) for _ in range(4)]
    assert [guess.status_code for guess in guesses] == [403, 403, 403, 429]


async def test_under_ingress_no_old_password_is_needed_and_the_user_is_named(hub, serve):
    port = free_port()
    served = await serve(hub, ingress_port=port, ingress_peer="127.0.0.1")
    await Owner(served.database).set_password("the forgotten one")
    async with http_client(base_url=f"http://127.0.0.1:{port}", headers=as_user(user_id(hub, "Owner"))) as ingress:
        form = {"csrf": csrf_in(await ingress.get("/password")), "password": PASSWORD, "again": PASSWORD}
        assert (await ingress.post("/password", data=form)).status_code == 303
    assert await Owner(served.database).is_password(PASSWORD)
    [record] = (await list_entries(served.database, Filters(), limit=20)).records
    assert record.entry.client == "Owner (Home Assistant)"


async def test_the_phone_is_ticked_once_it_is_chosen(hub, register_phone, serve, sign_in):
    phone = register_phone(hub.owner_token)
    served = await serve(hub)
    owner = await sign_in(served)
    assert "Your phone" not in await done(owner)
    await served.database.write(lambda connection: store(connection, PhoneChoice(phone.service, "Pixel")))
    assert "Your phone" in await done(owner)
