"""What holds of the demo hub alone."""

import re
from importlib.resources import files

import pytest

from tests.realhub.client import CommandError, HubClient


@pytest.fixture
def home(demo):
    return HubClient(demo.url, demo.token)


def test_the_recording_holds_no_secret_and_no_path():
    text = files("ambient_bridge.demo").joinpath("recording.json").read_text(encoding="utf-8")
    assert re.findall(r"CANARY|eyJ|token|/tmp/|/root/|/home/|[0-9a-f]{40}", text) == []


def test_what_the_demo_cannot_do_is_refused_by_name(home):
    assert "demo home cannot" in home.request("POST", "/api/config/automation/config/new", {}).json()["message"]
    with pytest.raises(CommandError, match="demo home cannot do input_boolean/create"):
        home.command("input_boolean/create", name="New")
    with pytest.raises(CommandError, match="demo home cannot render a template"):
        home.call("script.anything")
    assert home.state("script.anything")["state"] == "off"


@pytest.mark.parametrize(
    ("service", "entity_id", "state"),
    [
        ("vacuum.start", "vacuum.robot", "cleaning"),
        ("lawn_mower.start_mowing", "lawn_mower.mower", "mowing"),
        ("valve.open_valve", "valve.front_garden", "open"),
        ("siren.turn_on", "siren.siren", "on"),
        ("water_heater.turn_off", "water_heater.boiler", "off"),
        ("alarm_control_panel.alarm_arm_night", "alarm_control_panel.security", "armed_night"),
    ],
)
def test_devices_that_are_slow_on_a_real_hub_follow_at_once(home, service, entity_id, state):
    home.call(service, entity_id=entity_id)
    assert home.state(entity_id)["state"] == state
