"""Editing the policy in the console, judged by what a real client then gets."""

import html
import re
import sqlite3
from datetime import timedelta
from urllib.parse import urlencode

import pytest

from ambient_bridge.policy.loader import shipped
from tests.console.test_pages import words
from tests.fixtures.writes import HALLWAY_ON, UNLOCK, audited

PLUG = {"device": "switch.coffee_maker"}
PLUG_ON = {"action": "turn_on", "targets": ["switch.coffee_maker"]}
BREW = {"alias": "Brew", "sequence": [{"action": "switch.turn_on", "target": {"entity_id": "switch.coffee_maker"}}]}
SHIPPED = shipped("everyday").read_text(encoding="utf-8")


class Editor:
    """The owner at the console of a bridge that has two clients."""

    def __init__(self, served, owner, clients):
        self.served, self.owner, self.clients = served, owner, clients
        self.file = served.bridge.pipeline.policy_editor.file

    async def shown(self, **choice):
        return words(await self.owner.text(preview_of(choice)))

    async def choose(self, **choice):
        return await self.save(preview_of(choice))

    async def save(self, path):
        """Open the page, press Save, and return the address of the edit."""
        response = await self.owner.post(path, **hidden_fields(await self.owner.text(path)))
        assert response.status_code == 303, words(response.text)
        return response.headers["location"].partition("?")[0]

    async def decision(self, client="chat", tool="ha_control", **request):
        return (await self.clients[client].call(tool, **request or PLUG_ON, dry_run=True))["decision"]

    def hours(self, start, end):
        """The fields for a span that starts and ends so many hours from now."""
        now = self.served.bridge.hub.home.now()
        return {name: f"{now + timedelta(hours=hours):%H:%M}" for name, hours in (("from", start), ("to", end))}


def preview_of(choice):
    return f"/policy/edit/preview?{urlencode(choice)}"


def hidden_fields(page):
    return dict(re.findall(r'name="(version|save)" value="(\w+)"', page))


def link(page, pattern):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*{pattern}', page)[1])


@pytest.fixture
def editing(hub, serve, sign_in):
    async def editing(**options):
        served = await serve(hub, **options)
        clients = {name: await served.assistant(client=name) for name in ("chat", "kids")}
        return Editor(served, await sign_in(served), clients)

    return editing


async def test_a_plug_runs_at_once_after_a_preview_and_asks_again_after_undo(editing):
    editor = await editing()
    assert (await editor.clients["chat"].call("ha_control", **PLUG_ON))["status"] == "pending"
    await editor.clients["chat"].call("ha_control", **HALLWAY_ON)

    shown = await editor.shown(**PLUG, treatment="at_once")
    assert "For your devices Coffee Maker Asks → becomes Runs at once For last" in shown
    assert "1 of the 2 would get another answer. Turn on Coffee Maker Asks → becomes Runs at once chat once" in shown
    assert not editor.file.exists()

    edit = await editor.choose(**PLUG, treatment="at_once")
    assert await editor.decision() == "allow"
    assert editor.file.read_text(encoding="utf-8").startswith(SHIPPED)
    assert "nothing to save" in await editor.shown(**PLUG, treatment="at_once")

    await editor.save(f"{edit}/undo")
    assert await editor.decision() == "confirm_required"
    assert editor.file.read_text(encoding="utf-8") == SHIPPED
    entries = [entry for entry in await audited(editor.served.database) if entry.event == "policy_edited"]
    assert [(entry.client, entry.summary) for entry in entries] == [
        ("console", "Coffee Maker: runs at once."),
        ("console", "Undid: Coffee Maker: runs at once."),
    ]


async def test_each_choice_holds_and_replaces_the_one_before(editing):
    editor = await editing()
    for subject in (PLUG, {"room": "kitchen"}, {"kind": "switch"}, {"client": "chat"}):
        await editor.choose(**subject, treatment="hidden")
        assert (await editor.clients["chat"].error("ha_control", **PLUG_ON))["error"] == "not_found"
        for treatment, decision in (("never", "deny"), ("at_once", "allow"), ("asks", "confirm_required")):
            await editor.choose(**subject, treatment=treatment)
            assert await editor.decision() == decision, (subject, treatment)
    assert editor.file.read_text(encoding="utf-8").count("Written by the console") == 4


