"""Every type of step and every way of naming a target. The hub then runs each, to show that it means what we read."""

from contextlib import nullcontext

import pytest

from tests.planner.house import (
    CAREFUL,
    FREEZER,
    GARAGE,
    LIGHT_ON,
    LOCK,
    PARTY,
    PERMISSIVE,
    UNLOCK,
    call,
    deeds,
    effect_on,
    on_state,
)
from tests.realhub.client import CommandError
from tests.realhub.install import OLDER_HUB

UNKNOWN = "{{ states('sensor.any') }}"
TRUE, FALSE = "{{ true }}", "{{ false }}"
UNLOCKS = {
    "action": [UNLOCK],
    "service": [{"service": "lock.unlock", "entity_id": LOCK}],
    "service_template": [{"service_template": "lock.unlock", "data_template": {"entity_id": LOCK}}],
    "capitals": [{"action": "Lock.Unlock", "data": {"entity_id": "LOCK.Main_Entrance"}}],
    "a mapping of entities": [{"action": "lock.unlock", "data": {"entity_id": {LOCK: None}}}],
    "scene step": [{"scene": "scene.welcome"}],
    "scene service": [call("scene.turn_on", "scene.welcome")],
    "scene.apply": [call("scene.apply", data={"entities": {LOCK: {"state": "unlocked"}}})],
    "scene.apply on a group": [call("scene.apply", data={"entities": {"group.everything": "unlocked"}})],
    "scene.create": [
        call("scene.create", data={"scene_id": "made", "entities": {LOCK: "unlocked"}}),
        {"delay": 0.05},
        {"scene": "scene.made"},
        call("scene.delete", "scene.made"),
    ],
    "script by name": [call("script.let_in")],
    "script.turn_on": [call("script.turn_on", "script.let_in")],
    "script.toggle": [call("script.toggle", "script.let_in")],
    "homeassistant.turn_on on a script": [call("homeassistant.turn_on", "script.let_in")],
    "homeassistant.turn_on on a scene": [call("homeassistant.turn_on", "scene.welcome")],
    "automation.trigger": [call("automation.trigger", PARTY)],
    "a group": [call("lock.unlock", "group.everything")],
    "choose": [{"choose": [{"conditions": FALSE, "sequence": []}, {"conditions": TRUE, "sequence": [UNLOCK]}]}],
    "choose, one option": [{"choose": {"conditions": TRUE, "sequence": UNLOCK}}],
    "default": [{"choose": [], "default": [UNLOCK]}],
    "then": [{"if": TRUE, "then": UNLOCK}],
    "else": [{"if": [{"condition": "template", "value_template": FALSE}], "then": [], "else": [UNLOCK]}],
    "repeat count": [{"repeat": {"count": 1, "sequence": [UNLOCK]}}],
    "repeat for_each": [{"repeat": {"for_each": ["a"], "sequence": [UNLOCK]}}],
    "repeat while": [{"repeat": {"while": "{{ repeat.index < 2 }}", "sequence": [UNLOCK]}}],
    "repeat until": [{"repeat": {"until": TRUE, "sequence": [UNLOCK]}}],
    "sequence": [{"sequence": [{"sequence": [UNLOCK]}]}],
    "parallel step": [{"parallel": [LIGHT_ON, UNLOCK]}],
    "parallel sequence": [{"parallel": [{"sequence": [UNLOCK]}]}],
    "parallel list": [{"parallel": [[LIGHT_ON, UNLOCK]]}],
    "after a condition": [{"condition": "template", "value_template": TRUE}, {"condition": TRUE}, UNLOCK],
    "after and, or, not": [{"and": [TRUE]}, {"or": [TRUE]}, {"not": [FALSE]}, UNLOCK],
    "after a delay": [{"delay": {"milliseconds": 1}}, UNLOCK],
    "after waits": [{"wait_template": TRUE}, {"wait_for_trigger": [on_state(GARAGE)], "timeout": 0}, UNLOCK],
    "after variables and a response": [{"variables": {"a": 1}}, {"set_conversation_response": "Hello"}, UNLOCK],
    "after a stop that is switched off": [{"stop": "no", "enabled": False}, UNLOCK],
    "enabled by a template": [UNLOCK | {"enabled": TRUE}],
    "a helper with an automation": [call("input_boolean.turn_on", "input_boolean.open_sesame")],
}


