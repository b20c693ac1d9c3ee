import asyncio
import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ambient_bridge.hub.images import MOST_IMAGE_BYTES
from tests.realhub.install import OLDER_HUB

NOTHING_HIDDEN = "version = 1"


def ids(answer):
    return [row["entity_id"] for row in answer["entities"]]


async def test_each_way_of_asking_finds_the_right_thing_first(connect, still_hub):
    assistant = await connect(still_hub)
    firsts = {
        "buro": "light.desk",
        "台灯": "light.study",
        "desk lamp": "light.desk",
        "celing light bedroom": "light.bedroom_ceiling",
        "bedroom temperature": "sensor.bedroom_temperature",
        "upstairs window": "binary_sensor.bedroom_window",
        "main garage": "cover.main_garage",
    }
    assert {query: ids(await assistant.call("ha_search_entities", query=query))[0] for query in firsts} == firsts
    kitchen = set(ids(await assistant.call("ha_search_entities", area="Kitchen")))
    for query in ("Küche", "Kueche", "KUCHE"):
        assert set(ids(await assistant.call("ha_search_entities", query=query))) == kitchen
    assert ids(await assistant.call("ha_search_entities", query="flux capacitor")) == []
    assert "台灯" in (await assistant.raw("ha_search_entities", query="台灯")).content[0].text


async def test_filters_compose_and_are_taken_as_meant(connect, still_hub):
    assistant = await connect(still_hub)
    for filters, expected in [
        ({"floor": "upstairs", "domain": "Light", "state": "ON"}, ["light.desk"]),
        ({"label": "critical", "area": ["Küche"], "limit": "50"}, ["switch.freezer"]),
        ({"available": False}, ["light.attic"]),
        ({"kind": "gate", "area": "Garage"}, ["cover.main_garage", "switch.garage_relay"]),
        ({"area": "None", "kind": "alarm"}, ["alarm_control_panel.security"]),
        ({"area": "no room", "label": "critical"}, []),
        ({"query": "ceiling", "area": "Kitchen"}, ["light.kitchen_ceiling"]),
    ]:
        assert ids(await assistant.call("ha_search_entities", **filters)) == expected
    assert (await assistant.error("ha_search_entities", area="Kitchn"))["candidates"] == ["Kitchen"]


async def test_no_filter_gives_bounded_pages_that_cover_the_home_once(connect, still_hub):
    assistant = await connect(still_hub, policy=NOTHING_HIDDEN)
    page = await assistant.call("ha_search_entities")
    assert (len(ids(page)), page["truncated"], "narrow" in page["hint"]) == (25, True, True)
    found = ids(page)
    while page["truncated"]:
        page = await assistant.call("ha_search_entities", cursor=page["next_cursor"], limit=100)
        found += ids(page)
    assert found == sorted(state["entity_id"] for state in still_hub.rest("GET", "/api/states"))


async def test_a_state_a_rename_and_a_move_show_in_the_next_read(connect, hub):
    assistant = await connect(hub)
    assert ids(await assistant.call("ha_search_entities", query="lantern")) == []
    hub.update_entity("light.porch", name="Lantern", area_id="bedroom")
    hub.set_state("light.porch", "on")
    [row] = (await assistant.call("ha_search_entities", query="bedroom lantern"))["entities"]
    assert (row["name"], row["area"], row["state"]) == ("Lantern", "Bedroom", "on")
    hub.command("config/area_registry/update", area_id="bedroom", name="Snug")
    assert ids(await assistant.call("ha_search_entities", query="snug lantern")) == ["light.porch"]
    assert (await assistant.call("ha_get_entity", entity_id="Lantern [Snug]"))["floor"] == "First Floor"


async def test_two_lights_of_one_name_are_told_apart_by_area(connect, still_hub):
    assistant = await connect(still_hub)
    error = await assistant.error("ha_get_entity", entity_id="Ceiling")
    assert (error["error"], len(error["candidates"])) == ("ambiguous", 2)
    light = await assistant.call("ha_get_entity", entity_id="ceiling [küche]")
    assert (light["entity_id"], light["device"], light["tool"]) == (
        "light.kitchen_ceiling",
        "Kitchen Dimmer",
        "ha_control",
    )
    assert "brightness_percent" in [value["name"] for value in light["values"]]


