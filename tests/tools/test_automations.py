"""Reading automations, scenes and scripts."""

import json

from tests.planner.house import LIGHT_ON, LOCK, PARTY, PERMISSIVE, UNLOCK, House, call, on_state
from tests.realhub.install import OLDER_HUB

FIND = "ha_find_automations_for_entity"
NEVER = {"trigger": "event", "event_type": "never"}


def ways(answer):
    return {
        row["entity_id"].partition(".")[2]: [(r["role"], r["by"], *r.get("via", ())) for r in row["references"]]
        for row in answer["automations"]
    }


async def test_one_small_call_says_which_automations_can_touch_the_lock(still_hub, connect):
    result = await (await connect(still_hub)).raw(FIND, entity_id="Main Entrance")
    answer = result.structured_content
    assert [row["entity_id"] for row in answer["automations"]] == [PARTY]
    assert answer["automations"][0]["references"] == [
        {"role": "action", "by": "id", "service": "lock.unlock", "path": "action/0"}
    ]
    assert answer["complete"]
    assert len(result.content[0].text) < 400


async def test_one_small_call_says_which_automations_name_an_entity_that_is_gone(still_hub, connect):
    result = await (await connect(still_hub)).raw("ha_list_automations", missing_entities=True)
    (row,) = result.structured_content["automations"]
    assert (row["name"], row["missing_entities"]) == ("No ID and a missing light", ["light.removed_long_ago"])
    assert len(result.content[0].text) < 400


async def test_only_real_names_count_as_missing(hub, connect):
    house = House(hub, await connect(hub))
    house.automation(
        {"trigger": "numeric_state", "entity_id": "sensor.gone", "above": "input_number.gone"},
        {"if": "{{ is_state('light.gone', 'on') and trigger.to_state.state == 'example.org' }}", "then": LIGHT_ON},
        call("script.gone"),
        call("switch.turn_on", "switch.disabled_plug"),
        call("light.turn_on", "light.switched_off_step", enabled=False),
        call("scene.create", data={"scene_id": "before", "snapshot_entities": ["light.desk"]}),
        {"scene": "scene.before"},
        call("notify.notify", data={"message": "see.this"}),
    )
    answer = await house.assistant.call("ha_list_automations", missing_entities=True, query="PROBE")
    gone = ["input_number.gone", "light.gone", "script.gone", "sensor.gone", "switch.disabled_plug"]
    assert [row["missing_entities"] for row in answer["automations"]] == [gone]


async def test_the_list_is_filtered_and_paged(hub, connect):
    assistant = await connect(hub)
    hub.call("automation.turn_off", entity_id=PARTY)
    assert (await assistant.call("ha_list_automations", enabled=False))["automations"] == [
        {"entity_id": PARTY, "name": "Party mode opens the door", "enabled": False}
    ]
    assert (await assistant.call("ha_list_automations", query="light hallway"))["total"] == 1
    page = await assistant.call("ha_list_automations", limit=3)
    assert (len(page["automations"]), page["total"], page["next_cursor"]) == (3, 4, "3")


async def test_every_kind_of_reference_is_found_with_its_role(hub, connect):
    house = House(hub, await connect(hub))
    hub.update_entity(LOCK, labels=["critical"])
    for key, step in {
        "area": {"action": "lock.lock", "target": {"area_id": "hallway"}},
        "label": {"action": "lock.lock", "target": {"label_id": "critical"}},
        "all": call("lock.lock", "all"),
        "group": call("lock.lock", "group.everything"),
        "script": call("script.good_morning"),
        "scene": {"scene": "scene.welcome"},
        "template": {"if": f"{{{{ is_state('{LOCK}', 'locked') }}}}", "then": LIGHT_ON},
        "lights_there": {"action": "light.turn_on", "target": {"area_id": "hallway"}},
        "all_off_there": {"action": "homeassistant.turn_off", "target": {"area_id": "hallway"}},
        "excluded": {"action": "lock.lock", "target": {"area_id": "hallway", "exclude": {"label_id": "critical"}}},
    }.items():
        if not (OLDER_HUB and key == "excluded"):
            house.automation(NEVER, step, key=key)
    house.automation(on_state(house.entry(LOCK)["id"]), LIGHT_ON, key="watcher")
    answer = await house.assistant.call(FIND, entity_id=LOCK)
    assert ways(answer) == {
        "party_mode_opens_the_door": [("action", "id")],
        "area": [("action", "area")],
        "label": [("action", "label")],
        "all": [("action", "all")],
        "group": [("action", "group", "group.everything")],
        "script": [("action", "script", "script.good_morning", "script.let_in")],
        "scene": [("action", "scene", "scene.welcome")],
        "template": [("condition", "template")],
        "watcher": [("trigger", "id")],
    }
    assert answer["complete"]

    house.automation(NEVER, call("script.anything"), key="blind")
    house.automation(NEVER, call("light.turn_on", "light.welcome_light"), key="opaque")
    answer = await house.assistant.call(FIND, entity_id=LOCK, refresh=True)
    assert not answer["complete"]
    assert answer["unchecked"][0].startswith("automation.blind, automation.opaque may reach it")