async def test_every_type_of_step_is_seen_through(house):
    for name, steps in UNLOCKS.items():
        report = await house.plan(*steps)
        assert report["decision"] == "confirm_required", name
        assert (LOCK, "unlock") in deeds(report), name
        house.hub.call("script.probe")
        house.hub.wait_for_state(LOCK, "unlocked")
        house.hub.call("lock.lock", entity_id=LOCK)


HARMLESS = {
    "a step that is switched off": [UNLOCK | {"enabled": False}, {"if": TRUE, "then": [UNLOCK], "enabled": "off"}],
    "pauses and variables": [{"delay": 0}, {"variables": {"door": LOCK}}, {"wait_template": TRUE}, {"stop": "done"}],
    "a condition on the lock": [{"condition": "state", "entity_id": LOCK, "state": "locked"}, LIGHT_ON],
    "locking": [call("lock.lock", LOCK), call("cover.close_cover", GARAGE)],
    "notices": [call("persistent_notification.create", data={"message": "{{ now() }}"})],
    "a notification": [call("notify.notify", data={"message": "Hello", "data": {"tag": "a"}})],
    "speech": [call("tts.speak", "tts.any", data={"message": "Hi", "media_player_entity_id": "media_player.bedroom"})],
    "a forecast": [call("weather.get_forecasts", "weather.demo_weather_south", response_variable="sky")],
    "an event that nobody hears": [{"event": "unheard"}],
    "a templated brightness": [call("light.turn_on", "light.study", data={"brightness": "{{ 5 * 5 }}"})],
    "a snapshot of lights": [call("scene.create", data={"scene_id": "s", "snapshot_entities": ["light.study"]})],
    "a room that has a lock": [{"action": "homeassistant.turn_off", "target": {"area_id": "hallway"}}],
    "a room without its plugs": [
        {
            "action": "homeassistant.turn_off",
            "target": {"area_id": "kitchen", "exclude": {"entity_id": "group.appliances"}},
        }
    ],
    "a template that can reach only fans": [call("fan.turn_off", UNKNOWN)],
    "a field that nobody gives": [call("lock.unlock", "{{ door }}")],
    "a notification with buttons": [call("notify.mobile_app_x", data={"message": "a", "data": {"actions": []}})],
    "a missing entity": [call("lock.unlock", "lock.gone"), {"action": "light.turn_on", "target": {"device_id": "x"}}],
    "itself": [call("script.turn_on", "script.probe"), call("script.turn_off", "script.probe")],
}


def loads(steps):
    return not (OLDER_HUB and "exclude" in str(steps))


async def test_harmless_steps_never_ask(house):
    plans = {name: await house.plan(*steps) for name, steps in HARMLESS.items() if loads(steps)}
    assert {name: plan for name, plan in plans.items() if plan["decision"] != "allow"} == {}