async def test_asking_for_one_client_or_some_hours_beats_an_earlier_trust(editing):
    editor = await editing()
    await editor.choose(**PLUG, treatment="at_once")
    await editor.choose(**PLUG, treatment="asks", client="kids")
    assert (await editor.decision("chat"), await editor.decision("kids")) == ("allow", "confirm_required")

    await editor.choose(room="kitchen", treatment="asks", **editor.hours(2, 4))
    assert await editor.decision() == "allow"
    await editor.choose(room="kitchen", treatment="asks", **editor.hours(-1, 1))
    assert await editor.decision() == "confirm_required"


async def test_the_preview_names_the_hours_the_clients_and_a_test_that_changes(editing):
    editor = await editing()
    shown = await editor.shown(room="bedroom", treatment="never", client="kids", **{"from": "22:00", "to": "07:00"})
    assert re.search(r"Bedroom Blind, .* Runs at once → becomes Never From 22:00 to 07:00 · for kids", shown)

    shown = await editor.shown(kind="switch", treatment="at_once")
    assert "test of “Turn off switches and plugs” expects “runs at once”, in place of “asks”" in shown


async def test_what_no_rule_allowed_is_allowed_with_the_choice_but_never_opened(editing):
    editor = await editing(policy="version = 1")
    await editor.choose(**PLUG, treatment="asks")
    await editor.choose(room="hallway", treatment="at_once")
    assert await editor.decision() == "confirm_required"
    assert await editor.decision(**HALLWAY_ON) == "allow"
    assert await editor.decision(tool="ha_control_access", **UNLOCK | {"action": "lock"}) == "deny"

    await editor.choose(device="lock.main_entrance", treatment="at_once")
    assert await editor.decision(tool="ha_control_access", **UNLOCK | {"action": "lock"}) == "allow"
    assert await editor.decision(tool="ha_control_access", **UNLOCK) == "deny"


async def test_the_preview_says_what_still_asks_and_why(editing):
    editor = await editing()
    shown = await editor.shown(device="lock.main_entrance", treatment="at_once")
    assert re.search("Not as you chose Main Entrance Asks To unlock.* “Ask before letting anyone in”", shown)

    shown = await editor.shown(device="input_boolean.open_sesame", treatment="at_once")
    assert re.search("Not as you chose Party Mode Asks .*would unlock the lock", shown)


async def test_a_script_runs_at_once_with_its_steps_until_it_is_edited(hub, editing):
    hub.save_script("brew", BREW)
    editor, run = await editing(), {"tool": "ha_run_routine", "routine": "script.brew"}
    assert "Brew Asks → becomes Runs at once" in await editor.shown(device="script.brew", treatment="at_once")

    await editor.choose(device="script.brew", treatment="at_once")
    assert (await editor.decision(**run), await editor.decision()) == ("allow", "confirm_required")
    hub.save_script("brew", BREW | {"mode": "queued"})
    assert await editor.decision(**run) == "confirm_required"


async def test_a_device_is_taken_out_of_a_wider_rule_only_when_the_owner_says_so(editing):
    editor = await editing()
    await editor.choose(room="kitchen", treatment="never")
    page = await editor.owner.text(preview_of(PLUG | {"treatment": "at_once"}))
    assert "Coffee Maker Never Because of the rule “Kitchen: never”" in words(page)

    await editor.save(link(page, ">Make it an exception"))
    assert await editor.decision() == "allow"
    assert await editor.decision(action="turn_off", targets=["switch.freezer"]) == "deny"


