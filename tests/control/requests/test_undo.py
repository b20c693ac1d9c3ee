import pytest

NO_TURNING_OFF = '[[deny]]\nname = "Stays on"\nactions = ["turn_off"]\nentities = ["light.hallway"]'


def outcomes(report):
    return {effect["entity_id"]: effect.get("outcome") for effect in report["effects"] if not effect.get("knock_on")}


def looks(hub, entity_id, *attributes):
    state = hub.state(entity_id)
    return [state["state"], *(state["attributes"].get(name) for name in attributes)]


async def test_switching_a_loud_player_back_on_sets_no_volume(hub, connect, new_calls):
    hub.call("media_player.volume_set", entity_id="media_player.walkman", volume_level=0.9)
    assistant = await connect(hub)
    done = await assistant.call("ha_control", action="turn_off", targets=["media_player.walkman"])
    new_calls(hub)
    undone = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert outcomes(undone) == {"media_player.walkman": "verified"}
    assert [service for service, _ in new_calls(hub)] == ["media_player.media_play"]
    assert looks(hub, "media_player.walkman", "volume_level") == ["playing", 0.9]


@pytest.mark.parametrize(
    ("entity_id", "request_", "attributes"),
    [
        ("light.desk", {"action": "turn_off"}, ["brightness"]),
        ("light.ceiling_lights", {"action": "set", "color": "blue"}, ["color_temp_kelvin", "brightness"]),
        ("cover.bedroom_blind", {"action": "set", "position": 20}, ["current_position"]),
        ("climate.hvac", {"action": "set", "mode": "heat", "temperature": 25}, ["temperature", "humidity"]),
        ("fan.living_room_fan", {"action": "set", "speed_percent": 66}, []),
        ("media_player.walkman", {"action": "mute"}, ["is_volume_muted"]),
        ("input_select.house_mode", {"action": "set", "value": "Away"}, []),
    ],
)
async def test_undo_puts_a_device_back(hub, trusted, entity_id, request_, attributes):
    assistant, before = await trusted(hub), looks(hub, entity_id, *attributes)
    done = await assistant.call("ha_control", targets=[entity_id], **request_)
    assert looks(hub, entity_id, *attributes) != before
    undone = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert outcomes(undone) == {entity_id: "verified"}
    assert looks(hub, entity_id, *attributes) == [pytest.approx(was, abs=2) for was in before]


@pytest.mark.parametrize("routine", ["scene.evening", "script.lights_out"])
async def test_undo_puts_back_the_members_that_a_routine_changed(hub, connect, routine):
    assistant = await connect(hub)
    done = await assistant.call("ha_run_routine", routine=routine)
    assert hub.state("light.desk")["state"] == "off"
    undone = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert routine not in outcomes(undone)
    assert [hub.state(id)["state"] for id in ("light.desk", "light.hallway")] == ["on", "off"]


async def test_what_has_changed_since_is_left_and_listed(hub, connect, new_calls):
    assistant = await connect(hub)
    lights = ["light.hallway", "light.study"]
    done = await assistant.call("ha_control", action="turn_on", targets=lights)
    hub.call("light.turn_on", entity_id="light.study", brightness=20)
    hub.forget_calls()
    undone = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert outcomes(undone) == {"light.hallway": "verified", "light.study": "skipped"}
    assert "changed since" in undone["effects"][1]["reason"]
    assert new_calls(hub) == [("light.turn_off", {"entity_id": "light.hallway"})]
    again = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert (set(outcomes(again).values()), new_calls(hub)) == ({"skipped"}, [])


async def test_a_slow_device_that_has_since_arrived_is_put_back(hub, trusted):
    assistant = await trusted(hub)
    done = await assistant.call("ha_control_access", action="unlock", targets=["lock.side_gate"])
    assert outcomes(done) == {"lock.side_gate": "in_progress"}
    hub.set_state("lock.side_gate", "unlocked")
    plan = await assistant.call("ha_undo", undo_op_id=done["op_id"], dry_run=True)
    assert [call["service"] for call in plan["calls"]] == ["lock.lock"]


async def test_undoing_a_locking_asks_as_unlocking_does(hub, connect, new_calls):
    hub.call("lock.unlock", entity_id="lock.main_entrance")
    assistant = await connect(hub)
    done = await assistant.call("ha_control_access", action="lock", targets=["lock.main_entrance"])
    hub.forget_calls()
    asked = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert (asked["status"], new_calls(hub)) == ("pending", [])
    await assistant.approve(asked)
    assert hub.state("lock.main_entrance")["state"] == "unlocked"


async def test_an_undo_that_the_policy_denies_sends_nothing(hub, trusted, new_calls):
    assistant = await trusted(hub, NO_TURNING_OFF)
    done = await assistant.call("ha_control", action="turn_on", targets=["light.hallway"])
    hub.forget_calls()
    assert ((await assistant.call("ha_undo", undo_op_id=done["op_id"]))["status"], new_calls(hub)) == ("denied", [])


async def test_a_batch_goes_back_to_before_its_first_change(hub, connect):
    assistant = await connect(hub)
    changes = [{"action": "set", "targets": ["input_number.target_humidity"], "value": value} for value in (40, 50)]
    operations = [{"tool": "ha_control", "arguments": arguments} for arguments in changes]
    await assistant.call("ha_run_batch", operations=operations, op_id="both")
    await assistant.call("ha_undo", undo_op_id="both")
    assert hub.state("input_number.target_humidity")["state"] == "30.0"


async def test_a_disabled_automation_is_enabled_again(hub, connect):
    assistant, automation = await connect(hub), "automation.hallway_motion_light"
    done = await assistant.call("ha_run_routine", routine=automation, action="disable")
    assert outcomes(await assistant.call("ha_undo", undo_op_id=done["op_id"])) == {automation: "verified"}
    assert hub.state(automation)["state"] == "on"


async def test_only_the_callers_own_finished_changes_can_be_undone(hub, connect, new_calls):
    mine = await connect(hub)
    theirs = await connect(mine.bridge, client="other")
    done = await mine.call("ha_control", action="turn_on", targets=["light.hallway"])
    asked = await mine.call("ha_control_access", action="unlock", targets=["lock.main_entrance"])
    noted = await mine.call("ha_add_note", area="Kitchen", message="cold")
    hub.forget_calls()
    assert (await theirs.error("ha_undo", undo_op_id=done["op_id"]))["error"] == "not_found"
    assert "is pending" in (await mine.error("ha_undo", undo_op_id=asked["op_id"]))["message"]
    assert (await mine.error("ha_undo", undo_op_id=noted["op_id"]))["error"] == "unsupported"
    assert new_calls(hub) == []
