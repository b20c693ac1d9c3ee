"""How a run of a script or an automation ended, and which of its steps were made."""

import pytest

from tests.fixtures.writes import outcomes
from tests.planner.house import House, call, effect_on, on_state
from tests.realhub.install import OLDER_HUB

DOOR = "lock.main_entrance"
LOCK = call("lock.lock", DOOR)
STUDY_ON = call("light.turn_on", "light.study")
GUESTS = {"condition": "state", "entity_id": "input_boolean.guest_mode", "state": "on"}
NO_GUESTS = GUESTS | {"state": "off"}
STOP = {"stop": "A window is open", "error": True}
TIMES_OUT = {"wait_template": "{{ is_state('input_boolean.guest_mode', 'on') }}", "timeout": 0.01}
BAD_TEMPLATE = "{{ states('light.study') | int }}"
SONG = {"media_content_id": "song", "media_content_type": "music"}
POLICY = """
version = 1
[[allow]]
name = "All"
kinds = ["light", "lock", "script", "automation", "scene", "media", "blind", "gate", "helper"]
[[allow]]
name = "Services"
services = ["script.probe", "script.turn_on", "automation.trigger", "media_player.play_media", "light.turn_on"]
"""
GIVING_UP = {
    "stop": (STOP, "It stopped with an error in step 1: “A window is open”."),
    "stop in a branch": ({"if": NO_GUESTS, "then": [STOP]}, "It stopped with an error in step 1"),
    "stop beside another branch": (
        {"parallel": [{"if": NO_GUESTS, "then": [STOP]}, {"sequence": [{"delay": 0.01}, GUESTS]}]},
        "It stopped with an error in step 1",
    ),
    "wait": (TIMES_OUT | {"continue_on_timeout": False}, "A wait in step 1 timed out"),
    "count": ({"repeat": {"count": BAD_TEMPLATE, "sequence": [{"delay": 0}]}}, "A step gave an error"),
    "for_each": ({"repeat": {"for_each": BAD_TEMPLATE, "sequence": [{"delay": 0}]}}, "A step gave an error"),
    "variables": ({"variables": {"level": BAD_TEMPLATE}}, "A step gave an error"),
}


@pytest.fixture
async def house(hub, connect):
    hub.call("lock.unlock", entity_id=DOOR)
    return House(hub, await connect(hub, policy=POLICY))


@pytest.mark.parametrize(("step", "cause"), GIVING_UP.values(), ids=GIVING_UP)
async def test_a_routine_that_gives_up_before_it_locks_has_failed_and_says_why(house, step, cause):
    for routine in (house.script(step, LOCK), house.automation(on_state("sensor.car_battery_voltage"), step, LOCK)):
        report = await house.run(routine)

        assert outcomes(report)[routine] == "failed"
        assert effect_on(report, routine)["reason"].startswith(cause)
        assert outcomes(report).get(DOOR) in ("failed", "skipped", None)
        assert "done" not in report["summary"].lower()
        assert house.hub.state(DOOR)["state"] == "unlocked"


async def test_a_script_that_gives_up_midway_ran_in_part(house):
    script = house.script(STUDY_ON, TIMES_OUT | {"continue_on_timeout": False}, LOCK, alias="Night")

    report = await house.run(script)

    assert outcomes(report) == {script: "unverified", "light.study": "verified", DOOR: "skipped"}
    assert effect_on(report, script)["reason"].startswith("It ran in part. A wait in step 2 timed out")
    trace = await house.assistant.call("ha_get_automation_trace", automation=script)
    assert trace["why"].startswith("wait_template failed")


@pytest.mark.parametrize("before", [[], [TIMES_OUT], [call("light.turn_on", "light.pond", continue_on_error=True)]])
async def test_a_false_condition_ends_a_script_without_fault(house, before, impatient):
    script = house.script(*before, GUESTS, LOCK)

    found = outcomes(await house.run(script))

    assert (found[script], found[DOOR]) == ("verified", None)


async def test_a_called_script_that_gives_up_has_failed_though_its_caller_goes_on(house):
    inner = house.script({"if": NO_GUESTS, "then": [STOP]}, LOCK, key="inner")
    outer = house.script(call(inner), STUDY_ON)

    found = outcomes(await house.run(outer))

    assert found == {outer: "verified", inner: "failed", DOOR: "skipped", "light.study": "verified"}


