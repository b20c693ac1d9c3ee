import json

import pytest

from tests.fixtures.recorded import hiding, recorded
from tests.realhub.install import OLDER_HUB

TOOL, MOTION = "ha_find_activity_cause", "automation.hallway_motion_light"
BY_MOTION = {
    "grade": "confirmed",
    "kind": "automation",
    "entity_id": MOTION,
    "name": "Hallway motion light",
    "trigger": "state of binary_sensor.hallway_motion",
}


def walk_in(hub):
    hub.set_state("binary_sensor.hallway_motion", "off")
    hub.set_state("binary_sensor.hallway_motion", "on")
    hub.wait_for_state("light.hallway", "on")
    return hub.command("trace/list", domain="automation", item_id="hallway_motion")[-1]["run_id"]


def automate(hub, key, actions):
    """Run a new automation to its end."""
    config = {"alias": key, "triggers": [{"trigger": "event", "event_type": key}], "actions": actions}
    hub.call("automation.trigger", entity_id=hub.save_automation(key, config))


async def why(assistant, hub, entity_id, **arguments):
    recorded(hub)
    return await assistant.call(TOOL, entity_id=entity_id, **arguments)


def graded(answer):
    return [(item["grade"], item.get("op_id") or item.get("entity_id") or item["kind"]) for item in answer["evidence"]]


async def test_after_motion_it_is_the_automation_its_trigger_and_its_run(connect, hub):
    run_id = walk_in(hub)
    answer = await why(await connect(hub), hub, "Hallway Light")
    assert (answer["grade"], answer["was"], answer["state"]) == ("confirmed", "off", "on")
    assert answer["evidence"] == [BY_MOTION | {"run_id": run_id, "step": "action/0/default/0"}]


async def test_an_older_change_gets_its_own_run_and_not_a_later_one(connect, hub):
    run_id = walk_in(hub)
    walk_in(hub)
    hub.set_state("light.hallway", "off")
    assistant = await connect(hub)
    assert (await why(assistant, hub, "light.hallway", state="ON"))["evidence"][0]["run_id"] == run_id


async def test_a_write_of_ours_is_named_by_client_and_op_id_also_after_later_ones(connect, hub):
    assistant = await connect(hub, client="my-assistant")
    await assistant.call("ha_control", action="turn_on", targets="light.study", op_id="first")
    at = hub.state("light.study")["last_changed"]
    latest = await why(assistant, hub, "light.study")
    assert latest["evidence"] == [{"grade": "confirmed", "kind": "bridge", "client": "my-assistant", "op_id": "first"}]
    await assistant.call("ha_control", action="turn_off", targets="light.study", op_id="second")
    await assistant.call("ha_control", action="turn_on", targets="light.study", op_id="third")
    assert graded(await why(assistant, hub, "light.study", timestamp=at)) == [("confirmed", "first")]
    assert graded(await why(assistant, hub, "light.study", state="off", last="1h")) == [("confirmed", "second")]


async def test_a_person_on_the_bridges_own_account_is_not_taken_for_the_bridge(connect, hub):
    assistant = await connect(hub, token=hub.owner_token)
    await assistant.call("ha_control", action="turn_off", targets="light.desk", op_id="ours")
    hub.call("light.turn_on", entity_id="light.desk")
    hub.set_state("light.desk", "off")
    answer = await why(assistant, hub, "light.desk", state="on")
    assert graded(answer) == [("confirmed", "person")]
    assert answer["evidence"][0]["service"] == "light.turn_on"
    assert hub.command("auth/current_user")["id"] not in str(answer)


async def test_a_person_is_named_unless_hidden(connect, hub, tmp_path):
    made = hub.command("person/create", name="Resident Two", user_id=hub.command("auth/current_user")["id"])
    try:
        hub.call("light.turn_on", entity_id="light.study")
        named = await why(await connect(hub), hub, "light.study")
        discreet = await connect(hub, policy=hiding("person.resident_two"), folder=tmp_path / "discreet")
        unnamed = await why(discreet, hub, "light.study")
    finally:
        hub.command("person/delete", person_id=made["id"])
    assert (graded(named), named["evidence"][0]["name"]) == ([("confirmed", "person.resident_two")], "Resident Two")
    assert graded(unnamed) == [("confirmed", "person")]
    assert "resident" not in str(unnamed).lower()


async def test_an_automation_that_we_set_off_is_the_cause_and_our_write_stands_behind_it(connect, hub):
    trigger = {"trigger": "state", "entity_id": "light.study", "to": "on"}
    follow = {
        "alias": "Follow",
        "triggers": [trigger],
        "actions": [{"action": "light.turn_off", "entity_id": "light.desk"}],
    }
    hub.save_automation("follow", follow)
    assistant = await connect(hub)
    await assistant.call("ha_control", action="turn_on", targets="light.study", op_id="ours")
    hub.wait_for_state("light.desk", "off")
    assert graded(await why(assistant, hub, "light.desk")) == [
        ("confirmed", "automation.follow"),
        ("confirmed", "ours"),
    ]


