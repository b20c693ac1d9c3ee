import pytest

from tests.fixtures.writes import COMFORT, outcomes, sent


@pytest.fixture
async def assistant(hub, connect):
    return await connect(hub, policy=COMFORT)


async def test_one_protected_plug_does_not_block_its_room(hub, assistant):
    report = await assistant.call("ha_control", action="turn_off", area="Küche")

    assert outcomes(report) == {
        "light.kitchen_ceiling": "verified",
        "switch.coffee_maker": "unchanged",
        "switch.freezer": "skipped",
    }
    assert report["effects"][-1]["rules"] == ["Protected"]
    assert sorted(sent(hub)) == [
        ("light.turn_off", "light.kitchen_ceiling"),
        ("switch.turn_off", "switch.coffee_maker"),
    ]


async def test_a_place_with_nothing_allowed_left_is_denied(hub, assistant):
    report = await assistant.call("ha_control", action="turn_off", area="Utility Room")

    assert (report["status"], outcomes(report)) == ("denied", {"switch.sump_pump": "skipped"})
    assert hub.calls() == []


@pytest.mark.parametrize("where", [{"area": "Hallway"}, {"targets": ["group.everything"], "exclude": ["Freezer"]}])
async def test_turning_off_a_room_or_group_leaves_its_lock_alone(hub, assistant, where):
    report = await assistant.call("ha_control", action="turn_off", **where)

    assert report["status"] == "done"
    assert outcomes(report)["lock.main_entrance"] == "skipped"
    assert {entity for _, entity in sent(hub)} <= {"light.hallway", "switch.coffee_maker"}
    assert hub.state("lock.main_entrance")["state"] == "locked"


@pytest.mark.parametrize("group", ["group.everything", "switch.kitchen_plugs"])
async def test_a_group_is_denied_for_one_denied_member(hub, assistant, group):
    report = await assistant.call("ha_control", action="turn_off", targets=[group])

    first = report["effects"][0]
    assert (report["status"], first["entity_id"], first["via"][0]) == ("denied", "switch.freezer", group)
    assert hub.calls() == []


async def test_a_group_is_sent_as_its_members_and_toggles_as_one(hub, assistant):
    await assistant.call("ha_control", action="toggle", targets=["Ceilings"])

    assert sorted(sent(hub)) == [
        ("light.turn_off", "light.bedroom_ceiling"),
        ("light.turn_off", "light.kitchen_ceiling"),
    ]


async def test_each_tool_takes_its_own_members_of_a_mixed_group(hub, assistant):
    everyday = await assistant.call("ha_control", action="open", targets=["cover.all_covers"])
    guarded = await assistant.call("ha_control_access", action="open", targets=["cover.all_covers"])

    assert outcomes(everyday) == {"cover.bedroom_blind": "unchanged", "cover.main_garage": "skipped"}
    assert guarded["status"] == "pending"
    assert sent(hub) == [("cover.open_cover", "cover.bedroom_blind")]


async def test_all_lights_upstairs_off_except_the_desk_lamp(hub, assistant):
    hub.set_state("light.study", "on")

    await assistant.call("ha_control", action="turn_off", floor="upstairs", kind="light", exclude=["desk lamp"])

    assert {entity for _, entity in sent(hub)} == {"light.bedroom_ceiling", "light.study"}
    assert [hub.state(id)["state"] for id in ("light.study", "light.desk")] == ["off", "on"]


async def test_two_lights_of_one_name_need_their_area(hub, assistant):
    error = await assistant.error("ha_control", action="turn_on", targets=["Ceiling"])
    assert (error["error"], len(error["candidates"]), hub.calls()) == ("ambiguous", 2, [])

    await assistant.call("ha_control", action="turn_on", targets=["Ceiling"], area="Bedroom")
    await assistant.call("ha_control", action="turn_off", targets=["ceiling [KÜCHE]"])
    assert sent(hub) == [("light.turn_on", "light.bedroom_ceiling"), ("light.turn_off", "light.kitchen_ceiling")]


async def test_a_sensor_of_the_same_name_does_not_make_a_lock_ambiguous(hub, assistant):
    hub.update_entity("binary_sensor.entrance_door", name="Main Entrance")

    await assistant.call("ha_control_access", action="lock", targets=["Main Entrance"])

    assert sent(hub) == [("lock.lock", "lock.main_entrance")]


