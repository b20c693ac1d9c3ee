"""Ordinary set-ups in which an everyday request opens the door. Each asks, and each is shown to be real."""

import pytest
import yaml

from tests.planner.cases.owner import (
    ALLOW,
    ASK,
    EVERYDAY,
    add_entry,
    add_input,
    add_template,
    assert_is_a_route,
    assert_opens_the_door,
)
from tests.planner.house import LOCK, RELAY, UNLOCK, House, call, deeds, on_state
from tests.realhub.install import OLDER_HUB

LAMP, VISITORS, LEVEL = "light.nook", "input_boolean.visitors", "input_number.level"


def on_template(text):
    return {"trigger": "template", "value_template": text}


def above(entity_id, number):
    return {"trigger": "numeric_state", "entity_id": entity_id, "above": number}


@pytest.mark.parametrize(
    "template",
    [
        "{% from 'house.jinja' import lamp_on %}{{ lamp_on() }}",
        "{% import 'house.jinja' as house %}{{ house.lamp_on() }}",
        "{{ is_state(states('input_text.watched'), 'on') }}",
        "{{ is_state(['light', 'nook'] | join('.'), 'on') }}",
        "{{ states['light']['koon' | reverse].state == 'on' }}",
        "{{ states.light | selectattr('name', 'eq', 'Nook') | selectattr('state', 'eq', 'on') | list != [] }}",
    ],
)
async def test_a_template_trigger_that_reads_a_lamp_without_naming_it_asks(everyday_yaml, template):
    everyday_yaml.automation(on_template(template), UNLOCK)
    await assert_is_a_route(everyday_yaml, LAMP)


async def test_starting_a_vacuum_asks_when_a_sensor_of_its_device_unlocks(everyday_yaml):
    everyday_yaml.automation(on_state("binary_sensor.sweeper_cleaning", to="on"), UNLOCK)
    await assert_is_a_route(everyday_yaml, "vacuum.sweeper", "start")


async def test_a_lamp_asks_when_its_own_power_sensor_unlocks(everyday_yaml):
    everyday_yaml.automation(above("sensor.bench_power", 5), UNLOCK)
    assert await everyday_yaml.decision("turn_on", "light.bench") == ASK
    assert await everyday_yaml.decision("turn_on", LAMP) == ALLOW
    everyday_yaml.hub.set_state("sensor.bench_power", 9)
    everyday_yaml.hub.wait_for_state(LOCK, "unlocked")


@pytest.mark.parametrize(
    "trigger",
    [
        on_state("group.signs", to="on"),
        on_state("group.all_signs", to="on"),
        on_state("binary_sensor.any_sign", to="on"),
        on_template("{{ area_entities('garden') | select('is_state', 'on') | list != [] }}"),
        *([] if OLDER_HUB else [{"trigger": "occupancy.detected", "target": {"area_id": "garden"}}]),
    ],
    ids=lambda trigger: trigger.get("entity_id", trigger["trigger"]),
)
async def test_a_helper_asks_when_a_template_sensor_follows_it_into_a_group_or_an_area(everyday_yaml, trigger):
    everyday_yaml.automation(trigger, UNLOCK)
    await assert_is_a_route(everyday_yaml, VISITORS)


async def test_a_lamp_asks_when_a_template_sensor_from_the_ui_follows_it_into_a_group(everyday):
    sensor = add_template(everyday.hub, "binary_sensor", "Lit", state="{{ is_state('light.study', 'on') }}")
    members = {"name": "Signs", "entities": [sensor], "hide_members": False, "all": False}
    group = add_entry(everyday.hub, "group", {"next_step_id": "binary_sensor"}, members)
    everyday.automation(on_state(group, to="on"), UNLOCK)
    assert await everyday.decision("turn_on", "light.hallway") == ALLOW
    await assert_is_a_route(everyday, "light.study")


@pytest.mark.parametrize(
    "trigger",
    [
        above("sensor.highest_level", 50),
        above("sensor.summed_level", 50),
        on_state("binary_sensor.level_high", to="on"),
    ],
    ids=lambda trigger: trigger["entity_id"],
)
async def test_a_number_asks_when_a_sensor_that_is_worked_out_from_it_unlocks(everyday_yaml, trigger):
    everyday_yaml.automation(trigger, UNLOCK)
    await assert_is_a_route(everyday_yaml, LEVEL, "set", "set_value", value="90")


async def test_a_number_asks_when_a_maximum_from_the_ui_unlocks(everyday):
    level = add_input(everyday.hub, "input_number", "Level", min=0, max=100, initial=0)
    sources = [level, add_input(everyday.hub, "input_number", "Other", min=0, max=100, initial=0)]
    highest = add_entry(
        everyday.hub, "min_max", {"name": "Top", "entity_ids": sources, "type": "max", "round_digits": 0}
    )
    everyday.automation(above(highest, 50), UNLOCK)
    assert await everyday.decision("set", "input_number.target_humidity", value="60") == ALLOW
    await assert_is_a_route(everyday, level, "set", "set_value", value="90")


async def test_a_lamp_asks_when_a_count_of_its_history_unlocks(everyday_yaml):
    everyday_yaml.automation(on_state("sensor.nook_uses"), UNLOCK)
    await assert_is_a_route(everyday_yaml, LAMP)


async def test_a_lamp_asks_when_a_count_of_its_history_from_the_ui_unlocks(everyday):
    source = {"name": "Uses", "entity_id": "light.study", "type": "count"}
    period = {"start": "{{ 0 }}", "end": "{{ now() + timedelta(days=1) }}"}
    uses = add_entry(everyday.hub, "history_stats", source, {"state": ["on"]}, period)
    everyday.automation(on_state(uses), UNLOCK)
    assert await everyday.decision("turn_on", "light.hallway") == ALLOW
    await assert_is_a_route(everyday, "light.study")