async def test_an_automation_is_readable_however_it_was_made(hub, connect):
    assistant = await connect(hub)
    blueprint = """
blueprint: {name: Opener, domain: automation, input: {door: {}}}
triggers: [{trigger: event, event_type: never}]
actions: [{action: lock.unlock, target: {entity_id: !input door}}]
"""
    hub.command("blueprint/save", domain="automation", path="opener.yaml", yaml=blueprint, allow_override=True)
    hub.save_automation("made", {"alias": "Opener", "use_blueprint": {"path": "opener.yaml", "input": {"door": LOCK}}})
    for reference in ("Opener", "party", PARTY):
        read = await assistant.call("ha_get_automation", automation=reference, expanded=True)
        assert read["definition"]["actions"] == [UNLOCK]
    written = (await assistant.call("ha_get_automation", automation="Opener"))["definition"]
    assert (written["use_blueprint"], "actions" in written) == ({"path": "opener.yaml", "input": {"door": LOCK}}, False)
    nameless = await assistant.call("ha_get_automation", automation="No ID and a missing light")
    assert "keeps no traces" in nameless["notes"][0]
    assert (await assistant.error("ha_get_automation", automation="script.let_in"))["error"] == "invalid_argument"


async def test_no_secret_leaves_in_a_definition(hub, connect):
    house = House(hub, await connect(hub))
    keypad = {"condition": "state", "entity_id": "input_text.keypad", "state": "CANARY-typed"}
    steps = [
        {"variables": {"entry": "CANARY-variable", "number": 987654, "lamp": "light.desk", "pause": 30}},
        call("notify.notify", data={"title": "CANARY-title", "data": {"push": {"extra": "CANARY-extra"}}}),
        call("notify.notify", data="{{ {'message': 'CANARY-whole'} }}"),
        call("device_tracker.see", data={"gps": [48.858372, 2.294481], "where": [48.858372, 2.294481]}),
        call("text.set_value", "text.text", data={"value": 911}),
        call("light.turn_on", "light.desk", data={"brightness_pct": "{{ 2 * 20 }}", "effect": "rainbow"}),
        {"if": "{{ trigger.event.data.code == '987654' or state_attr('zone.home', 'x') > 48.858372 }}", "then": []},
        keypad,
        {"set_conversation_response": "CANARY-response"},
    ]
    house.automation({"trigger": "webhook", "webhook_id": "CANARY-hook"}, *steps)
    house.script(*steps)
    answers = [
        await house.assistant.call("ha_get_automation", automation="probe"),
        await house.assistant.call("ha_get_routine", routine="script.probe"),
        await house.assistant.call("ha_get_automation", automation="doorbell"),
    ]
    text = json.dumps([answer["definition"] for answer in answers] + answers[1]["effects"])
    assert [secret for secret in ("CANARY", "48.858", "2.294", "987654", "911") if secret in text] == []
    shown = answers[0]["definition"]["actions"]
    assert shown[0]["variables"] == {"entry": "[redacted]", "number": "[redacted]", "lamp": "light.desk", "pause": 30}
    assert shown[5] == steps[5]


async def test_a_long_definition_says_what_is_left_out(hub, connect):
    house = House(hub, await connect(hub))
    house.automation(NEVER, *[LIGHT_ON] * 250, description="word " * 4000)
    answer = await house.assistant.call("ha_get_automation", automation="probe")
    definition, given = answer["definition"], len(answer["definition"]["actions"]) - 1
    assert definition["actions"][:-1] == [LIGHT_ON] * given
    assert definition["actions"][-1].startswith(f"part actions/{given}-249 of ")
    assert f"actions/{given}-249" in answer["notes"][0]
    assert definition["description"].endswith("[shortened]")


