"""Tidying in bulk, on the real hub."""

import asyncio
import re
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import orjson

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.control.execution import dispatch, ledger
from ambient_bridge.control.execution.executor import Executor
from ambient_bridge.home.caller import Scope
from ambient_bridge.policy.editing import RuleChange, lines_to_add
from ambient_bridge.policy.loader import shipped
from ambient_bridge.policy.presets import Preset, PresetChoice, managing_rule, preset_rules
from tests.realhub.install import OLDER_HUB

MANAGING = shipped("everyday").read_text(encoding="utf-8") + "\n".join(
    ["", *lines_to_add(RuleChange(add=[managing_rule("tidier")]))]
)
FIELDS = ("entity_id", "name", "area_id", "aliases")


def entry(hub, entity_id):
    return hub.command("config/entity_registry/get", entity_id=entity_id)


def device(hub, name):
    return next(row for row in hub.command("config/device_registry/list") if row["name"] == name)


def places(hub, registry):
    return {row[f"{registry}_id"]: row["name"] for row in hub.command(f"config/{registry}_registry/list")}


def registries(hub):
    ids = [row["entity_id"] for row in hub.command("config/entity_registry/list")]
    entries = hub.command("config/entity_registry/get_entries", entity_ids=ids).values()
    devices = hub.command("config/device_registry/list")
    return (
        {row["id"]: ([row[key] for key in FIELDS], set(row["labels"])) for row in entries},
        {row["id"]: (row["name_by_user"], row["area_id"], set(row["labels"])) for row in devices},
        places(hub, "area"),
        places(hub, "label"),
    )


async def question(assistant, asked):
    assert asked["status"] == "pending", asked
    return (await assistant.bridge.pipeline.operations.by_approval(asked["approval"]["id"])).question


async def approved(assistant, asked):
    assert asked["status"] == "pending", asked
    await assistant.bridge.pipeline.answer(asked["approval"]["id"], approve=True, approver="console")
    return await assistant.call("ha_get_operations", op_id=asked["op_id"])


async def undone(assistant, done):
    return await approved(assistant, await assistant.call("ha_undo", undo_op_id=done["op_id"]))


def outcomes(report):
    return {effect["entity_id"]: effect["outcome"] for effect in report["effects"] if "outcome" in effect}


async def test_forty_entities_get_their_rooms_in_one_approval_and_lose_them_in_another(hub, serve, sign_in, connect):
    before = registries(hub)
    rows = hub.command("config/entity_registry/list")
    roomless = [row["entity_id"] for row in rows if row["original_name"] and not row["area_id"]]
    ids = [id for id in sorted(roomless) if not id.startswith(("device_tracker.", "zone.", "sensor.phone"))][:40]
    rooms = {
        "Pantry": "pantry",
        "儿童房": "er_tong_fang",
        "UTILITYROOM": "utility_room",
        "🏠": "unknown",
        "🌳": "unknown_2",
    }
    wanted = {id: list(rooms)[number % len(rooms)] for number, id in enumerate(ids)}
    served = await serve(hub, policy=MANAGING.replace("max_entities = 50", "max_entities = 20"))
    owner, assistant = await sign_in(served), await connect(served.bridge, client="tidier", scope="manage")

    changes = [{"entity_id": id, "area": room} for id, room in wanted.items()]
    asked = await assistant.call("ha_organize", changes=changes)
    page = await owner.text(asked["approval"]["url"])
    assert "Give 40 entities their rooms, and add 4 rooms?" in page
    assert (page.count("<table"), page.count("<tbody>"), page.count(">New<")) == (1, 44, 36)
    assert (await question(assistant, asked)).owner_only and registries(hub) == before

    await owner.post(f"/approvals/{asked['approval']['id']}", answer="approve")
    done = await assistant.call("ha_get_operations", op_id=asked["op_id"])
    assert "Of 44 edits: 44 verified." in done["notes"][-1] and len(orjson.dumps(done)) < 4000
    assert {id: entry(hub, id)["area_id"] for id in ids} == {id: rooms[room] for id, room in wanted.items()}

    asked = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert "Put back the rooms of 40 entities, and delete 4 rooms?" in await owner.text(asked["approval"]["url"])
    assert "44 verified" in (await approved(assistant, asked))["notes"][-1]
    assert registries(hub) == before


