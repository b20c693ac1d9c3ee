import json
import re
import sqlite3
from contextlib import closing

import pytest
import yaml

from ambient_bridge.store.database import FILE_NAME

DOORBELL, MOTION = "automation.doorbell_notice", "automation.hallway_motion_light"
PORCH = """\ufeffalias: Porch at dusk\r
triggers:\r
  - trigger: state\r
    entity_id: binary_sensor.entrance_door\r
    to: on\r
actions:\r
  - action: light.turn_on\r
    target: {entity_id: light.study}\r
"""
LIGHT_ON = {"action": "light.turn_on", "target": {"entity_id": "light.study"}}


def stored(hub, id):
    response = hub.request("GET", f"/api/config/automation/config/{id}")
    return response.json() if response.is_success else None


def new(*actions, **keys):
    return json.dumps({"alias": "New", "triggers": [{"trigger": "time", "at": "03:33:33"}], "actions": actions} | keys)


async def shown(assistant, automation):
    return (await assistant.call("ha_get_automation", automation=automation))["definition"]


async def question(assistant, report):
    return (await assistant.bridge.pipeline.operations.by_approval(report["approval"]["id"])).question


def audit_text(assistant):
    with closing(sqlite3.connect(assistant.bridge.settings.data_dir / FILE_NAME)) as connection:
        return str(connection.execute("SELECT * FROM audit").fetchall())


async def test_a_new_automation_waits_for_the_owner_then_works_and_can_be_undone(hub, trusted):
    assistant, id = await trusted(hub), "ambient_bridge_porch_at_dusk"
    asked = await assistant.call("ha_save_automation", definition=PORCH)
    owners = await question(assistant, asked)
    assert (asked["status"], stored(hub, id), owners.owner_only) == ("pending", None, True)
    assert (owners.title, "+    entity_id: light.study" in owners.detail) == ("Create Porch at dusk?", True)
    assert ("light.study", "turn_on") in [(effect["entity_id"], effect["action"]) for effect in asked["effects"]]

    done = await assistant.approve(asked)
    assert (done["effects"][0]["outcome"], hub.state("light.study")["state"]) == ("verified", "off")
    hub.set_state("binary_sensor.entrance_door", "on")
    hub.wait_for_state("light.study", "on")

    undone = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert (undone["effects"][0]["outcome"], stored(hub, id)) == ("verified", None)


async def test_saving_back_keeps_every_secret_and_shows_none(hub, trusted):
    assistant, before = await trusted(hub), stored(hub, "doorbell")
    definition = await shown(assistant, DOORBELL)
    definition["action"].insert(0, LIGHT_ON)
    asked = await assistant.call("ha_save_automation", automation=DOORBELL, definition=yaml.safe_dump(definition))
    owners = await question(assistant, asked)
    detail, warnings = owners.detail, owners.warnings
    done = await assistant.approve(asked)
    assert done["effects"][0]["outcome"] == "verified"
    # The hub renews old spellings as it saves.
    before = yaml.safe_load(
        re.sub(r"(?m)^(trigger|action):", r"\1s:", yaml.safe_dump(before)).replace("service:", "action:")
    )
    assert str(before).count("CANARY") == 3
    assert stored(hub, "doorbell") == before | {"actions": [LIGHT_ON, *before["actions"]]}
    changed = [line for line in detail.splitlines()[2:] if line[0] != " "]
    assert changed == ["+- action: light.turn_on", "+  target:", "+    entity_id: light.study"]
    assert warnings == ["It can disarm Security by itself, without asking you."]

    undoing = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert undoing["status"] == "pending"
    undone = await assistant.approve(undoing)
    assert stored(hub, "doorbell") == before
    assert "CANARY" not in f"{asked} {detail} {done} {undone} {audit_text(assistant)}"


async def test_a_secret_that_the_client_writes_is_saved_and_kept_out_of_the_record(hub, trusted):
    assistant = await trusted(hub)
    unlock = {"action": "lock.unlock", "target": {"entity_id": "lock.safe"}, "data": {"code": "CANARY-new"}}
    tell = {"action": "persistent_notification.create", "data": {"message": "Safe opened"}}
    asked = await assistant.call("ha_save_automation", definition=new(unlock, tell))
    detail = (await question(assistant, asked)).detail
    await assistant.approve(asked)
    assert stored(hub, "ambient_bridge_new")["actions"] == [unlock, tell]
    assert "Safe opened" in detail and "[a new secret]" in detail
    assert "CANARY" not in f"{asked} {detail} {audit_text(assistant)}"