async def test_the_verdict_on_each_action_is_the_one_that_a_write_gets(connect, hub):
    assistant = await connect(hub)
    shown, opens_covers = {}, []
    for id in (
        *("light.hallway", "light.welcome_light", "lock.main_entrance", "switch.garage_relay", "group.everything"),
        *("input_boolean.open_sesame", "script.good_morning", "scene.evening", "cover.all_covers"),
    ):
        entity = await assistant.call("ha_get_entity", entity_id=id)
        for row in (row for row in entity["actions"] if row["action"] != "set"):
            tool = row.get("tool", entity["tool"])
            target = {"routine": id} if tool == "ha_run_routine" else {"targets": [id]}
            report = await assistant.call(tool, action=row["action"], dry_run=True, **target)
            assert row["decision"] == report["decision"], (id, row)
            shown[id, row["action"]] = row["decision"]
            opens_covers += [(tool, row["decision"])] * ((id, row["action"]) == ("cover.all_covers", "open"))
    assert shown["light.hallway", "turn_on"] == shown["lock.main_entrance", "lock"] == "allow"
    assert shown["input_boolean.open_sesame", "turn_on"] == shown["script.good_morning", "run"] == "confirm_required"
    assert opens_covers == [("ha_control", "allow"), ("ha_control_access", "confirm_required")]
    assert hub.calls() == []


async def test_a_reader_is_denied_every_action_and_a_sensor_takes_none(connect, still_hub):
    assistant = await connect(still_hub, scope="read")
    light = await assistant.call("ha_get_entity", entity_id="light.hallway")
    assert {row["decision"] for row in light["actions"]} == {"deny"}
    sensor = await assistant.call("ha_get_entity", entity_id="sensor.bedroom_temperature")
    assert (sensor["state"], sensor["unit"], sensor["actions"], sensor.get("tool")) == ("19.5", "°C", [], None)


async def test_a_device_is_found_by_its_name_or_by_an_entity(connect, still_hub):
    assistant = await connect(still_hub)
    device = await assistant.call("ha_get_device", device="outside temperature")
    assert (device.get("battery"), device["integrations"], ids(device)[0]) == (
        None if OLDER_HUB else "12 %",
        ["demo"],
        "sensor.outside_temperature",
    )
    opener = await assistant.call("ha_get_device", device="switch.garage_relay")
    assert (opener["name"], opener["area"], opener["total"]) == ("Garage Opener", "Garage", 2)
    assert "no device" in (await assistant.error("ha_get_device", device="light.hallway"))["message"]


async def test_a_camera_gives_a_still_unless_it_is_hidden_or_off(connect, hub, tmp_path):
    assistant = await connect(hub, policy=NOTHING_HIDDEN)
    _, picture = (await assistant.raw("ha_get_image", entity_id="camera.demo_camera")).content
    assert (picture.mime_type, base64.b64decode(picture.data)[:2]) == ("image/jpeg", b"\xff\xd8")
    assert (await assistant.error("ha_get_image", entity_id="light.desk"))["error"] == "invalid_argument"
    hub.call("camera.turn_off", entity_id="camera.demo_camera_png")
    assert "switched off" in (await assistant.error("ha_get_image", entity_id="camera.demo_camera_png"))["message"]
    hub.call("camera.turn_on", entity_id="camera.demo_camera_png")
    shipped = await connect(hub, folder=tmp_path / "shipped")
    assert (await shipped.error("ha_get_image", entity_id="camera.demo_camera"))["error"] == "not_found"