async def test_hidden_entities_are_in_no_definition_reference_or_routine(hub, connect):
    hidden = [LOCK, "light.kitchen_ceiling", "script.let_in", "automation.no_id_and_a_missing_light"]
    house = House(hub, await connect(hub, policy=PERMISSIVE + f'[[hide]]\nname = "Private"\nentities = {hidden}'))
    lamp, seen = house.entry("light.kitchen_ceiling"), house.entry("light.bedroom_ceiling")
    steps = [
        {"device_id": entry["device_id"], "domain": "light", "type": "turn_on", "entity_id": entry["id"]}
        for entry in (lamp, seen)
    ]
    steps += [UNLOCK, call("script.let_in"), call("scene.apply", data={"entities": {LOCK: "unlocked"}})]
    house.automation({"trigger": "template", "value_template": f"{{{{ states.{LOCK}.state }}}}"}, *steps)
    answers = [
        await house.assistant.call("ha_get_automation", automation="probe"),
        await house.assistant.call("ha_get_routine", routine=house.script(*steps)),
        await house.assistant.call("ha_get_routine", routine="scene.welcome"),
        await house.assistant.call("ha_list_automations"),
        await house.assistant.call("ha_list_automations", missing_entities=True),
        await house.assistant.call(FIND, entity_id="input_boolean.guest_mode"),
    ]
    words = ("main_entrance", "Main Entrance", "kitchen", "let_in", "no_id", lamp["id"], lamp["device_id"])
    assert [word for word in words if word in json.dumps(answers)] == []
    assert answers[0]["ids"] == {seen["id"]: "light.bedroom_ceiling", seen["device_id"]: "Bedroom Dimmer"}
    assert answers[4]["total"] == 0
    assert (await house.assistant.error(FIND, entity_id=LOCK))["error"] == "not_found"


async def test_a_routine_is_told_as_what_it_would_do_even_to_a_reader(still_hub, connect):
    assistant = await connect(still_hub, scope="read", read_only=True)
    morning = await assistant.call("ha_get_routine", routine="Good Morning")
    assert [(e["entity_id"], e["action"], e.get("via")) for e in morning["effects"]] == [
        ("light.kitchen_ceiling", "turn_on", None),
        ("script.let_in", "run", None),
        (LOCK, "unlock", ["script.let_in"]),
    ]
    assert morning["complete"]
    evening = await assistant.call("ha_get_routine", routine="Evening")
    assert {e["entity_id"]: e["action"] for e in evening["effects"]} == {
        "light.hallway": "turn_on",
        "light.desk": "turn_off",
    }
    anything = await assistant.call("ha_get_routine", routine="script.anything")
    assert anything["complete"]
    assert {effect["entity_id"] for effect in anything["effects"]} == {"cover.main_garage"}


async def test_a_script_that_acts_on_whatever_it_is_given_is_told_as_incomplete(hub, connect):
    script = hub.save_script("opener", {"sequence": [call("lock.unlock", "{{ door }}")]})
    opener = await (await connect(hub)).call("ha_get_routine", routine=script)
    assert not opener["complete"]
    assert "lets a template choose" in opener["notes"][0]


async def test_without_an_administrators_token_only_definitions_are_refused(still_hub, connect):
    assistant = await connect(still_hub, token=still_hub.user_token)
    assert (await assistant.call("ha_list_automations"))["total"] == 4
    assert "cannot be read" in str((await assistant.call("ha_get_routine", routine="scene.evening"))["notes"])
    for tool, arguments in (
        ("ha_get_automation", {"automation": PARTY}),
        ("ha_get_routine", {"routine": "script.let_in"}),
        ("ha_list_automations", {"missing_entities": True}),
        (FIND, {"entity_id": LOCK}),
    ):
        assert (await assistant.error(tool, **arguments))["error"] == "hub_admin_required"


async def test_the_demo_home_is_seen_through_too(demo, connect):
    assistant = await connect(demo)
    assert [row["entity_id"] for row in (await assistant.call(FIND, entity_id=LOCK))["automations"]] == [PARTY]
    assert (await assistant.call("ha_get_routine", routine="scene.welcome"))["total"] == 2
    for routine in ("scene.evening", "script.lights_out"):
        report = await assistant.call("ha_run_routine", routine=routine)
        assert {effect["outcome"] for effect in report["effects"]} <= {"verified", "unchanged"}, report
    for routine, action in (("scene.welcome", "run"), ("script.good_morning", "run"), (PARTY, "disable")):
        report = await assistant.call("ha_run_routine", routine=routine, action=action)
        assert report["status"] == "pending"
        assert (await assistant.approve(report))["effects"][0]["outcome"] in ("verified", "unchanged")