async def test_every_field_is_changed_shown_and_put_back(hub, trusted):
    assistant, before = await trusted(hub, '[[allow]]\nname = "Hall"\nentities = ["light.hallway"]'), registries(hub)
    changes = [
        {"entity_id": "desk lamp", "name": "Reading Lamp", "aliases": ["reader"], "add_labels": ["Cosy", "cosy"]},
        {"entity_id": "light.desk", "area": "LOUNGE"},
        {"entity_id": "light.hallway", "new_entity_id": "light.hall", "clear": ["area"]},
        {"device": "Bedroom Multisensor", "name": "Multi", "area": "Livng Room", "add_labels": ["critical"]},
        {"entity_id": "switch.garage_relay", "name": "Porch light"},
        {"entity_id": "Disabled Plug", "area": "Garage"},
        {"entity_id": "switch.freezer", "remove_labels": "Critical"},
        {"entity_id": "light.bed_light", "area": "Bedroom"},
        {"entity_id": "light.study", "area": "书房"},
    ]
    asked = await assistant.call("ha_organize", changes=changes)
    shown = (await question(assistant, asked)).detail
    for words in (
        "Schreibtischlampe: name Schreibtischlampe → Reading Lamp; room Büro → Living Room; labels none → Cosy (new); "
        "aliases desk lamp → reader",
        "New room: Livng Room\n  You already have “Living Room”.",
        "It is, or works, a guarded device.\n  It would share a name with “Porch Light” (Garden).",
        "Your policy names the old ID in “Hall”",
        "The old ID stays in the ",
        "the script “Lights Out”",
        f"Bed Light{'' if OLDER_HUB else ' (device)'}: room none → Bedroom",
    ):
        assert words in shown
    passed_on = "Change 8: light.bed_light stands for its device, so the area goes to the device."
    assert (passed_on in asked["notes"]) is not OLDER_HUB
    [stale] = [note for note in asked["notes"] if note.startswith("Change 3: The old ID light.hallway stays in ")]
    assert all(id in stale for id in ("automation.hallway_motion_light", "script.lights_out", "group.everything"))

    done = await approved(assistant, asked)
    assert done["summary"].startswith("Done: ") and "; already so: change 台灯" in done["summary"]
    desk, multi = entry(hub, "light.desk"), device(hub, "Bedroom Multisensor")
    had = before[0][desk["id"]][0][-1]
    assert [desk[key] for key in FIELDS[1:]] == ["Reading Lamp", "living_room", [None] * (None in had) + ["reader"]]
    assert (desk["labels"], entry(hub, "switch.freezer")["labels"]) == (["cosy"], [])
    assert (multi["name_by_user"], multi["area_id"], multi["labels"]) == ("Multi", "livng_room", ["critical"])
    assert (hub.state("light.hallway"), entry(hub, "light.hall")["area_id"]) == (None, None)
    bed_light = entry(hub, "light.bed_light") if OLDER_HUB else device(hub, "Bed Light")
    assert (entry(hub, "switch.disabled_plug")["area_id"], bed_light["area_id"]) == ("garage", "bedroom")

    again = await assistant.call("ha_organize", changes=changes[-2:])
    assert (again["status"], set(outcomes(again).values())) == ("done", {"unchanged"})
    await undone(assistant, done)
    assert registries(hub) == before


