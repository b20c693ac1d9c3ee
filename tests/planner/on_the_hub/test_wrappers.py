"""Entities that are really something else."""

import pytest

from tests.planner.house import (
    CAREFUL,
    FREEZER,
    LOCK,
    PERMISSIVE,
    UNLOCK,
    House,
    call,
    deeds,
    effect_on,
    on_state,
)

PLUG, DIAL = "switch.coffee_maker", "input_number.target_humidity"


async def test_a_protected_switch_stays_protected_when_shown_as_a_light(house):
    lamp = house.wrap(FREEZER, "light")
    report = await house.control("turn_off", lamp)
    assert (report["status"], effect_on(report, FREEZER)["via"]) == ("denied", [lamp])
    assert (await house.plan(call("light.turn_off", lamp)))["decision"] == "deny"


@pytest.mark.parametrize(("invert", "unlocking"), [(False, "turn_on"), (True, "turn_off")])
async def test_a_switch_and_the_lock_that_shows_it_are_judged_together(house_with, invert, unlocking):
    house = await house_with(PERMISSIVE)
    door = house.wrap(PLUG, "lock", invert)
    house.hub.call("lock.lock", entity_id=door)
    report = await house.control(unlocking, PLUG)
    assert {(e["entity_id"], e["action"], e["outcome"]) for e in report["effects"]} == {
        (PLUG, unlocking, "verified"),
        (door, "unlock", "verified"),
    }
    report = await house.assistant.call("ha_control_access", action="lock", targets=[door])
    assert [effect["outcome"] for effect in report["effects"]] == ["verified", "verified"]
    assert effect_on(report, PLUG)["action"] != unlocking


async def test_an_automation_on_either_face_of_a_wrapper_is_found(house_with):
    house = await house_with(PERMISSIVE)
    lamp = house.wrap(PLUG, "light")
    for watched, switched in ((PLUG, lamp), (lamp, PLUG)):
        house.automation(on_state(watched, to="on"), UNLOCK)
        assert await house.decision("turn_on", switched) == "confirm_required"
        assert await house.decision("turn_off", switched) == "allow"


async def test_a_group_of_switches_shown_as_a_light_is_its_members(house):
    lamp = house.wrap("switch.kitchen_plugs", "light")
    assert effect_on(await house.control("turn_off", lamp), FREEZER)["decision"] == "deny"
    assert (lamp, "turn_on") in deeds(await house.control("turn_on", PLUG, dry_run=True))


ODD_HOME = {
    "config": {
        "template": [
            {"light": [{"name": "No ID", "turn_on": [UNLOCK], "turn_off": []}]},
            {"binary_sensor": [{"name": "Guests", "state": "{{ is_state('input_boolean.guest_mode', 'on') }}"}]},
        ],
        "light": [
            {"platform": "group", "name": "Mixed", "entities": ["light.study", "light.no_id"]},
            {"platform": "switch", "name": "Cold", "entity_id": FREEZER},
        ],
        "binary_sensor": [{"platform": "threshold", "name": "Damp", "entity_id": DIAL, "upper": 60}],
        "lock": [{"platform": "group", "name": "Doors", "entities": [LOCK]}],
        "media_player": [{"platform": "universal", "name": "Telly", "commands": {"turn_on": UNLOCK}}],
        "group": {"ring_a": {"entities": ["group.ring_b", "lock.doors"]}, "ring_b": {"entities": ["group.ring_a"]}},
        "scene": [{"name": "Nameless", "entities": {LOCK: "locked"}}],
    }
}


async def test_what_has_no_registry_entry_or_no_end_is_no_way_round(start_hub, connect):
    hub = start_hub(home=ODD_HOME)
    house = House(hub, await connect(hub, policy=CAREFUL))
    opaque = ("light.no_id", "media_player.telly", "light.cold")
    for target, unseen in [*zip(opaque, opaque, strict=True), ("light.mixed", "light.no_id")]:
        report = await house.control("turn_on", target, dry_run=True)
        assert (report["decision"], (unseen, "run_unseen") in deeds(report)) == ("confirm_required", True), target
    ring = effect_on(await house.plan(call("lock.unlock", "group.ring_b")), LOCK)
    assert ring["via"] == ["script.probe", "group.ring_b", "group.ring_a", "lock.doors"]
    assert (LOCK, "unlock") in deeds(await house.run("scene.nameless", dry_run=True))

    hub.rest("POST", "/api/states/scene.vendor", {"state": "unknown"})
    assert ("scene.vendor", "run_unseen") in deeds(await house.run("scene.vendor"))

    house.automation(on_state("binary_sensor.damp", to="on"), UNLOCK)
    report = await house.control("set", DIAL, value=65)
    assert (report["status"], effect_on(report, LOCK)["knock_on"]) == ("pending", True)
    assert await house.decision("set", "input_select.house_mode", value="Night") == "allow"

    house.automation(on_state("binary_sensor.guests"), call("lock.lock", LOCK))
    assert await house.decision("turn_on", "input_boolean.guest_mode") == "allow"
    house.automation(on_state("binary_sensor.guests"), UNLOCK)
    assert ("binary_sensor.guests", "run_unseen") in deeds(await house.control("turn_on", "input_boolean.guest_mode"))
    assert await house.decision("turn_on", "light.study") == "allow"
    assert hub.calls() == []


async def test_a_routine_that_stands_in_for_a_gate_runs_through_the_access_tool(house_with):
    house = await house_with(CAREFUL + '[treat_as]\n"script.lights_out" = "gate"\n"scene.evening" = "lock"')
    for routine, reason in {
        "script.lights_out": "it may open the gate",
        "scene.evening": "it may unlock the lock",
    }.items():
        assert (await house.run(routine, dry_run=True))["decision"] == "confirm_required"
        report = await house.assistant.call("ha_control_access", action="run", targets=[routine])
        assert (report["status"], effect_on(report, routine)["reason"]) == ("pending", reason)
        assert effect_on(await house.assistant.approve(report), routine)["outcome"] == "verified"


async def test_arming_twice_in_one_script_does_not_hide_the_weaker_way(house):
    alarm = "alarm_control_panel.security"
    house.hub.set_state(alarm, "armed_home")
    steps = [call(f"alarm_control_panel.alarm_arm_{way}", alarm) for way in ("home", "custom_bypass")]
    assert (await house.plan(steps[0]))["decision"] == "allow"
    assert (await house.plan(*steps))["decision"] == "confirm_required"
