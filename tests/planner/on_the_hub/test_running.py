"""`ha_run_routine`: how each kind of routine is sent, and what is said of the outcome."""

from ambient_bridge.planner import budget
from tests.fixtures.writes import outcomes
from tests.planner.house import GARAGE, LIGHT_ON, PERMISSIVE, call, effect_on, on_state

FOREVER = {"delay": {"hours": 1}}
IS_LOCKED = "{{ is_state('lock.main_entrance', 'locked') }}"
DESK_OFF = call("light.turn_off", "light.desk")


async def test_a_long_script_is_in_progress_and_can_be_stopped(house):
    script = house.script(LIGHT_ON, FOREVER, DESK_OFF)
    report = await house.run(script)
    assert outcomes(report) == {script: "in_progress", "light.study": "verified", "light.desk": None}
    assert "depends on a condition or a wait" in effect_on(report, "light.desk")["reason"]

    house.hub.forget_calls()
    again = await house.run(script)
    assert (outcomes(again), house.hub.calls()) == ({script: "skipped"}, [])
    assert "already running" in effect_on(again, script)["reason"]

    assert outcomes(await house.run(script, action="stop")) == {script: "verified"}
    assert outcomes(await house.run(script, action="stop")) == {script: "unchanged"}
    assert house.states()["light.desk"] == "on"


async def test_a_script_that_takes_several_runs_is_run_again(house):
    script = house.script({"if": "{{ linger is defined }}", "then": [FOREVER]}, mode="parallel", max=2)
    for outcome in ("verified", "skipped"):
        house.hub.call("script.turn_on", entity_id=script, variables={"linger": True})
        assert outcomes(await house.run(script)) == {script: outcome}


async def test_the_branch_that_a_script_took_is_verified(house):
    script = house.script({"delay": 0.1}, {"if": IS_LOCKED, "then": [LIGHT_ON], "else": [DESK_OFF]})
    assert outcomes(await house.run(script)) == {
        script: "verified",
        "light.study": "verified",
        "light.desk": None,
    }


async def test_nested_routines_are_verified_too(house):
    motion = "automation.hallway_motion_light"
    steps = call("automation.turn_off", motion), {"scene": "scene.evening"}, call(house.script(LIGHT_ON, key="inner"))
    report = await house.run(house.script(*steps))
    assert outcomes(report).keys() >= {motion, "scene.evening", "script.inner"}
    assert report["summary"].startswith("Done")
    assert set(outcomes(report).values()) <= {"verified", None}


async def test_a_script_is_not_called_done_for_a_device_that_failed(house):
    script = house.script(call("light.turn_on", "light.pond"))
    report = await house.run(script)
    assert outcomes(report) == {script: "failed", "light.pond": "failed"}
    assert report["summary"].startswith("Failed: run probe")


async def test_a_routine_that_breaks_off_ran_only_in_part(house):
    refused = call("input_number.set_value", "input_number.target_humidity", data={"value": "{{ 1000 }}"})
    automation = house.automation(on_state(GARAGE), LIGHT_ON, refused)
    report = await house.run(automation)
    assert (outcomes(report)[automation], outcomes(report)["light.study"]) == ("unverified", "verified")
    assert effect_on(report, automation)["reason"].startswith("It ran in part. A step gave an error")


async def test_what_the_hub_passes_over_in_a_routine_is_skipped(house):
    steps = call("light.turn_off", ["light.desk", "light.attic"]), call("media_player.turn_off", "all")
    report = await house.run(house.script(*steps))
    assert report["summary"].startswith("Done")
    skipped = {e["entity_id"]: e["reason"] for e in report["effects"] if e["outcome"] == "skipped"}
    assert skipped["light.attic"] == "It is unavailable."
    assert skipped["media_player.browse"] == "It does not take turn_off."
    assert outcomes(report)["media_player.walkman"] == "verified"


async def test_a_plan_says_which_effects_only_may_happen(house):
    steps = call("light.turn_on", "light.hallway"), call("light.turn_off", "light.hallway")
    report = await house.plan(*steps, {"if": IS_LOCKED, "then": [DESK_OFF]})
    assert [effect["entity_id"] for effect in report["effects"] if effect.get("conditional")] == ["light.desk"]
    assert report["summary"].endswith("turn off Hallway Light, and may turn off Schreibtischlampe.")


