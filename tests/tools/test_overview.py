from collections import Counter

from tests.realhub.install import OLDER_HUB


def ids(rows):
    return [row["entity_id"] for row in rows]


async def test_an_entitys_own_area_beats_its_devices(connect, still_hub):
    assistant = await connect(still_hub)
    bedroom = await assistant.call("ha_get_area", area="bedroom", include_entities=True)
    assert "sensor.bedroom_temperature" in ids(bedroom["entities"])
    assert "sensor.garden_temperature" not in ids(bedroom["entities"])
    assert bedroom["domains"] == Counter(id.partition(".")[0] for id in ids(bedroom["entities"]))
    office = await assistant.call("ha_get_area", area="buro")
    assert (office["name"], office["domains"], office["entities"]) == ("Büro", {"light": 1}, [])


async def test_areas_and_floors_add_up(connect, still_hub):
    assistant = await connect(still_hub)
    areas = await assistant.call("ha_list_areas")
    placed = sum(area["entity_count"] for area in areas["areas"])
    assert placed + areas["entities_without_area"] == (await assistant.call("ha_domain_summary"))["total"]
    floors = (await assistant.call("ha_list_floors"))["floors"]
    assert [floor["name"] for floor in floors] == ["Basement", "Ground Floor", "First Floor"]
    upstairs = await assistant.call("ha_get_floor", floor="upstairs")
    assert [area["name"] for area in upstairs["areas"]] == floors[2]["areas"] == ["Bedroom", "Büro", "书房"]
    assert upstairs["entity_count"] == sum(area["entity_count"] for area in upstairs["areas"])
    assert (await assistant.error("ha_get_floor", floor="Attic"))["error"] == "not_found"


async def test_a_domain_is_counted_by_the_states_that_the_hub_reports(connect, still_hub):
    assistant = await connect(still_hub)
    states = Counter(s["state"] for s in still_hub.rest("GET", "/api/states") if s["entity_id"].startswith("light."))
    lights = await assistant.call("ha_domain_summary", domain="Light")
    assert (lights["states"], lights["total"], lights["unavailable"]) == (states, states.total(), 1)
    sensors = await assistant.call("ha_domain_summary", domain="sensor")
    others = sensors.get("in_other_states", 0)
    assert sum(sensors["states"].values()) + others == sensors["total"]
    none = await assistant.call("ha_domain_summary", domain="lights")
    assert (none["total"], none["domains"]["light"]) == (0, states.total())


async def test_a_jammed_a_moving_and_a_silent_lock_keep_the_house_from_being_secure(connect, hub):
    assistant = await connect(hub)
    hub.set_state("binary_sensor.bedroom_window", "off")
    for id in ("lock.kitchen_door", "lock.poorly_installed_door"):
        hub.set_state(id, "locked")
    hub.set_state("alarm_control_panel.security", "armed_night")
    assert (await assistant.call("ha_get_home_summary"))["security"]["secure"]
    hub.call("lock.unlock", entity_id=["lock.side_gate", "lock.workshop"])
    hub.set_state("lock.safe", "unavailable")
    summary = await assistant.call("ha_get_home_summary")
    assert not summary["security"]["secure"]
    assert [row["state"] for row in summary["security"]["not_locked"]] == ["jammed", "unlocking", "unavailable"]
    assert "Workshop is jammed" in summary["needs_attention"]


async def test_a_person_is_home_or_away_and_never_at_a_named_place(connect, hub):
    hub.set_state("person.ada", "Clinic", {"friendly_name": "Ada", "latitude": 48.1, "user_id": "CANARY-user"})
    hub.set_state("person.bo", "home", {"friendly_name": "Bo"})
    assistant = await connect(hub)
    assert (await assistant.call("ha_get_home_summary"))["presence"] == {"home": ["Bo"], "away": ["Ada"]}
    assert (await assistant.call("ha_get_system_health"))["people"] == {"home": ["Bo"], "away": ["Ada"]}


