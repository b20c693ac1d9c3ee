"""Other tests trust the rig to isolate them and to record every call."""

import pytest

from tests.realhub.client import CommandError, HubClient

DRIFTING = ("sun.", "sensor.sun_", "geo_location.", "sensor.total_", "calendar.", "camera.", "image_processing.")


def picture(hub):
    states = {s["entity_id"]: (s["state"], s["attributes"]) for s in hub.command("get_states")}
    for _, attributes in states.values():  # what is playing goes on playing
        attributes.pop("media_position", None)
        attributes.pop("media_position_updated_at", None)
    fields = ("name", "area_id", "labels", "hidden_by", "disabled_by")
    entries = {e["entity_id"]: [e[field] for field in fields] for e in hub.command("config/entity_registry/list")}
    areas = {area["area_id"]: area["name"] for area in hub.command("config/area_registry/list")}
    boards = {row["url_path"]: hub.dashboard(row["url_path"]) for row in hub.command("lovelace/dashboards/list")}
    return [{k: v for k, v in part.items() if not k.startswith(DRIFTING)} for part in (states, entries, areas, boards)]


def test_rewinding_puts_the_home_back(hub):
    before = picture(hub)
    hub.call("light.turn_on", entity_id=["light.desk", "light.shed", "light.bed_light"], brightness=7)
    hub.call("script.good_morning")
    hub.call("scene.turn_on", entity_id="scene.evening")
    hub.call("climate.set_temperature", entity_id="climate.hvac", temperature=25)
    hub.call("cover.open_cover", entity_id=["cover.hall_window", "cover.main_garage"])
    hub.call("media_player.media_pause", entity_id="media_player.walkman")
    hub.call("alarm_control_panel.alarm_arm_away", entity_id="alarm_control_panel.security", code="1234")
    hub.call("input_boolean.turn_on", entity_id="input_boolean.open_sesame")
    hub.call("input_select.select_option", entity_id="input_select.house_mode", option="Night")
    hub.call("automation.turn_off", entity_id="automation.doorbell_notice")
    hub.call("todo.add_item", entity_id="todo.shopping_list", item="Milk")
    hub.set_state("binary_sensor.hallway_motion", "on")
    hub.set_state("switch.freezer", "unavailable")
    hub.set_state("sensor.made_up", 3)
    hub.call("script.turn_on", entity_id=hub.save_script("long", {"sequence": [{"delay": 600}]}))
    assert hub.state(hub.save_scene("dim", {"name": "Dim", "entities": {"light.desk": "off"}}))
    trigger = {"trigger": "state", "entity_id": "light.desk"}
    assert hub.state(hub.save_automation("new", {"alias": "New", "triggers": [trigger], "actions": []}))
    hub.command("input_boolean/create", name="Made")
    hub.command("config/area_registry/create", name="Loft")
    hub.command("config/area_registry/update", area_id="kitchen", name="Galley")
    hub.update_entity("light.desk", name="Other", area_id="loft", new_entity_id="light.other")
    for url_path in ("family-home", "made-up", None):
        hub.save_dashboard(url_path, {"views": []})
    assert picture(hub) != before

    hub.rewind()

    for now, then in zip(picture(hub), before, strict=True):
        assert now == then
    with pytest.raises(CommandError, match="config_not_found"):
        hub.dashboard(None)


def test_the_record_holds_the_calls_of_others_and_not_the_tests_own(hub):
    hub.call("script.lights_out")
    hub.save_script("idle", {"sequence": []})
    with pytest.raises(CommandError):
        hub.call("light.turn_on", entity_id="light.pond")
    HubClient(hub.url, hub.admin_token).call("switch.turn_on", entity_id="switch.coffee_maker")

    assert [(call["domain"], call["service"]) for call in hub.calls()] == [("switch", "turn_on")]
    hub.forget_calls()
    assert hub.calls() == []


def test_faulty_devices_misbehave_as_described(hub):
    hub.set_state("lock.side_gate", "unlocked")
    hub.call("lock.lock", entity_id=["lock.side_gate", "lock.workshop"])
    with pytest.raises(CommandError, match="did not acknowledge"):
        hub.call("light.turn_on", entity_id="light.cellar")
    with pytest.raises(CommandError):
        hub.call("lock.unlock", entity_id="lock.safe")
    hub.call("lock.unlock", entity_id="lock.safe", code="4711")

    names = ("lock.side_gate", "lock.workshop", "light.cellar", "lock.safe")
    assert [hub.state(name)["state"] for name in names] == ["locking", "jammed", "on", "unlocked"]


def test_a_reshaped_hub_comes_back_from_a_kill_with_its_users_and_places(start_hub):
    extra = {"entities": [{"id": "light.loft", "name": "Loft", "state": "on", "area": "Loft"}]}
    hub = start_hub(home=extra, without=["recorder"])
    hub.kill()
    hub.start()

    assert hub.command("config/entity_registry/get", entity_id="light.loft")["area_id"] == "loft"
    assert "recorder" not in hub.command("get_config")["components"]