async def test_a_hidden_device_is_not_named_to_a_client_by_its_rules(hub, editing):
    hub.save_script(
        "brew", {"sequence": [{"action": "switch.turn_on", "target": {"entity_id": "switch.coffee_maker"}}]}
    )
    editor = await editing()
    await editor.choose(**PLUG, treatment="never")
    await editor.choose(**PLUG, treatment="hidden", client="kids")
    kids = editor.clients["kids"]

    answers = [await kids.call("ha_run_routine", routine="script.brew"), await kids.call("ha_get_permissions")]
    assert answers[0]["status"] == "denied"
    assert "coffee" not in str(answers).lower()


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        (PLUG, "Nothing was chosen"),
        (PLUG | {"treatment": "never", "from": "22:00"}, "need a start and an end"),
        (PLUG | {"treatment": "never", "from": "22:00", "to": "22:00"}, "at the same time"),
        (PLUG | {"treatment": "hidden", "from": "22:00", "to": "07:00"}, "cannot be hidden for some hours"),
        (PLUG | {"treatment": "never", "client": "nobody"}, "No client has that name"),
        ({"treatment": "at_once"}, "for everything and for every client"),
    ],
)
async def test_a_choice_that_cannot_be_met_comes_back_with_the_cause(editing, choice, cause):
    page = await (await editing()).owner.text(preview_of(choice), 400)
    assert cause in words(page)
    assert f'name="from" value="{choice.get("from", "")}"' in page


async def test_a_save_is_refused_when_the_file_has_changed_since_the_preview(editing):
    editor = await editing(policy=SHIPPED)
    path = preview_of(PLUG | {"treatment": "at_once"})
    form = hidden_fields(await editor.owner.text(path))
    editor.file.write_text(f"{SHIPPED}\n# Mine", encoding="utf-8")

    response = await editor.owner.post(path, **form)
    assert (response.status_code, "changed meanwhile, so nothing was saved" in words(response.text)) == (409, True)
    assert editor.file.read_text(encoding="utf-8") == f"{SHIPPED}\n# Mine"


async def test_a_save_that_cannot_be_recorded_is_not_made(editing):
    editor = await editing(policy=SHIPPED)
    path = preview_of(PLUG | {"treatment": "at_once"})
    form = hidden_fields(await editor.owner.text(path))
    refuse = "CREATE TRIGGER refuse BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'no'); END"
    await editor.served.database.write(lambda connection: sqlite3.Connection.execute(connection, refuse))

    assert (await editor.owner.post(path, **form)).status_code == 503
    assert editor.file.read_text(encoding="utf-8") == SHIPPED


async def test_a_read_only_file_gives_the_lines_that_do_the_same(editing):
    editor = await editing(policy=SHIPPED)
    editor.file.chmod(0o444)
    page = await editor.owner.text(preview_of(PLUG | {"treatment": "at_once"}))
    assert "read-only" in page
    assert hidden_fields(page) == {}

    lines = re.findall(r"<span>(.*?)</span>", page.rpartition('class="card listing"')[2].partition("</div>")[0])
    editor.file.chmod(0o644)
    editor.file.write_text("\n".join([SHIPPED, *map(html.unescape, lines)]), encoding="utf-8")
    assert await editor.decision() == "allow"


async def test_a_rule_is_removed_and_an_older_change_is_undone_without_the_later_ones(editing):
    editor = await editing()
    trusting = await editor.choose(**PLUG, treatment="at_once")
    removal = await editor.save(link(await editor.owner.text("/policy"), 'aria-label="Remove Everyday comfort"'))
    await editor.choose(device="lock.main_entrance", treatment="never")
    assert await editor.decision(**HALLWAY_ON) == "deny"

    await editor.save(f"{trusting}/undo")
    await editor.save(f"{removal}/undo")
    assert (await editor.decision(), await editor.decision(**HALLWAY_ON)) == ("confirm_required", "allow")
    assert await editor.decision(tool="ha_control_access", **UNLOCK) == "deny"
    assert "nothing left of this to undo" in words(await editor.owner.text(trusting))


