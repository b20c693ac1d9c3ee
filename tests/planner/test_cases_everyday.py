"""Harmless things that an owner does every day run at once under the shipped policy."""

import re
from pathlib import Path

import pytest

from tests.planner.cases.owner import ALLOW, ASK, DENY, EVERYDAY, add_input
from tests.planner.house import LOCK, House, call, effect_on, on_state

LAMP, ALARM, PLAYER = "light.hallway", "alarm_control_panel.security", "media_player.living_room"


@pytest.mark.parametrize(
    "step",
    [
        call("frontend.set_theme", data={"name": "dusk"}),
        call("scene.delete", "scene.before_cosy"),
        call("ai_task.generate_data", data={"task_name": "quip", "instructions": "Hello"}, response_variable="quip"),
        call("music_assistant.play_media", PLAYER, data={"media_id": "rain"}),
        call("hue.activate_scene", "scene.evening"),
        call("system_log.write", data={"message": "Cosy"}),
        call("weather.get_forecasts", "weather.demo_weather_south", data={"type": "daily"}, response_variable="days"),
    ],
    ids=lambda step: step["action"],
)
async def test_a_harmless_service_in_a_knock_on_is_allowed(everyday, step):
    everyday.automation(on_state(LAMP), step)
    assert await everyday.decision("turn_on", LAMP) == ALLOW


async def test_a_service_that_acts_only_on_its_target_is_judged_by_that_target(hub, connect):
    house = House(hub, await connect(hub, policy=f'{EVERYDAY}[[deny]]\nentities = ["{PLAYER}"]'))
    assert (await house.plan(call("music_assistant.play_media", PLAYER, data={"media_id": "rain"})))["decision"] == DENY


@pytest.mark.parametrize(
    "step",
    [
        call("switch.turn_on", "switch.coffee_maker"),
        call("button.press", "button.push"),
        call("select.select_option", "select.speed", data={"option": "light_speed"}),
        call("number.set_value", "number.volume", data={"value": 10}),
    ],
    ids=lambda step: step["action"],
)
async def test_an_appliance_that_the_owners_automation_switches_is_listed_and_allowed(everyday, step):
    everyday.automation(on_state(PLAYER), step)
    report = await everyday.control("turn_off", PLAYER, dry_run=True)
    assert report["decision"] == ALLOW
    assert effect_on(report, step["target"]["entity_id"])["knock_on"]


async def test_an_appliance_still_asks_when_it_is_named_scripted_or_the_garages_relay(everyday):
    assert await everyday.decision("turn_on", "switch.coffee_maker") == ASK
    assert (await everyday.plan(call("switch.turn_on", "switch.coffee_maker")))["decision"] == ASK
    everyday.automation(on_state(LAMP), call("switch.turn_on", "switch.garage_relay"))
    assert await everyday.decision("turn_on", LAMP) == ASK


@pytest.mark.parametrize(("action", "target", "state"), [("arm_away", ALARM, "armed_away"), ("lock", LOCK, "locked")])
async def test_securing_the_home_is_allowed_although_a_notice_with_a_button_follows(
    hub, connect, register_phone, action, target, state
):
    house = House(hub, await connect(hub, device_codes={ALARM: "1234"}))
    phone = register_phone(hub.owner_token, person=False)
    hub.call("lock.unlock", entity_id=LOCK)
    buttons = {"actions": [{"action": "STAND_DOWN", "title": "Undo"}]}
    house.automation(on_state(target, to=state), call(phone.service, data={"message": "Secure", "data": buttons}))
    report = await house.assistant.call("ha_control_access", action=action, targets=[target], dry_run=True)
    assert report["decision"] == ALLOW


@pytest.mark.parametrize(
    "target", ["all", "{{ states.light | map(attribute='entity_id') | list }}"], ids=["all", "template"]
)
async def test_a_script_that_turns_off_every_light_is_never_denied(everyday_yaml, target):
    report = await everyday_yaml.plan(call("light.turn_off", target))
    assert report["decision"] != DENY, report["summary"]


async def test_turning_off_sixty_lights_by_name_in_a_script_really_runs(everyday_yaml):
    lamps = [f"light.unit_{number}_lamp" for number in range(60)]
    everyday_yaml.hub.call("light.turn_on", entity_id=lamps)
    report = await everyday_yaml.run(everyday_yaml.script(call("light.turn_off", lamps)))
    if report["status"] == "pending":
        report = await everyday_yaml.assistant.approve(report)
    states = everyday_yaml.states()
    assert {states[lamp] for lamp in lamps} == {"off"}, report["summary"]


async def test_asking_for_every_light_off_is_never_denied(everyday_yaml):
    report = await everyday_yaml.assistant.call("ha_control", action="turn_off", kind="light", dry_run=True)
    assert report["decision"] != DENY, report["summary"]


async def test_sounding_the_alarm_asks_and_is_not_called_disarming(everyday):
    everyday.automation(on_state(LAMP, to="on"), call("alarm_control_panel.alarm_trigger", ALARM))
    report = await everyday.control("turn_on", LAMP, dry_run=True)
    told = f"{report['summary']} {effect_on(report, ALARM).get('reason')}".lower()
    assert report["decision"] == ASK
    assert "disarm" not in told
    assert "turn on security" not in told
    assert re.search(r"set (\w+ ){0,2}off|sound|trigger", told.replace("may be set off", ""))


async def test_a_step_towards_a_limit_is_never_refused(everyday):
    assert await everyday.decision("set", PLAYER, volume_percent=-10, relative=True) == ALLOW
    everyday.hub.call("climate.set_temperature", entity_id="climate.hvac", temperature=32)
    assert await everyday.decision("set", "climate.hvac", temperature=-1, relative=True) == ALLOW
    assert await everyday.decision("set", "climate.hvac", temperature=1, relative=True) == DENY


async def test_a_valve_closes_at_once_and_asks_before_it_opens(everyday):
    for action, valve, decision in (("close", "valve.front_garden", ALLOW), ("open", "valve.orchard", ASK)):
        report = await everyday.assistant.call("ha_control_access", action=action, targets=[valve], dry_run=True)
        assert report["decision"] == decision
    assert (await everyday.plan(call("valve.close_valve", "valve.front_garden")))["decision"] == ALLOW


@pytest.mark.parametrize("service", ["lock.lock", "cover.close_cover"])
async def test_deleting_an_unused_helper_is_allowed_although_a_script_acts_on_all(hub, connect, service):
    policy = f'{EVERYDAY}[[allow]]\nkinds = ["helper"]\nactions = ["delete"]'
    house = House(hub, await connect(hub, scope="manage", policy=policy))
    house.script(call(service, "all"))
    spare = add_input(hub, "input_boolean", "Spare")
    assert (await house.assistant.call("ha_edit_helper", action="delete", name=spare, dry_run=True))[
        "decision"
    ] == ALLOW


def test_a_starter_policy_takes_nothing_for_a_relay_by_its_name(cli, yaml_hub):
    cli.use(yaml_hub)
    assert cli("policy", "init").code == 0
    suggested = re.findall(r'^# "(switch\.\w+)" = ', Path("policy.toml").read_text(encoding="utf-8"), re.MULTILINE)
    assert suggested == []