async def test_an_undo_leaves_what_the_owner_has_changed_or_come_to_use(hub, trusted):
    assistant = await trusted(hub)
    changes = [
        {"entity_id": "light.desk", "name": "Mine", "area": "Pantry", "add_labels": ["Cosy", "Spare", "Aimed"]},
        {"entity_id": "light.pond", "area": "Loft", "new_entity_id": "light.pool"},
    ]
    done = await approved(assistant, await assistant.call("ha_organize", changes=changes))
    hub.update_entity("light.desk", name="The owner's", labels=["cosy", "spare", "aimed", "critical"])
    hub.update_entity("light.pool", new_entity_id="light.lake")
    hub.update_entity("light.shed", area_id="pantry")
    hub.command("config/area_registry/update", area_id="garden", labels=["cosy"])
    hub.save_script("aim", {"sequence": [{"action": "light.turn_on", "target": {"label_id": "aimed"}}]})

    report = await undone(assistant, done)
    skipped = {effect["entity_id"] for effect in report["effects"] if effect["outcome"] == "skipped"}
    assert skipped == {"light.desk", "light.lake", "area.pantry", "label.cosy", "label.aimed"}
    desk = entry(hub, "light.desk")
    assert (desk["name"], desk["area_id"], desk["labels"]) == ("The owner's", "buro", ["critical"])
    assert entry(hub, "light.lake")["area_id"] == "garden"
    assert {"pantry", "loft"} & places(hub, "area").keys() == {"pantry"}
    assert {"cosy", "spare", "aimed"} & places(hub, "label").keys() == {"cosy", "aimed"}


async def test_what_changed_while_it_waited_is_not_overwritten_and_nothing_uses_a_room_that_failed(
    hub, trusted, monkeypatch
):
    assistant = await trusted(hub)
    asked = await assistant.call("ha_organize", changes=[{"entity_id": "light.desk", "add_labels": ["Cosy"]}])
    hub.update_entity("light.desk", labels=["critical"])
    assert (await approved(assistant, asked))["status"] == "expired"
    assert entry(hub, "light.desk")["labels"] == ["critical"]

    changes = [{"entity_id": "light.desk", "area": "Pantry"}, {"entity_id": "light.pond", "name": "Pool"}]
    asked = await assistant.call("ha_organize", changes=changes)
    run = Executor.run

    async def after_the_owner_took_the_id(self, earlier):
        hub.command("config/area_registry/create", name="Pantry!")
        return await run(self, earlier)

    monkeypatch.setattr(Executor, "run", after_the_owner_took_the_id)
    done = await approved(assistant, asked)
    assert outcomes(done) == {"area.pantry": "failed", "light.desk": "failed", "light.pond": "verified"}
    assert entry(hub, "light.desk")["area_id"] == "buro"


async def test_one_bad_change_refuses_the_request_and_is_named(hub, trusted):
    hub.command("config/area_registry/update", area_id="kitchen", labels=["critical"])
    assistant, first = await trusted(hub), {"entity_id": "light.pond", "name": "Pool", "new_entity_id": "light.pool"}
    for change, words in [
        ({"name": "Lamp"}, "either entity_id or device"),
        ({"entity_id": "light.desk", "area": ""}, "nothing to change"),
        ({"entity_id": "light.desk", "area": "none"}, "no name for an area"),
        ({"entity_id": "light.desk", "area": "Garage", "clear": "area"}, "both sets and clears"),
        ({"entity_id": "light.desk", "room": "Garage"}, "Unknown argument"),
        ({"entity_id": "light.nowhere", "name": "Lamp"}, "No entity"),
        ({"device": "Nothing", "name": "Lamp"}, "No device"),
        ({"device": "Kitchen Dimmer", "aliases": ["x"]}, "no aliases"),
        ({"entity_id": "group.appliances", "name": "All"}, "no unique ID"),
        ({"entity_id": "light.pond", "name": "Lake"}, "contradicts change 1"),
        ({"entity_id": "light.desk", "new_entity_id": "switch.desk"}, "must start with light"),
        ({"entity_id": "light.desk", "new_entity_id": "light.my desk"}, "not an entity ID"),
        ({"entity_id": "light.desk", "new_entity_id": "light.pond"}, "Another entity has the ID"),
        ({"entity_id": "light.desk", "new_entity_id": "light.pool"}, "Change 1 gives the ID"),
        ({"entity_id": "switch.freezer", "new_entity_id": "switch.disabled_plug"}, "Another entity has the ID"),
        ({"entity_id": "switch.coffee_maker", "remove_labels": ["Critical"]}, "from its device or its area"),
        ({"device": "Kitchen Dimmer", "remove_labels": ["Critical"]}, "from its device or its area"),
        ({"entity_id": "light.desk", "remove_labels": ["Critcal"]}, "No label"),
        ({"entity_id": "light.kitchen_ceiling", "clear": ["area"]}, "that of its device"),
        ({"entity_id": "light.desk", "area": "<b>Den</b>"}, "HTML"),
    ]:
        message = (await assistant.error("ha_organize", changes=[first, change]))["message"]
        assert message.startswith("Change 2: ") and words in message
    assert "the most is 200" in (await assistant.error("ha_organize", changes=[first] * 201))["message"]
    assert (await assistant.call("ha_organize", changes=[first] * 200, dry_run=True))["decision"] == "confirm_required"


