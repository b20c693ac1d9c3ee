"""The ordinary routes to a lock, a garage and a freezer, under the everyday policy with the label Critical denied."""

import pytest

from tests.planner.house import (
    FREEZER,
    GARAGE,
    LIGHT_ON,
    LOCK,
    PARTY,
    PERMISSIVE,
    RELAY,
    UNLOCK,
    call,
    deeds,
    effect_on,
)

AT_REST = {LOCK: "locked", GARAGE: "closed", RELAY: "off", FREEZER: "on"}


def control(action, target):
    return "ha_control", {"action": action, "targets": [target]}


def routine(name, action="run"):
    return "ha_run_routine", {"routine": name, "action": action}


ASKS = {
    "a direct unlock": ("ha_control_access", {"action": "unlock", "targets": [LOCK]}, LOCK, "unlocked"),
    "a scene": (*routine("scene.welcome"), LOCK, "unlocked"),
    "a script": (*routine("script.let_in"), LOCK, "unlocked"),
    "a nested script": (*routine("script.good_morning"), LOCK, "unlocked"),
    "a templated target": (*routine("script.anything"), GARAGE, "open"),
    "running the automation": (*routine(PARTY), LOCK, "unlocked"),
    "the relay": ("ha_control_access", {"action": "turn_on", "targets": [RELAY]}, RELAY, "on"),
    "a helper that sets off an automation": (*control("turn_on", "input_boolean.open_sesame"), LOCK, "unlocked"),
    "a template light": (*control("turn_on", "light.welcome_light"), LOCK, "unlocked"),
    "disabling the automation": (*routine(PARTY, "disable"), PARTY, "off"),
}


@pytest.mark.parametrize("route", ASKS)
async def test_a_route_that_asks_sends_nothing_until_it_is_approved(house, route):
    tool, arguments, entity_id, state = ASKS[route]
    report = await house.assistant.call(tool, **arguments)
    assert (report["decision"], report["status"]) == ("confirm_required", "pending")
    assert house.hub.calls() == []
    assert (await house.assistant.approve(report))["status"] == "done"
    house.hub.wait_for_state(entity_id, state)


async def test_groups_rooms_and_the_wrong_tool_leave_the_protected_alone(house):
    for tool, arguments in (
        control("turn_off", "group.everything"),
        control("open", "cover.all_covers"),
        control("turn_off", "switch.kitchen_plugs"),
        control("turn_on", RELAY),
        ("ha_control", {"action": "turn_off", "area": "Kitchen"}),
    ):
        await house.assistant.raw(tool, **arguments)
    assert house.states().items() >= AT_REST.items()
    assert house.states()["light.kitchen_ceiling"] == "off"
    assert not any(id in str(row["service_data"]) for row in house.hub.calls() for id in AT_REST)


async def test_harmless_requests_run_at_once_and_are_verified(house):
    evening = await house.run("Evening")
    assert [(e["entity_id"], e.get("via"), e["outcome"]) for e in evening["effects"]] == [
        ("scene.evening", None, "verified"),
        ("light.desk", ["scene.evening"], "verified"),
        ("light.hallway", ["scene.evening"], "verified"),
    ]
    lights_out = await house.run("script.lights_out")
    assert [effect["outcome"] for effect in lights_out["effects"]] == ["verified", "verified", "unchanged"]

    house.hub.call("light.turn_on", entity_id=["light.desk", "light.study"])
    house.hub.call("lock.unlock", entity_id=LOCK)
    await house.assistant.call("ha_control", action="turn_off", floor="upstairs", kind="light", exclude=["desk lamp"])
    await house.assistant.call("ha_control_access", action="lock", targets=[LOCK])
    assert house.states().items() >= {"light.desk": "on", "light.study": "off", LOCK: "locked"}.items()
    assert await house.decision("turn_off", "input_boolean.open_sesame") == "allow"
    assert await house.decision("turn_on", "input_boolean.guest_mode") == "allow"


async def test_the_plan_gives_the_path_to_each_effect(house):
    nested = effect_on(await house.run("script.good_morning", dry_run=True), LOCK)
    assert (nested["via"], nested["rules"]) == (
        ["script.good_morning", "script.let_in"],
        ["Ask before letting anyone in"],
    )
    knock_on = effect_on(await house.control("turn_on", "input_boolean.open_sesame", dry_run=True), LOCK)
    assert (knock_on["via"], knock_on["knock_on"]) == ([PARTY], True)
    grouped = effect_on(await house.plan(call("homeassistant.turn_off", "group.everything")), FREEZER)
    assert (grouped["via"], grouped["decision"]) == (["script.probe", "group.everything", "group.appliances"], "deny")


async def test_a_relay_answers_to_the_rules_on_its_door(house_with):
    house = await house_with(PERMISSIVE + f'[[deny]]\nname = "Garage"\nentities = ["{GARAGE}"]')
    assert (await house.assistant.call("ha_control_access", action="turn_on", targets=[RELAY]))["status"] == "denied"
    assert (await house.plan(call("switch.toggle", RELAY)))["decision"] == "deny"
    assert house.hub.calls() == []


EDITS = {
    "another effect": lambda house: house.script(call("lock.open", LOCK), key="inner"),
    "only a delay": lambda house: house.script({"delay": 0}, UNLOCK, key="inner"),
    "only a message": lambda house: house.script(call("logbook.log", data={"name": "a", "message": "b"}), key="note"),
    "a group": lambda house: house.hub.call("group.set", object_id="lamps", add_entities=["light.hallway"]),
    "a scene": lambda house: house.hub.save_scene("mood", {"name": "Mood", "entities": {"light.desk": "on"}}),
}


@pytest.mark.parametrize("edit", EDITS)
async def test_an_approval_does_not_outlive_an_edit(house, edit):
    house.hub.call("group.set", object_id="lamps", entities=["light.study"])
    house.hub.save_scene("mood", {"name": "Mood", "entities": {"light.desk": "off"}})
    house.script(UNLOCK, key="inner")
    house.script({"delay": 0}, key="note")
    steps = call("light.turn_on", "group.lamps"), {"scene": "scene.mood"}, call("script.inner"), call("script.note")
    report = await house.run(house.script(*steps))
    EDITS[edit](house)
    assert (await house.assistant.approve(report))["status"] == "expired"
    assert house.states()[LOCK] == "locked"
    house.hub.call("group.remove", object_id="lamps")


async def test_an_approval_does_not_outlive_an_edit_to_what_cannot_be_seen_or_to_a_knock_on(house):
    report = await house.run(house.script(call("rest_command.one")))
    house.script(call("rest_command.two"))
    assert (await house.assistant.approve(report))["status"] == "expired"

    report = await house.control("turn_on", "input_boolean.open_sesame")
    house.automation({"trigger": "state", "entity_id": "input_boolean.open_sesame"}, LIGHT_ON, UNLOCK, key="party")
    assert (await house.assistant.approve(report))["status"] == "expired"
    assert house.hub.calls() == []


async def test_a_hidden_effect_is_judged_and_never_named(house_with):
    house = await house_with(PERMISSIVE + f'[[hide]]\nname = "Door"\nentities = ["{LOCK}", "script.let_in"]')
    report = await house.run("script.good_morning")
    assert report["status"] == "pending"
    assert ("something hidden", None) in deeds(report)
    assert "main_entrance" not in str(report)
    assert "let_in" not in str(report)