@pytest.fixture
def pictures():
    files = {
        "/plan": ("image/png", b"\x89PNG\r\n\x1a\n"),
        "/huge": ("image/png", b"\x89PNG\r\n\x1a\n".ljust(MOST_IMAGE_BYTES + 1)),
        "/drawing": ("image/svg+xml", b"<svg/>"),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", files[self.path][0])
            self.end_headers()
            self.wfile.write(files[self.path][1])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


async def test_an_image_entity_gives_its_picture_within_the_limits(connect, hub, pictures):
    for name in ("plan", "huge", "drawing"):
        flow = "/api/config/config_entries/flow"
        flow += "/" + hub.rest("POST", flow, {"handler": "template"})["flow_id"]
        hub.rest("POST", flow, {"next_step_id": "image"})
        hub.rest("POST", flow, {"name": name, "url": f"{pictures}/{name}"})
    assistant = await connect(hub, policy=NOTHING_HIDDEN)
    assert (await assistant.call("ha_get_image", entity_id="plan"))["media_type"] == "image/png"
    assert "the most is 3 MiB" in (await assistant.error("ha_get_image", entity_id="huge"))["message"]
    assert (await assistant.error("ha_get_image", entity_id="drawing"))["error"] == "unsupported"


async def waiting(assistant, **arguments):
    """The call as a task, once it is watching the home."""
    home = assistant.bridge.hub.home
    watching, watch = asyncio.Event(), home.watch
    home.watch = lambda listener: (watching.set(), watch(listener))[1]
    task = asyncio.create_task(assistant.raw("ha_wait_for", timeout_seconds=45, **arguments))
    await asyncio.wait_for(watching.wait(), 30)
    home.watch = watch
    return task


async def test_a_wait_ends_when_the_state_holds_if_only_for_an_instant(connect, hub):
    assistant = await connect(hub)
    task = await waiting(assistant, entity_id="Entrance Door", state="open")
    hub.set_state("binary_sensor.entrance_door", "on")
    hub.set_state("binary_sensor.entrance_door", "off")
    assert (await task).structured_content.items() >= {"met": True, "state": "on"}.items()
    task = await waiting(assistant, entity_id="sensor.bedroom_temperature", above=20, below=22)
    for state in ("unavailable", "20", "25", "21"):
        hub.set_state("sensor.bedroom_temperature", state)
    assert (await task).structured_content.items() >= {"met": True, "state": "21"}.items()


async def test_a_wait_says_when_it_already_holds_ran_out_or_cannot_hold(connect, still_hub):
    assistant = await connect(still_hub)
    assert (await assistant.call("ha_wait_for", entity_id="sensor.bedroom_temperature", state="19.50"))["met"]
    answer = await assistant.call("ha_wait_for", entity_id="light.desk", state="off", timeout_seconds=0.05)
    assert (answer["met"], answer["state"]) == (False, "on")
    for wrong in ({}, {"above": 1}, {"state": "on", "below": 1}, {"state": "on", "timeout_seconds": 46}):
        assert (await assistant.error("ha_wait_for", entity_id="light.desk", **wrong))["error"] == "invalid_argument"


async def test_a_wait_on_an_entity_that_goes_away_is_an_error(connect, hub):
    hub.set_state("sensor.passing", "1", {})
    task = await waiting(await connect(hub), entity_id="sensor.passing", above=5)
    hub.rest("DELETE", "/api/states/sensor.passing")
    assert "not_found" in (await task).content[0].text


async def test_not_home_is_a_persons_away_and_a_zone_is_no_state_of_theirs(connect, hub):
    hub.set_state("person.pat", "home", {})
    assistant = await connect(hub)
    task = await waiting(assistant, entity_id="person.pat", state="not_home")
    hub.set_state("person.pat", "not_home", {})
    assert (await task).structured_content.items() >= {"met": True, "state": "away"}.items()
    assert (await assistant.call("ha_find_activity_cause", entity_id="person.pat", state="not_home"))["state"] == "away"
    for tool in ("ha_wait_for", "ha_find_activity_cause"):
        assert "only as home or away" in (await assistant.error(tool, entity_id="person.pat", state="Work"))["message"]


async def test_a_state_is_taken_in_the_words_that_people_use(connect, hub):
    hub.set_state("person.pat", "not_home", {})
    assistant = await connect(hub)

    async def found(**asked):
        return {row["entity_id"] for row in (await assistant.call("ha_search_entities", **asked))["entities"]}

    assert "person.pat" in await found(domain="person", state="not_home")
    assert await found(domain="binary_sensor", state="open") == {"binary_sensor.bedroom_window"}
    assert (await assistant.call("ha_wait_for", entity_id="binary_sensor.utility_leak", state="wet"))["met"]
    for tool in ("ha_wait_for", "ha_find_activity_cause"):
        assert (
            "never has the state" in (await assistant.error(tool, entity_id="climate.hvac", state="heating"))["message"]
        )


async def test_a_thermostat_shows_only_the_setpoint_that_it_follows(connect, hub):
    hub.set_state("climate.both", "heat_cool", {"temperature": 21, "target_temp_low": 18, "target_temp_high": 24})

    shown = (await (await connect(hub)).call("ha_get_entity", entity_id="climate.both"))["attributes"]

    assert shown == {"target_temp_low": 18, "target_temp_high": 24}
