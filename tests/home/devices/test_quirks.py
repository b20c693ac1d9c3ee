"""Devices that round, stop short or change their features, judged by Home Assistant's own base classes."""

import pytest

from ambient_bridge.policy.loader import parse_policy
from ambient_bridge.policy.review import faults
from tests.fixtures.writes import outcomes, sent
from tests.home.devices.test_commands import case, follow, plain, step
from tests.planner.house import PERMISSIVE, House
from tests.realhub.install import OLDER_HUB

QUIET = '[[limit]]\nname = "Quiet"\nkinds = ["media"]\nvolume_percent = {max = 60}\n'


def speed(by, to):
    return case("set", step(speed_percent=by), {"set_percentage": {"percentage": to}}, percentage=to)


def warms(values, to, shown):
    return case("set", values, {"set_temperature": {"temperature": to}}, temperature=shown)


JOURNEYS = {
    "fan.three_speeds": [
        *(speed(-10, 33), speed(60, 100), speed(-25, 66), speed(1, 100), speed(-33, 66), speed(90, 100)),
        case("set", {"speed_percent": 67}, {"set_percentage": {"percentage": 66}}, percentage=66),
        case("set", step(speed_percent=-90), {"turn_off": {}}, state="off"),
        case("set", step(speed_percent=5), {"turn_on": {"percentage": 33}}, percentage=33),
    ],
    "climate.both_forms": [
        case(
            "set",
            {"mode": "heat", "temperature": 72},
            {"set_hvac_mode": {"hvac_mode": "heat"}, "set_temperature": {"temperature": 72}},
            temperature=72,
        ),
        warms(step(temperature=0.3), 73, 73),
        case("turn_on", {}, {"set_hvac_mode": {"hvac_mode": "heat"}}, "unchanged", state="heat"),
        case("turn_on", {"temperature": 68}, {"set_temperature": {"temperature": 68}}, state="heat"),
    ],
    "climate.modal": [
        case(
            "set",
            {"mode": "Cool", "temperature": 75},
            {"set_hvac_mode": {"hvac_mode": "cool"}, "set_temperature": {"temperature": 75}},
            temperature=75,
        ),
        case(
            "set",
            {"mode": "heat cool", "temperature_low": 60, "temperature_high": 70},
            {
                "set_hvac_mode": {"hvac_mode": "heat_cool"},
                "set_temperature": {"target_temp_low": 60, "target_temp_high": 70},
            },
            target_temp_low=60,
        ),
    ],
    "climate.celsius": [warms({"temperature": 21.5, "temperature_unit": "C"}, 70.7, 71)],
    "media_player.receiver": [
        case("set", step(volume_percent=-10), {"volume_down": {}}, "unverified"),
        case("set", step(volume_percent=10), {"volume_up": {}}, "unverified"),
    ],
    "media_player.soundbar": [case("set", step(volume_percent=-10), {"volume_down": {}}, volume_level=0.38)],
    "light.strip": [
        case("set", {"color_temperature_kelvin": 6535}, {"turn_on": {"color_temp_kelvin": 6535}}, "unverified")
    ],
    "cover.sticky_garage": [
        plain("open", "open_cover", state="open", current_position=98),
        plain("close", "close_cover", "unverified", state="open", current_position=2),
    ],
    "valve.dripping": [
        case("set", {"position": 0}, {"set_valve_position": {"position": 0}}, "unverified", state="open")
    ],
    "counter.fives": [case("set", step(value=10), {"set_value": {"value": 10}}, state="10")],
}


@pytest.mark.parametrize("entity_id", JOURNEYS)
async def test_a_device_is_sent_what_it_will_follow(quirky_hub, trusted, new_calls, entity_id):
    if OLDER_HUB and entity_id == "climate.celsius":
        pytest.skip("older releases do not say in which unit a thermostat is shown")
    await follow(await trusted(quirky_hub), quirky_hub, new_calls, entity_id, JOURNEYS[entity_id])


@pytest.mark.parametrize(
    ("entity_id", "values", "words"),
    [
        ("climate.both_forms", {"temperature": 80}, "temperature_low and temperature_high"),
        ("climate.both_forms", step(temperature=2), "temperature_low and temperature_high"),
        ("climate.modal", {"temperature": 80}, "temperature_low"),
        ("climate.celsius", {"mode": "heat_cool", "temperature": 70}, "temperature_low and temperature_high"),
        ("climate.celsius", {"temperature_low": 60}, "Give temperature,"),
        ("media_player.receiver", {"volume_percent": 30}, "relative"),
        ("media_player.receiver", step(volume_percent=0), "relative"),
        ("media_player.projector", {"volume_percent": 30}, "once it is on"),
        ("timer.tea", {"value": 0}, "usual time"),
        ("counter.fives", {"value": 3}, "multiples of 5"),
    ],
)
async def test_what_a_device_would_ignore_is_refused(quirky_hub, trusted, entity_id, values, words):
    error = await (await trusted(quirky_hub)).error("ha_control", action="set", targets=[entity_id], **values)

    assert words in f"{error['message']} {error['hint']}"
    assert quirky_hub.calls() == []