async def test_a_change_that_loosens_a_rule_or_reaches_what_is_denied_is_denied(hub, trusted):
    rules = """
        [[deny]]
        name = "Keep it on"
        actions = ["turn_off"]
        labels = ["Critical"]
        [[deny]]
        name = "Leave the probe"
        entities = ["sensor.garden_temperature"]
        [[deny]]
        name = "Not in the garage"
        actions = ["turn_on"]
        areas = ["Garage"]
    """
    assistant, harmless = await trusted(hub, rules), {"entity_id": "light.pond", "name": "Pool"}
    for change, rule in [
        ({"entity_id": "switch.freezer", "remove_labels": ["Critical"]}, "Keep it on"),
        ({"device": "Garage Opener", "area": "Garden"}, "Not in the garage"),
        ({"device": "Bedroom Multisensor", "name": "Multi"}, "Leave the probe"),
    ]:
        for dry_run in (True, False):
            report = await assistant.call("ha_organize", changes=[harmless, change], dry_run=dry_run)
            assert report["decision"] == "deny" and rule in report["summary"] and rule in report["effects"][0]["rules"]
            assert report["notes"][0].startswith("Change 2 is denied. Sent without it, the rest would not be denied.")
    assert report["status"] == "denied" and entry(hub, "light.pond")["name"] is None

    done = await approved(
        assistant, await assistant.call("ha_organize", changes=[{"entity_id": "light.pond", "area": "Garage"}])
    )
    back = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert back["status"] == "denied" and "Not in the garage" in back["summary"]

    asked = await assistant.call("ha_organize", changes=[{"entity_id": "light.shed", "area": "Bedroom"}])
    hub.update_entity("light.shed", area_id="garage")
    assert (await approved(assistant, asked))["status"] == "expired"


async def test_a_guest_blocks_only_named_changes_and_none_once_it_has_ended(hub, serve, sign_in, connect):
    preset = preset_rules("sitter", PresetChoice(Preset.GUEST, ("bedroom",)))
    hub.save_script(
        "dusk", {"alias": "Dusk", "sequence": [{"action": "light.turn_on", "target": {"area_id": "bedroom"}}]}
    )
    served = await serve(hub, policy="\n".join([MANAGING, *lines_to_add(RuleChange(add=preset))]))
    owner, assistant = await sign_in(served), await connect(served.bridge, client="tidier", scope="manage")
    changes = [
        {"entity_id": "light.bed_light", "area": "Bedroom"},
        {"entity_id": "light.desk", "name": "Schreibtischlampe", "aliases": ["reader"]},
        {"entity_id": "light.ceiling_lights", "area": "Bedroom"},
        {"entity_id": "light.bed_light", "aliases": ["night light"]},
        {"device": "Kitchen Dimmer", "area": "Bedroom"},
        # This changes nothing, until the one before is left out.
        {"entity_id": "light.kitchen_ceiling", "area": "Bedroom"},
    ]

    async def decision():
        return (await assistant.call("ha_organize", changes=changes[:1], dry_run=True))["decision"]

    # No record says that the guest has ended.
    way_out, *notes = (await assistant.call("ha_organize", changes=changes))["notes"]
    assert way_out.startswith("Changes 1, 3, 4, 5 and 6 are denied. Sent without them, the rest would not be denied.")
    assert "in Home Assistant" in way_out and "the owner can remove them" in way_out
    assert sum("stands for its device" in note for note in notes) == (0 if OLDER_HUB else 1)
    entry_page = await owner.text(re.search(r"/activity/\d+", await owner.text("/activity"))[0])
    assert "Bed Light" in entry_page and "<code>device." not in entry_page and "Allowed" not in entry_page

    tokens = Tokens(served.bridge.database)
    await tokens.create("Sitter", Scope.CONTROL, False)
    assert await decision() == "deny"
    await tokens.revoke("Sitter")
    asked = await assistant.call("ha_organize", changes=changes[:4])
    rows = {row.id: row for row in (await question(assistant, asked)).table}
    assert [cell.aspect for cell in rows["light.desk"].cells] == ["aliases"]
    assert sum("“Dusk”" in (row.extent or "") for row in rows.values()) == 2
    assert not any(row.cautions for row in rows.values()) and asked["summary"].count("Bed Light") == 1
    await tokens.create("sitter", Scope.CONTROL, False)
    assert (await approved(assistant, asked))["status"] == "expired"