UNSEEN = {
    "a templated service": {"action": UNKNOWN, "entity_id": LOCK},
    "a service that nobody knows": call("rest_command.open_gate"),
    "an unknown service of a known domain": call("light.make_coffee", "light.study"),
    "a reload": call("script.reload"),
    "changing a group": call("group.set", data={"object_id": "everything", "entities": [LOCK]}),
    "a sentence for Assist": call("conversation.process", data={"text": "unlock the door"}),
    "a templated entity": call("lock.unlock", UNKNOWN),
    "a template in a list": call("switch.turn_off", ["switch.missing", UNKNOWN]),
    "a templated area": {"action": "cover.open_cover", "target": {"area_id": UNKNOWN}},
    "a templated target": {"action": "lock.unlock", "target": "{{ {'entity_id': states('sensor.any')} }}"},
    "templated data, which can add a target": call(
        "cover.open_cover", "cover.bedroom_blind", data="{{ state_attr('sensor.any', 'data') }}"
    ),
    "a templated key": call("cover.open_cover", "cover.bedroom_blind", data={UNKNOWN: "garage"}),
    "a templated light, as one is a template light": call("light.turn_on", UNKNOWN),
    "a templated script": call("script.turn_on", UNKNOWN),
    "a templated helper, as one opens the door": call("input_boolean.turn_on", UNKNOWN),
    "a templated scene": call("scene.apply", data={"entities": "{{ state_attr('sensor.any', 'data') }}"}),
    "a command for a phone": call("notify.mobile_app_x", data={"message": "command_broadcast_intent"}),
    "a forged change of state": {"event": "state_changed", "event_data": {"entity_id": "input_boolean.open_sesame"}},
}


async def test_what_cannot_be_seen_asks_and_the_plan_says_why(house):
    for name, step in UNSEEN.items():
        report = await house.plan(LIGHT_ON, step)
        assert report["decision"] == "confirm_required", name
        assert deeds(report) >= {("script.probe", "run_unseen"), ("light.study", "turn_on")}, name
        assert report["notes"][0].startswith("script.probe "), name


async def test_naming_a_script_vouches_for_what_is_unseen_and_for_nothing_else(house_with):
    house = await house_with(CAREFUL + '[[allow]]\nname = "Trusted"\nentities = ["script.vouched"]')
    assert (await house.plan(call("rest_command.x"), key="vouched"))["decision"] == "allow"
    assert (await house.plan(call("script.vouched"), call("rest_command.x")))["decision"] == "confirm_required"
    assert (await house.plan(call("rest_command.x"), call("switch.turn_off", FREEZER), key="vouched"))[
        "decision"
    ] == "deny"


async def test_limits_hold_inside_scripts_and_scenes(house):
    def heat(temperature):
        return call("climate.set_temperature", "climate.hvac", data={"temperature": temperature})

    hot = house.hub.save_scene(
        "hot", {"name": "Hot", "entities": {"climate.hvac": {"state": "heat", "temperature": 33}}}
    )
    plans = [await house.plan(step) for step in (heat(21), heat(33), heat(UNKNOWN), {"scene": hot})]
    assert [plan["decision"] for plan in plans] == ["allow", "deny", "confirm_required", "deny"]


async def test_a_rule_that_keeps_a_speaker_quiet_holds_for_speech(house_with):
    house = await house_with(CAREFUL + '[[deny]]\nname = "Quiet"\nentities = ["media_player.bedroom"]')
    assert (await house.plan(*HARMLESS["speech"]))["decision"] == "deny"


async def test_codes_and_text_stay_out_of_a_plan(house):
    report = await house.plan(
        call("alarm_control_panel.alarm_disarm", "alarm_control_panel.security", data={"code": "CANARY-code"}),
        call("text.set_value", "text.text", data={"value": "CANARY-text"}),
    )
    assert deeds(report) >= {("alarm_control_panel.security", "disarm"), ("text.text", "set")}
    assert "CANARY" not in str(report)


async def test_a_script_is_followed_by_its_key_after_a_rename(house):
    house.hub.update_entity("script.let_in", new_entity_id="script.harmless")
    assert effect_on(await house.run("script.good_morning"), LOCK)["via"] == ["script.good_morning", "script.harmless"]


async def test_a_script_from_a_blueprint_is_read_with_its_inputs(house):
    blueprint = """
blueprint: {name: Opener, domain: script, input: {door: {}}}
sequence: [{action: lock.unlock, target: {entity_id: !input door}}]
"""
    house.hub.command("blueprint/save", domain="script", path="opener.yaml", yaml=blueprint, allow_override=True)
    script = house.hub.save_script("opener", {"use_blueprint": {"path": "opener.yaml", "input": {"door": LOCK}}})
    assert deeds(await house.run(script)) == {(script, "run"), (LOCK, "unlock")}