async def test_a_branch_has_an_outcome_exactly_when_it_was_taken(house, impatient):
    taken = [call("light.turn_on", "light.porch"), call("light.turn_on", "light.desk"), {"scene": "scene.evening"}]
    passed_by = [call("lock.unlock", DOOR), call("lock.lock", "lock.workshop")]
    script = house.script({"if": NO_GUESTS, "then": taken[:2], "else": passed_by})

    assert outcomes(await house.run(script)) == {
        script: "verified",
        "light.porch": "unverified",
        "light.desk": "unchanged",
        DOOR: None,
        "lock.workshop": None,
    }
    house.hub.call("light.turn_off", entity_id="light.desk")
    script = house.script({"if": NO_GUESTS, "then": taken[2:]})
    assert outcomes(await house.run(script))["light.desk"] == "unchanged"


@pytest.mark.skipif(OLDER_HUB, reason="older releases leave an error that is passed over out of the trace")
async def test_a_step_whose_error_is_passed_over_has_failed(house, impatient):
    script = house.script(call("light.turn_on", "light.pond", continue_on_error=True), LOCK)

    assert outcomes(await house.run(script)) == {script: "verified", "light.pond": "failed", DOOR: "verified"}


async def test_without_a_trace_a_run_is_verified_only_by_all_its_effects(house):
    untraced = {"trace": {"stored_traces": 0}}
    giving_up = house.script({"if": NO_GUESTS, "then": [STOP]}, LOCK, key="giving_up", **untraced)
    plain = house.script(LOCK, **untraced)

    assert outcomes(await house.run(giving_up))[giving_up] == "unverified"
    assert outcomes(await house.run(plain)) == {plain: "verified", DOOR: "verified"}


@pytest.mark.parametrize("service", ["script.probe", "script.turn_on"])
async def test_a_script_that_is_called_as_a_service_gets_its_outcome_too(house, service):
    aim = {"targets": ["script.probe"]} if service == "script.turn_on" else {}
    for steps, outcome in (([STOP], "failed"), ([LOCK], "verified")):
        script = house.script(*steps)

        assert outcomes(await house.assistant.call("ha_call_action", service=service, **aim))[script] == outcome


@pytest.mark.parametrize(
    ("service", "target", "data", "outcome"),
    [
        ("media_player.play_media", "media_player.living_room", SONG, "unverified"),
        ("media_player.play_media", "media_player.walkman", SONG, "failed"),
        ("light.turn_on", "light.desk", {"flash": "short"}, "unverified"),
        ("light.turn_on", "light.desk", {"transition": 2}, "unchanged"),
    ],
)
async def test_a_call_that_asks_for_more_than_a_state_shows_is_never_already_so(house, service, target, data, outcome):
    assert house.hub.state(target)["state"] in ("playing", "on")

    direct = await house.assistant.call("ha_call_action", service=service, targets=[target], data=data)
    scripted = await house.run(house.script(call(service, target, data=data)))

    assert (outcomes(direct)[target], outcomes(scripted)[target]) == (outcome, outcome)


def by_action(report, entity_id):
    return {one["action"]: one.get("outcome") for one in report["effects"] if one["entity_id"] == entity_id}


PORCH_ON, PORCH_OFF = call("light.turn_on", "light.porch"), call("light.turn_off", "light.porch")


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ([{"if": NO_GUESTS, "then": [PORCH_ON], "else": [PORCH_OFF]}], {"turn_on": "unverified", "turn_off": None}),
        ([PORCH_ON, {"delay": 0.01}, PORCH_OFF], {"turn_on": "unverified", "turn_off": "unchanged"}),
        ([call("light.toggle", "light.porch")], {"turn_on": "unverified", "turn_off": None}),
    ],
)
async def test_a_step_that_is_ignored_is_not_excused_by_another_on_the_same_device(house, impatient, steps, found):
    report = await house.run(house.script(*steps))

    assert by_action(report, "light.porch") == found
    assert report["summary"].startswith("Sent but not confirmed: turn on Porch")


@pytest.mark.parametrize(
    ("steps", "ways"),
    [
        ([call("light.toggle", "light.study")], {"turn_on"}),
        ([call("light.toggle", "light.desk")], {"turn_off"}),
        ([call("light.toggle", "light.shed")], {"turn_on"}),
        ([STUDY_ON, call("light.toggle", "light.study")], {"turn_on", "turn_off"}),
        ([call("cover.set_cover_position", "cover.living_room_window", data={"position": 60})], {"close"}),
    ],
)
async def test_a_call_that_could_go_either_way_is_told_as_it_went(house, steps, ways):
    report = await house.run(house.script(*steps))

    effects = [one for one in report["effects"] if one["entity_id"] == steps[0]["target"]["entity_id"]]
    assert {(one["action"], one["outcome"]) for one in effects if "outcome" in one} == {
        (way, "verified") for way in ways
    }