async def test_the_text_is_checked_previewed_and_saved_as_the_file_was_written(editing, tmp_path):
    before = "\ufeff# Mine </textarea>\t&amp;\r\n[[allow]]\r\nkinds = 'lock'\r\n[[confirm]]\r\nactions = 'unlock'\r\n"
    (tmp_path / "own.toml").write_bytes(before.encode())
    editor = await editing(policy=tmp_path / "own.toml")

    def typed(page):
        return html.unescape(re.search(r"<textarea.*?>\n(.*?)</textarea>", page, re.DOTALL)[1])

    page = await editor.owner.text("/policy/file")
    broken = await editor.owner.post("/policy/file", text=typed(page) + "[[alow]]", **hidden_fields(page))
    assert (broken.status_code, typed(broken.text)) == (400, typed(page) + "[[alow]]")
    assert 'Did you mean "allow"?' in words(broken.text)
    assert "6 = oops" in words((await editor.owner.post("/policy/file", text=typed(page) + "= oops")).text)

    text = typed(page).partition("[[confirm]]")[0]
    preview = (await editor.owner.post("/policy/file", text=text, **hidden_fields(page))).text
    assert "This loosens a guarded device." in words(preview)
    unseen = await editor.owner.post("/policy/file", text=f"{text}[[trust]]\nkinds = 'fan'", **hidden_fields(preview))
    assert "no longer the change that you were shown" in words(unseen.text)
    assert editor.file.read_bytes().decode() == before

    assert (await editor.owner.post("/policy/file", text=text, **hidden_fields(preview))).status_code == 303
    assert editor.file.read_bytes().decode() == before.partition("[[confirm]]")[0]


async def test_text_that_was_opened_before_another_change_does_not_replace_it_unseen(editing):
    editor = await editing(policy=SHIPPED)
    opened = hidden_fields(await editor.owner.text("/policy/file"))
    await editor.choose(**PLUG, treatment="never")

    shown = words((await editor.owner.post("/policy/file", text=f"{SHIPPED}# Mine", **opened)).text)
    assert "changed since you opened it" in shown
    assert "Coffee Maker Never → becomes Asks" in shown
    assert await editor.decision() == "deny"


async def test_a_broken_file_is_mended_as_text_with_the_hub_down(hub_down, serve, sign_in):
    served = await serve(hub_down, policy=SHIPPED)
    served.settings.policy_file.write_text("[[allow", encoding="utf-8")
    owner = await sign_in(served)

    opened = hidden_fields(await owner.text("/policy/file"))
    preview = (await owner.post("/policy/file", text="version = 1", **opened)).text
    assert "Only the rules could be compared." in words(preview)
    saved = await owner.post("/policy/file", text="version = 1", **hidden_fields(preview))
    assert "Saved." in words(await owner.text(saved.headers["location"]))
    assert (served.bridge.policy.problem, served.bridge.policy.current().rules) == (None, ())


async def test_names_that_are_gone_are_replaced_or_dropped_until_writes_work_again(editing):
    gone = """
[treat_as]
switch.old_relay = "gate"  # by the bins

[[deny]]
entities = ["switch.cofee_maker", "switch.sump_pump"]

[[deny]]
areas = "Nursery"
"""
    editor = await editing(policy=SHIPPED + gone)
    assert await editor.decision(**HALLWAY_ON) == "deny"
    page = await editor.owner.text(link(await editor.owner.text("/policy"), ">Repair it"))
    assert re.search(r'switch.cofee_maker.*?Choose…</option><option value="switch.coffee_maker"', page, re.DOTALL)

    for query in (
        "noun=entity&name=switch.cofee_maker&successor=switch.coffee_maker",
        "noun=entity&name=switch.old_relay&successor=switch.hidden_helper",
        "noun=area&name=Nursery&drop=1",
    ):
        await editor.save(f"/policy/repair/preview?{query}")
    assert "Nothing to repair" in await editor.owner.text("/policy/repair")
    assert (await editor.decision(**HALLWAY_ON), await editor.decision()) == ("allow", "deny")
    assert editor.served.bridge.policy.current().treat_as == {"switch.hidden_helper": "gate"}


