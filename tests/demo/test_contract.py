"""The same raw-protocol assertions on the demo hub and on a real one, which is the judge."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.realhub.client import CommandError, HubClient
from tests.realhub.install import OLDER_HUB


def either(request, real):
    if request.param == "real":
        return request.getfixturevalue(real)
    demo = request.getfixturevalue("demo")
    return HubClient(demo.url, demo.token)


@pytest.fixture(params=["demo", "real"])
def home(request):
    return either(request, "hub")


@pytest.fixture(params=["demo", "real"])
def still_home(request):
    return either(request, "still_hub")


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


def eventually(read):
    """The real recorder writes from a thread of its own."""
    deadline = time.monotonic() + 10
    while not (result := read()):
        assert time.monotonic() < deadline
    return result


def states(home, *entity_ids):
    return [home.state(entity_id)["state"] for entity_id in entity_ids]


def test_a_wrong_token_opens_neither_transport(home):
    stranger = HubClient(home.url, "wrong")
    with pytest.raises(CommandError, match="auth_invalid"):
        stranger.command("ping")
    assert stranger.request("GET", "/api/states").status_code == 401


def test_the_hub_describes_itself(still_home):
    config = still_home.command("get_config")
    assert (config["state"], config["time_zone"]) == ("RUNNING", "Europe/Berlin")
    assert still_home.command("auth/current_user")["is_admin"]
    assert still_home.rest("GET", "/api/") == {"message": "API running."}
    assert "fields" in still_home.command("get_services")["lock"]["unlock"]
    assert "loaded" in {entry["state"] for entry in still_home.command("config_entries/get")}
    if not OLDER_HUB:  # which starts without a warning
        assert still_home.command("system_log/list")[0].keys() >= {"name", "level", "message", "timestamp", "count"}


@pytest.mark.skipif(OLDER_HUB, reason="older releases list aliases otherwise")
def test_the_registries_place_an_entity(still_home):
    entries = still_home.command("config/entity_registry/get_entries", entity_ids=["light.desk", "light.none"])
    assert (entries["light.desk"]["aliases"], entries["light.none"]) == ([None, "desk lamp"], None)
    listed = {row["entity_id"]: row for row in still_home.command("config/entity_registry/list")}
    assert "aliases" not in listed["light.desk"]
    devices = {row["id"]: row for row in still_home.command("config/device_registry/list")}
    assert devices[listed["light.kitchen_ceiling"]["device_id"]]["area_id"] == "kitchen"
    assert listed["sensor.door_battery"]["entity_category"] == "diagnostic"
    assert listed["switch.hidden_helper"]["hidden_by"]


def test_a_change_arrives_before_the_result_with_the_calls_context(home):
    with home.socket() as socket:
        socket.command("subscribe_entities", entity_ids=["light.study"])
        assert socket.event()["a"]["light.study"]["s"] == "off"
        result = socket.command("call_service", domain="light", service="turn_on", target={"entity_id": "light.study"})
        (event,) = socket.events
    change = event["c"]["light.study"]["+"]
    assert (change["s"], change["a"]["brightness"], change["c"]["id"]) == ("on", 180, result["context"]["id"])


@pytest.mark.parametrize(
    ("service", "entity_id", "data", "expected"),
    [
        ("light.turn_on", "light.study", {"brightness_pct": 50}, {"state": "on", "brightness": 128}),
        ("light.turn_on", "light.ceiling_lights", {"rgb_color": [255, 0, 0]}, {"hs_color": [0, 100]}),
        ("light.toggle", "light.desk", {}, {"state": "off", "brightness": None}),
        ("light.turn_off", "light.ceilings", {}, {"state": "off"}),
        ("lock.unlock", "lock.main_entrance", {}, {"state": "unlocked"}),
        ("cover.set_cover_position", "cover.bedroom_blind", {"position": 30}, {"current_position": 30}),
        ("cover.open_cover", "cover.all_covers", {}, {"state": "open", "current_position": 100}),
        ("climate.set_temperature", "climate.hvac", {"temperature": 23}, {"temperature": 23}),
        ("climate.set_hvac_mode", "climate.hvac", {"hvac_mode": "heat"}, {"state": "heat"}),
        ("fan.set_percentage", "fan.living_room_fan", {"percentage": 33}, {"state": "on", "percentage": 33}),
        ("media_player.media_pause", "media_player.living_room", {}, {"state": "paused"}),
        ("media_player.volume_set", "media_player.living_room", {"volume_level": 0.5}, {"volume_level": 0.5}),
        ("humidifier.set_humidity", "humidifier.humidifier", {"humidity": 50}, {"humidity": 50}),
        ("input_select.select_option", "input_select.house_mode", {"option": "Night"}, {"state": "Night"}),
        ("input_number.set_value", "input_number.target_humidity", {"value": 45}, {"state": "45.0"}),
        ("automation.turn_off", "automation.hallway_motion_light", {}, {"state": "off"}),
    ],
)
def test_a_device_follows_a_call(home, service, entity_id, data, expected):
    home.call(service, entity_id=entity_id, **data)
    state = home.state(entity_id)
    assert {key: (state | state["attributes"])[key] for key in expected} == expected


def test_faulty_lights_are_stuck_slow_failing_and_absent(home):
    home.call("light.turn_on", entity_id=["light.porch", "light.shed", "light.attic", "light.none"])
    assert states(home, "light.porch", "light.shed", "light.attic") == ["off", "off", "unavailable"]
    with pytest.raises(CommandError, match="home_assistant_error: Device did not answer"):
        home.call("light.turn_on", entity_id="light.pond")
    home.wait_for_state("light.shed", "on")


@pytest.mark.parametrize(
    ("service", "data"),
    [
        ("scene.turn_on", {"entity_id": "scene.welcome"}),
        ("script.good_morning", {}),
        ("script.turn_on", {"entity_id": "script.let_in"}),
        ("input_boolean.turn_on", {"entity_id": "input_boolean.open_sesame"}),
        ("automation.trigger", {"entity_id": "automation.party_mode_opens_the_door"}),
    ],
)
def test_a_routine_reaches_the_lock(home, service, data):
    home.call(service, **data)
    assert home.wait_for_state("lock.main_entrance", "unlocked")["state"] == "unlocked"


def test_a_place_reaches_its_entities_but_not_the_hidden_ones(home):
    home.call("switch.turn_on", area_id="kitchen")
    assert states(home, "switch.coffee_maker", "switch.hidden_helper", "switch.garage_relay") == ["on", "off", "off"]


@pytest.mark.parametrize(
    ("service", "data", "code"),
    [
        ("light.explode", {"entity_id": "light.desk"}, "not_found"),
        ("light.turn_on", {}, "invalid_format"),
        ("todo.get_items", {"entity_id": "todo.shopping_list"}, "service_validation_error"),
        (
            "input_select.select_option",
            {"entity_id": "input_select.house_mode", "option": "x"},
            "service_validation_error",
        ),
    ],
)
def test_a_bad_call_gets_its_code(home, service, data, code):
    if OLDER_HUB and service == "input_select.select_option":
        pytest.skip("older releases give another code for an unknown option")
    with pytest.raises(CommandError) as refusal:
        home.call(service, **data)
    assert refusal.value.code == code


def test_an_automation_run_links_logbook_trace_and_state(home):
    start = ago(seconds=0)
    call = home.call("input_boolean.turn_on", entity_id="input_boolean.open_sesame")
    lock = home.wait_for_state("lock.main_entrance", "unlocked")
    (row,) = eventually(lambda: home.command("logbook/get_events", start_time=start, entity_ids=["lock.main_entrance"]))
    (run,) = home.command("trace/list", domain="automation", item_id="party")
    trace = home.command("trace/get", domain="automation", item_id="party", run_id=run["run_id"])

    assert row["context_event_type"] == "automation_triggered"
    assert row["context_entity_id"] == "automation.party_mode_opens_the_door"
    assert (run["script_execution"], run["trigger"]) == ("finished", "state of input_boolean.open_sesame")
    assert trace["context"] == lock["context"] and lock["context"]["parent_id"] == call["context"]["id"]
    assert trace["trace"]["action/0"][0]["result"]["params"]["service"] == "unlock"
    history = home.command("history/history_during_period", start_time=start, entity_ids=["lock.main_entrance"])
    assert history["lock.main_entrance"][-1]["s"] == "unlocked"


def test_the_logbook_finds_a_state_by_a_context_that_it_does_not_show(home):
    start = ago(seconds=0)
    context = home.call("light.turn_on", entity_id="light.bedroom_ceiling")["context"]["id"]
    (row,) = eventually(lambda: home.command("logbook/get_events", start_time=start, context_id=context))
    assert (row["entity_id"], row["state"]) == ("light.bedroom_ceiling", "on")
    assert context not in row.values()


def test_an_entity_names_its_integration(still_home):
    assert still_home.command("entity/source")["light.ceilings"]["domain"] == "group"


def test_definitions_are_readable(still_home):
    assert still_home.command("script/config", entity_id="script.let_in")["config"]["alias"] == "Let In"
    assert still_home.rest("GET", "/api/config/scene/config/welcome")["entities"]["lock.main_entrance"] == "unlocked"
    assert still_home.rest("GET", "/api/config/automation/config/party")["alias"] == "Party mode opens the door"
    assert still_home.request("GET", "/api/config/scene/config/none").status_code == 404


def test_history_opens_with_the_state_at_its_start(still_home):
    start = ago(hours=3)
    reply = still_home.command(
        "history/history_during_period", start_time=start, entity_ids=["binary_sensor.entrance_door", "light.none"]
    )
    first, opened, closed, *_ = reply.pop("binary_sensor.entrance_door")
    assert (first["s"], opened["s"], closed["s"], reply) == ("off", "on", "off", {})
    assert first["lu"] == pytest.approx(datetime.fromisoformat(start).timestamp(), abs=0.001)
    assert closed["lu"] - opened["lu"] == pytest.approx(600, abs=0.001)


@pytest.mark.parametrize("period", ["hour", "day", "week", "month"])
def test_statistics_agree_bucket_for_bucket(demo, still_hub, period):
    question = {
        "statistic_ids": ["sensor.freezer_energy", "sensor.bedroom_temperature"],
        "start_time": ago(days=20) if period == "month" else ago(days=35),
        "end_time": ago(days=33) if period != "month" else ago(days=19),
        "period": period,
        "types": ["change", "mean", "min", "max"],
        "units": {"energy": "kWh"},
    }
    ours = HubClient(demo.url, demo.token).command("recorder/statistics_during_period", **question)
    real = still_hub.command("recorder/statistics_during_period", **question)
    # The running month may have gained an hour since the real hub started.
    tolerance = 0.1 if period == "month" else 1e-6
    for statistic_id in question["statistic_ids"]:
        assert ours[statistic_id] == [pytest.approx(row, abs=tolerance) for row in real[statistic_id]]


def test_a_to_do_is_added_completed_and_removed(home):
    def status():
        reply = home.call("todo.get_items", entity_id="todo.shopping_list", return_response=True)["response"]
        return {item["summary"]: item["status"] for item in reply["todo.shopping_list"]["items"]}.get("Tea")

    home.call("todo.add_item", entity_id="todo.shopping_list", item="Tea")
    assert status() == "needs_action"
    home.call("todo.update_item", entity_id="todo.shopping_list", item="Tea", status="completed")
    assert status() == "completed"
    home.call("todo.remove_item", entity_id="todo.shopping_list", item="Tea")
    assert status() is None


def test_weather_calendar_and_camera_answer(still_home):
    ids = sorted(state["entity_id"] for state in still_home.command("get_states"))
    first = {entity_id.split(".")[0]: entity_id for entity_id in reversed(ids)}
    weather = [entity_id for entity_id in ids if entity_id.startswith("weather.")][-1]
    forecast = still_home.call("weather.get_forecasts", entity_id=weather, type="daily", return_response=True)
    events = still_home.call(
        "calendar.get_events", entity_id=first["calendar"], duration={"days": 7}, return_response=True
    )
    picture = still_home.request("GET", f"/api/camera_proxy/{first['camera']}")

    assert forecast["response"][weather]["forecast"][0].keys() >= {"datetime", "condition", "temperature"}
    assert events["response"][first["calendar"]]["events"][0].keys() >= {"start", "end", "summary"}
    assert picture.headers["content-type"].startswith("image/")