async def test_showing_an_entity_again_may_not_bring_it_into_a_scripts_reach(hub, trusted):
    hub.save_script("off", {"sequence": [{"action": "switch.turn_off", "target": {"area_id": "kitchen"}}]})
    rule = '[[deny]]\nname = "Keep it on"\nactions = ["turn_off"]\nentities = ["switch.hidden_helper"]'
    report = await (await trusted(hub, rule)).call("ha_edit_entity", entity_id="switch.hidden_helper", hidden=False)
    assert report["status"] == "denied" and "Keep it on" in report["summary"]
    assert entry(hub, "switch.hidden_helper")["hidden_by"]


async def test_the_owner_alone_learns_of_what_is_hidden(hub, trusted):
    assistant = await trusted(
        hub, '[[hide]]\nname = "Private"\nentities = ["light.study", "sensor.garden_temperature"]'
    )

    async def answer(change):
        report = await assistant.call("ha_organize", changes=[change], dry_run=True)
        return orjson.dumps(report).decode().replace("study", "spare")

    free, taken = ({"entity_id": "light.pond", "new_entity_id": id} for id in ("light.spare", "light.study"))
    assert await answer(free) == await answer(taken)
    assert await answer({"entity_id": "light.pond", "area": "light.spare"}) == await answer(
        {"entity_id": "light.pond", "area": "light.study"}
    )
    changes = [taken, {"device": "Bedroom Multisensor", "name": "Multi"}, {"entity_id": "light.shed", "name": "台灯"}]
    asked = await assistant.call("ha_organize", changes=changes)
    assert not any(word in str(asked) for word in ("hidden", "Probe", "garden_temperature", "share a name"))
    shown = (await question(assistant, asked)).detail
    assert "“台灯”, which the assistant cannot see, has that ID" in shown and "share a name with “台灯”" in shown
    assert "Garden Probe”, which the assistant cannot see" in shown
    assert outcomes(await approved(assistant, asked))["light.pond"] == "failed"


async def test_a_guest_cannot_tell_another_room_from_none(hub, trusted):
    guest = await trusted(hub, '[[hide]]\nname = "Only these"\nexcept_areas = ["Garden", "Büro"]')
    for field, there, missing in (("area", "Kitchen", "Kitchin"), ("add_labels", "Critical", "Critikal")):
        errors = []
        for name in (there, missing):
            error = await guest.error("ha_organize", changes=[{"entity_id": "light.pond", field: name}])
            errors.append(str(error).replace(name, "it"))
        assert errors[0] == errors[1] and "not_found" in errors[0]
    asked = await guest.call("ha_organize", changes=[{"entity_id": "light.pond", "area": "office"}])
    assert outcomes(await approved(guest, asked)) == {"light.pond": "verified"}