async def test_a_device_is_found_by_part_of_its_name_or_room(editing):
    owner = (await editing()).owner
    assert "Coffee Maker" in await owner.text("/policy/edit?find=COFF")
    found = words(await owner.text("/policy/edit?find=bedroom+ceil"))
    assert "light.bedroom_ceiling" in found
    assert "light.kitchen_ceiling" not in found


async def test_a_guests_preset_is_not_loosened_in_passing(editing):
    editor = await editing()
    access = {"scope": "control", "preset": "guest", "room": "bedroom", "last_day": "2099-01-01"}
    await editor.owner.post(f"/clients/{editor.clients['kids'].caller.id}/access", **access)

    assert "Not as you chose" not in await editor.shown(**PLUG, treatment="at_once")
    await editor.choose(**PLUG, treatment="at_once", exception=1)
    assert (await editor.clients["kids"].error("ha_control", **PLUG_ON))["error"] == "not_found"

    removal = link(await editor.owner.text("/policy"), 'aria-label="Remove Preset: a guest sees only')
    assert "kids can still connect, and may then do more" in words(await editor.owner.text(removal))


@pytest.mark.parametrize("subject", [{"device": "lock.main_entrance"}, {"kind": "lock"}, {"room": "hallway"}])
@pytest.mark.parametrize("earlier", ["asks", "never", "hidden"])
async def test_running_at_once_never_takes_the_question_from_an_opening(editing, subject, earlier):
    editor = await editing(policy="[[allow]]\nkinds = 'lock'")
    await editor.choose(**subject, treatment=earlier)
    await editor.choose(**subject, treatment="at_once")
    assert await editor.decision(tool="ha_control_access", **UNLOCK | {"action": "lock"}) == "allow"
    assert await editor.decision(tool="ha_control_access", **UNLOCK) == "confirm_required"


async def test_hiding_keeps_a_never_and_undoing_a_replaced_choice_brings_nothing_back(editing):
    editor, lock = await editing(), {"device": "lock.main_entrance"}
    await editor.choose(**lock, treatment="never")
    await editor.choose(**lock, treatment="hidden")
    assert await editor.decision(tool="ha_run_routine", routine="script.let_in") == "deny"

    edits = [await editor.choose(**PLUG, treatment=treatment) for treatment in ("at_once", "never", "asks")]
    assert "nothing to save" in await editor.owner.text(f"{edits[1]}/undo")


async def test_the_preview_warns_of_what_it_cannot_see_or_list(editing):
    editor = await editing(policy=SHIPPED)
    shown = await editor.shown(device="light.welcome_light", treatment="at_once")
    assert "Welcome Light would run at once even if an unseen step opened a door" in shown

    async def adding(rule):
        opened = hidden_fields(await editor.owner.text("/policy/file"))
        return words((await editor.owner.post("/policy/file", text=f"{SHIPPED}\n{rule}", **opened)).text)

    by_service = await adding("[[allow]]\nservices = ['lock.unlock']")
    assert ("Not all of it can be listed" in by_service, "No device gets" in by_service) == (True, False)
    assert "Bedroom Blind" in await adding("[[limit]]\nkinds = 'blind'\nposition = { max = 20 }")
    now = editor.served.bridge.hub.home.now()
    for until, holds in ((now + timedelta(minutes=5), True), (now - timedelta(minutes=5), False)):
        shown = await adding(f"[[trust]]\nentities = 'switch.coffee_maker'\nuntil = {until.isoformat()}")
        assert ("Asks → becomes Runs at once" in shown) is holds
    assert "9999" in await adding("[[trust]]\nkinds = 'fan'\nuntil = 9999-12-31T23:59:59Z")


