"""`ha_find_references` on the real hub. `tests/references` has the many spellings."""

import json

from tests.hub.test_wiring import make, make_template, step
from tests.planner.house import LOCK, call

FIND = "ha_find_references"
NEVER = {"trigger": "event", "event_type": "never"}
RELAY, WARMTH = "switch.decorative_lights", "sensor.outside_temperature"
YAML_TEMPLATE = "Home Assistant does not give out the sources and actions of: light.welcome_light."
HIDES = 'version = 1\n[[hide]]\nname = "Private"\nentities = ["light.welcome_light", "{}"]'


def rows(answer, *fields):
    return {tuple(row.get(field) for field in fields) for row in answer["references"]}


async def test_every_sort_of_referrer_is_found_and_an_edit_shows_at_once(hub, connect):
    assistant = await connect(hub, scope="read", policy=HIDES.format("lock.safe"))
    lock = await assistant.call(FIND, entity_id="Main Entrance")
    assert rows(lock, "type", "id", "role", "by") == {
        ("automation", "automation.party_mode_opens_the_door", "action", "id"),
        ("script", "script.let_in", "action", "id"),
        ("script", "script.good_morning", "action", "script"),
        ("scene", "scene.welcome", "action", "id"),
        ("group", "group.everything", "member", "id"),
        ("dashboard", "family-home", "card", "id"),
    }
    assert ("downstairs", "/views/0/sections/1/cards/0/entity") in rows(lock, "view", "path")
    assert (lock["entity_id"], lock["complete"]) == (LOCK, True)
    assert ("wall-panel",) in rows(await assistant.call(FIND, entity_id="light.hallway"), "id")
    assert ("script.anything",) in rows(await assistant.call(FIND, entity_id="cover.main_garage"), "id")

    entry = make(hub, "threshold", {"name": "Warm", "entity_id": WARMTH, "upper": 20})
    [warm] = [row["entity_id"] for row in hub.command("config/entity_registry/list") if row["config_entry_id"] == entry]
    make(hub, "min_max", {"name": "Most", "entity_ids": [WARMTH, "sensor.gone"], "type": "max"})
    make(hub, "switch_as_x", {"entity_id": RELAY, "target_domain": "fan"})
    make(hub, "group", {"next_step_id": "switch"}, {"name": "Both", "entities": [RELAY, "switch.gone"]})
    reads = f"{{{{ states('{WARMTH}') | float > states('sensor.gone') | float(0) }}}}"
    make_template(hub, "switch", value_template=reads, turn_on=step("switch.turn_on", RELAY))
    hub.command("energy/save_prefs", device_consumption=[{"stat_consumption": "sensor.gone"}])
    hub.save_dashboard("family-home", {"views": [{"title": "New", "badges": [WARMTH, "sensor.gone"]}]})
    hub.save_script("let_in", {"sequence": [call("switch.turn_on", RELAY)]})
    assert rows(await assistant.call(FIND, entity_id=WARMTH), "id", "role", "by") == {
        (warm, "source", "id"),
        ("sensor.most", "source", "id"),
        ("switch.made", "source", "template"),
        ("family-home", "card", "id"),
    }
    assert rows(await assistant.call(FIND, entity_id=RELAY), "id", "role", "path") == {
        ("fan.decorative_lights", "source", "entity_id"),
        ("switch.both", "member", None),
        ("switch.made", "action", "turn_on/0"),
        ("script.let_in", "action", "sequence/0"),
        ("script.good_morning", "action", "sequence/1"),
    }
    gone = await assistant.call(FIND, entity_id="sensor.gone")
    assert rows(gone, "id") == {("sensor.most",), ("switch.made",), ("family-home",), ("energy",)}
    assert (gone["status"], gone["complete"]) == ("gone", True)
    assert ("switch.gone", "switch.both") in rows(await assistant.call(FIND), "missing", "id")


async def test_what_is_gone_is_the_same_in_every_tool(hub, connect):
    assistant = await connect(hub)
    steps = [
        call("notify.mobile_app_old_phone", data={"message": "CANARY-message"}),
        call("switch.turn_on", "switch.disabled_plug"),
        call("script.deleted"),
        {"action": "light.turn_on", "target": {"area_id": "old_room", "label_id": "old_label", "device_id": "a" * 32}},
        call("light.turn_on", "light.desk"),
        call("light.turn_on", "light.resting", enabled=False),
    ]
    probe = hub.save_automation("probe", {"alias": "Probe", "triggers": [NEVER], "actions": steps})
    hub.set_state("light.desk", "unavailable", {"restored": True})
    answer = await assistant.call(FIND)
    assert {row[1:] for row in rows(answer, "id", "missing", "missing_type", "status") if row[0] == probe} == {
        ("notify.mobile_app_old_phone", "action", "gone"),
        ("switch.disabled_plug", "entity", "disabled"),
        ("script.deleted", "entity", "gone"),
        ("old_room", "area", "gone"),
        ("old_label", "label", "gone"),
        ("a" * 32, "device", "gone"),
        ("light.desk", "entity", "restored"),
        ("light.resting", "entity", "gone"),
    }
    assert (answer["references"][-1]["missing"], answer["references"][-1]["step_disabled"]) == ("light.resting", True)
    assert (answer["complete"], answer["unchecked"]) == (False, [YAML_TEMPLATE])
    assert "CANARY" not in json.dumps(answer)

    diagnosis = await assistant.call("ha_diagnose_home", limit=100)
    findings = {row.get("entity_id") for row in diagnosis["findings"] if row["type"] == "missing_entity"}
    assert findings == {None if row["type"] == "dashboard" else row["id"] for row in answer["references"]}
    assert diagnosis["not_checked"] == answer["unchecked"]
    [listed] = (await assistant.call("ha_list_automations", missing_entities=True, query="probe"))["automations"]
    assert listed["missing_entities"] == ["script.deleted", "switch.disabled_plug"]
    assert rows(await assistant.call(FIND, entity_id="notify.mobile_app_old_phone"), "id") == {(probe,)}
    page = await assistant.call(FIND, limit=2, cursor="1")
    assert (page["references"], page["next_cursor"]) == (answer["references"][1:3], "3")


async def test_a_hidden_entity_is_like_one_that_never_was(still_hub, connect):
    assistant = await connect(still_hub, policy=HIDES.format(LOCK))
    hidden, unknown = [await assistant.call(FIND, entity_id=id) for id in (LOCK, "lock.main_entrancf")]
    assert hidden | {"entity_id": ""} == unknown | {"entity_id": ""}
    assert (hidden["status"], hidden["total"]) == ("gone", 0)
    assert "exists and is not visible to this client" in hidden["notes"][0]
    assert "main_entrance" not in json.dumps(await assistant.call(FIND))
    assert (await assistant.error(FIND, entity_id="Main Entrance"))["error"] == "not_found"


async def test_without_an_admin_token_the_rest_is_still_searched(still_hub, connect):
    answer = await (await connect(still_hub, token=still_hub.user_token)).call(FIND, entity_id=LOCK)
    assert rows(answer, "type") == {("scene",), ("group",), ("dashboard",)}
    assert not answer["complete"]
    assert "not an administrator's" in answer["unchecked"][0]
