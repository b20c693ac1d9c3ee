import pytest

from tests.control.requests.test_automation_edits import question

MANAGING = {"ha_save_automation", "ha_delete_automation", "ha_edit_helper", "ha_edit_entity"}
CRITICAL = '[[deny]]\nname = "Critical"\nactions = ["turn_off"]\nlabels = ["Critical"]'


def entry(hub, entity_id):
    return hub.command("config/entity_registry/get", entity_id=entity_id)


async def test_managing_needs_the_scope_and_a_rule_that_spells_it_out(hub, connect):
    manager = await connect(hub, scope="manage")
    controller = await connect(manager.bridge, client="other")
    assert MANAGING.isdisjoint(tool.name for tool in (await controller.client.list_tools()).tools)
    assert (await manager.call("ha_edit_entity", entity_id="light.desk", name="Mine"))["status"] == "denied"
    assert (await manager.call("ha_edit_helper", action="create", name="Mine", type="text"))["status"] == "denied"
    assert (entry(hub, "light.desk")["name"], hub.state("input_text.mine")) == (None, None)


async def test_a_token_that_is_no_administrators_provokes_no_refusal(hub, trusted):
    assistant = await trusted(hub, token=hub.user_token)
    for tool, arguments in {
        "ha_save_automation": {"definition": "alias: x"},
        "ha_delete_automation": {"automation": "automation.doorbell_notice"},
        "ha_edit_helper": {"action": "create", "name": "Mine", "type": "text"},
        "ha_edit_entity": {"entity_id": "light.desk", "name": "Mine"},
    }.items():
        assert (await assistant.error(tool, **arguments))["error"] == "hub_admin_required"
    assert not assistant.bridge.hub.rest.rejected


async def test_helpers_are_created_and_deleted(hub, trusted):
    assistant = await trusted(hub)
    for entity_id, settings, attributes in [
        ("input_boolean.mine", {"type": "input_boolean"}, {}),
        (
            "input_number.mine",
            {"type": "Number", "min": 0, "max": 5, "unit": "l"},
            {"max": 5, "unit_of_measurement": "l"},
        ),
        ("input_select.mine", {"type": "select", "options": ["a", "b"]}, {"options": ["a", "b"]}),
        ("input_text.mine", {"type": "text", "max": 10}, {"max": 10}),
        ("input_button.mine", {"type": "button"}, {}),
        ("counter.mine", {"type": "counter", "min": 1, "max": 9}, {"minimum": 1, "maximum": 9}),
        ("timer.mine", {"type": "timer"}, {}),
    ]:
        made = await assistant.call("ha_edit_helper", action="create", name="Mine", **settings)
        assert attributes.items() <= hub.state(entity_id)["attributes"].items()
        gone = await assistant.call("ha_edit_helper", action="delete", name="mine")
        assert [report["effects"][0]["outcome"] for report in (made, gone)] == ["verified"] * 2
        assert hub.state(entity_id) is None
        for report, is_there in ((gone, True), (made, False)):
            undone = await assistant.call("ha_undo", undo_op_id=report["op_id"])
            assert (undone["effects"][0]["outcome"], bool(hub.state(entity_id))) == ("verified", is_there), entity_id


async def test_undo_brings_back_a_helpers_room_and_leaves_one_that_the_owner_has_changed(hub, trusted):
    assistant = await trusted(hub)
    made = await assistant.call("ha_edit_helper", action="create", name="书房", type="boolean")
    entity_id = made["effects"][0]["entity_id"]
    hub.command("input_boolean/update", input_boolean_id="shu_fang", name="书房", icon="mdi:book")
    hub.update_entity(entity_id, area_id="bedroom")
    assert (await assistant.call("ha_undo", undo_op_id=made["op_id"]))["effects"][0]["outcome"] == "skipped"

    gone = await assistant.call("ha_edit_helper", action="delete", name=entity_id)
    await assistant.call("ha_undo", undo_op_id=gone["op_id"])
    assert (hub.state(entity_id)["attributes"]["icon"], entry(hub, entity_id)["area_id"]) == ("mdi:book", "bedroom")
    hub.update_entity(entity_id, area_id=None)


async def test_the_owner_is_warned_before_deleting_what_a_rule_names(hub, trusted):
    rule = '[[hide]]\nname = "Private"\nclients = ["guest"]\nentities = ["automation.hallway_motion_light"]'
    assistant = await trusted(hub, rule)
    asked = await assistant.call("ha_delete_automation", automation="hallway_motion")
    (warning,) = (await question(assistant, asked)).warnings
    assert '"Private" names it' in warning and "Private" not in str(asked)