@pytest.mark.parametrize("player", ["media_player.receiver", "media_player.soundbar"])
async def test_a_volume_step_asks_only_where_it_may_pass_a_limit(quirky_hub, trusted, player):
    assistant = await trusted(quirky_hub, QUIET)

    down = await assistant.call("ha_control", action="set", targets=[player], **step(volume_percent=-10))
    up = await assistant.call("ha_control", action="set", targets=[player], **step(volume_percent=10))

    assert (down["decision"], up["decision"]) == ("allow", "confirm_required")
    assert sent(quirky_hub) == [("media_player.volume_down", player)]


@pytest.mark.parametrize(
    ("most", "asked", "directly", "in_a_routine"),
    [
        (70, 70, "deny", "deny"),
        (50, 40, "deny", "deny"),
        (50, 34, "allow", "deny"),
        (70, 50, "allow", "allow"),
        (70, 66.67, "allow", "allow"),
        (70, 67, "allow", "deny"),
        (67, 67, "allow", "deny"),
        (100, 70, "allow", "allow"),
    ],
)
async def test_a_limit_holds_for_the_speed_that_a_fan_takes(quirky_hub, trusted, most, asked, directly, in_a_routine):
    limit, fan = f'[[limit]]\nkinds = ["fan"]\nspeed_percent = {{max = {most}}}\n', "fan.three_speeds"
    house = House(quirky_hub, await trusted(quirky_hub, limit))
    assert await house.decision("set", fan, speed_percent=asked) == directly
    example = f'[[test]]\nentity = "{fan}"\naction = "set"\nspeed_percent = {asked}\nexpect = "{directly}"'
    assert faults(parse_policy(PERMISSIVE + limit + example, "test"), house.assistant.bridge.hub.home) == []

    setting = {"action": "fan.set_percentage", "target": {"entity_id": fan}, "data": {"percentage": asked}}
    assert (await house.plan(setting))["decision"] == in_a_routine
    quirky_hub.call("fan.set_percentage", entity_id=fan, percentage=asked)
    assert (quirky_hub.state(fan)["attributes"]["percentage"] <= most) == (in_a_routine == "allow")
    quirky_hub.call("fan.set_percentage", entity_id=fan, percentage=66)


@pytest.mark.parametrize(
    ("domain", "tool", "action"),
    [
        ("cover", "ha_control_access", "open"),
        ("lock", "ha_control_access", "unlock"),
        ("valve", "ha_control_access", "open"),
        ("light", "ha_control", "turn_on"),
        ("fan", "ha_control", "turn_on"),
    ],
)
async def test_a_wrapper_of_an_assumed_switch_is_never_verified(quirky_hub, trusted, domain, tool, action):
    assistant = await trusted(quirky_hub)
    wrapper = House(quirky_hub, assistant).wrap("switch.radio_plug", domain)

    report = await assistant.call(tool, action=action, targets=[wrapper])
    assert outcomes(report) == {wrapper: "unverified", "switch.radio_plug": "unverified"}
    assert quirky_hub.state("switch.radio_plug")["state"] == "on"

    undone = await assistant.call("ha_undo", undo_op_id=report["op_id"])
    assert outcomes(undone)[wrapper] == "unverified"

    turn_on = {"action": "homeassistant.turn_on", "target": {"entity_id": "switch.radio_plug"}}
    script = quirky_hub.save_script("radio", {"sequence": [turn_on]})
    assert outcomes(await assistant.call("ha_run_routine", routine=script))[wrapper] == "unverified"


async def test_a_running_timer_gives_its_end_and_not_the_time_that_it_had_at_the_start(quirky_hub, trusted):
    assistant = await trusted(quirky_hub)
    await assistant.call("ha_control", action="start", targets=["timer.tea"])

    attributes = (await assistant.call("ha_get_entity", entity_id="timer.tea"))["attributes"]

    assert quirky_hub.state("timer.tea")["attributes"]["remaining"] == "0:05:00"
    assert ("finishes_at" in attributes, "remaining" in attributes) == (True, False)
    quirky_hub.call("timer.cancel", entity_id="timer.tea")


async def test_a_sensor_reads_as_the_hub_displays_it(quirky_hub, trusted):
    assistant = await trusted(quirky_hub)
    assert quirky_hub.state("sensor.mains")["state"] == "229.84999"
    assert (await assistant.call("ha_get_entity", entity_id="sensor.mains"))["state"] == "229.8"

    quirky_hub.update_entity("sensor.mains", options_domain="sensor", options={"display_precision": 0})

    assert (await assistant.call("ha_search_entities", query="Mains"))["entities"][0]["state"] == "230"