@pytest.mark.parametrize(("taken", "expected"), [(20, ["unchanged", None]), (80, [None, "verified"])])
async def test_branches_that_call_one_service_are_told_apart_by_their_data(house, taken, expected):
    dim, bright = (call("light.turn_on", "light.desk", data={"brightness_pct": level}) for level in (20, 80))
    house.hub.call("light.turn_on", entity_id="light.desk", brightness_pct=20)
    script = house.script({"if": NO_GUESTS if taken == 20 else GUESTS, "then": [dim], "else": [bright]})

    effects = (await house.run(script))["effects"]

    found = {one["values"]["brightness_percent"]: one.get("outcome") for one in effects if one.get("values")}
    assert [found[20], found[80]] == expected


LEVEL = {"brightness_pct": "{{ states('sensor.door_battery') | int(40) }}"}


@pytest.mark.parametrize(
    ("step", "outcome"),
    [
        (call("light.turn_on", "light.desk", data=LEVEL), "verified"),
        (call("light.turn_on", "light.porch", data=LEVEL), "unverified"),
        (call("light.turn_on", "light.desk", data={"brightness_step_pct": -5}), "verified"),
        (call("input_number.increment", "input_number.target_humidity"), "verified"),
        (call("input_select.select_next", "input_select.house_mode"), "verified"),
    ],
)
async def test_a_value_that_is_known_only_when_the_step_runs_is_watched_too(house, impatient, step, outcome):
    report = await house.run(house.script(step))

    assert set(by_action(report, step["target"]["entity_id"]).values()) - {None} == {outcome}


async def test_a_templated_value_that_the_device_has_already_is_unchanged(house):
    script = house.script(call("light.turn_on", "light.desk", data=LEVEL))
    await house.run(script)

    assert by_action(await house.run(script), "light.desk") == {"turn_on": "unchanged", "turn_off": None}


async def test_a_step_on_an_entity_that_is_gone_leaves_a_run_done_only_in_part(house):
    script = house.script(STUDY_ON, call("lock.lock", "lock.renamed_since"), alias="Night")

    report = await house.run(script)

    assert report["summary"].startswith("Only in part: run Night; done: turn on ")
    assert "step 2 acts on does not exist" in effect_on(report, script)["reason"]


async def test_a_script_whose_only_device_is_unavailable_does_not_lead_with_done(house):
    report = await house.run(house.script(call("light.turn_on", "light.attic"), alias="Night"))

    assert report["summary"] == "Skipped: turn on Attic Light; done: run Night."


async def test_a_scene_with_a_member_that_gives_an_error_ran_in_part(house, impatient):
    scene = house.hub.save_scene("probe", {"name": "Probe", "entities": {"light.pond": "on", "light.study": "on"}})

    assert outcomes(await house.run(scene)) == {scene: "unverified", "light.pond": "failed", "light.study": "verified"}


async def test_a_run_that_the_token_can_neither_read_nor_trace_is_not_verified(hub, connect):
    script = hub.save_script("probe", {"sequence": [STOP, LOCK]})
    assistant = await connect(hub, policy=POLICY, token=hub.user_token)

    report = await assistant.call("ha_run_routine", routine=script)
    await assistant.approve(report)

    ended = await assistant.call("ha_get_operations", op_id=report["op_id"])
    assert by_action(ended, script) == {"run": "unverified", "run_unseen": None}


@pytest.mark.parametrize(("hidden", "outcome"), [("light.pond", "unverified"), ("light.study", None)])
async def test_a_caller_is_told_when_a_hidden_step_fell_short_and_not_how(hub, connect, impatient, hidden, outcome):
    house = House(hub, await connect(hub, policy=f'{POLICY}\n[[hide]]\nname = "Private"\nentities = ["{hidden}"]'))

    report = await house.run(house.script(call("light.turn_on", hidden, continue_on_error=True)))
    if report["status"] == "pending":
        await house.assistant.approve(report)

    ended = await house.assistant.call("ha_get_operations", op_id=report["op_id"])
    assert effect_on(ended, "something hidden").get("outcome") == outcome
    assert ended["summary"].startswith("Done") is (outcome is None)
    assert hidden.partition(".")[2] not in str(ended).lower()


async def test_the_message_of_a_stop_is_withheld_where_it_names_something_hidden(hub, connect):
    house = House(hub, await connect(hub, policy=f'{POLICY}\n[[hide]]\nname = "Private"\nentities = ["light.hallway"]'))
    script = house.script({"stop": "The Hallway Light is on", "error": True})

    assert effect_on(await house.run(script), script)["reason"] == "It stopped with an error in step 1."