async def test_saving_back_keeps_what_is_hidden_from_the_client(hub, trusted):
    assistant = await trusted(hub, '[[hide]]\nname = "Guests"\nentities = ["input_boolean.guest_mode"]')
    before, definition = stored(hub, "hallway_motion"), await shown(assistant, MOTION) | {"mode": "restart"}
    assert "guest_mode" not in str(definition)
    await assistant.approve(
        await assistant.call("ha_save_automation", automation="hallway_motion", definition=definition)
    )
    assert stored(hub, "hallway_motion") == before | {"mode": "restart"}

    errors = []
    for name in ("input_boolean.guest_mode", "input_boolean.other_mode"):
        definition["conditions"][0]["entity_id"] = name
        error = await assistant.error("ha_save_automation", automation=MOTION, definition=json.dumps(definition))
        errors.append(str(error).replace(name, ""))
    assert errors[0] == errors[1]


async def test_an_automation_with_a_denied_effect_is_refused(hub, trusted):
    assistant = await trusted(hub, '[[deny]]\nname = "Critical"\nlabels = ["Critical"]')
    definition = new({"action": "switch.turn_off", "target": {"area_id": "kitchen"}})
    report = await assistant.call("ha_save_automation", definition=definition)
    assert (report["status"], report["effects"][0]["entity_id"]) == ("denied", "switch.freezer")
    assert stored(hub, "ambient_bridge_new") is None


async def test_a_definition_that_could_not_work_is_refused_before_the_owner_is_asked(hub, trusted):
    assistant, before = await trusted(hub), stored(hub, "party")
    for automation, definition, words in [
        (MOTION, new(LIGHT_ON, id="party"), "could overwrite another"),
        (None, new(LIGHT_ON, id="party"), "could overwrite another"),
        (None, new(LIGHT_ON, alias="Doorbell notice"), "already has that name"),
        (None, new(LIGHT_ON, alias=None), "needs an alias"),
        (None, new(LIGHT_ON, mode="often"), "mode must be"),
        (None, new(LIGHT_ON, colour="red"), "no key 'colour'"),
        (None, new(LIGHT_ON, triggers=[{"trigger": "state"}]), "does not accept"),
        (None, new({"action": "light.turn_on", "entity_id": "light.typo"}), "no such entity"),
        (None, new({"action": "notify.notify", "data": {"message": "[redacted]"}}), "placeholder"),
        (None, "a: &a [x, x]\nb: [*a, *a]", "anchor"),
        ("automation.no_id_and_a_missing_light", new(LIGHT_ON), "no ID"),
        ("light.desk", new(LIGHT_ON), "not an automation"),
    ]:
        error = await assistant.error("ha_save_automation", automation=automation, definition=definition)
        assert words in error["message"], error
    assert (await assistant.bridge.pipeline.pending(), stored(hub, "party")) == ([], before)


async def test_an_approval_does_not_outlive_an_edit_by_someone_else(hub, trusted):
    assistant = await trusted(hub)
    asked = await assistant.call("ha_save_automation", automation=MOTION, definition=new(LIGHT_ON))
    theirs = stored(hub, "hallway_motion") | {"description": "Mine"}
    hub.save_automation("hallway_motion", theirs)
    assert ((await assistant.approve(asked))["status"], stored(hub, "hallway_motion")) == ("expired", theirs)


async def test_a_harmless_automation_is_deleted_at_once_and_comes_back_with_the_owner(hub, trusted):
    assistant, before = await trusted(hub), stored(hub, "hallway_motion")
    done = await assistant.call("ha_delete_automation", automation="Hallway motion light")
    assert (done["effects"][0]["outcome"], stored(hub, "hallway_motion")) == ("verified", None)
    back = await assistant.approve(await assistant.call("ha_undo", undo_op_id=done["op_id"]))
    assert (back["effects"][0]["outcome"], stored(hub, "hallway_motion")) == ("verified", before)
    again = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert again["effects"][0]["outcome"] == "skipped"


@pytest.mark.parametrize(
    ("rules", "status"), [("", "pending"), ('[[deny]]\nname = "Stay on"\nactions = ["disable"]', "denied")]
)
async def test_deleting_an_automation_is_judged_like_disabling_it(hub, trusted, rules, status):
    report = await (await trusted(hub, rules)).call("ha_delete_automation", automation="Party mode opens the door")
    assert report["status"] == status and stored(hub, "party")


async def test_an_id_that_looks_like_a_path_reaches_only_its_own_automation(hub, trusted):
    hub.rest("POST", "/api/config/automation/config/a%20b%3F..%23", json.loads(new(LIGHT_ON)))
    hub.wait_for_state("automation.new", "on", timeout=30)
    done = await (await trusted(hub)).call("ha_delete_automation", automation="New")
    assert (done["effects"][0]["outcome"], hub.state("automation.new")) == ("verified", None)


async def test_the_owner_is_asked_about_the_saving_and_shown_what_would_ask_later(hub, trusted):
    assistant = await trusted(hub, '[[confirm]]\nname = "Doors"\nactions = ["unlock"]')
    asked = await assistant.call(
        "ha_save_automation", definition=new({"action": "lock.unlock", "entity_id": "lock.safe"})
    )
    assert (await question(assistant, asked)).title == "Create New?"
    assert [effect["rules"] for effect in asked["effects"] if effect["entity_id"] == "lock.safe"] == [["Doors"]]