async def test_a_group_of_routines_runs_its_members(house):
    members = [house.script(LIGHT_ON), house.script(DESK_OFF, key="other")]
    house.hub.set_state("group.bedtime", "off", {"entity_id": members})
    report = await house.run("group.bedtime")
    assert outcomes(report) == dict.fromkeys([*members, "light.study", "light.desk"], "verified")
    assert effect_on(report, "light.study")["via"] == ["group.bedtime", "script.probe"]


async def test_a_denial_stands_where_nothing_would_be_sent_anyway(house_with):
    house = await house_with("version = 1")
    script = house.script(FOREVER)
    house.hub.call("script.turn_on", entity_id=script)
    assert (await house.run(script))["status"] == "denied"
    assert (await house.control("set", "light.attic", color="red"))["status"] == "denied"


async def test_a_script_may_add_to_the_shopping_list(house):
    report = await house.plan(call("shopping_list.add_item", data={"name": "Milk"}))
    assert (report["decision"], effect_on(report, "todo.shopping_list")["action"]) == ("allow", "edit_todo")


async def test_a_batch_counts_each_operation_by_what_became_of_it(house):
    lights = ["light.attic", "light.desk", "light.study"]
    parts = [{"tool": "ha_control", "arguments": {"action": "turn_on", "targets": [light]}} for light in lights]
    report = await house.assistant.call("ha_run_batch", operations=parts)
    assert report["summary"] == "Of 3 in the batch: 1 skipped, 1 already so, 1 done."


async def test_an_entity_that_is_changed_twice_is_not_waited_for(house):
    report = await house.run(house.script(call("light.toggle", "light.study")))
    assert {e["action"]: e.get("outcome") for e in report["effects"][1:]}.keys() == {"turn_on", "turn_off"}
    assert "not seen within" not in str(report)


async def test_an_automation_is_run_disabled_and_enabled(house):
    name = "automation.hallway_motion_light"
    assert outcomes(await house.run("Hallway motion light")) == {name: "verified", "light.hallway": "verified"}
    results = [outcomes(await house.run(name, action=action))[name] for action in ("disable", "disable", "enable")]
    assert results == ["verified", "unchanged", "verified"]


async def test_a_long_automation_answers_before_it_ends_and_stays_enabled_when_stopped(house):
    automation = house.automation(on_state(GARAGE), LIGHT_ON, FOREVER, DESK_OFF)
    report = await house.run(automation)
    assert outcomes(report) == {automation: "in_progress", "light.study": "verified", "light.desk": None}
    assert outcomes(await house.run(automation, action="stop")) == {automation: "verified"}
    state = house.hub.state(automation)
    assert (state["state"], state["attributes"]["current"]) == ("on", 0)
    assert outcomes(await house.run(automation, action="stop")) == {automation: "unchanged"}


async def test_a_button_is_pressed_unless_it_stands_in_for_a_gate(house_with):
    house = await house_with(PERMISSIVE)
    assert (await house.run("button.push"))["status"] == "done"
    assert house.hub.calls()[0]["service"] == "press"

    guarded = await house_with(PERMISSIVE + '[treat_as]\n"button.push" = "gate"')
    assert (await guarded.assistant.error("ha_run_routine", routine="button.push"))["hint"] == "Use ha_control_access."


async def test_what_is_no_routine_or_does_not_take_the_action_gets_a_clear_error(house):
    error = house.assistant.error
    assert (await error("ha_run_routine", routine="light.desk"))["hint"] == "Use ha_control."
    assert (await error("ha_run_routine", routine="scene.evening", action="stop"))["hint"] == "It takes: run."
    assert (await error("ha_run_routine", routine="script.let_i"))["candidates"][0].startswith("script.let_in")
    assert house.hub.calls() == []


async def test_a_routine_too_large_to_follow_asks_even_when_it_is_trusted(house_with, monkeypatch):
    house = await house_with(PERMISSIVE + '[[allow]]\nname = "Trusted"\nentities = ["script.probe"]')
    steps = [LIGHT_ON] * 200
    assert (await house.plan(*steps))["decision"] == "allow"
    monkeypatch.setattr(budget, "MOST_WORK", 100)
    report = await house.plan(*steps)
    assert report["decision"] == "confirm_required"
    assert "more than the bridge can follow" in str(report)