async def test_a_step_on_all_after_a_condition_has_an_outcome_for_each_device(house, impatient):
    found = outcomes(await house.run(house.script(NO_GUESTS, call("lock.lock", "all"))))

    assert found[DOOR] == "verified"
    assert None not in found.values()


async def test_a_scene_that_a_branch_applies_is_matched_to_its_call(house, impatient):
    applying = {"action": "scene.apply", "data": {"entities": {"light.porch": "on"}}}

    assert outcomes(await house.run(house.script(NO_GUESTS, applying)))["light.porch"] == "unverified"


@pytest.mark.parametrize("key", ["area_id", "floor_id", "label_id", "device_id"])
async def test_a_step_on_a_place_that_is_gone_is_not_done(house, key):
    script = house.script({"action": "light.turn_on", "target": {key: "gone"}})

    report = await house.run(script)
    if report["status"] == "pending":
        await house.assistant.approve(report)

    ended = await house.assistant.call("ha_get_operations", op_id=report["op_id"])
    assert by_action(ended, script)["run"] == "failed"


async def test_a_scene_whose_only_member_is_gone_has_failed(house):
    scene = house.hub.save_scene("probe", {"name": "Probe", "entities": {"lock.renamed_since": "locked"}})

    assert (await house.run(scene))["summary"] == "Failed: run Probe."


@pytest.mark.parametrize(("state", "outcome"), [("locked", "verified"), ("unlocked", "unverified")])
async def test_a_scene_that_cannot_be_read_is_not_verified_while_its_lock_is_still(house, connect, state, outcome):
    scene = house.hub.save_scene("probe", {"name": "Probe", "entities": {DOOR: state}})
    assistant = await connect(house.hub, policy=POLICY, token=house.hub.user_token)

    assert by_action(await assistant.call("ha_run_routine", routine=scene), scene)["run"] == outcome


async def test_a_snapshot_has_no_outcomes_of_its_own(house):
    snapshot = {"action": "scene.create", "data": {"scene_id": "before", "snapshot_entities": ["light.study"]}}
    script = house.script(snapshot, STUDY_ON, alias="Flash")

    assert (await house.run(script))["summary"].startswith("Done: run Flash and turn on ")
    assert " set " not in (await house.run(script))["summary"]


async def test_a_door_that_is_unavailable_leads_the_summary(house):
    house.hub.set_state("lock.workshop", "unavailable")

    report = await house.run(house.script(LOCK, call("lock.lock", "lock.workshop")))

    assert report["summary"].startswith("Skipped: lock Workshop")


@pytest.fixture
async def quirky_house(quirky_hub, connect):
    return House(quirky_hub, await connect(quirky_hub, policy=POLICY))


async def test_a_lamp_is_judged_by_the_values_that_it_takes(quirky_house):
    quirky_house.hub.call("light.turn_off", entity_id="light.strip")
    warm = {"brightness_pct": 40, "color_temp_kelvin": 2700}
    lamps = ["light.den_plain", "light.den_dark", "light.strip"]

    found = outcomes(await quirky_house.run(quirky_house.script(call("light.turn_on", lamps, data=warm))))

    assert set(found.values()) == {"verified"}


async def test_a_group_of_lights_toggles_as_one(house):
    flow = house.hub.rest("POST", "/api/config/config_entries/flow", {"handler": "group"})
    for answers in ({"next_step_id": "light"}, {"name": "Pair", "entities": ["light.desk", "light.study"]}):
        house.hub.rest("POST", f"/api/config/config_entries/flow/{flow['flow_id']}", answers)
    house.hub.wait_for_state("light.pair", "on")

    report = await house.run(house.script(call("light.toggle", "light.pair")))

    assert report["summary"] == "Done: run probe and turn off Schreibtischlampe."


async def test_device_actions_in_two_branches_are_told_apart(house):
    entry = house.entry("light.kitchen_ceiling")
    action = {"device_id": entry["device_id"], "domain": "light", "type": "turn_on", "entity_id": entry["id"]}
    branches = {"then": [action | {"brightness_pct": 20}], "else": [action | {"brightness_pct": 70}]}

    effects = (await house.run(house.script({"if": NO_GUESTS, **branches})))["effects"]

    found = {one["values"]["brightness_percent"]: one.get("outcome") for one in effects if one.get("values")}
    assert found == {20: "verified", 70: None}
