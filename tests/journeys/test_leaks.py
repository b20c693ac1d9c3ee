import io
import logging
import re

import pytest
import structlog

from ambient_bridge.logs import configure_logging
from ambient_bridge.tools.catalogue import all_tools
from tests.journeys.sweep import EXTRAS, ask, faults, sweep

HIDDEN = {
    "lock.main_entrance": "Main Entrance",
    "light.hallway": "Hallway Light",
    "light.attic": "Attic Light",
    "light.kitchen_ceiling": "Kitchen Dimmer",
    "switch.freezer": "switch.freezer",
    "sensor.freezer_energy": "Freezer Energy",
    "sensor.door_battery": "Door Battery",
    "binary_sensor.bedroom_window": "Bedroom Window",
    "binary_sensor.utility_leak": "Utility Leak",
    "input_boolean.guest_mode": "Guest Mode",
    "alarm_control_panel.security": "alarm_control_panel.security",
    "script.let_in": "Let In",
    "automation.party_mode_opens_the_door": "Party mode opens",
    "calendar.calendar_1": "Future Event",
    "update.demo_add_on": "Demo add-on",
    "camera.demo_camera_png": "Demo camera png",
}
OPEN = 'version = 1\nallow = [{ name = "All", kinds = ["light", "lock", "switch", "script", "scene", "helper"] }]\n'
HIDING = f'{OPEN}hide = [{{ name = "Private", entities = {list(HIDDEN)} }}]'


@pytest.fixture
def debug_log(capfd):
    """Gives what has been logged, with the bridge's own logging set to DEBUG."""
    root, config = logging.getLogger(), structlog.get_config()
    handlers, level = root.handlers[:], root.level
    configure_logging("DEBUG")
    # The standard error that a fixture sees is closed before the test runs.
    logged = io.StringIO()
    root.handlers[0].setStream(logged)
    yield lambda: logged.getvalue() + capfd.readouterr().err
    structlog.configure(**config)
    root.handlers[:], root.level = handlers, level


@pytest.fixture
def lived_in(hub):
    """The hub after every automation has run, so that traces, logbook and log all have something to give away."""
    hub.call("system_log.clear")  # of what earlier tests have left there
    hub.set_state("binary_sensor.hallway_motion", "on")
    hub.wait_for_state("light.hallway", "on")
    hub.call("input_boolean.turn_on", entity_id=["input_boolean.open_sesame", "input_boolean.guest_mode"])
    hub.call("script.good_morning")
    hub.call("scene.turn_on", entity_id="scene.welcome")
    hub.request("POST", "/api/webhook/CANARY-webhook-id", {"password": "CANARY-payload"})
    hub.set_state("text.password", "CANARY-password-field")
    user_id = hub.command("auth/current_user")["id"]
    hub.set_state("person.ada", "home", {"user_id": user_id, "latitude": 48.858372, "longitude": 2.294481})
    for message in (f"Token {hub.admin_token} of {user_id} at 48.858372 N", "lock.main_entrance", "Utility Leak"):
        hub.call("system_log.write", logger=f"lab.n{len(message)}", message=message)
    devices = [{"stat_consumption": "sensor.freezer_energy"}]
    hub.command("energy/save_prefs", device_consumption=devices)
    return hub


def leaks(exchanges, needles):
    pattern = re.compile("|".join(needles))
    return sorted({(e.tool, found, str(e.arguments)) for e in exchanges for found in pattern.findall(e.whole)})[:20]


async def test_no_read_gives_away_a_secret_a_coordinate_or_a_user_id(debug_log, connect, lived_in):
    hub = lived_in
    users = [user["id"] for user in hub.command("config/auth/list")]
    stills = [hub.state("camera.demo_camera")["attributes"]["access_token"], "camera_proxy"]
    secrets = ["CANARY-", r"48\.858", r"2\.2944", hub.admin_token, *users, *stills]
    exchanges = await sweep(await connect(hub, policy=OPEN, scope="manage"))
    assert faults(exchanges) == []
    traced = {e.arguments["automation"] for e in exchanges if "run_id" in e.arguments and not e.failed}
    assert traced >= {"automation.doorbell_notice", "automation.hallway_motion_light"}
    assert leaks(exchanges, secrets) == []
    log = debug_log()
    assert log.count("Tool called") >= len(exchanges)
    assert re.findall("|".join(secrets), log) == []
    # The other test's hidden things all show here, so their absence there means something.
    everything = " ".join(exchange.whole for exchange in exchanges)
    assert [word for pair in HIDDEN.items() for word in pair if word not in everything] == []


async def test_no_read_names_a_hidden_entity(connect, lived_in):
    assistant = await connect(lived_in, policy=HIDING, scope="manage")
    # So that there is an operation, with hidden effects, to read back.
    assert (await assistant.call("ha_run_routine", routine="scene.welcome"))["status"] == "pending"
    exchanges = await sweep(assistant)
    assert faults(exchanges) == []
    assert leaks(exchanges, [rf"\b{re.escape(word)}\b" for pair in HIDDEN.items() for word in pair]) == []


async def test_asking_for_a_hidden_entity_is_like_asking_for_an_invented_one(connect, still_hub):
    assistant = await connect(still_hub, policy=HIDING)
    subjects = {
        "entity_id": ("lock.main_entrance", "Freezer Energy", "calendar.calendar_1", "camera.demo_camera_png"),
        "automation": ("automation.party_mode_opens_the_door", "party"),
        "routine": ("script.let_in",),
        "device": ("Kitchen Dimmer", "light.kitchen_ceiling"),
    }

    async def refusal(tool, name, reference):
        error = (await ask(assistant, tool, {name: reference} | EXTRAS.get(tool, {}))).data
        return error.get("error"), error.get("message", "").replace(reference, "X"), error.get("hint")

    for tool in (tool for tool in all_tools().values() if not tool.writes):
        for name in subjects.keys() & tool.arguments.model_fields:
            for hidden in subjects[name]:
                answer = await refusal(tool.name, name, hidden)
                assert answer == await refusal(tool.name, name, f"{hidden}_qq"), (tool.name, hidden)
                # This tool also takes the ID of an entity that is gone. Its own tests compare the whole answers.
                takes_any_id = tool.name == "ha_find_references" and "." in hidden
                assert answer[0] == (None if takes_any_id else "not_found")


async def test_every_read_tool_works_on_the_demo_home(connect, demo):
    exchanges = await sweep(await connect(demo, policy=OPEN, scope="manage"))
    assert faults(exchanges) == []
    assert leaks(exchanges, ["lacks the command", "The demo home cannot", "hub_unreachable", "CANARY-"]) == []