async def test_a_group_follows_its_member(connect, hub):
    hub.set_state("light.kitchen_ceiling", "off")
    hub.wait_for_state("light.ceilings", "off")
    assert graded(await why(await connect(hub), hub, "light.ceilings")) == [("confirmed", "light.kitchen_ceiling")]


@pytest.mark.parametrize(
    "actions",
    [
        [{"if": "{{ false }}", "then": [{"action": "light.turn_on", "entity_id": "light.porch"}]}],
        [{"action": "light.turn_off", "entity_id": "light.porch"}],
        [{"condition": "state", "entity_id": "light.porch", "state": "off"}],
    ],
    ids=["a branch not taken", "the opposite action", "a condition"],
)
async def test_an_automation_that_merely_ran_just_before_is_never_confirmed(connect, hub, actions):
    automate(hub, "bystander", actions)
    walk_in(hub)
    hub.set_state("light.porch", "on")
    answer = await why(await connect(hub), hub, "light.porch")
    assert (answer["grade"], graded(answer)) == ("strong", [("strong", "automation.bystander")])


async def test_an_executed_step_confirms_a_device_that_reported_without_the_context(connect, hub):
    automate(hub, "dusk", [{"action": "light.turn_on", "entity_id": "light.porch"}])
    hub.set_state("light.porch", "on")
    assistant = await connect(hub)
    assert graded(await why(assistant, hub, "light.porch")) == [("confirmed", "automation.dusk")]
    hub.set_state("light.porch", "off")
    hub.set_state("light.porch", "on")
    assert graded(await why(assistant, hub, "light.porch")) == [("strong", "automation.dusk")]


async def test_a_context_that_was_only_inherited_is_not_confirmed(connect, hub):
    assistant = await connect(hub)
    with hub.socket() as socket:  # this lock takes 2 s to turn, so "unlocked" comes under the second call's context
        for number, service in enumerate(("unlock", "lock"), 1):
            call = {"domain": "lock", "service": service, "target": {"entity_id": "lock.front_door"}}
            socket.connection.send(json.dumps({"id": number, "type": "call_service", **call}))
        for _ in range(2):
            socket.connection.recv(60)
    assert graded(await why(assistant, hub, "lock.front_door", state="unlocked")) == [("possible", "person")]


async def test_a_slow_door_is_explained_by_what_set_it_moving(connect, hub):
    hub.call("lock.unlock", entity_id="lock.side_gate")
    hub.set_state("lock.side_gate", "unlocked")
    answer = await why(await connect(hub), hub, "lock.side_gate")
    assert (answer["state"], graded(answer)) == ("unlocked", [("confirmed", "person")])


async def test_a_mere_reference_is_possible_and_no_reference_is_unknown(connect, still_hub):
    assistant = await connect(still_hub)
    light = await assistant.call(TOOL, entity_id="light.hallway", state="on")
    door = await assistant.call(TOOL, entity_id="Entrance Door", timestamp=light["at"])
    assert (light["grade"], graded(light)) == ("possible", [("possible", MOTION)])
    assert (door["grade"], door["evidence"], door["state"]) == ("unknown", [], "off")


async def test_a_door_sensor_is_asked_about_in_the_words_that_other_answers_use(connect, still_hub):
    assistant = await connect(still_hub)
    door = {"entity_id": "binary_sensor.entrance_door"}

    opened = await assistant.call("ha_find_activity_cause", **door, state="Open")

    assert (opened["was"], opened["state"]) == ("off", "on")


async def test_a_window_with_no_change_says_so(connect, still_hub):
    assistant = await connect(still_hub)
    answer = await assistant.call(TOOL, entity_id="light.hallway", last="1h")
    assert (answer["grade"], answer["notes"]) == ("unknown", ["No change is on record in this window."])
    assert "either" in (await assistant.error(TOOL, entity_id="light.hallway", last="1h", timestamp="now"))["message"]


async def test_a_hidden_automation_is_no_cause_and_its_tripper_is_not_blamed(connect, hub):
    hub.call("input_boolean.turn_on", entity_id="input_boolean.open_sesame")
    hub.wait_for_state("lock.main_entrance", "unlocked")
    assistant = await connect(hub, policy=hiding("automation.party_mode_opens_the_door"))
    answer = await why(assistant, hub, "lock.main_entrance")
    assert (answer["grade"], answer["evidence"]) == ("unknown", [])
    entries = (await assistant.call("ha_get_logbook", entity_id="lock.main_entrance"))["entries"]
    assert (entries[0]["state"], entries[0].get("by")) == ("unlocked", None)


async def test_without_an_admin_token_the_logbook_still_confirms_the_run(connect, hub):
    run_id = walk_in(hub)
    assistant = await connect(hub, token=hub.user_token)
    answer = await why(assistant, hub, "light.hallway")
    assert answer["evidence"] == [BY_MOTION if OLDER_HUB else BY_MOTION | {"run_id": run_id}]
    assert "not an administrator's" in answer["notes"][0]