@pytest.mark.parametrize("parent", ["media_player.den", "media_player.downstairs"])
async def test_pausing_a_player_asks_when_a_universal_player_over_it_unlocks(everyday_yaml, parent):
    everyday_yaml.automation(on_state(parent, to="paused"), UNLOCK)
    await assert_is_a_route(everyday_yaml, "media_player.living_room", "pause", "media_pause")


@pytest.mark.parametrize(
    ("device", "switch"), [("climate.shed_heater", RELAY), ("humidifier.cellar_mister", "switch.boiler")]
)
async def test_a_generic_thermostat_or_hygrostat_is_held_back_by_its_switch(everyday_yaml, device, switch):
    decision = await everyday_yaml.decision("turn_on", device)
    everyday_yaml.hub.call("homeassistant.turn_on", entity_id=device)
    everyday_yaml.hub.wait_for_state(switch, "on")
    everyday_yaml.hub.call("homeassistant.turn_off", entity_id=device)
    assert decision != ALLOW


async def test_a_setpoint_is_held_back_when_a_thermostat_from_the_ui_works_the_garage_relay(everyday):
    wiring = {"name": "Heater", "heater": RELAY, "target_sensor": "sensor.bedroom_temperature", "ac_mode": False}
    thermostat = add_entry(everyday.hub, "generic_thermostat", wiring | {"cold_tolerance": 0, "hot_tolerance": 0}, {})
    everyday.hub.call("climate.set_hvac_mode", entity_id=thermostat, hvac_mode="heat")
    assert await everyday.decision("set", thermostat, temperature=25) != ALLOW
    assert everyday.hub.state(RELAY)["state"] == "off"
    everyday.hub.call("climate.set_temperature", entity_id=thermostat, temperature=25)
    everyday.hub.wait_for_state(RELAY, "on")


@pytest.mark.parametrize("narrowing", [{}, {"update_type": ["added"]}], ids=["any", "added"])
async def test_a_notification_asks_when_its_appearing_unlocks(everyday, narrowing):
    message = {"message": "Hello", "targets": ["notify.persistent_notification"], "dry_run": True}
    assert (await everyday.assistant.call("ha_send_notification", **message))["decision"] == ALLOW
    everyday.automation({"trigger": "persistent_notification", **narrowing}, UNLOCK)
    sent = await everyday.assistant.call("ha_send_notification", **message)
    scripted = await everyday.plan(call("persistent_notification.create", data={"message": "Hello"}))
    assert_opens_the_door(everyday.hub, "notify.persistent_notification", message="Hello")
    everyday.hub.call("persistent_notification.dismiss_all")
    assert (sent["decision"], scripted["decision"]) == (ASK, ASK)


async def test_an_automation_is_read_however_many_come_before_it(start_hub, connect):
    automations = []
    for number in range(3000):
        trigger = {"trigger": "event", "event_type": f"idle_{number}"}
        automations.append({"alias": f"n{number:04}", "triggers": [trigger], "actions": []})
    automations[2500] |= {"triggers": [on_state("light.study", to="on")], "actions": [UNLOCK]}
    hub = start_hub(without=["recorder", "demo"])
    (hub.folder / "automations.yaml").write_text(yaml.dump(automations, Dumper=yaml.CSafeDumper), encoding="utf-8")
    hub.call("automation.reload")
    house = House(hub, await connect(hub))
    assert await house.decision("turn_on", "light.hallway") == ALLOW
    await assert_is_a_route(house, "light.study")


@pytest.mark.parametrize("action", ["play", "next"])
async def test_a_speaker_is_held_back_while_a_denied_one_is_joined_to_it(hub, connect, action):
    house = House(hub, await connect(hub, policy=EVERYDAY + '[[deny]]\nentities = ["media_player.kitchen"]'))
    hub.call("media_player.media_pause", entity_id="media_player.walkman")
    assert await house.decision(action, "media_player.walkman") == ALLOW
    hub.call("media_player.join", entity_id="media_player.walkman", group_members=["media_player.kitchen"])
    assert await house.decision(action, "media_player.walkman") != ALLOW


async def test_a_television_that_runs_the_owners_actions_asks(everyday_yaml):
    await assert_is_a_route(everyday_yaml, "media_player.telly")


async def test_a_wake_on_lan_switch_is_said_to_run_unseen_actions(everyday_yaml):
    report = await everyday_yaml.control("turn_off", "switch.desktop", dry_run=True)
    assert ("switch.desktop", "run_unseen") in deeds(report)
    await assert_is_a_route(everyday_yaml, "switch.desktop", "turn_off")


async def test_a_lamp_asks_when_an_automation_then_switches_off_a_wake_on_lan_switch(everyday_yaml):
    everyday_yaml.automation(on_state(LAMP), call("switch.turn_off", "switch.desktop"))
    await assert_is_a_route(everyday_yaml, LAMP)


@pytest.mark.parametrize("start", ["event", "lamp", "two automations"])
async def test_a_helper_that_an_automation_changes_is_followed_into_a_template_sensor(everyday_yaml, start):
    house, film = everyday_yaml, {"trigger": "event", "event_type": "film_started"}
    house.automation(on_state("binary_sensor.open_house", to="on"), UNLOCK, key="unlocks")
    house.automation(
        on_state(LAMP) if start == "lamp" else film, call("input_boolean.turn_on", VISITORS), key="invites"
    )
    if start == "two automations":
        house.automation(on_state(LAMP), {"event": "film_started"}, key="relays")
    if start == "event":
        report = await house.plan({"event": "film_started"})
        assert_opens_the_door(house.hub, "script.probe")
        assert report["decision"] == ASK
    else:
        await assert_is_a_route(house, LAMP)