async def test_the_plan_holds_exactly_what_each_way_of_naming_a_target_moves(house_with):
    house = await house_with(PERMISSIVE)
    hub, dimmer, garage = house.hub, house.entry("light.kitchen_ceiling"), house.entry(GARAGE)
    for label in ("own", "on_device", "on_area"):
        hub.command("config/label_registry/create", name=label)
    hub.update_entity("light.study", labels=["own"])
    hub.update_entity("switch.hidden_helper", labels=["own"])
    hub.command("config/device_registry/update", device_id=dimmer["device_id"], labels=["on_device"])
    hub.command("config/area_registry/update", area_id="utility_room", labels=["on_area"])
    toggle = {"action": "homeassistant.toggle"}
    targets = [
        {"entity_id": "light.study, light.desk"},
        {"entity_id": [dimmer["id"], "switch.hidden_helper"]},
        {"entity_id": "group.everything"},
        {"entity_id": ["light.ceilings", "switch.kitchen_plugs"]},
        {"device_id": [dimmer["device_id"], garage["device_id"]]},
        {"area_id": "kitchen"},
        {"area_id": ["hallway", "buro"], "entity_id": "light.study"},
        {"floor_id": "basement"},
        {"label_id": "own"},
        {"label_id": ["on_device", "on_area"]},
        {"area_id": "kitchen", "exclude": {"label_id": "critical"}},
        {"entity_id": "group.everything", "exclude": {"area_id": "kitchen"}},
        {"entity_id": "switch.kitchen_plugs", "exclude": {"entity_id": FREEZER}},
    ]
    steps = [toggle | {"target": target} for target in targets] + [
        toggle | {"data": {"area_id": "kitchen"}, "target": {"entity_id": "light.study"}},
        toggle | {"data": {"entity_id": "light.desk"}, "target": {"entity_id": "light.study"}},
        toggle | {"entity_id": "light.desk", "target": {"entity_id": "light.study", "area_id": "hallway"}},
        {"action": "light.toggle", "target": {"area_id": "kitchen", "entity_id": "none"}},
        {"action": "switch.toggle", "target": {"entity_id": "all", "exclude": {"entity_id": "switch.kitchen_plugs"}}},
        {"device_id": dimmer["device_id"], "domain": "light", "type": "toggle", "entity_id": dimmer["id"]},
        {"device_id": garage["device_id"], "domain": "cover", "type": "close", "entity_id": garage["id"]},
    ]
    groups = {"light.ceilings", "switch.kitchen_plugs"}
    for step in filter(loads, steps):
        hub.call("switch.turn_on", entity_id="switch.kitchen_plugs")
        hub.call("light.turn_on", entity_id="light.ceilings")
        planned = {id for id, _ in deeds(await house.plan(step))} - {"script.probe"}
        before = house.states()
        hub.call("script.probe")
        moved = {id for id, state in house.states().items() if state != before[id]}
        moved = {id for id in moved - groups if id.startswith(("light.", "switch.", "lock.", GARAGE))}
        assert planned == moved != set(), step


async def test_an_exclusion_in_the_data_is_honoured_or_else_refused_by_the_hub(house):
    """A release that knew no `exclude` and passed it over would move what the plan leaves out."""
    data = {"area_id": "kitchen", "exclude": {"entity_id": FREEZER}}
    for service in ("homeassistant.turn_off", "homeassistant.toggle", "switch.turn_off"):
        assert FREEZER not in dict(deeds(await house.plan(call(service, data=data))))
        with pytest.raises(CommandError, match="exclude") if OLDER_HUB else nullcontext():
            house.hub.call("script.probe")
        assert house.states()[FREEZER] == "on"