async def test_openings_go_by_class_and_one_that_is_silent_is_named(connect, hub):
    assistant = await connect(hub)
    hub.set_state("cover.main_garage", "closing")
    hub.set_state("binary_sensor.entrance_door", "unavailable")
    answer = await assistant.call("ha_get_openings")
    assert [(row["type"], row["state"]) for row in answer["openings"]] == [
        ("window", "open"),
        ("garage_door", "closing"),
    ]
    assert answer["not_reporting"] == ["Entrance Door [Hallway]: unavailable"]
    for filters, expected in [
        ({"opening_type": "Garage", "state": "closed"}, ["cover.garage_door"]),
        ({"floor": "upstairs", "state": "any"}, ["binary_sensor.bedroom_window"]),
    ]:
        assert ids((await assistant.call("ha_get_openings", **filters))["openings"]) == expected


async def test_a_group_of_lights_is_not_counted_beside_its_members(connect, hub):
    assistant = await connect(hub)
    hub.call("light.turn_on", entity_id="light.desk", brightness_pct=40)
    on = {s["entity_id"] for s in hub.rest("GET", "/api/states") if s["state"] == "on" and "light." in s["entity_id"]}
    assert "light.ceilings" in on
    assert set(ids((await assistant.call("ha_get_lights_on"))["lights"])) == on - {"light.ceilings"}
    [desk] = (await assistant.call("ha_get_lights_on", floor="upstairs"))["lights"]
    assert (desk["entity_id"], desk["brightness_percent"]) == ("light.desk", 40)


async def test_low_batteries_follow_the_setting_the_threshold_and_the_place(connect, still_hub):
    assistant = await connect(still_hub, battery_warning_threshold=10)
    answer = await assistant.call("ha_find_low_batteries")
    assert (ids(answer["batteries"]), ids(answer["low_flags"])) == (
        ["sensor.door_battery"],
        ["binary_sensor.remote_battery"],
    )
    at_12 = await assistant.call("ha_find_low_batteries", threshold=12)
    assert [row["percent"] for row in at_12["batteries"]] == ([9] if OLDER_HUB else [9, 12])
    assert (await assistant.call("ha_find_low_batteries", area="Garage", threshold=100))["total"] == 0


async def test_unavailable_entities_are_grouped_by_device_with_unknown_apart(connect, hub):
    assistant = await connect(hub, ignored_diagnostic_entities="Light.Pond")
    for id in ("sensor.bedroom_temperature", "sensor.garden_temperature", "light.pond"):
        hub.set_state(id, "unavailable")
    answer = await assistant.call("ha_find_unavailable_entities")
    assert [(row.get("device"), row["count"]) for row in answer["unavailable"]] == [
        ("Bedroom Multisensor", 2),
        (None, 1),
    ]
    assert (answer["unavailable_count"], answer["unknown"]) == (3, [] if OLDER_HUB else ["light.welcome_light"])
    for filters, count in [({"domain": "light"}, 1), ({"area": "Garden"}, 1), ({"minimum_minutes": 600}, 0)]:
        assert (await assistant.call("ha_find_unavailable_entities", **filters))["unavailable_count"] == count


async def test_a_read_of_the_present_asks_the_hub_nothing(connect, still_hub, monkeypatch):
    assistant = await connect(still_hub)
    await assistant.call("ha_get_entity", entity_id="light.desk")  # the first verdict loads the automations
    socket, sent = await assistant.bridge.hub.socket(), []
    command = socket.command
    monkeypatch.setattr(socket, "command", lambda kind, *a, **k: (sent.append(kind), command(kind, *a, **k))[1])
    await assistant.call("ha_get_entity", entity_id="light.hallway")
    await assistant.call("ha_search_entities", query="bedroom temperature")
    for tool in ("ha_get_home_summary", "ha_list_areas", "ha_get_openings", "ha_find_low_batteries"):
        await assistant.call(tool)
    assert set(sent) == {"ping"}