async def test_arguments_are_taken_as_meant(hub, assistant):
    arguments = {"Action": " Turn On ", "targets": '["LIGHT.Hallway"]', "area": ["Hallway"], "floor": "", "color": None}

    await assistant.call("ha_control", **arguments, brightness_percent="50", dry_run="false")

    assert hub.state("light.hallway")["attributes"]["brightness"] == 128


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({"targets": ["lock.main_entrance"]}, "invalid_argument", "ha_control_access"),
        ({"targets": ["switch.garage_relay"]}, "invalid_argument", "ha_control_access"),
        ({"targets": ["scene.welcome"]}, "invalid_argument", "ha_run_routine"),
        ({"targets": ["sensor.house_energy"]}, "unsupported", "sensor"),
        ({"targets": ["light.hallway", "Halway Light"]}, "not_found", "Halway"),
        ({"targets": ["all"]}, "not_found", "all"),
        ({"targets": ["light.hallway,lock.main_entrance"]}, "not_found", "called"),
        ({"targets": ["light.hallway"], "area": "Kitchen"}, "not_found", "not in that place"),
        ({"area": "Kitchen", "exclude": ["Frezer"]}, "not_found", "Frezer"),
        ({"area": "Kitchen", "targets": [" "]}, "invalid_argument", "blank"),
        ({"kind": "light", "area": ""}, "invalid_argument", "blank"),
        ({"kind": "light", "targets": []}, "invalid_argument", "blank"),
        ({"kind": "lock"}, "invalid_argument", "lock"),
        ({"area": ["Kitchen", "Garden"]}, "invalid_argument", "one value"),
        ({}, "invalid_argument", "nothing to act on"),
    ],
)
async def test_a_request_that_is_not_clear_sends_nothing(hub, assistant, arguments, code, words):
    error = await assistant.error("ha_control", action="turn_off", **arguments)

    assert error["error"] == code
    assert words in error["message"]
    assert hub.calls() == []


async def test_a_hidden_entity_is_in_no_plan_and_is_as_missing_as_an_invented_one(hub, connect):
    assistant = await connect(hub, policy=COMFORT + '[[hide]]\nname = "Private"\nentities = ["light.bedroom_ceiling"]')

    hidden = await assistant.error("ha_control", action="turn_on", targets=["light.bedroom_ceiling"])
    group = await assistant.raw("ha_control", action="turn_off", targets=["light.ceilings"])
    room = await assistant.raw("ha_control", action="turn_on", area="Bedroom", kind="light")

    assert (hidden["error"], hidden["message"]) == ("not_found", "No entity is called 'light.bedroom_ceiling'.")
    assert "bedroom_ceiling" not in group.content[0].text + room.content[0].text + str(hidden.get("candidates"))
    assert sent(hub) == [("light.turn_off", "light.kitchen_ceiling")]


async def test_a_hidden_effect_of_a_routine_asks_and_is_named_to_the_owner_alone(hub, connect):
    assistant = await connect(hub, policy=COMFORT + '[[hide]]\nname = "Private"\nentities = ["light.desk"]')

    result = await assistant.raw("ha_run_routine", routine="scene.evening")
    (pending,) = await assistant.bridge.pipeline.pending()
    done = await assistant.approve(result.structured_content)

    assert result.structured_content["effects"][-1] == {"entity_id": "something hidden", "decision": "confirm_required"}
    assert not any(word in result.content[0].text + str(done) for word in ("desk", "Schreibtisch"))
    assert pending.question.title == "Run Evening?"
    assert "which would turn off Schreibtischlampe" in pending.owner_report.summary
    assert hub.state("light.desk")["state"] == "off"


async def test_a_rule_that_names_something_gone_stops_every_write(hub, connect):
    assistant = await connect(hub, policy=COMFORT + '[[deny]]\nname = "Desk"\nentities = ["light.desk"]')
    hub.update_entity("light.desk", new_entity_id="light.bureau")

    report = await assistant.call("ha_control", action="turn_off", targets=["light.bureau"])

    assert report["status"] == "denied"
    assert "light.desk" in report["summary"]
    assert hub.calls() == []