async def test_of_two_approved_at_once_that_together_loosen_a_rule_only_one_is_made(hub, trusted):
    dimmer = device(hub, "Kitchen Dimmer")["id"]
    hub.command("config/device_registry/update", device_id=dimmer, labels=["critical"])
    hub.update_entity("light.kitchen_ceiling", labels=["critical"])
    assistant = await trusted(hub, '[[deny]]\nname = "Keep it on"\nactions = ["turn_off"]\nlabels = ["Critical"]')
    asked = [
        await assistant.call("ha_organize", changes=[{**subject, "remove_labels": ["Critical"]}])
        for subject in ({"device": dimmer}, {"entity_id": "light.kitchen_ceiling"})
    ]
    answers = await asyncio.gather(*(approved(assistant, each) for each in asked))
    assert sorted(answer["status"] for answer in answers) == ["done", "expired"]
    assert device(hub, "Kitchen Dimmer")["labels"] or entry(hub, "light.kitchen_ceiling")["labels"]


async def test_what_was_made_before_the_bridge_stopped_can_be_undone(hub, trusted, monkeypatch):
    assistant, before, run = await trusted(hub), registries(hub), Executor.run

    async def stopping_half_way(self, earlier):
        self._plan = replace(self._plan, steps=self._plan.steps[:2])
        await run(self, earlier)
        raise RuntimeError("The bridge stops.")

    changes = [{"entity_id": id, "area": "Pantry"} for id in ("light.desk", "light.pond")]
    asked = await assistant.call("ha_organize", changes=changes)
    with monkeypatch.context() as patch:
        patch.setattr(Executor, "run", stopping_half_way)
        patch.setattr(dispatch, "log", Mock())  # its traceback takes a second to draw
        cut_short = await approved(assistant, asked)
    assert set(outcomes(cut_short).values()) == {"unknown"} and entry(hub, "light.desk")["area_id"] == "pantry"
    await assistant.bridge.pipeline.database.write(stopped_sending)
    report = await undone(assistant, cut_short)
    assert outcomes(report) == {"light.desk": "verified", "light.pond": "unchanged", "area.pantry": "verified"}
    assert registries(hub) == before


def stopped_sending(connection):
    ledger.settle_overdue(connection, SimpleNamespace(is_alive=lambda sender: False))


async def test_the_title_leads_with_a_door_that_a_new_id_may_open(hub, trusted):
    unlock = {"action": "lock.unlock", "target": {"entity_id": "lock.main_entrance"}}
    hub.save_automation("any", {"triggers": [{"trigger": "state", "entity_id": "light.study"}], "actions": [unlock]})
    assistant = await trusted(hub)
    asked = await assistant.call("ha_organize", changes=[{"entity_id": "light.study", "new_entity_id": "light.den"}])
    assert (await question(assistant, asked)).title.startswith("This may unlock Main Entrance. ")


async def test_a_lock_gets_a_new_id_with_a_caution_and_gets_the_old_one_back(hub, connect):
    hide = '\n[[hide]]\nname = "Private"\nentities = ["script.let_in"]\n'
    assistant, before = await connect(hub, policy=MANAGING + hide, client="tidier", scope="manage"), registries(hub)
    changes = [{"entity_id": "lock.main_entrance", "new_entity_id": "lock.main", "area": "Garden"}]
    asked = await assistant.call("ha_organize", changes=changes)
    shown = (await question(assistant, asked)).detail
    assert "“Let In” would no longer unlock “Main Entrance”." in shown and "could do that more freely" in shown
    assert "hidden" not in shown + str(asked) and "let_in" not in str(asked)
    done = await approved(assistant, asked)

    # Only the undo may give the old ID back, and only to the routines that had it.
    back = [{"entity_id": "lock.main", "new_entity_id": "lock.main_entrance"}]
    assert (await assistant.call("ha_organize", changes=back))["status"] == "denied"
    asked = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert "“Party mode opens the door” would open “Main Entrance”" in (await question(assistant, asked)).detail
    assert outcomes(await approved(assistant, asked)) == {"lock.main": "verified"} and registries(hub) == before