async def test_asking_despite_a_trust_leaves_the_owners_automations_trusted(hub, editing):
    trigger = {"trigger": "state", "entity_id": "light.hallway", "to": "on"}
    hub.save_automation("brew", {"triggers": [trigger], "actions": BREW["sequence"]})
    editor = await editing()
    await editor.choose(kind="switch", treatment="at_once")
    await editor.choose(**PLUG, treatment="asks")
    assert (await editor.decision(), await editor.decision(**HALLWAY_ON)) == ("confirm_required", "allow")


async def test_cameras_are_shown_by_taking_them_out_of_the_rule_that_hides_them(editing):
    editor = await editing()
    page = await editor.owner.text(preview_of({"kind": "camera", "treatment": "at_once"}))
    assert "Because of the rule “No cameras or whereabouts”" in words(page)
    await editor.save(link(page, ">Make it an exception"))
    assert "camera" in str(await editor.clients["chat"].call("ha_get_entity", entity_id="camera.demo_camera"))
    assert (await editor.clients["chat"].error("ha_get_entity", entity_id="sensor.phone_location"))[
        "error"
    ] == "not_found"


async def test_the_packaged_policy_never_replaces_one_whose_file_has_gone(editing):
    editor = await editing()
    await editor.choose(device="lock.main_entrance", treatment="never")
    asked = await editor.clients["chat"].call("ha_control", **PLUG_ON)
    editor.file.unlink()

    await editor.owner.post(f"/approvals/{asked['approval']['id']}", answer="approve", remember="hour")
    assert (editor.file.exists(), await editor.decision(tool="ha_control_access", **UNLOCK)) == (False, "deny")


async def test_a_relay_that_was_denied_is_not_loosened_unseen(editing):
    editor = await editing()
    await editor.choose(kind="switch", treatment="never")
    answer = await editor.owner.post("/setup/relays", entity="switch.coffee_maker", answer="yes", kind="gate")
    assert "Coffee Maker Never → becomes Asks" in words(await editor.owner.text(answer.headers["location"]))
    assert editor.served.bridge.policy.current().treat_as == {}


async def test_a_hidden_device_with_a_new_id_stays_hidden_and_unnamed_and_is_offered_as_its_own_repair(hub, editing):
    editor = await editing()
    await editor.choose(**PLUG, treatment="hidden")
    chat = editor.clients["chat"]
    await chat.error("ha_control", **PLUG_ON)
    hub.update_entity("switch.coffee_maker", new_entity_id="switch.zzz")

    assert (await chat.error("ha_get_entity", entity_id="switch.zzz"))["error"] == "not_found"
    refused = await chat.call("ha_control", **HALLWAY_ON)
    assert (refused["status"], "coffee" in str(refused).lower()) == ("denied", False)
    assert '<option value="switch.zzz" selected>Coffee Maker' in await editor.owner.text("/policy/repair")


async def test_the_preview_knows_of_codes_and_of_clients_that_are_stricter_already(editing):
    editor = await editing()
    assert re.search("Not as you chose .*Safe", await editor.shown(kind="lock", treatment="at_once"))
    await editor.choose(**PLUG, treatment="never", client="kids")
    assert "Coffee Maker Asks → becomes Never For last" in await editor.shown(**PLUG, treatment="never")
    assert "Runs at once For every client but kids" in await editor.shown(**PLUG, treatment="at_once")

    declared = await editor.owner.post("/setup/relays", entity="switch.hidden_helper", answer="yes", kind="gate")
    undoing = await editor.owner.text(f"/policy/edits/{declared.headers['location'].rpartition('=')[2]}/undo")
    assert "no longer be guarded as a door: Hidden Helper" in words(undoing)
    assert "Everyday comfort" not in await editor.owner.text("/policy?find=coffee+kids")


async def test_the_text_of_a_long_policy_is_taken(editing):
    owner = (await editing()).owner
    opened = hidden_fields(await owner.text("/policy/file"))
    assert (await owner.post("/policy/file", text=SHIPPED + "# A remark.\r\n" * 15_000, **opened)).status_code == 200