async def test_a_helper_that_makes_no_sense_is_refused_with_the_cause(hub, trusted):
    assistant = await trusted(hub)
    for arguments, words in [
        ({}, "needs a type"),
        ({"type": "number", "min": 1}, "needs max"),
        ({"type": "number", "min": 2, "max": 1}, "less than"),
        ({"type": "boolean", "options": ["a"]}, "has no options"),
        ({"type": "counter", "max": 1.5}, "whole numbers"),
        ({"type": "datetime"}, "has not loaded input_datetime"),
        ({"type": "boolean", "name": "guest mode"}, "already has that name"),
        ({"action": "delete", "name": "Guest Mode"}, "defined in YAML"),
        ({"action": "delete", "name": "light.desk"}, "not a helper"),
    ]:
        error = await assistant.error("ha_edit_helper", **{"action": "create", "name": "Mine"} | arguments)
        assert words in error["message"]


async def test_a_helper_that_the_auto_lock_depends_on_is_deleted_only_with_the_owner(hub, trusted):
    hub.command("input_boolean/create", name="Auto lock")
    locking = {
        "triggers": [{"trigger": "time", "at": "03:33:33"}],
        "conditions": [{"condition": "state", "entity_id": "input_boolean.auto_lock", "state": "on"}],
        "actions": [{"action": "lock.lock", "target": {"entity_id": "lock.main_entrance"}}],
    }
    hub.save_automation("auto_lock", locking)
    report = await (await trusted(hub)).call("ha_edit_helper", action="delete", name="input_boolean.auto_lock")
    assert report["status"] == "pending" and hub.state("input_boolean.auto_lock")


async def test_an_entity_is_renamed_and_hidden_and_put_back(hub, trusted):
    assistant, before = await trusted(hub), entry(hub, "light.study")
    done = await assistant.call("ha_edit_entity", entity_id="台灯", name="Reading Lamp", hidden=True)
    after = entry(hub, "light.study")
    assert done["effects"][0]["outcome"] == "verified"
    assert {key for key in after if after[key] != before[key]} == {"name", "hidden_by", "modified_at"}
    await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert entry(hub, "light.study") | {"modified_at": 0} == before | {"modified_at": 0}


async def test_an_entity_is_disabled_and_enabled_again_by_its_name(own_hub, trusted):
    assistant = await trusted(own_hub)
    for disabled, by in ((True, "user"), (False, None)):
        report = await assistant.call("ha_edit_entity", entity_id="Car Battery", disabled=disabled)
        assert (report["effects"][0]["outcome"], entry(own_hub, "sensor.car_battery_voltage")["disabled_by"]) == (
            "verified",
            by,
        )


async def test_an_edit_to_what_protects_the_home_asks_and_a_harmless_one_does_not(hub, trusted):
    assistant = await trusted(hub, CRITICAL)
    for entity_id, change, decision in [
        ("lock.main_entrance", {"name": "Desk Fan"}, "confirm_required"),
        ("switch.garage_relay", {"hidden": True}, "confirm_required"),
        ("binary_sensor.kitchen_smoke", {"disabled": True}, "confirm_required"),
        ("switch.freezer", {"disabled": True}, "confirm_required"),
        ("automation.party_mode_opens_the_door", {"disabled": True}, "confirm_required"),
        ("script.let_in", {"name": "Lamp on"}, "confirm_required"),
        ("input_boolean.open_sesame", {"disabled": True}, "confirm_required"),
        ("light.study", {"name": "Main Entrance"}, "confirm_required"),
        ("binary_sensor.hallway_motion", {"disabled": True}, "allow"),
        ("light.hallway", {"name": "Hall"}, "allow"),
    ]:
        plan = await assistant.call("ha_edit_entity", entity_id=entity_id, dry_run=True, **change)
        assert plan["decision"] == decision, plan


@pytest.mark.parametrize("argument", ["new_entity_id", "area_id", "labels", "device_class"])
async def test_nothing_that_the_policy_depends_on_can_be_edited(hub, trusted, argument):
    error = await (await trusted(hub)).error("ha_edit_entity", entity_id="switch.freezer", **{argument: "x"})
    assert "Unknown argument" in error["message"]


async def test_a_hidden_entity_cannot_be_edited_even_when_it_is_disabled(hub, trusted):
    assistant = await trusted(hub, '[[hide]]\nname = "Plugs"\nkinds = ["switch"]')
    for name in ("switch.disabled_plug", "Disabled Plug", "switch.freezer"):
        assert (await assistant.error("ha_edit_entity", entity_id=name, disabled=False))["error"] == "not_found"
